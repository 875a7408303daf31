"""What every model that labels text shares: its examples, its labels and its answers."""
