"""What the tags of the two commonest sets mean."""

from collections.abc import Mapping

_UNIVERSAL = {
    "ADJ": "Adjective", "ADP": "Preposition or postposition", "ADV": "Adverb", "AUX": "Auxiliary verb",
    "CCONJ": "Coordinating conjunction", "DET": "Determiner", "INTJ": "Interjection", "NOUN": "Noun", "NUM": "Numeral",
    "PART": "Particle", "PRON": "Pronoun", "PROPN": "Proper noun", "PUNCT": "Punctuation",
    "SCONJ": "Subordinating conjunction", "SYM": "Symbol", "VERB": "Verb", "X": "Other",
}  # fmt: skip
_PENN = {
    "CC": "Coordinating conjunction", "CD": "Number", "DT": "Determiner", "EX": "Existential there",
    "FW": "Foreign word", "IN": "Preposition or subordinator", "JJ": "Adjective", "JJR": "Adjective, comparative",
    "JJS": "Adjective, superlative", "LS": "List marker", "MD": "Modal verb", "NN": "Noun, singular or mass",
    "NNS": "Noun, plural", "NNP": "Proper noun, singular", "NNPS": "Proper noun, plural", "PDT": "Predeterminer",
    "POS": "Possessive ending", "PRP": "Personal pronoun", "PRP$": "Possessive pronoun", "RB": "Adverb",
    "RBR": "Adverb, comparative", "RBS": "Adverb, superlative", "RP": "Particle", "SYM": "Symbol", "TO": "To",
    "UH": "Interjection", "VB": "Verb, base form", "VBD": "Verb, past tense", "VBG": "Verb, -ing form",
    "VBN": "Verb, past participle", "VBP": "Verb, present", "VBZ": "Verb, present, third person singular",
    "WDT": "Wh-determiner", "WP": "Wh-pronoun", "WP$": "Possessive wh-pronoun", "WRB": "Wh-adverb",
}  # fmt: skip
_LEAST_COVERED = 0.95


def meanings(counts: Mapping[str, int]) -> Mapping[str, str]:
    """Those of the set that has nearly all the counted tags, since other sets use some of its names in other senses."""
    least = _LEAST_COVERED * sum(counts.values())
    return next((known for known in (_UNIVERSAL, _PENN) if sum(counts.get(tag, 0) for tag in known) >= least), {})
