"""What `--help` shows: options by subject, and commands by purpose, each with its example."""

from collections.abc import Mapping
from typing import Any

import click

from tallygram.cli.flags import ARGUMENTS, OWN_PANEL

_WIDEST_NAMES = 28


class Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        panels: dict[str, list[tuple[str, str]]] = {ARGUMENTS: [], OWN_PANEL: []}
        parameter: Any
        for parameter in self.params:
            row = (
                (parameter.make_metavar(ctx), parameter.description)
                if parameter.panel == ARGUMENTS
                else parameter.get_help_record(ctx)
            )
            panels.setdefault(parameter.panel, []).extend([row] if row[1] else [])
        for title, rows in panels.items():
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows, _WIDEST_NAMES)

    def format_help_text(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        super().format_help_text(ctx, formatter)
        formatter.write(f"\n  Example: {self.example(ctx.command_path)}\n")

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """The epilog holds the example, which is of more use above the options."""

    def example(self, path: str) -> str:
        return f"{path} {self.epilog}"


class Group(click.Group):
    purposes: Mapping[str, str] = {}

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        panels: dict[str, list[tuple[str, str]]] = {}
        for name, command in self.commands.items():
            lines = click.wrap_text(str(command.help).split("\n")[0], formatter.width - 16).splitlines()
            first_name, first = next(iter(command.commands.items())) if isinstance(command, Group) else ("", command)
            assert isinstance(first, Command)
            example = first.example(f"{ctx.command_path} {name} {first_name}".strip())
            panels.setdefault(self.purposes.get(name, "Commands"), []).append(
                (name, "\n".join(["\b", *lines, f"$ {example}"]))
            )
        for title, rows in panels.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(12), text) for name, text in rows])
