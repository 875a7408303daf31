"""Cutting a large file where that changes nothing, so that it is never in memory whole."""

from collections.abc import Callable, Iterator

from tallygram.reading.files.contents import Content


def recut(first: Content, following: Iterator[Content], safe_cut: Callable[[bytes], int]) -> Iterator[Content]:
    """Take the rest of a file's blocks from ``following``, and move each border back to ``safe_cut(block)``.

    That is 0 if the block has no safe place.
    """
    content, held, tried = first, [first.data], 0
    while content.unfinished:
        # Trying again only at twice the size keeps a file with no safe place linear.
        if sum(map(len, held)) >= 2 * tried:
            data = b"".join(held)
            cut = safe_cut(data)
            if cut:
                yield content._replace(data=data[:cut])
            held, tried = [data[cut:]], 0 if cut else len(data)
        content = next(following)
        held.append(content.data)
    yield content._replace(data=b"".join(filter(None, held)))


def after_blank_line(data: bytes) -> int:
    return data.rfind(b"\n\n") + 2 if b"\n\n" in data else 0
