"""How a file of ours begins. This is apart from `container`, so that checking needs no heavy import."""

OPENING = b'{"__metadata__":{"tallygram":"'


def starts_container(head: bytes) -> bool:
    """Whether a file that begins with these bytes is one of ours."""
    return head[8:].startswith(OPENING)
