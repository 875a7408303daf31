"""Regenerate the scanner's automaton for tokens that hold punctuation: links, tags, U.S., R&D, C++ and Leser:innen.

As a table, the rules cost a first run no compiling. Each pattern is a token and then the one character that
follows it. Outside ASCII, one character stands for its whole class. Saved files depend on these patterns,
so a change of behaviour is a new rule with a setting of its own.
"""

from greenery import parse

from tallygram.tokens.scanning import character_tables as tables
from tallygram.tokens.scanning import compounds

STAND_INS = {
    tables.LOWER: "é", tables.UPPER: "É", tables.CASELESS: "ע", tables.DIGIT: "५", tables.UNSPACED: "字",
    tables.MARK: "\u0301", tables.INVISIBLE: "\u00ad", tables.APOSTROPHE: "\u2019", tables.HYPHEN: "\u2010",
    tables.TERMINAL: "…", compounds.MIDDLE_DOT - 128: "·",
}  # fmt: skip
SYMBOLS = [*map(chr, range(128)), *(STAND_INS.get(kind, "§") for kind in range(compounds.SYMBOL_COUNT - 128))]

LOWER, CASED, LETTER = "[a-zé]", "[a-zéA-ZÉ]", "[a-zéA-ZÉע]"
IN_WORD = "a-zéA-ZÉע0-9५\u0301\u00ad"
WORD, END = f"[{IN_WORD}]+", f"[^{IN_WORD}]"
HYPHEN, JOINER = "[\\-\u2010]", "[\\-\u2010'\u2019]"
REST = f"({JOINER}{WORD})*"

HOST = "[a-zA-Z0-9]+([.\\-][a-zA-Z0-9]+)*"
TOP_LEVEL = "([cC]om|COM|org|net|edu|gov|info|biz|io)"
LAST = f"[{IN_WORD}/=_#%~+\\-]"
# A comma before a letter ends a link, as a long text may be cut there. A sentence in an unspaced script may touch one.
PATH = f"([.?!:;&@$*']*({LAST}|\\([{IN_WORD}_%.\\-]*\\)|[a-z][/=]字[字\u0301]*)|,[0-9_+\\-])+"
SCHEME = "([hH][tT][tT][pP][sS]?|s?ftps?|file|ssh|git)://"
WEB = f"(({SCHEME}|(www|WWW|Www)\\.)|{HOST}\\.({TOP_LEVEL}|[a-z][a-z])/){PATH}.|https?(:/?/?)?…"
MAIL = f"(mailto:)?{WORD}(([.%+'\\-]|_+){WORD})*@{WORD}([.\\-]{WORD})*\\.([a-z][a-z]+|[A-Z][A-Z]+){END}"

IN_TAG = f"[{IN_WORD}_字]"
HASHTAG = f"#[0-9५_]*({LETTER}|字){IN_TAG}*{REST}"
NAME = f"@([0-9_]*{LETTER}[{IN_WORD}_]*([.@][a-z0-9]+|{JOINER}{WORD})*|字{IN_TAG}*)"

ONE, TWO = f"{LETTER}\u0301?\\.", f"{CASED}{CASED}\\."
DOTTED = f"({WORD}{JOINER})*(({TWO})*{ONE}({ONE}|{TWO})+|({TWO})+{ONE})({JOINER}{LETTER}[{IN_WORD}]*)*."
# After two letters, A and I more likely start a sentence.
UNDOTTED = f"({WORD}{HYPHEN})*(({CASED}\\.)+{CASED}|[A-Z][a-zA-Z]\\.[B-HJ-Z]){REST}{END}"
# What a semicolon follows may be an entity.
AMPERSAND = f"({WORD}{JOINER})*({CASED}{{1,3}}&{CASED}[0-9]*{REST}{END}|{CASED}&{CASED}{{2,3}}{REST}[^{IN_WORD};])"

STEM = f"({WORD}{JOINER})*{CASED}[{IN_WORD}]*"
# The "n" keeps the pair "außen/innen" apart.
PLURAL = f"{STEM}(({CASED}([:*_]|/-)|[a-mo-z]/)([iI]nnen|INNEN)({WORD})?{REST}|\\(innen\\)){END}"
SINGULAR = f"[A-ZÉ]{LOWER}*(er|or|nt|st)[:*]in{END}"
ROMANCE = f"{STEM}((·{LOWER}+)+|{LOWER}@s){END}"
GERMAN = f"{STEM}{LOWER}([:*_](in|e[mnrs]?|[mnrs])|/-?(in|[enr])){END}"

# Not just any word: "i++" is code, and "Q#1" a numbered question. A version, as in "C++17", is a token of its own.
PLUS_PLUS = "([cCgGjJ]|[cC]lang|libc|libstdc|[nN]otepad)\\+\\+"
SHARP = "[a-gA-GjJqQ]#"
SIGNED = f"({WORD}{HYPHEN})*({PLUS_PLUS}{REST}[^+]|{SHARP}{REST}[^{IN_WORD}#]|[cCF]#[0-9])"

PATTERNS = {
    compounds.LINK: [WEB, MAIL],
    compounds.BEFORE_LINK: [f"{WORD}{REST}-?https?://"],
    compounds.DOMAIN: [f"{HOST}\\.({TOP_LEVEL}(\\.[a-z][a-z])?|(co|ac)\\.[a-z][a-z]){REST}{END}"],
    compounds.TAG: [f"({HASHTAG}|{NAME})."],
    compounds.ABBREVIATION: [DOTTED, UNDOTTED, AMPERSAND],
    compounds.INCLUSIVE: [PLURAL, SINGULAR, ROMANCE],
    compounds.GERMAN_INCLUSIVE: [GERMAN],
    compounds.SIGNED_NAME: [SIGNED],
}


class Automaton:
    """One pattern's states, over our symbols. ``None`` is the state from which nothing can match."""

    def __init__(self, rule: int, pattern: str) -> None:
        self.rule, self.machine = rule, parse(pattern).to_fsm().reduce()
        live = set(filter(self.machine.islive, self.machine.states))
        self.moves = {None: [None] * len(SYMBOLS)}
        for state in live:
            moves = self.machine.map[state].items()
            targets = (next(target for members, target in moves if members.accepts(symbol)) for symbol in SYMBOLS)
            self.moves[state] = [target if target in live else None for target in targets]


def main() -> None:
    """Run all the patterns side by side: a state of the table is a state of each."""
    automata = [Automaton(rule, pattern) for rule, patterns in PATTERNS.items() for pattern in patterns]
    states = [(None,) * len(automata), tuple(automaton.machine.initial for automaton in automata)]
    numbers = {state: number for number, state in enumerate(states)}
    cells = []
    for state in states:
        parts = list(zip(automata, state, strict=True))
        for target in zip(*(automaton.moves[part] for automaton, part in parts), strict=True):
            if target not in numbers:
                numbers[target] = len(states)
                states.append(target)
            cells.append(numbers[target])
        cells.append(sum({automaton.rule for automaton, part in parts if part in automaton.machine.finals}))
    tables.write_table(compounds.TABLE_NAME, cells)


if __name__ == "__main__":
    main()
