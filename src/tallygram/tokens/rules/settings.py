"""How text becomes tokens. Indexes and models store these, so that new text is treated alike."""

from __future__ import annotations

import re
import reprlib
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from tallygram.core.errors import OptionError
from tallygram.core.languages import read_code
from tallygram.core.old_formats import FIRST_RULES, completed_token_settings
from tallygram.core.options import check_names, fields_of, spell, texts_of
from tallygram.core.patterns import check_pattern
from tallygram.core.running.budget import ResourceOptions
from tallygram.reading.options import ReadingOptions
from tallygram.tokens.rules import stemming
from tallygram.tokens.rules.given_values import built_in_list, phrases_of, stop_words_of
from tallygram.tokens.rules.languages import DOTLESS_I, DOTLESS_I_IF_LATIN, lower_case
from tallygram.tokens.rules.options import TokenOptions

if TYPE_CHECKING:
    from tallygram.reading.corpus import Corpus
    from tallygram.tokens.rules._fields import Fields
else:
    Fields = fields_of(TokenOptions)

WORD_RULES = tuple(FIRST_RULES)
"""The settings that say how any text is cut into words, as opposed to what one analysis does with the words."""
# What functions take beside the token options. A misspelling of one of these is handed on as far as `changed`.
_OTHER_OPTIONS = (*ReadingOptions.__annotations__, *ResourceOptions.__annotations__)
_RULE_OF_OPTION = {"language": "standard_codes", "stopwords": "stop_patterns", "layer": "lemmas_in_context"}


@dataclass(frozen=True)
class TokenSettings(Fields):
    """`TokenOptions`, checked, and with their defaults."""

    # These options may be given as a file, a code or a string. Here they hold what that stands for.
    stopwords: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    phrases: tuple[tuple[str, ...], ...] = ()
    """The phrases of each round of merging."""

    # The rest are no options. Each records a rule that older files were made without, and must be read without.
    standard_codes: bool = True
    """Whether ``language`` is read by BCP 47, or only cut at its first hyphen."""
    stop_patterns: bool = True
    """Whether stop words may be phrases or hold wildcards."""
    vertical_tabs: bool = True
    """Whether a vertical tab, which Word's line breaks and ``<br>`` become, is a line break in finding sentences."""
    cleaned: bool = True
    """Whether reading may take entities, tags and Project Gutenberg's licence out of the text."""
    signed_names: bool = True
    """Whether ``C++`` and ``C#`` keep their signs."""
    elision: bool = True
    """Whether ``l'`` and its kin are words of their own in any language, or only where theirs is named."""
    ordinal_nouns: bool = True
    """Whether ``3. Mai`` and the like end no sentence in any language, or only where theirs is named."""
    lemmas_in_context: bool = True
    """Whether the lemmas of plain text heed English contractions and German capitals."""
    stemmer: str | None = None
    """The version of Snowball that makes the stems."""

    def __post_init__(self) -> None:
        super().__post_init__()
        values = vars(self)
        for name in ("stopwords", "tags"):
            values[name] = () if values[name] is None else texts_of(name, values[name])
        values["phrases"] = tuple(texts_of("phrases", merged) for merged in self.phrases or ())
        if self.language is not None and self.standard_codes:
            values["language"] = str(read_code(self.language))
        if not self.stem or self.stemmer is None:
            values["stemmer"] = stemming.installed_version() if self.stem else None
        self._check_together()

    def __repr__(self) -> str:
        chosen = (field.name for field in fields(self) if getattr(self, field.name) != field.default)
        return f"TokenSettings({', '.join(f'{name}={reprlib.repr(getattr(self, name))}' for name in chosen)})"

    def _check_together(self) -> None:
        """Refuse options that contradict each other."""
        if self.unit == "word" and (self.pad or self.within_words or not self.spaces):
            raise OptionError(f"Padding, counting within words and dropping spaces need {spell('unit', 'char')}.")
        if self.unit == "char" and self.phrases:
            raise OptionError(f"Phrases are made of words; leave out {spell('unit', 'char')}.")
        if self.pretokenized and (self.pattern or self.sentence_pattern or self.letters_only or self.split_clitics):
            raise OptionError("Pretokenized text is not cut again; leave out the patterns and word rules.")
        if self.pattern is not None and self.letters_only:
            raise OptionError(f"{spell('pattern')} replaces {spell('letters_only', True)}; give one of the two.")
        if self.layer != "word" and self.stem:
            raise OptionError(f"Only words have stems; give {spell('stem', True)} or {spell('layer')}, not both.")
        if (self.tags or self.layer not in ("word", "lemma")) and not self.keeps_given_tokens:
            raise OptionError("Tags belong to the tokens that came with them; leave out what cuts the text anew.")
        for pattern in (self.pattern, self.sentence_pattern):
            if pattern is not None:
                check_pattern(pattern)

    @cached_property
    def primary_language(self) -> str:
        """``pt`` for ``pt-BR``; empty if no language was given."""
        return re.split("[-_]", self.language or "")[0].lower()

    @cached_property
    def dotless_i(self) -> bool:
        """Whether ``I`` is the capital of a dotless i, as in Turkish."""
        if self.primary_language in DOTLESS_I_IF_LATIN:
            return not self.standard_codes or read_code(self.language).script == "Latn"
        return self.primary_language in DOTLESS_I

    @property
    def separator(self) -> str:
        """What stands between the tokens of a written n-gram."""
        return " " if self.unit == "word" else ""

    @property
    def keeps_given_tokens(self) -> bool:
        """Whether tagged text keeps its tokens, or is cut anew like plain text."""
        return self.unit == "word" and not (self.pattern or self.sentence_pattern or self.letters_only)

    @property
    def only_folds(self) -> bool:
        """Whether each token is just a span that the scanner found, after `forms.split` and `forms.fold`."""
        removes = self.stopwords or not self.numbers or self.min_word_count > 1
        has_pattern = self.pattern is not None or self.sentence_pattern is not None
        return self.unit == "word" and not (
            removes or has_pattern or self.stem or self.phrases or self.layer != "word" or self.tags
        )

    def fitted(self, corpus: Corpus) -> Corpus:
        """The corpus as it was written, if these settings are for such text."""
        return corpus if self.cleaned and not self.pretokenized else corpus.as_written()

    def rules_only(self) -> TokenSettings:
        """The default settings, but for this language and these word rules."""
        return TokenSettings(language=self.language, **{name: getattr(self, name) for name in WORD_RULES})

    def changed(self, **options: Any) -> TokenSettings:
        """These settings with some replaced by options as users give them."""
        if not options:
            return self
        check_names("token option", options, TokenOptions.__annotations__, _OTHER_OPTIONS)
        if isinstance(options.get("stem"), str):
            options |= {"stem": True, "language": _stemmed_language(options)}
        if options.get("stem") and self.stemmer != stemming.UNRECORDED:
            options["stemmer"] = None
        if options.get("tags"):
            given = [options["tags"]] if isinstance(options["tags"], str) else options["tags"]
            options["tags"] = sorted({tag for tags in given for tag in re.split(r"[,\s]+", tags) if tag})
        if isinstance(options.get("layer"), str):
            options["layer"] = re.sub(r"\s*[+,]\s*", "+", options["layer"].strip())
        if "stopwords" in options:
            if built_in_list(given := options["stopwords"]) and not options.get("language"):
                # A built-in list assumes its language's elision and case rules.
                options["language"] = self.language or given.lower()
            options["stopwords"] = stop_words_of(given)
        # What is given anew is read by today's rules, whatever the age of the other settings.
        for name, rule in _RULE_OF_OPTION.items():
            if options.get(name) and options[name] != getattr(self, name):
                options[rule] = True
        if "phrases" not in options:
            return replace(self, **options)
        phrases = phrases_of(options.pop("phrases"))
        return replace(self, **options, phrases=()).merging(phrases)

    def merging(self, phrases: tuple[str, ...]) -> TokenSettings:
        """These settings with one more round of merging."""
        if not (self.keep_case or self.pretokenized):
            phrases = tuple(lower_case(phrase, self.dotless_i) for phrase in phrases)
        return replace(self, phrases=(*self.phrases, tuple(sorted(set(phrases))))) if phrases else self

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> TokenSettings:
        """Raises `TypeError` or `ValueError` for anything but what `to_json` gave, in this release or an earlier."""
        values = completed_token_settings(stored)
        values["tags"] = tuple(values["tags"])
        values |= {"stopwords": tuple(values["stopwords"]), "phrases": tuple(map(tuple, values["phrases"]))}
        for name, default in _DEFAULTS.items():
            if type(values[name]) not in ((str, type(None)) if default is None else (type(default),)):
                raise TypeError(f"{name} is ill-typed")
        settings = cls(**values)
        stemming.notice_other_version(settings.stemmer)
        return settings


_DEFAULTS: dict[str, Any] = {field.name: field.default for field in fields(TokenSettings)}


def _stemmed_language(options: dict[str, Any]) -> str:
    """``stem="de"`` is short for stemming with ``language="de"``."""
    stem, language = options["stem"], options.get("language")
    if not stemming.has_stemmer(stem):
        raise OptionError(f"{spell('stem')} takes True or the code of a language with a stemmer, not {stem!r}.")
    if language and read_code(language).language != read_code(stem).language:
        raise OptionError(f"{spell('stem', stem)} and {spell('language', language)} disagree; name one language.")
    return str(language or stem)
