"""Runs the `gym-bandits` command as `python -m gym_bandits`."""

from gym_bandits.cli import main

if __name__ == "__main__":
    main()
