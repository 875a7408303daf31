"""Choosing a tree's documents and their text with CSS selectors or XPath."""

import re
from collections import Counter
from collections.abc import Callable, Container, Sequence
from functools import lru_cache

from lxml import etree

from tallygram.core.errors import OptionError, first_line
from tallygram.core.options import spell
from tallygram.reading.files.decoding import NotTextError
from tallygram.reading.files.protocol import Fields, Parsed, many_documents, one_document
from tallygram.reading.formats.flow import Rule, text_of, tidy
from tallygram.reading.formats.trees import Element, local_name
from tallygram.reading.options import ReadOptions

Found = Sequence[Element | str]
_PREFIX = re.compile(r"(?:^|(?<=[/\[(|:]))\w+:(?=[^\W\d]|\*)")
_OF_LOOKS = {"class", "style", "rend", "rendition"}


def documents_in(
    root: Element,
    name: str,
    options: ReadOptions,
    rule: Rule,
    describe: Callable[[Element], Fields],
    usual_text: Callable[[Element], Found],
) -> Parsed:
    """``describe`` gives the fields of the root or of one document, and ``usual_text`` its text if none is selected."""
    if options.select or options.each:
        for element in root.iter("{*}*"):
            element.tag = element.tag.rpartition("}")[2]
    records = [root]
    if options.each:
        records = [found for found in _find(root, options.each) if not isinstance(found, str)]
        if not records:
            raise _unmatched(name, "each", options.each)
    parts = [_find(record, options.select) if options.select else usual_text(record) for record in records]
    if options.select and not any(parts):
        raise _unmatched(name, "select", options.select)
    inner = set(records)
    texts = [_text(found, rule, inner) for found in parts]
    shared = describe(root)
    if not options.each:
        return one_document(texts[0], shared)
    own = (
        _attributes(record) | describe(record) | _leaves(record, found)
        for record, found in zip(records, parts, strict=True)
    )
    return many_documents(texts, [shared | {key: value for key, value in fields.items() if value} for fields in own])


def _unmatched(name: str, option: str, selector: str) -> NotTextError:
    return NotTextError(f"{name} has no element that matches {selector!r}; check {spell(option)}.")


def _find(within: Element, selector: str) -> Found:
    try:
        found = within.xpath(_as_xpath(selector, within.getparent() is not None))
    except etree.XPathError as error:
        cause = f"{selector!r} is neither a CSS selector nor an XPath ({first_line(error)})"
        raise OptionError(f"{cause}; give one such as 'div.post' or '//body/p'.") from error
    return found if isinstance(found, list) else [str(found)]  # type: ignore[return-value]


@lru_cache(maxsize=16)
def _as_xpath(selector: str, is_relative: bool) -> str:
    from cssselect import GenericTranslator, SelectorError

    try:
        return GenericTranslator().css_to_xpath(selector)
    except SelectorError:
        path = _PREFIX.sub("", selector.strip())
        return f".{path}" if is_relative and path.startswith("//") else path


def _text(found: Found, rule: Rule, left_out: Container[Element]) -> str:
    """An element inside another that was found is read once, as a part of that one."""
    chosen = set(found)
    texts = [
        tidy(item) if isinstance(item, str) else text_of(item, rule, left_out)
        for item in found
        if isinstance(item, str) or chosen.isdisjoint(item.iterancestors())
    ]
    return "\n\n".join(filter(None, texts))


def _attributes(record: Element) -> Fields:
    return {local_name(str(key)): str(value) for key, value in record.items() if key not in _OF_LOOKS}


def _leaves(record: Element, text: Found) -> Fields:
    """A record's plain children, other than its text, are fields: as the columns of a table would be."""
    if record in text:
        return {}
    names = [local_name(child.tag) for child in record]
    once = {name for name, count in Counter(names).items() if count == 1}
    chosen = set(text)
    return {
        name: child.text
        for name, child in zip(names, record, strict=True)
        if name in once and not len(child) and child not in chosen and name not in {"p", "text"}
    }
