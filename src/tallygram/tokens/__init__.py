"""From a `Corpus` to `Tokens`: one array of ids, a vocabulary, and sentence and document bounds."""
