"""Converting what earlier releases saved into today's formats, as it is loaded.

No other file knows how the formats have changed. A saved file must go on answering as it did, so whatever it lacks is
filled in with the behaviour of its day, which is not always today's default.
"""

from collections.abc import Mapping
from typing import Any

FIRST_RULES: dict[str, Any] = {
    "links": "split",
    "hashtags": False,
    "abbreviations": False,
    "inclusive_forms": False,
    "fold_width": False,
    "loose_vowels": False,
    "standard_codes": False,
    "stop_patterns": False,
    "vertical_tabs": False,
    "cleaned": False,
    "signed_names": False,
    "elision": False,
    "ordinal_nouns": False,
    "lemmas_in_context": False,
}
"""For each word rule that came after version 1, the value that cuts text as it was cut before the rule existed."""
# Every new token setting needs a line here or above. The empty stemmer is `stemming.UNRECORDED`.
_BEFORE_EACH_SETTING = {**FIRST_RULES, "phrases": (), "layer": "word", "tags": (), "stemmer": ""}


def completed_token_settings(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Add the token settings that did not exist when a container, an ARPA file or a vote model was written."""
    return {**_BEFORE_EACH_SETTING, **stored}
