"""Documents and chat exports: bytes in, texts with fields out. `files.catalogue` lists them."""
