"""Reading files into batches of documents, on many cores or hosts."""
