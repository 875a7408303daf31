"""From a document's n-grams to each label's score, and the reasons for it."""
