"""Documents and chat exports: bytes in, texts with fields out. `catalogue` is the way in."""
