"""Language models written straight from their definitions, and seeded random corpora to compare them on."""

import random
from collections import Counter, defaultdict

START, END, UNKNOWN = "<s>", "</s>", "<unk>"


def random_sentences(seed, count=150, types=40):
    """Words with Zipf's frequencies and shared prefixes, which tend to follow each other in pairs."""
    rng = random.Random(seed)
    words = sorted({"".join(rng.choices("abcé", k=rng.randint(1, 4))) for _ in range(types)})
    rng.shuffle(words)
    words[2:2] = [",", "7"]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    sentences = []
    for _ in range(count):
        sentence = rng.choices(words, weights, k=rng.randint(1, 9))
        for at in range(1, len(sentence)):
            if rng.random() < 0.4:
                sentence[at] = words[words.index(sentence[at - 1]) // 2]
        sentences.append(sentence)
    return sentences


def as_text(sentences):
    return [" ".join(sentence) for sentence in sentences]


def count_all(sentences, order):
    marked = [(START, *sentence, END) for sentence in sentences]
    return Counter(s[at : at + n] for s in marked for n in range(1, order + 1) for at in range(len(s) - n + 1))


class PlainModel:
    def __init__(self, sentences, order, smoothing="kneser-ney", k=1.0, min_count=1):
        self.order, self.smoothing, self.k, self.min_count = order, smoothing, k, min_count
        self.raw = count_all(sentences, order)
        del self.raw[(START,)]
        self.outcomes = sorted({gram[0] for gram in self.raw if len(gram) == 1} | {UNKNOWN})
        predecessors = Counter(gram[1:] for gram in self.raw)
        self.children = defaultdict(dict)
        for gram, count in self.raw.items():
            is_raw = smoothing != "kneser-ney" or len(gram) == order or gram[0] == START
            self.children[gram[:-1]][gram[-1]] = count if is_raw else predecessors[gram]
        self.discounts = {n: self._discounts(n) for n in range(order)}

    def _discounts(self, n):
        if self.smoothing != "kneser-ney":
            return [0, 0, 0, 0]
        t = Counter(count for context, after in self.children.items() if len(context) == n for count in after.values())
        if t[1] and t[2] and t[3]:
            found = [k - (k + 1) * t[1] / (t[1] + 2 * t[2]) * t[k + 1] / t[k] for k in (1, 2, 3)]
            if min(found) > 0:
                return [0, *found]
        return [0, 0.5, 1, 1.5]

    def probability(self, word, before):
        """``before`` is the sentence so far."""
        known = [token if token in self.outcomes else UNKNOWN for token in (*before, word)]
        history = (START, *known[:-1])
        return self._probability(known[-1], history[max(len(history) - self.order + 1, 0) :])

    def _probability(self, word, context):
        after, uniform = self.children.get(context, {}), 1 / len(self.outcomes)
        kept = {w: count for w, count in after.items() if not context or self.raw[(*context, w)] >= self.min_count}
        total = sum(after.values())
        if self.smoothing == "stupid-backoff":
            if word in kept or not context:
                return kept.get(word, 1) / total
            return 0.4 * self._probability(word, context[1:])
        if self.smoothing == "add-k":
            lost = total - sum(kept.values())
            return (kept.get(word, 0) + self.k + lost * uniform) / (total + self.k / uniform)
        lower = self._probability(word, context[1:]) if context else uniform
        if not after:
            return lower
        discounted = {w: count - self.discounts[len(context)][min(count, 3)] for w, count in kept.items()}
        return (discounted.get(word, 0) + (total - sum(discounted.values())) * lower) / total


def parse_arpa(text):
    """Each n-gram's log probability and backoff, from a file with tabs between its fields."""
    rows = (line.split("\t") for line in text.split("\n") if "\t" in line)
    return {row[1]: (float(row[0]), float(row[2]) if len(row) > 2 else 0.0) for row in rows}
