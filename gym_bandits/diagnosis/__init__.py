"""`diagnose`, which finds bugs in an RL learner from its actions on the tasks of `Probe-v0`."""
