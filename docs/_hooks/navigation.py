"""Make the sidebar from the lists of links in the index and the gallery."""

import re

from sphinx.application import Sphinx

LISTS = "docs/index", "examples/README"
ENTRY = re.compile(r"^(?:- |(\d+\. ))\[(.+?)\]\((.+?)\)", re.M)


def add_toctrees(app: Sphinx, name: str, source: list[str]) -> None:
    """Give the sidebar one part for each heading, with the pages that are listed under it."""
    if name not in LISTS:
        return
    for part in source[0].split("\n## ")[1:]:
        caption = part.partition("\n")[0]
        pages = [f"{number}{text} <{path}>" for number, text, path in ENTRY.findall(part)]
        source[0] += "\n".join(
            ["\n```{toctree}", ":hidden:", f":caption: {caption}", *pages, "```"]
        )


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_toctrees)
