"""Finding the records, and their text, inside nested JSON."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

Path = tuple[str, ...]
Record = dict[str, Any]
ANY_KEY = "*"

_SAMPLE_ITEMS = 200
_NAMING_KEYS = {"id", "doc_id", "document"}


def text_paths(values: Sequence[Any]) -> tuple[Counter[Path], set[Path]]:
    """How many words a sample has at each path, and which paths are those of lists of records."""
    words: Counter[Path] = Counter()
    lists: set[Path] = set()

    def visit(value: Any, path: Path) -> None:
        if isinstance(value, str):
            words[path] += len(value.split())
        elif isinstance(value, dict):
            for key, item in value.items():
                visit(item, (*path, key))
        elif isinstance(value, list):
            lists.update([path] if any(isinstance(item, dict) for item in value) else [])
            for item in value[:_SAMPLE_ITEMS]:
                visit(item, path)

    for value in values[:_SAMPLE_ITEMS]:
        visit(value, ())
    return words, lists


def inner_text(values: Sequence[Any], usual: Sequence[str]) -> str | None:
    """The path of the text, if that lies in a list inside the records, as messages do in a conversation."""
    words, lists = text_paths(values)
    named = [path for path in words if path and path[-1].casefold() in usual]
    inner = [path for path in named or words if any(path[:end] in lists for end in range(1, len(path)))]
    is_outer_first = len(values) > 1 or ("text",) in named
    if not inner or (is_outer_first and len(inner) < len(named)):
        return None
    best = max(named or words, key=words.__getitem__)
    return ".".join(best) if best in inner else None


def flat(record: Record) -> Record:
    """Inner records' fields get names such as "user.name"."""
    if dict not in map(type, record.values()):
        return record
    fields: Record = {}
    for name, value in record.items():
        inner = flat(value) if isinstance(value, dict) else None
        fields |= {name: value} if inner is None else {f"{name}.{key}": item for key, item in inner.items()}
    return fields


def _crossing(record: Record, path: str) -> tuple[str, list[Any], str] | None:
    """The first list, or ``*``, on the way along ``path``: its own path, its items, and the rest of the way."""
    for key, value in record.items():
        if path == key or path.startswith(f"{key}."):
            rest = path[len(key) + 1 :]
            if isinstance(value, list):
                return key, value, rest
            if isinstance(value, dict) and rest.partition(".")[0] == ANY_KEY:
                return key, list(value.values()), rest[2:]
            if isinstance(value, dict) and (found := _crossing(value, rest)):
                return f"{key}.{found[0]}", found[1], found[2]
    return None


def crosses_list(values: Sequence[Any], path: str) -> bool:
    return any(isinstance(value, dict) and _crossing(value, path) for value in values)


def records_along(value: Any, path: str, text: str) -> Iterator[Record]:
    """A flat record for each item of the lists on ``path``, with what ``path`` leads to under the name ``text``.

    It has the fields of the records around it too; where one's name is taken, that starts with "parent.".
    """
    if not isinstance(value, dict):
        yield {text: value if not path else None}
    elif (crossing := _crossing(value, path)) is None:
        record = dict(flat(value))
        yield {text: record.pop(path, None)} | record
    else:
        key, items, rest = crossing
        around = {
            name: item
            for name, item in flat(value).items()
            if not isinstance(item, list) and not name.startswith(f"{key}.")
        }
        for item in items:
            for record in records_along(item, rest, text):
                yield record | {
                    f"parent.{name}" if name in record or name.casefold() in _NAMING_KEYS else name: field
                    for name, field in around.items()
                }
