"""Statistics over counts. Every table is a Polars data frame, and an undefined value is null."""
