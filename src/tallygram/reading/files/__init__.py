"""From names to decoded content: paths, compression, archives and encodings."""
