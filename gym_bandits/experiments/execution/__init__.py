"""Getting many runs done: threads, executors, checkpoints and progress."""
