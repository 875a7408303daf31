"""What databases add to an abstract, in tables and tagged records alike."""

# Scopus's stand-in for a missing abstract, or a closing notice of copyright. Both `re` and Polars read this.
PUBLISHERS_WORDS = r"^\[No abstract available\]$|\s(?:Copyright:? )?(?:©|\([Cc]\) (?:19|20)\d\d\b).{0,250}$"
