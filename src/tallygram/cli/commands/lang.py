"""Commands that say which language a text is in."""

import typer

app = typer.Typer()
lang = typer.Typer(help="Identify languages, or train an identifier.", no_args_is_help=True)
app.add_typer(lang, name="lang")
