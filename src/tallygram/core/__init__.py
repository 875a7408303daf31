"""What every layer shares: errors, progress, threads, kernels, strings and storage."""
