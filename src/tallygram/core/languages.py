"""Reading language codes, by BCP 47: ``eng``, ``EN`` and ``en_US`` are all English."""

import re
from functools import lru_cache
from typing import NamedTuple

from tallygram.core.errors import OptionError

_SHAPE = re.compile(r"[A-Za-z]{2,3}(?:[-_][A-Za-z0-9]{1,8}){0,8}")
# The two-letter codes that have a preferred form. Any other is standard, so most jobs need not import langcodes.
_REPLACED = {"bh", "in", "iw", "ji", "jw", "mo", "sh", "tl", "tw"}
# The one macrolanguage whose members have two-letter codes and no dominant one.
_MEMBERS = {"no": ("nb", "nn")}


class LanguageCode(NamedTuple):
    """A part that the code leaves out is empty."""

    language: str
    script: str = ""
    region: str = ""

    def __str__(self) -> str:
        return "-".join(filter(None, self))


@lru_cache(maxsize=1024)
def parse_code(code: str) -> LanguageCode | None:
    """The standard parts of a code, or ``None`` if it is not shaped like one."""
    if not _SHAPE.fullmatch(code):
        return None
    if len(code) == 2 and code.lower() not in _REPLACED:
        return LanguageCode(code.lower())
    import langcodes

    try:
        parts = langcodes.Language.get(code).prefer_macrolanguage()
    except ValueError:
        return None
    return LanguageCode(parts.language or "und", parts.script or "", parts.territory or "")


def read_code(code: object) -> LanguageCode:
    """The standard parts of a code that a user gave.

    Examples
    --------
    >>> read_code("tur").language, str(read_code("pt_br"))
    ('tr', 'pt-BR')
    """
    parts = parse_code(code.strip()) if isinstance(code, str) else None
    if parts is None:
        raise OptionError(f"{code!r} is not a language code; give one such as en, fra or pt-BR.")
    return parts


def covers(wanted: str, label: str) -> bool:
    """Whether asking for ``wanted`` takes in text labelled ``label``. What is no code covers only itself.

    A bare language covers all its scripts. A script, or a region that implies one, narrows it.

    Examples
    --------
    >>> covers("zh", "zh-Hant"), covers("en-US", "en"), covers("zh-TW", "zh")
    (True, True, False)
    """
    asked, found = parse_code(wanted), parse_code(label)
    if asked is None or found is None:
        return wanted.casefold() == label.casefold()
    if found.language != asked.language and found.language not in _MEMBERS.get(asked.language, ()):
        return False
    if asked.region and found.region and asked.region != found.region:
        return False
    return not (asked.script or asked.region) or likely_script(asked) == likely_script(found)


def likely_script(code: LanguageCode) -> str:
    """The script that a code names, or else the usual one for its language and region."""
    if code.script:
        return code.script
    import langcodes

    return langcodes.Language.get(str(code)).maximize().script or ""
