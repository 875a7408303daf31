"""Topics: cutting text into passages, choosing their words, fitting the model, and its tables."""
