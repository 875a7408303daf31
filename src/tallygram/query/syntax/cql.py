"""A recursive-descent parser for CQL, the query language of the Corpus Workbench."""

import re
from collections.abc import Callable, Set
from dataclasses import replace
from functools import cache, lru_cache
from typing import NoReturn, TypeVar

import polars as pl

from tallygram.core.errors import LimitError, OptionError
from tallygram.core.patterns import check_pattern
from tallygram.query import patterns as p
from tallygram.query.syntax.regex_dialect import from_pcre
from tallygram.tokens.scanning.scanner import SENTENCE

T = TypeVar("T")

MOST_REPEATS = 1000
DEEPEST_NESTING = 20
_SHOWN = 24
_NAME = r"[^\W\d][\w-]*"
_STRING = r""""(?:[^"\\]|\\.|"")*"|'(?:[^'\\]|\\.|'')*'|“[^”]*”"""
_WHOLE_TEXT = "(?:text|doc)"
_FIELD_PREFIX = re.compile(f"{_WHOLE_TEXT}_")
_REPEATS = {"?": (0, 1), "*": (0, None), "+": (1, None)}
_SENTENCE_EDGE = p.Boundary(1 << SENTENCE | 1 << p.DOCUMENT)


# A query is parsed to check it before the text is read, and again to run it. `kwic` takes up to three.
@lru_cache(maxsize=3)
def parse_cql(text: str) -> p.Query:
    return _Parser(text).query()


class _Parser:
    def __init__(self, text: str) -> None:
        self._text, self._at, self._depth = text, 0, 0
        self._labels = {p.FIRST, p.LAST}
        self._own_label: str | None = None
        self._is_in_token = False
        self._constraints: list[p.Condition] = []
        self._unpaired_tags: list[str] = []

    def query(self) -> p.Query:
        pattern = self._choice()
        within_sentence = _is_one_sentence(pattern)
        while not self._take(r";?\s*\Z"):
            if self._take("::"):
                self._constraints.append(self._condition())
            elif not self._take(r"within\b"):
                self._fail('expected a token such as [lemma="go"], or ::, or within')
            elif self._take(r"s\b|<s\s*/?>"):
                within_sentence = True
            elif self._take(rf"<{_WHOLE_TEXT}\b"):
                while not self._take("/?>"):
                    self._constraints.append(self._field(self._need(_NAME, "a field's name, or />")))
                    self._take("&")
            else:
                self._need(rf"{_WHOLE_TEXT}\b", "s or text")
        return p.Query(pattern, within_sentence, p.AllOf(tuple(self._constraints)))

    def _choice(self) -> p.Pattern:
        return p.choice(self._parted(self._series, r"\|"))

    def _series(self) -> p.Pattern:
        """As in the Workbench, what stands between ``<s>`` and ``</s>`` is one sentence."""
        parts: list[p.Pattern] = []
        tags, first_tag, opening = self._unpaired_tags, len(self._unpaired_tags), None
        while not parts or self._peek(rf"""[\[("'“<@]|{_NAME}\s*:(?!:)|\d+:"""):
            start, known, part = self._at, len(tags), self._repeat()
            if "</s>" in tags[known:] and "<s>" in tags[first_tag:known]:
                if opening is None or part is not _SENTENCE_EDGE:
                    self._fail("put <s> and its </s> in the same brackets, and repeat neither", start)
                parts[opening:] = [p.InSentence(p.series(parts[opening:]))]
                del tags[tags.index("<s>", first_tag) :]
                opening = None
            elif opening is None and part is _SENTENCE_EDGE and tags[-1] == "<s>":
                opening = len(parts) + 1
            parts.append(part)
        return p.series(parts)

    def _repeat(self) -> p.Pattern:
        constraints, part = len(self._constraints), self._atom()
        start = self._at
        if mark := self._take(r"[?*+]"):
            least, most = _REPEATS[mark]
        elif self._take(r"\{"):
            low, comma, high = self._need(r"\d+\s*(?:,\s*\d*)?|,\s*\d+", "a number of repeats").partition(",")
            least = int(low or 0)
            most = int(high) if high.strip() else None if comma else least
            self._need(r"\}", "}")
            if max(least, most or 0) > MOST_REPEATS:
                raise LimitError(f"The query repeats something over {MOST_REPEATS:,} times; use * or a lower number.")
            if most is not None and most < least:
                self._fail("give the lower number first", start)
        else:
            return part
        if len(self._constraints) > constraints and most != 1:
            self._fail("a token that refers to a label or a field cannot repeat; put that condition after ::", start)
        return p.Repeat(part, least, most)

    def _atom(self) -> p.Pattern:
        if self._take(r"\("):
            return self._bracketed(self._choice)
        if tag := self._take(r"</?s>"):
            self._unpaired_tags.append(tag)
            return _SENTENCE_EDGE
        if self._take(rf"</?{_WHOLE_TEXT}>"):
            return p.Boundary(1 << p.DOCUMENT)
        self._take("@")
        label = self._take(rf"(?:{_NAME}|\d+)\s*:(?!:)").rstrip(":").strip()
        labels = (label,) if label else ()
        self._labels.update(labels)
        if self._peek(_STRING):
            return p.Slot(p.Spelled(p.Attribute("word"), *self._pattern()), labels=labels)
        self._need(r"\[", 'a token, such as "word" in quotation marks or [lemma="go"]')
        if self._take(r"\]"):
            return p.Slot(labels=labels)
        start, self._is_in_token = self._at, True
        condition = self._condition()
        if any(map(_looks_outside, p.leaves(condition))):
            return self._constrained(start, condition, labels)
        self._is_in_token = False
        self._need(r"\]", "], & or |")
        return p.Slot(condition, labels=labels)

    def _constrained(self, start: int, condition: p.Condition, labels: tuple[str, ...]) -> p.Slot:
        """A condition that looks beyond its token is read again, as a constraint on a label of its own."""
        self._at, self._own_label = start, f"@{start}"
        own = self._own_label
        self._constraints.append(p.AnyOf((p.Not(p.Bound(own)), self._condition())))
        self._own_label, self._is_in_token = None, False
        self._need(r"\]", "], & or |")
        parts = condition.parts if isinstance(condition, p.AllOf) else ()
        local = tuple(part for part in parts if not any(map(_looks_outside, p.leaves(part))))
        return p.Slot(p.AllOf(local), labels=(*labels, own))

    def _condition(self) -> p.Condition:
        def all_of() -> p.Condition:
            parts = self._parted(self._comparison, "&")
            return parts[0] if len(parts) == 1 else p.AllOf(tuple(parts))

        parts = self._parted(all_of, r"\|")
        return parts[0] if len(parts) == 1 else p.AnyOf(tuple(parts))

    def _comparison(self) -> p.Condition:
        negations = self._take(r"(?:!\s*)+").count("!")
        condition = self._bracketed(self._condition) if self._take(r"\(") else self._test()
        return p.Not(condition) if negations % 2 else condition

    def _test(self) -> p.Condition:
        is_number = self._take(r"int\s*\(")
        attribute = self._attribute()
        if is_number:
            self._need(r"\)", ")")
        if _FIELD_PREFIX.match(attribute.layer):
            return _if_labelled(self._field(_FIELD_PREFIX.sub("", attribute.layer, count=1)), {attribute.label})
        operator = self._need("!=|==?", "= or !=")
        test: p.Condition
        if self._peek("[\"'“]"):
            test = p.Spelled(attribute, *self._pattern(literal=operator == "=="))
        elif self._peek(rf"\w+\.{_NAME}|(?:word|lemma|pos|tag)\b"):
            test = p.Same(attribute, self._attribute(), self._flags())
        else:
            self._fail('expected a value in quotation marks, as in "go"')
        return _if_labelled(p.Not(test), p.labels_in(test)) if operator == "!=" else test

    def _attribute(self) -> p.Attribute:
        start = self._at
        label = self._take(r"\w+\.")[:-1]
        attribute = p.Attribute(self._need(_NAME, "a layer, such as word, lemma or pos"), self._own_label)
        if label in ("", "_"):
            if not self._is_in_token and not _FIELD_PREFIX.match(attribute.layer):
                self._fail("after ::, name a label's layer, as in a.lemma, or a field, as in match.text_year", start)
            return attribute
        if label not in self._labels:
            self._fail(f"no earlier token has the label {label}; mark one as in {label}:[]", start)
        return replace(attribute, label=label)

    def _field(self, name: str) -> p.Condition:
        operator = self._need("[!<>]=|[=<>]", "=, !=, <, >, <= or >=")
        is_order = operator[0] in "<>"
        if number := self._take(r"-?\d+(?:\.\d+)?"):
            value, flags = number if is_order else pl.escape_regex(number), ""
        else:
            value, flags = (self._string(), "") if is_order else self._pattern()
        field = p.Field(name, operator if is_order else "=", value, flags)
        return p.Not(field) if operator == "!=" else field

    def _string(self) -> str:
        quoted = self._need(_STRING, "a value in quotation marks")
        return re.sub(rf"(\\.)|{quoted[0] * 2}", lambda found: found[1] or quoted[0], quoted[1:-1], flags=re.DOTALL)

    def _pattern(self, *, literal: bool = False) -> tuple[str, str]:
        start, value, flags = self._at, self._string(), self._flags()
        if literal or "l" in flags:
            return pl.escape_regex(value), flags
        value = from_pcre(value)
        try:
            if re.escape(value) != value:
                check_pattern(value)
        except OptionError as error:
            cause = str(error).rpartition("we can run: ")[2].rstrip(".")
            self._fail(f"this is no regular expression ({cause}); add %l to take it literally", start)
        return value, flags

    def _flags(self) -> str:
        return self._need(r"[cdl]+\b", "the flag c, d or l") if self._take("%") else ""

    def _bracketed(self, read: Callable[[], T]) -> T:
        self._depth += 1
        if self._depth > DEEPEST_NESTING:
            raise LimitError(f"The query has brackets over {DEEPEST_NESTING} deep; simplify it.")
        inner = read()
        self._need(r"\)", ")")
        self._depth -= 1
        return inner

    def _parted(self, read: Callable[[], T], separator: str) -> list[T]:
        parts = [read()]
        while self._take(separator):
            parts.append(read())
        return parts

    def _peek(self, expression: str) -> re.Match[str] | None:
        return _after_spaces(expression).match(self._text, self._at)

    def _take(self, expression: str) -> str:
        """What was taken, which is true even at the text's end; or nothing."""
        if (found := self._peek(expression)) is None:
            return ""
        self._at = found.end()
        return found[1] or " "

    def _need(self, expression: str, what: str) -> str:
        if not (found := self._take(expression)):
            is_open = self._peek("[\"']") and not self._peek(_STRING)
            self._fail("this quotation mark is never closed" if is_open else f"expected {what}")
        return found

    def _fail(self, cause: str, at: int | None = None) -> NoReturn:
        at = len(self._text) - len(self._text[self._at if at is None else at :].lstrip())
        before, after = self._text[max(at - _SHOWN, 0) : at], self._text[at : at + _SHOWN]
        place = " ".join(f"{before}▶{after}".split())
        raise OptionError(f"The query goes wrong at character {at + 1}, {place} : {cause}.")


@cache
def _after_spaces(expression: str) -> re.Pattern[str]:
    return re.compile(rf"\s*({expression})", re.DOTALL)


def _is_one_sentence(pattern: p.Pattern) -> bool:
    parts = pattern.parts if isinstance(pattern, p.Series) else ()
    return len(parts) == 3 and isinstance(parts[1], p.InSentence)


def _if_labelled(test: p.Condition, labels: Set[str | None]) -> p.Condition:
    """Any test is false where a label of its own marks no token, as an optional one may not."""
    optional = sorted(label for label in labels if label and label not in (p.FIRST, p.LAST))
    return p.AllOf((*map(p.Bound, optional), test)) if optional else test


def _looks_outside(leaf: p.Condition) -> bool:
    return isinstance(leaf, p.Field) or bool(p.labels_in(leaf))
