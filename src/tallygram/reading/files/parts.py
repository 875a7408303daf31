"""Cutting a large file where that changes nothing, so that it is never in memory whole."""

from collections.abc import Callable, Iterator

from tallygram.reading.files.contents import Content
from tallygram.reading.records import line_starts


def recut(first: Content, following: Iterator[Content], safe_cut: Callable[[Content], int]) -> Iterator[Content]:
    """Take the rest of a file's blocks from ``following``, and move each border back to ``safe_cut(block)``.

    That is the start of a line, or 0 if the block has no safe place.
    """
    held, size, tried = [first], len(first.data), 0
    while held[-1].unfinished:
        # After a failure, wait until twice as much is held. Trying at every block would take quadratic time.
        if size >= 2 * tried:
            content = _joined(held)
            if cut := safe_cut(content):
                done, content = _parted(content, cut)
                yield done
            held, size, tried = [content], len(content.data), 0 if cut else size
        held.append(next(following))
        size += len(held[-1].data)
    yield _joined(held)


def _joined(held: list[Content]) -> Content:
    raw = None if held[-1].raw is None else b"".join(content.raw for content in held if content.raw)
    return held[-1]._replace(data=b"".join(content.data for content in held if content.data), raw=raw)


def _parted(content: Content, cut: int) -> tuple[Content, Content]:
    data, raw = content.data, content.raw
    if raw is None:
        return content._replace(data=data[:cut]), content._replace(data=data[cut:])
    if cut == len(data):
        raw_cut = len(raw)
    else:
        raw_cut = cut if raw == data else int(line_starts(raw, content.encoding)[data.count(b"\n", 0, cut)])
    return content._replace(data=data[:cut], raw=raw[:raw_cut]), content._replace(data=data[cut:], raw=raw[raw_cut:])


def after_blank_line(data: bytes) -> int:
    return data.rfind(b"\n\n") + 2 if b"\n\n" in data else 0
