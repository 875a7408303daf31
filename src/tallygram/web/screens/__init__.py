"""The views of the app. Each says what its settings are, and which library call gives its table."""
