"""Naming options in messages as the pages label them."""

from collections.abc import Iterable

from tallygram.core.options import Parameter, Speller, as_flag, parameters
from tallygram.reading.options import ReadingOptions
from tallygram.tokens.options import TokenOptions
from tallygram.web.preview import LABELS

_OPENING = {parameter.name: parameter for parameter in [*parameters(ReadingOptions), *parameters(TokenOptions)]}


def by_label(own: Iterable[Parameter] = (), *, is_opening: bool = False) -> Speller:
    """``own`` are the options of the page at hand. One that no page has is named as the command's."""
    here = {parameter.name: parameter for parameter in own if parameter.option.label}

    def spell(name: str, value: object) -> str:
        if name in here:
            option, label, place = here[name].option, here[name].option.label, ""
        elif name in LABELS:
            option, label, place = _OPENING[name].option, LABELS[name], "" if is_opening else " on the Open page"
        else:
            return "a filter" if name == "where" else f"the command's {as_flag(name, value)}"
        chosen = ("yes" if value else "no") if isinstance(value, bool) else option.names.get(str(value), value)
        return f"“{label}{'' if value is None else f': {chosen}'}”{place}"

    return spell
