"""From files, tables and strings to a `Corpus`: documents with their text and metadata, in batches."""
