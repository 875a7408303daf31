"""The words of each built-in language, weighed and mixed from running text and word lists."""

import lzma
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from pathlib import Path

import language_transliteration as latin
import numpy as np
import wordfreq

from tallygram.core.arrays import Floats, Keys, look_up
from tallygram.core.running.threads import thread_map
from tallygram.core.strings import Strings
from tallygram.langid.training.word_weights import WordWeights

TEXT, RANKED, FREQUENCIES, COUNTED, TWEETS = "text", "tesseract-words", "wordfreq", "unilex", "afrisenti"
SHARES = {TEXT: 0.3, RANKED: 0.3, FREQUENCIES: 0.4, COUNTED: 0.3, TWEETS: 0.15}
UNLISTED_SHARE = 0.1
"""The share of running text that a word list is taken to miss."""
UNCOUNTED_SHARE = 0.25
"""The same for Unilex, whose lists are short and mostly of one book."""
RANK_POWER = 0.9
MOST_WORDS = 300_000
WORDFREQ_LABELS = {"fil": ["tl"], "sh": ["bs", "hr", "sr-Latn"]}
SHARED_LIST_WEIGHT = 0.5
"""A list that pools several languages counts for less in each."""
NYNORSK_SHARE = 0.15
"""Nynorsk's share of the Norwegian word list, which mixes both standards."""
TYPED_BARE = dict.fromkeys("cs el es hu ig lt lv mi pl pt sk sq tr vi".split(), 0.03) | {"ro": 0.25, "yo": 0.35}
TYPED_BARE |= dict.fromkeys("ace fon kbp lus sg".split(), 0.3)
"""How much of a language is typed without its diacritics."""
MOST_BARE_WORDS = 50_000
MOST_ROMANISED_WORDS = 40_000
LENDERS = {
    ("en", 0.05): "ak bi ceb gd haw ilo kac kj lus mh pag tpi war",
    ("en", 0.2): "hi-Latn pcm",
    ("es", 0.05): "ay qu yua",
    ("fr", 0.05): "ar-Latn fon ht kbp sg",
    ("hi", 0.5): "hne mai",
    ("id", 0.15): "ace ban jv mad min su",
    ("it", 0.15): "vec",
    ("ru", 0.05): "ce crh-Cyrl tyv",
    ("tl", 0.1): "ceb ilo pag war",
    ("tr", 0.1): "crh",
}
"""Short lists lack modern loan words. For a lending language and its share of the mix: the labels that borrow."""
LENT_WORDS = 120_000
"""This times the lender's share is how many of its words are borrowed."""
CODE_SWITCHERS = {"en": "ak ha hi-Latn ig pcm rw sw ts yo", "fr": "ar-Latn"}
"""For a language: the labels whose training text is full of its words, which must not count for them against it."""
LEAST_OWN_RATIO = 30
"""A code-switching label keeps a word's full weight only if it is this many times commoner there."""
RESPELLED = {"rn": ("rw", {"by": "vy", "cy": "c", "jy": "j", "shy": "sh"})}
"""A language that is close to one with more text, and the regular differences in spelling."""
OTHER_SPELLINGS = {"vec": [{}, {"ł": "l"}, {"ł": "l", "z": "x"}, {"ł": "", "z": "s"}]}
"""For a language with no settled spelling: changes to its list's."""
LEFT_OUT = {"awa", "bm", "dyu", "mag", "taq"}
"""There are word lists for these, but they stay under 80% on their development text."""

Sources = dict[str, dict[str, WordWeights]]
"""By label, then by kind of source."""


def lines_of(path: Path) -> list[str]:
    return lzma.decompress(path.read_bytes()).decode().removesuffix("\n").split("\n")


def vocabulary_of(
    label: str, lines: list[str], weights: Floats | None = None, missed: float = UNLISTED_SHARE
) -> WordWeights:
    """The vocabulary of running text, or of a list in which each line's words share a weight."""

    def count(texts: Strings) -> WordWeights:
        vocabulary = WordWeights.count(texts, weights)
        if weights is None:
            return vocabulary.discounted()
        return replace(vocabulary.scaled(1 - missed), unseen=missed).commonest(MOST_WORDS)

    texts = Strings.from_texts(lines)
    if not (share := TYPED_BARE.get(label)):
        return count(texts).scaled(1)
    bare = Strings.from_series(texts.to_series().str.normalize("NFD").str.replace_all(r"\p{Mn}", ""))
    return WordWeights.sum([count(texts).scaled(1 - share), count(bare).commonest(MOST_BARE_WORDS).scaled(share)])


def respelled(text: str, changes: dict[str, str]) -> str:
    for old, new in changes.items():
        text = text.replace(old, new)
    return text


def counted_words(label: str, lines: list[str], spelling: Callable[[str], str]) -> WordWeights:
    """A word that is never in lower case is a name, most often from the Bible, and is left out."""
    counts = {word: int(count) for word, count in (line.split("\t") for line in lines)}
    words = [word for word in counts if word.lower() in counts]
    weights = np.array([counts[word] for word in words], float)
    return vocabulary_of(label, [spelling(word.lower()) for word in words], weights, UNCOUNTED_SHARE)


def read_files(label: str, kind: str, paths: list[Path]) -> WordWeights:
    lines = [line for path in paths for line in lines_of(path)]
    if kind == COUNTED:
        spellings = [partial(respelled, changes=changes) for changes in OTHER_SPELLINGS.get(label, [{}])]
        return WordWeights.sum([counted_words(label, lines, spelling) for spelling in spellings]).scaled(1)
    if kind != RANKED:
        return vocabulary_of(label, lines)
    sizes = np.array([line.count(" ") + 1 for line in lines])
    return vocabulary_of(label, lines, (np.cumsum(sizes) - sizes / 2 + 1) ** -RANK_POWER)


def frequent_words(code: str, spelling: Callable[[str], str] = str) -> WordWeights:
    # Band i holds the words whose frequency is i centibels below 1.
    bands = [spelling(" ".join(band)) for band in wordfreq.get_frequency_list(code)]
    wordfreq.get_frequency_list.cache_clear()
    return vocabulary_of(code, bands, 10 ** (-np.arange(len(bands)) / 100))


def romanised(code: str, spelling: Callable[..., str], styles: list[dict[str, str]]) -> WordWeights:
    parts = [frequent_words(code, partial(spelling, style=style)).commonest(MOST_ROMANISED_WORDS) for style in styles]
    return WordWeights.sum(parts).scaled(1)


def read_sources(train: Path, held_back: Collection[Path]) -> Sources:
    files = defaultdict(list)
    for path in sorted(set(train.glob("*/*.xz")) - set(held_back)):
        kind = path.parent.name if path.parent.name in SHARES else TEXT
        if (label := path.name.partition(".")[0]) not in LEFT_OUT:
            files[label, kind].append(path)
    sources: Sources = defaultdict(dict)
    for (label, kind), words in zip(files, thread_map(lambda key: read_files(*key, files[key]), files), strict=True):
        sources[label][kind] = words
    for code in sorted(wordfreq.available_languages()):
        words, labels = frequent_words(code), WORDFREQ_LABELS.get(code, [code])
        for label in labels:
            sources[label][FREQUENCIES] = words.scaled(SHARED_LIST_WEIGHT if len(labels) > 1 else 1)
    split_norwegian(sources)
    sources["ru-Latn"][FREQUENCIES] = romanised("ru", latin.russian, latin.RUSSIAN_STYLES)
    sources["hi-Latn"][FREQUENCIES] = romanised("hi", latin.hindi, latin.HINDI_STYLES)
    for label, (relative, changes) in RESPELLED.items():
        lines = [respelled(line.lower(), changes) for path in files[relative, TEXT] for line in lines_of(path)]
        sources[label][TEXT] = vocabulary_of(label, lines)
    sources["crh-Cyrl"] = sources["crh"]
    sources["crh"] = {COUNTED: counted_words("crh", lines_of(*files["crh", COUNTED]), latin.crimean_tatar)}
    return sources


def weights_of(vocabulary: WordWeights, hashes: Keys) -> Floats:
    return look_up(vocabulary.words.hashes, vocabulary.weights, hashes, 0)


def split_norwegian(sources: Sources) -> None:
    """Share out each word of the mixed list by what each standard's own sources say of it."""
    mixed = sources.pop("no")[RANKED]
    bokmal = weights_of(sources["nb"][FREQUENCIES], mixed.words.hashes)
    nynorsk = weights_of(sources["nn"][TEXT], mixed.words.hashes)
    both = (1 - NYNORSK_SHARE) * bokmal + NYNORSK_SHARE * nynorsk
    # The smaller a source, the less it means that a word is not in it.
    for label, own, doubt in (("nb", bokmal, 1e-8), ("nn", nynorsk, 2e-6)):
        sources[label][RANKED] = replace(mixed, weights=mixed.weights * (own + doubt) / (both + doubt)).scaled(1)


def blended(kinds: dict[str, WordWeights]) -> WordWeights:
    parts = [part.scaled(SHARES[kind] * (part.weights.sum() + part.unseen)) for kind, part in kinds.items()]
    return WordWeights.sum(parts).commonest(MOST_WORDS).scaled(1)


def yielding(words: WordWeights, other: WordWeights) -> WordWeights:
    """The same, but no word of the other language weighs more than it does there."""
    theirs = weights_of(other, words.words.hashes)
    is_theirs = words.weights < LEAST_OWN_RATIO * theirs
    weights = np.where(is_theirs, np.minimum(words.weights, theirs / 2), words.weights)
    return replace(words, weights=weights)


def with_loans(own: dict[str, WordWeights]) -> dict[str, WordWeights]:
    parts = {label: [words] for label, words in own.items()}
    for (lender, share), borrowers in LENDERS.items():
        lent = own[lender].commonest(int(LENT_WORDS * share)).scaled(share / (1 - share))
        for label in borrowers.split():
            parts[label].append(lent)
    vocabularies = {label: WordWeights.sum(words).scaled(1) for label, words in parts.items()}
    for other, labels in CODE_SWITCHERS.items():
        vocabularies |= {label: yielding(vocabularies[label], own[other]) for label in labels.split()}
    return vocabularies
