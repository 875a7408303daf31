"""Word spaces: which words are used alike."""
