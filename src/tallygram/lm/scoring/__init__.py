"""The probabilities of text: in batches, a sentence at a time, and after one context."""
