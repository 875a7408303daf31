"""From names to decoded content: paths, compression, archives, formats and encodings."""
