"""Models that learn labels from examples, their features, and their evaluation."""
