"""Where work runs: threads, a memory budget, temporary storage and clusters."""
