"""N-gram language models: training, files, scoring and prediction."""
