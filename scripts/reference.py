"""Regenerate docs/commands.md and docs/api.md from the command's help and the docstrings."""

import inspect
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import tallygram as tg
from tallygram.analyses.declaration import analyses
from tallygram.cli.main import build
from tallygram.cli.options import Reading, Running, Tokenizing
from tallygram.cli.output import Output

DOCS = Path(__file__).resolve().parents[1] / "docs"
GENERATED = "`scripts/reference.py` writes this page from the code."
GROUPS = {"Reading": Reading, "Token": Tokenizing, "Output": Output, "Running": Running}
PURPOSES = {
    "Reading and writing": "read tokenize build_index write_table write_report",
    "Describing a corpus": "ngrams summary topics features diversity readability repeats",
    "Studying words": "kwic collocations trends search matches dispersion network sketch",
    "Comparing texts": "keyness tfidf compare duplicates reuse overlap",
    "Cleaning, and identifying languages": "filter detect_language detect_languages LanguageIdentifier Detection Span",
    "Topic models and word spaces": "TopicModel WordSpace",
    "Classifiers": "Classifier cross_validate evaluate sweep Evaluation Guess VoteModel CrossEntropyModel",
    "Language models": "LanguageModel Predictor Suggestion CtcLanguageModel",
    "Corpora, tokens and indexes": "Corpus Tokens Concordance PhraseIndex merge_phrases",
    "Matrices and distributions": (
        "document_term_matrix DocumentTermMatrix weigh merge_counts rank_frequency word_lengths line_lengths"
    ),
    "Memory and threads": "resources threads",
    "Adding a reader": "FileFormat InputFile",
    "Errors": "TallygramError InputError OptionError StorageError LimitError MissingExtraError ClusterError",
}
"""The sections of the API page, with the most used names first. A name that is in none goes under "Other"."""


def _leaves(command: Any, name: str) -> Iterator[tuple[str, Any]]:
    if not hasattr(command, "commands"):
        yield name, command
    for own_name, inner in getattr(command, "commands", {}).items():
        yield from _leaves(inner, f"{name} {own_name}")


def _is_option(parameter: Any) -> bool:
    return parameter.param_type_name == "option"


def _table(parameters: list[Any]) -> str:
    rows = ["| Option | Effect |", "| --- | --- |"]
    for parameter in parameters:
        is_flag = getattr(parameter, "is_flag", False)
        value = "" if is_flag else parameter.metavar or parameter.name.upper()
        names = ", ".join([*parameter.opts, *parameter.secondary_opts]) if _is_option(parameter) else ""
        cells = f"`{f'{names} {value}'.strip()}`", parameter.description
        rows.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")
    return "\n".join(rows)


def commands() -> str:
    sections, shared = [], {}
    for name, command in _leaves(build(), "tallygram"):
        own, used = list(command.params), []
        for title, group in GROUPS.items():
            names = {parameter.name for parameter in group.declared()}
            if names <= {parameter.name for parameter in own}:
                shared[title] = [parameter for parameter in own if parameter.name in names]
                own = [parameter for parameter in own if parameter.name not in names]
                used.append(f"[{title.lower()}](#{title.lower()}-options)")
        arguments = "".join(f" {p.metavar or p.name.upper()}" for p in own if not _is_option(p))
        usage = f"`{name}{arguments}`: {inspect.cleandoc(command.help)}"
        short = name.removeprefix("tallygram ")
        sections += [f"## {short}", usage, _table(own), f"Shared options: {', '.join(used)}."]
        if analysis := analyses().get(short):
            rows = (f"| `{column}` | {meaning} |" for column, (_, meaning, *_) in analysis.columns.items())
            sections.append("\n".join(["| Column | Meaning |", "| --- | --- |", *rows]))
    for title in GROUPS:
        sections += [f"## {title} options", _table(shared[title])]
    return "\n\n".join(["# Command reference", GENERATED, *sections]) + "\n"


def _signature(function: Any) -> str:
    parameters = inspect.signature(function).parameters.values()
    plain = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return str(inspect.Signature(plain))


def _summary(item: Any) -> str:
    first = (inspect.getdoc(item) or "").split("\n\n")[0]
    return re.sub(r"\s+", " ", first).replace("``", "`")


def _entries(module: Any, prefix: str, names: list[str], manual: str) -> Iterator[str]:
    for name in names:
        item = getattr(module, name)
        if inspect.isfunction(item):
            yield f"- `{prefix}.{name}{_signature(item)}`  \n  {_summary(item)}"
        elif inspect.isclass(item):
            yield f"- `{prefix}.{name}`  \n  {_summary(item)}"
            # A member is public once the manual shows it.
            own_classes = [base for base in reversed(item.__mro__) if base.__module__.startswith("tallygram")]
            for member, value in {key: value for base in own_classes for key, value in vars(base).items()}.items():
                if member[0] != "_" and re.search(rf"[.`]{member}\b", manual):
                    is_property = isinstance(value, property | cached_property)
                    if is_property or callable(bound := getattr(item, member)):
                        call = "" if is_property else _signature(bound)
                        yield f"  - `{member}{call}` {_summary(value)}".rstrip()


def api() -> str:
    manual = "".join(page.read_text("utf-8") for page in DOCS.glob("*.md") if page.stem not in {"api", "commands"})
    introduction = (
        f"{GENERATED} `import tallygram as tg`; `help()` gives each entry's options, formula and an example. "
        "A `source` is [anything that `read` takes](inputs.md), and tables are Polars data frames."
    )
    sections = {title: list(_entries(tg, "tg", names.split(), manual)) for title, names in PURPOSES.items()}
    sections["Plots"] = list(_entries(tg.plots, "tg.plots", tg.plots.__all__, manual))
    placed = " ".join(PURPOSES.values()).split()
    if others := list(_entries(tg, "tg", [name for name in tg.__all__ if name not in placed], manual)):
        sections["Other"] = others
    parts = (f"## {title}\n\n" + "\n".join(entries) for title, entries in sections.items())
    return "\n\n".join(["# API reference", introduction, *parts]) + "\n"


PAGES = {"commands.md": commands, "api.md": api}

if __name__ == "__main__":
    for page, text in PAGES.items():
        (DOCS / page).write_text(text(), "utf-8")
