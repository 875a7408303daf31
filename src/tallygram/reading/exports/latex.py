"""LaTeX: the prose, without commands, comments, mathematics, citations or code."""

import re

from pylatexenc import latex2text, latexwalker, macrospec

from tallygram.reading.files.protocol import InputFile, Parsed, one_document
from tallygram.reading.formats.flow import BLOCK_END, tidy

# Commands by their arguments: a star, an optional one in brackets, and those in braces.
_UNPRINTED = {
    "*[[{": "cite citep citet citealp citealt citeauthor citeyear parencite textcite autocite footcite nocite",
    "*[{": """ref eqref pageref autoref cref Cref label url includegraphics input include bibliography addbibresource
        bibliographystyle usepackage vspace hspace index pagestyle thispagestyle color author date thanks email""",
    "{{": "setlength setcounter addtocounter",
    "": "maketitle today",
}
_HEADINGS = "title part chapter section subsection subsubsection paragraph subparagraph caption"
_NOT_PROSE = "verbatim|Verbatim|lstlisting|minted|comment|tikzpicture|thebibliography|algorithmic|filecontents"
# These may hold unbalanced braces and dollar signs, so they go before the parser sees them.
_UNPARSED = re.compile(rf"(?s)\\\\|\\%|%[^\n]*|(\\begin\{{({_NOT_PROSE})\*?\}}.*?(?:\\end\{{\2\*?\}}|\Z))")


def read_latex(file: InputFile) -> Parsed:
    source = _UNPARSED.sub(lambda found: "\n\n" if found[1] else "%" if found[0][0] == "%" else found[0], file.text())
    preamble, _, body = source.partition(r"\end{document}")[0].rpartition(r"\begin{document}")
    notes: list[str] = []
    parsing, printing = latexwalker.get_default_latex_context_db(), latex2text.get_default_latex_context_db()

    def note(node: latexwalker.LatexMacroNode, l2tobj: latex2text.LatexNodes2Text) -> str:
        # Notes are read after the rest, so that none cuts a sentence in two.
        notes.append(l2tobj.nodelist_to_text(node.nodeargd.argnlist[-1:]))
        return ""

    commands = [
        *((name, arguments, "") for arguments, names in _UNPRINTED.items() for name in names.split()),
        *((name, "*[{", "\n\n%(3)s\n\n") for name in _HEADINGS.split()),
        *((name, "{{", "%(2)s") for name in ("href", "textcolor")),
        *((name, "{", "%(1)s") for name in ("texttt", "textsf", "mbox")),
        ("multicolumn", "{{{", "%(3)s"),
        ("item", "[", "\n\n%(1)s "),
        ("footnote", "[{", note),
    ]
    parsing.add_context_category("prose", [macrospec.MacroSpec(*command[:2]) for command in commands], prepend=True)
    texts = [latex2text.MacroTextSpec(name, text, discard=True) for name, _, text in commands]
    printing.add_context_category("prose", texts, prepend=True)
    converter = latex2text.LatexNodes2Text(printing, math_mode="remove")

    nodes = latexwalker.LatexWalker(preamble, parsing).get_latex_nodes()[0]
    title = converter.nodelist_to_text([node for node in nodes if getattr(node, "macroname", None) == "title"])
    text = "\n\n".join([title, converter.latex_to_text(body, latex_context=parsing), *notes])
    return one_document(tidy(re.sub(r"\n\s*\n", BLOCK_END, text)), {"title": title})
