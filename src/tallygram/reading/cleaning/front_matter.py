"""The block of settings, in YAML or TOML, that a Markdown file may start with."""

import re

from tallygram.reading.options import ReadOptions

_SUFFIXES = (".md", ".markdown", ".mdx", ".qmd", ".rmd")
# It starts with a setting, which tells it from text between two rules.
_BLOCK = re.compile(rb"(---|\+\+\+) *\n(?:#.*\n|\n)*[\w-]+ *[:=].*\n(?:.*\n){0,500}?(?:\1|\.\.\.) *(?:\n|\Z)")
_FIELD = re.compile(r"""(?m)^(title|author|date) *[:=] *(["']?)([^\s|>\[{].*?)\2 *$""")


def split_front_matter(name: str, text: bytes, options: ReadOptions) -> tuple[bytes, dict[str, str]]:
    """The text with that block blanked, so that lines keep their numbers, and its title, author and date."""
    is_markdown = options.input_format != "txt" and name.lower().removesuffix(".gz").endswith(_SUFFIXES)
    if not is_markdown or not (block := _BLOCK.match(text)):
        return text, {}
    fields = {key: value for key, _, value in _FIELD.findall(block[0].decode())}
    return b"\n" * block[0].count(b"\n") + text[block.end() :], fields
