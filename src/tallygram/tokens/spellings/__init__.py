"""The second stage: splitting, folding and numbering each distinct spelling."""
