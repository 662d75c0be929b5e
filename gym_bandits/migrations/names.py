"""The classes that earlier releases' pickles name."""

MODULES: set[str] = set()


def find(module: str, name: str) -> type | None:
    return None
