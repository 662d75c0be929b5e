"""Prepare docstrings, which are written for `help`, for Napoleon and autodoc."""

import inspect
import re
from typing import Any

from sphinx.application import Sphinx

SECTIONS = re.compile(r"^(?:(?:Args|Attributes|Returns|Raises):\n(?:    .*\n|\n)+)+", re.M)
SUMMARY = re.compile(r"(?:.+\n)+\n(?:    .*\n|\n)*")  # with any equations below it
LONG_NOTES = 6  # lines


def parameters_first(text: str) -> str:
    """Move long notes from above the parameters to below them."""
    summary, sections = SUMMARY.match(text), SECTIONS.search(text)
    if not summary or not sections:
        return text
    notes = text[summary.end() : sections.start()]
    if notes.strip().count("\n") < LONG_NOTES:
        return text
    return f"{summary[0]}{sections[0]}\n.. rubric:: Notes\n\n{notes}{text[sections.end() :]}"


def prepare(app: Sphinx, what: str, name: str, thing: Any, options: Any, lines: list[str]) -> None:
    text = parameters_first("\n".join(lines) + "\n")
    # Indented equations are shown as they are written, and not as reST quotations.
    text = re.sub(r"^(\S.*\n\n)(?=    )", r"\1.. code-block:: text\n\n", text, flags=re.M)
    # In these two places Napoleon takes all before a colon for a type, so give it an empty one.
    text = text.replace("\nReturns:\n    ", "\nReturns:\n    : ")
    if what in ("attribute", "property") and text.strip():
        text = f": {text}"
    lines[:] = text.split("\n")


def constructor_signature(
    app: Sphinx, what: str, name: str, thing: Any, *others: Any
) -> tuple[str, None] | None:
    """Show the arguments of `__init__`, where autodoc would show those of a base's `__new__`."""
    if what != "class":
        return None
    if thing.__init__ is object.__init__:
        return None if issubclass(thing, tuple) else ("()", None)
    _, *found = inspect.signature(thing.__init__).parameters.values()
    return str(inspect.Signature([each.replace(annotation=each.empty) for each in found])), None


def setup(app: Sphinx) -> None:
    app.connect("autodoc-process-signature", constructor_signature)
    app.connect("autodoc-process-docstring", prepare, priority=400)  # before Napoleon
