"""The kernels that score words and decide on a document's language."""
