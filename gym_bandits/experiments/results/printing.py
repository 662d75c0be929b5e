"""How results show themselves in a terminal or a notebook: a caption, a table and notes."""

import html
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

_INTERVALS = "Totals are means over the runs, ± their 95% confidence intervals."
INSTANCES = {
    True: "each on its own instance",
    False: "all on one shared instance",
    None: "the env seeded afresh for each",
}


class Tabled:
    """Shows itself as a caption and a table, in a terminal or a notebook."""

    @property
    def caption(self) -> str:
        raise NotImplementedError

    def _table(self) -> "pd.DataFrame":
        raise NotImplementedError

    def _captioned(self, table: "pd.DataFrame") -> "pd.DataFrame":
        table.attrs["caption"] = self.caption
        return table

    def _notes(self) -> list[str]:
        return [_INTERVALS]

    def _text(self, table: "pd.DataFrame") -> str:
        return "\n".join([self.caption, table.to_string(), *self._notes()])

    def __repr__(self) -> str:
        return self._text(self._table())

    def __str__(self) -> str:
        return printable(self._text(self._table().rename(index=printable)))

    def _repr_html_(self) -> str:
        notes = html.escape(" ".join([f"{self.caption}.", *self._notes()]))
        body = f"<p>{notes}</p>{self._table().to_html()}"
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'  # so that $ stays $


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'s' * (number != 1)}"


def bracketed(note: str) -> str:
    return f" ({note})" if note else ""


def printable(text: str) -> str:
    """With escapes for what standard output cannot show, as it cannot show ε in cp1252."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)
