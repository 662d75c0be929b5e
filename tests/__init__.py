"""A regular package, or IPython 7 would shadow it in a worker with a `tests` of its own."""
