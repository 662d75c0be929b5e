"""What a check concludes, and how that is shown."""

import textwrap
from dataclasses import dataclass

PASSED, FAILED, NOT_STARTED = "passed", "failed", "not started"
STATUSES = PASSED, FAILED, NOT_STARTED


@dataclass(frozen=True)
class Verdict:
    """A status, and as much as is known of why. `note` says which file was checked, if in doubt.

    `totals` are what an entry scored in a tournament.
    """

    status: str
    case: str = ""
    expected: str = ""
    got: str = ""
    hint: str = ""
    note: str = ""
    totals: list[list[float]] | None = None

    def details(self) -> list[tuple[str, str]]:
        """The parts that are filled in, with their labels."""
        parts = [(label, getattr(self, label.lower())) for label in _LABELS]
        return [(label, text) for label, text in parts if text]

    def line(self) -> str:
        """The details for a cell of a table."""
        return " | ".join(f"{label}: {part}" for label, part in self.details())

    def paragraph(self, indent: int, width: int) -> list[str]:
        """The details as lines for a terminal."""
        return [
            textwrap.fill(
                text,
                width,
                initial_indent=" " * indent + f"{label}:".ljust(10),
                subsequent_indent=" " * (indent + 10),
                break_long_words=False,
                break_on_hyphens=False,
            )
            for label, text in self.details()
        ]


_LABELS = ("Case", "Expected", "Got", "Hint", "Note")


def printable(text: str) -> str:
    """The text with spaces in place of control characters, which a terminal would obey."""
    return "".join(char if char.isprintable() else " " for char in text)


def short(text: str, width: int = 160) -> str:
    """Any text as one short line without control characters."""
    return textwrap.shorten(printable(text[: 6 * width]), width, placeholder=" ...")
