"""Slow, obvious versions of what the kernels do, and seeded random text to compare them on."""

import random
from collections import Counter

WORDS = r"""
    the cat Sat on a mat I Dr etc No e.g U.S don't l’eau well-known 3.14 1,000 42 café ﬁne Привет мир ΟΔΟΣ İzmir
    किताबें मुझे ॐ ं ड़ ड़ १२ ॰ বাংলা
    שלום 안녕 我们喜欢 ภาษาไทย a_b donaudampfschifffahrtsgesellschaft donaudampfschifffahrtsgesellschafts × Ø÷
    . , ! ? ; : " ' ’ - ( ) 。 ， । … » ... -- 👩‍👩‍👧 🇫🇷
""".split()
PIECES = [*WORDS, "cafe\u0301", "ক\u09c7\u09be", "\u1112\u1161", "\r\n", "\n\n", *"\u00ad\u200d\u0301\0\n\t\u00a0"]


def random_text(seed, pieces=300):
    """Awkward words and marks, with some code points from anywhere in Unicode."""
    rng = random.Random(seed)

    def piece():
        if rng.random() < 0.05:
            return chr(rng.choice([rng.randrange(0xD800), rng.randrange(0xE000, 0x20000)]))
        return rng.choice(PIECES[:6] if rng.random() < 0.5 else PIECES)

    return "".join(piece() + " " * (rng.random() < 0.75) for _ in range(rng.randrange(pieces)))


def random_texts(seed, count=8):
    return [random_text(seed * 1000 + number) for number in range(count)]


def runs(tokens):
    """For each document, the stretches of tokens that no gap or sentence end interrupts."""
    breaks = iter(tokens.breaks.tolist())
    documents = []
    for words in tokens.to_lists():
        documents.append([])
        for word in words:
            if next(breaks) >= 2:
                documents[-1].append([])
            documents[-1][-1].append(word)
    return documents


def ngrams_by_document(tokens, n):
    separator = tokens.settings.separator
    return [
        Counter(separator.join(run[at : at + n]) for run in document for at in range(len(run) - n + 1))
        for document in runs(tokens)
    ]


def counts(table):
    return dict(table.select("ngram", "count").rows())
