"""An env's `data` argument as a table. Reading needs pandas, which is imported only then."""

from typing import Any

from gym_bandits.data.dataset import Dataset, Rewards, SuccessRates


def rewards_in(data: Any, **reading: Any) -> Rewards | SuccessRates:
    """Return the recorded rewards of each arm."""
    if isinstance(data, Rewards | SuccessRates):
        _refuse("read", **reading)
        return data
    from gym_bandits.data.rewards import load_rewards

    return load_rewards(data, **reading)


def classes_in(data: Any, label: Any, header: bool | None, like: Dataset | None) -> Dataset:
    """Return the features and the classes of a classification table."""
    if isinstance(data, Dataset):
        _refuse("encoded", label=label, header=header, encode_like=like)
        return data
    from gym_bandits.data.classification import load

    return load(data, label, header, like)


def _refuse(done: str, **reading: Any) -> None:
    for name, value in reading.items():
        if value is not None:
            raise ValueError(f"{name} contradicts data that is already {done}. Leave one out.")
