"""Where simplemma's English dictionary misleads on common words. Saved files depend on these lists."""


def _pairs(text: str) -> dict[str, str]:
    return dict(pair.split() for pair in text.split(","))


CLIPPED_HOSTS = _pairs("ca can, wo will, sha shall, ai be")
"""What stands before ``n't``. Elsewhere these are words of their own, as "AI" is."""

HEADWORDS = _pairs("""
    thinke think, thanke thank, playe play, growe grow, fixe fix, mixe mix, develope develop, asse ass,
    cancell cancel, travell travel, preferr prefer, gan go, wive wife, gree greed, ree reed
""")
"""The dictionary files some forms under obsolete spellings, as "thinking" under "thinke"."""

_VERB_FORMS = _pairs("""
    thought think, felt feel, left leave, won win, broke break, born bear, shot shoot, shook shake, saw see,
    living live, sitting sit, buying buy, finding find, writing write, acting act, hanging hang, setting set,
    closing close, serving serve, cutting cut, beating beat, feeding feed, filling fill, burning burn,
    breathing breathe, handling handle, heading head, singing sing, swinging swing, meeting meet, painting paint
""")
USUAL = {
    **_pairs("n't not, 'm be, 're be, 've have, 'll will, 'd would, 's 's, worse bad, bigger big, wicked wicked"),
    **{host: host for host in CLIPPED_HOSTS},
    **_VERB_FORMS,
}
"""These overrule the dictionary."""

AFTER_DETERMINER = {form: form for form in _VERB_FORMS} | _pairs("lives life, leaves leaf")
"""The nouns and adjectives that are spelled like forms of verbs: "a thought", "their lives"."""
