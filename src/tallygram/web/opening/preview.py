"""The Open page: how files are to be read, and how the open ones were."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from tallygram.charts.wording import label, short_names, shorten
from tallygram.core.options import Parameter, Speller
from tallygram.langid.names import language_name
from tallygram.reading.files.kinds import TABLES, format_by_name, format_names
from tallygram.reading.tagged.pipelines import installed_pipelines
from tallygram.tokens.rules.languages import stop_list_codes
from tallygram.views.languages import WITH_OWN_RULES
from tallygram.web.controls import TEXT_OPTIONS, Control, text_option
from tallygram.web.opening.corpus import OpenCorpus
from tallygram.web.serving.messages import NO_CONTROL

# The page's controls come in this order: these, then the options declared with a label, then the rarer ones.
_FIRST = {"text": "Text column", "sheet": "Sheet", "header": "Header", "meta": "Metadata sheet"}
_FIRST |= {"language": "Language", "encoding": "Encoding", "docs": "A document is", "line_breaks": "A line break"}
_RARER = {"input_format": "Format", "keep_markup": "Keep HTML tags", "gutenberg": "Gutenberg's licence"}
_RARER |= {"punctuation": "Count punctuation", "stem": "Stem words", "tagger": "Tagger"}
_LABELLED = {
    name: one.option.label for name, one in TEXT_OPTIONS.items() if name not in {*_FIRST, "layer", "tags", "where"}
}
LABELS = _FIRST | {name: label for name, label in _LABELLED.items() if label} | _RARER
"""The label of each option that the page has."""
WITHOUT_FILES = ("language", "date_order", "tagger")
"""Those that still apply to an index or a pipe."""
NO_SHEET = "none"
SAME_NAME = {"keep": "Keep both", "replace": "Replace the open one"}
"""The answers for an added file that has an open one's name."""
_CHOICES = {
    "header": {"0": "None: the first row is data"},
    "gutenberg": {"0": "Keep it"},
    "input_format": {name: name for name in sorted(format_names())},
    "docs": {"paragraph": "A paragraph", "line": "A line"},
    "line_breaks": {"wrap": "Is only a wrap", "end": "Ends a sentence"},
    "date_order": {"dmy": "Day, month, year", "mdy": "Month, day, year", "ymd": "Year, month, day"},
    "encoding": {
        "utf-8": "UTF-8", "utf-16": "UTF-16", "cp1252": "Western (Windows)", "mac-roman": "Western (old Mac)",
        "cp1250": "Central European", "cp1251": "Cyrillic (Windows)", "koi8-r": "Cyrillic (KOI8-R)", "cp1253": "Greek",
        "cp1254": "Turkish", "cp1255": "Hebrew", "cp1256": "Arabic", "cp1257": "Baltic", "cp874": "Thai",
        "gb18030": "Chinese (GB)", "big5": "Chinese (Big5)", "cp932": "Japanese (Shift JIS)",
        "euc-jp": "Japanese (EUC)", "cp949": "Korean",
    },
}  # fmt: skip
_SHOWN_DOCUMENTS, _SHOWN_FIELDS, _SHOWN_CHARACTERS, _MOST_SHEETS = 4, 5, 130, 100


def language_tagged_by(pipeline: str) -> str:
    """An installed pipeline's name starts with its language's code."""
    return pipeline.partition("_")[0]


def _control(name: str) -> Control:
    # These settings are typed or chosen from lists made here, so none needs the control of what it takes.
    parameter = text_option(name, label=LABELS[name], takes=None)
    choices = _CHOICES.get(name, {})
    if name == "language":
        codes = sorted({*stop_list_codes(), *WITH_OWN_RULES}, key=language_name)
        choices = {code: language_name(code) for code in codes}
    elif name == "tagger":
        choices = {one: f"{one} ({language_name(language_tagged_by(one))})" for one in installed_pipelines()}
    automatic = {"": {"docs": "A file, or a row", "language": "Any", "tagger": "None"}.get(name, "Automatic")}
    resets = "text" if name in {"sheet", "header"} else None
    return Control(parameter, None, choices and automatic | choices, is_closed=False, hint="Automatic", resets=resets)


def chosen_options(given: Mapping[str, str]) -> dict[str, Any]:
    """What a form asks for, as the library takes it. ``meta`` is only a name so far."""
    parsed = {name: _control(name).parse(value) for name, value in given.items() if name in LABELS and value}
    return {name: value for name, value in parsed.items() if value is not None}


def first_controls() -> list[Control]:
    """The controls for an upload, whose columns and sheets are not known yet."""
    return [_control(name) for name in LABELS if name not in {"meta", "tagger"}]


def controls_for(corpus: OpenCorpus) -> list[Control]:
    """The controls for reading the open files again.

    Each lists the columns, sheets or encodings that were found, and says which was taken. Those that apply only
    to tables are left out where no table was read.
    """
    origin, controls = corpus.origin, []
    tables = [file.name for file in origin.files if format_by_name(file.name) in TABLES][:_MOST_SHEETS]
    for name in LABELS if origin.files else WITHOUT_FILES:
        control, given = _control(name), {**origin.reading, **origin.tokenizing}.get(name)
        decisions = [decision for decision in corpus.decisions if decision.option == name]
        taken = list(dict.fromkeys(decision.value for decision in decisions))
        found = [value for decision in decisions for value in (decision.value, *decision.alternatives)]
        if name == "language" and corpus.language:
            taken, found = [language_name(corpus.language)], []
        elif name == "tagger" and corpus.is_tagged:
            taken = ["it has tags already"]
        elif name == "meta":
            found += [*tables, NO_SHEET] if decisions or 0 < len(tables) < len(origin.files) or len(tables) > 1 else []
        if name in _FIRST and name not in {"language", "docs", "line_breaks", "encoding"} and not found and not given:
            continue
        if name == "tagger" and not control.choices and not given:
            continue
        if control.choices or found:
            listed = {} if name == "header" else {value: label(value, 50) for value in found}
            own = {} if given is None else {control.text_of(given): label(given, 50)}
            choices = {"": "Automatic", **own, **listed, **control.choices}
            choices[""] += f": {shorten(', '.join(taken), 40)}" if taken and given is None else ""
            control = control.offering(choices)
        controls.append(replace(control, start=given))
    return controls


def questions(choices: Mapping[str, Sequence[str]]) -> list[dict[str, Any]]:
    """The lists that answer a `ChoiceError`: each one's option, its label, and its values with their names."""
    labels, names = LABELS | {"same_name": "Files with one name"}, _CHOICES | {"same_name": SAME_NAME}
    return [
        {
            "name": name,
            "label": labels[name],
            "answers": [(v, names.get(name, {}).get(v, label(v, 60))) for v in values],
        }
        for name, values in choices.items()
    ]


def first_documents(corpus: OpenCorpus) -> tuple[list[str], list[tuple[str, list[Any], str]]]:
    """The names of some fields; and for each of the first documents its name, those fields and its opening."""
    meta, texts = corpus.meta.head(_SHOWN_DOCUMENTS), corpus.tokens.text.texts
    names = corpus.telling_fields[:_SHOWN_FIELDS]
    rows = []
    for at, name in enumerate(short_names(meta["document"])):
        start = texts.data[texts.offsets[at] : texts.offsets[at + 1]][: 8 * _SHOWN_CHARACTERS]
        opening = " ".join(start.tobytes().decode(errors="ignore").split())
        rows.append((name, [meta[field][at] for field in names], shorten(opening, _SHOWN_CHARACTERS)))
    return names, rows


def by_label(own: Iterable[Parameter] = (), *, is_opening: bool = False) -> Speller:
    """Has messages name options by their labels. ``own`` are those of the page at hand.

    An option that no page has is marked, so that `for_page` can leave out the advice that names it.
    """
    here = {parameter.name: parameter for parameter in own if parameter.option.label}

    def spell(name: str, value: object) -> str:
        if name in here:
            option, label, place = here[name].option, here[name].option.label, ""
        elif name in LABELS:
            option, label, place = TEXT_OPTIONS[name].option, LABELS[name], "" if is_opening else " on the Open page"
        else:
            return "a filter" if name == "where" else f"{NO_CONTROL} {name}"
        names = {**option.names, **({} if name in here else _CHOICES.get(name, {}))}
        if isinstance(value, bool):
            chosen = names.get(str(int(value)), "yes" if value else "no")
        else:
            chosen = names.get(str(value), str(value))
        return f"“{label}{'' if value is None else f': {chosen}'}”{place}"

    return spell
