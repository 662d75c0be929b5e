"""Update an object that an earlier release pickled."""


def upgrade(thing: object) -> None:
    pass
