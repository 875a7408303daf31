"""ELAN's annotation files: what is said, in order of time, without glosses, translations and coded gestures."""

import re
from collections.abc import Iterator

from tallygram.core.errors import listing
from tallygram.reading.files.protocol import InputFile, Parsed, damaged
from tallygram.reading.formats.trees import Element, parse_xml
from tallygram.reading.speech.turns import Turn, as_documents

_NOT_SPEECH = re.compile(r"(?i)transl|gloss|comment|gesture|gaze|(?<![a-z])(?:notes?|ft|nt)(?![a-z])")
# By Toolbox's convention, the top tier only numbers the utterances, and a tier below it has their text.
_NUMBERING = re.compile(r"(?i)ref(?![a-z])")
_TEXT = re.compile(r"(?i)tx|text|transcr|orth|utter")


def read_elan(file: InputFile) -> Parsed:
    root = parse_xml(file.data, file.name, file.options.encoding)
    if root.tag != "ANNOTATION_DOCUMENT":
        raise damaged(file.name, "an ELAN file", f"it holds a {root.tag}")
    # Not every slot has a time, but they are listed in order.
    slots = {slot.get("TIME_SLOT_ID"): place for place, slot in enumerate(root.iter("TIME_SLOT"))}
    starts = {
        note.get("ANNOTATION_ID"): slots[note.get("TIME_SLOT_REF1")] for note in root.iter("ALIGNABLE_ANNOTATION")
    }
    said = []
    for tier in _spoken_tiers(root):
        name = tier.get("TIER_ID", "")
        for note in tier.iterfind("ANNOTATION/*"):
            turn = Turn(tier.get("PARTICIPANT") or name, note.findtext("ANNOTATION_VALUE") or "")
            said.append((starts[note.get("ANNOTATION_REF") or note.get("ANNOTATION_ID")], name, turn))
    said.sort(key=lambda entry: entry[0])
    tiers = [name for _, name, _ in said]
    others = sorted({tier.get("TIER_ID", "") for tier in root.iterfind("TIER[ANNOTATION]")}.difference(tiers))
    notices = (f"Left out ELAN's tiers that are not speech: {listing(others)}.",) if others else ()
    return as_documents([turn for _, _, turn in said], tier=tiers)._replace(notices=notices)


def _spoken_tiers(root: Element) -> Iterator[Element]:
    """Those that depend on no other, and whose values are free text."""
    coded = {kind.get("LINGUISTIC_TYPE_ID") for kind in root.iterfind("LINGUISTIC_TYPE[@CONTROLLED_VOCABULARY_REF]")}
    tiers = {tier.get("TIER_ID", ""): tier for tier in root.iterfind("TIER")}
    texts = {tier.get("PARENT_REF"): tier for name, tier in reversed(tiers.items()) if _TEXT.search(name)}
    for name, tier in tiers.items():
        kind = tier.get("LINGUISTIC_TYPE_REF")
        if tier.get("PARENT_REF") or kind in coded or _NOT_SPEECH.search(f"{name} {kind}"):
            continue
        if not (texts and _NUMBERING.match(name)):
            yield tier
        elif name in texts:
            yield texts[name]
