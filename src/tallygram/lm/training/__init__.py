"""From counts to a model: branches, smoothing and spilling."""
