"""What was copied: duplicate documents, shared passages and repeated phrases."""
