"""Build the built-in language identifier with the code that `tallygram lang train` uses.

    python scripts/build_language_model.py DATA/langid

``train/`` in that folder and the `wordfreq` package give the words. ``dev/`` gives no word and no letter: it only
sets the calibration. The sources are credited in src/tallygram/langid/languages.NOTICE.
"""

import argparse
import lzma
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import wordfreq
from language_calibration import calibrated

from tallygram.core.arrays import Floats, Keys
from tallygram.core.strings import Strings
from tallygram.core.threads import thread_map
from tallygram.langid.identifier import BUILT_IN, DEFAULT_ORDER
from tallygram.langid.training.table_building import build_tables
from tallygram.langid.training.word_weights import Lexicon

TEXT, RANKED, FREQUENCIES = "text", "tesseract-words", "wordfreq"
SHARES = {TEXT: 0.3, RANKED: 0.3, FREQUENCIES: 0.4}
UNLISTED_SHARE = 0.1
"""Of running text, how much a word list is taken to miss."""
RANK_POWER = 0.9
MOST_WORDS = 300_000
WORDFREQ_LABELS = {"fil": ["tl"], "sh": ["bs", "hr", "sr-Latn"]}
SHARED_LIST_WEIGHT = 0.5
"""A list that pools several languages counts for less in each."""
NYNORSK_SHARE = 0.15
"""Of the mixed Norwegian list."""
TYPED_BARE = dict.fromkeys("cs el es hu ig lt lv mi pl pt sk sq tr vi".split(), 0.03) | {"ro": 0.25, "yo": 0.35}
"""How much of a language is typed without its diacritics."""
MOST_BARE_WORDS = 50_000

Sources = dict[str, dict[str, Lexicon]]
"""By label, then by kind of source."""


def lexicon_of(label: str, lines: list[bytes], weights: Floats | None = None) -> Lexicon:
    """Of running text, or of a list in which each line's words share a weight."""

    def count(texts: Strings) -> Lexicon:
        lexicon = Lexicon.count(texts, weights)
        if weights is None:
            return lexicon.discounted()
        return replace(lexicon.scaled(1 - UNLISTED_SHARE), unseen=UNLISTED_SHARE).commonest(MOST_WORDS)

    texts = Strings.from_bytes(lines)
    if not (share := TYPED_BARE.get(label)):
        return count(texts).scaled(1)
    bare = Strings.from_series(texts.to_series().str.normalize("NFD").str.replace_all(r"\p{Mn}", ""))
    return Lexicon.sum([count(texts).scaled(1 - share), count(bare).commonest(MOST_BARE_WORDS).scaled(share)])


def read_files(label: str, kind: str, paths: list[Path]) -> Lexicon:
    lines = [line for path in paths for line in lzma.decompress(path.read_bytes()).splitlines()]
    if kind == TEXT:
        return lexicon_of(label, lines)
    sizes = np.array([line.count(b" ") + 1 for line in lines])
    return lexicon_of(label, lines, (np.cumsum(sizes) - sizes / 2 + 1) ** -RANK_POWER)


def read_sources(train: Path) -> Sources:
    files = defaultdict(list)
    for path in sorted(train.glob("*/*.txt.xz")):
        files[path.name.removesuffix(".txt.xz"), RANKED if path.parent.name == RANKED else TEXT].append(path)
    sources: Sources = defaultdict(dict)
    for (label, kind), lexicon in zip(files, thread_map(lambda key: read_files(*key, files[key]), files), strict=True):
        sources[label][kind] = lexicon
    for code in sorted(wordfreq.available_languages()):
        # Band i holds the words whose frequency is i centibels below 1.
        bands = [" ".join(band).encode() for band in wordfreq.get_frequency_list(code)]
        wordfreq.get_frequency_list.cache_clear()
        lexicon = lexicon_of(code, bands, 10 ** (-np.arange(len(bands)) / 100))
        labels = WORDFREQ_LABELS.get(code, [code])
        for label in labels:
            sources[label][FREQUENCIES] = lexicon.scaled(SHARED_LIST_WEIGHT if len(labels) > 1 else 1)
    split_norwegian(sources)
    return sources


def weights_of(lexicon: Lexicon, hashes: Keys) -> Floats:
    places = np.minimum(np.searchsorted(lexicon.words.hashes, hashes), len(lexicon) - 1)
    return np.where(lexicon.words.hashes[places] == hashes, lexicon.weights[places], 0)


def split_norwegian(sources: Sources) -> None:
    """Share out each word of the mixed list by what each standard's own sources say of it."""
    mixed = sources.pop("no")[RANKED]
    bokmal = weights_of(sources["nb"][FREQUENCIES], mixed.words.hashes)
    nynorsk = weights_of(sources["nn"][TEXT], mixed.words.hashes)
    both = (1 - NYNORSK_SHARE) * bokmal + NYNORSK_SHARE * nynorsk
    # The smaller a source, the less it means that a word is not in it.
    for label, own, doubt in (("nb", bokmal, 1e-8), ("nn", nynorsk, 2e-6)):
        sources[label][RANKED] = replace(mixed, weights=mixed.weights * (own + doubt) / (both + doubt)).scaled(1)


def mixed(kinds: dict[str, Lexicon]) -> Lexicon:
    parts = [part.scaled(SHARES[kind] * (part.weights.sum() + part.unseen)) for kind, part in kinds.items()]
    return Lexicon.sum(parts).commonest(MOST_WORDS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds train/ and dev/")
    parser.add_argument("-o", "--output", type=Path, default=BUILT_IN)
    options = parser.parse_args()
    sources = read_sources(options.data / "train")
    lexicons = dict(zip(sources, thread_map(mixed, sources.values()), strict=True))
    lanes, tables = build_tables(lexicons, DEFAULT_ORDER)
    sizes = {label: len(lexicon) for label, lexicon in lexicons.items()}
    calibrated(lanes, tables, sizes, options.data / "dev").save(options.output)
    print(f"Saved {len(lanes)} languages to {options.output}: {options.output.stat().st_size:,} bytes.")


if __name__ == "__main__":
    main()
