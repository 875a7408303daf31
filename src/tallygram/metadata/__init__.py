"""The fields of documents: their values, filters and groups."""
