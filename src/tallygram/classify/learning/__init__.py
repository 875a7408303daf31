"""How a `Classifier` is fitted, checked on held-out texts and calibrated."""
