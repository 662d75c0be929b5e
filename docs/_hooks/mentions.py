"""Lead from a name to its definition: by a link wherever it is mentioned, and in the search."""

import re

import gymnasium as gym
from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.util.nodes import make_refnode

CLASS_OF_ENV = {
    spec.id: spec.entry_point.partition(":")[2]
    for spec in gym.registry.values()
    if str(spec.entry_point).startswith("gym_bandits.")
}
COMMANDS = {"check", "figure", "page"}  # alone, these words usually mean the commands
DEFINING_PAGES = {"docs/agents", "docs/cli", "docs/envs"}


def entries(app: Sphinx) -> dict[str, tuple[str, str]]:
    """The page and anchor for each way to write a public name."""
    found = {}
    for full, entry in app.env.domains["py"].objects.items():
        if not entry.aliased:
            short = re.sub(r"^([a-z_0-9]+\.)+", "", full)  # `compare` or `Task.of`
            on_instance = short.lower() if "." in short else short  # `results.plot`
            names = [full] if entry.objtype == "module" else [full, short, on_instance]
            found |= dict.fromkeys(names, (entry.docname, entry.node_id))
    return found | {env_id: found[name] for env_id, name in CLASS_OF_ENV.items()}


def link_mentions(app: Sphinx, tree: nodes.document, page: str) -> None:
    """Link code such as `compare`, `UCB(c=2)` or `KArmed-v0` to its entry in the API reference."""
    for title in list(tree.findall(nodes.title)):
        if name := CLASS_OF_ENV.get(title.astext()):
            line = nodes.paragraph("", "Class: ", nodes.literal(text=name))
            title.parent.insert(title.parent.index(title) + 1, line)
    known = entries(app)
    for code in list(tree.findall(nodes.literal)):
        name = re.sub(r"^help\((.*)\)$", r"\1", code.astext())
        name = re.sub(r"\(.*\)$", "", name).strip('"')
        if name not in known or known[name][0] == page or code.astext() in COMMANDS:
            continue
        if not isinstance(code.parent, nodes.reference | nodes.title):
            link = make_refnode(app.builder, page, *known[name], code.deepcopy())
            code.replace_self(link)


def index_definitions(app: Sphinx, tree: nodes.document) -> None:
    """A table row that opens with a name, such as `resample`, defines it. Tell the search so."""
    if app.env.docname not in DEFINING_PAGES:
        return
    sections = {}
    for body in tree.findall(nodes.tbody):
        section = body
        while not isinstance(section, nodes.section):
            section = section.parent
        for row in body.children:
            for code in row[0].findall(nodes.literal):
                if code.astext() not in CLASS_OF_ENV:  # which has a heading of its own
                    sections.setdefault(code.astext().strip('"'), section["ids"][0])
    tree += addnodes.index(
        entries=[("single", name, anchor, "main", None) for name, anchor in sections.items()]
    )


def setup(app: Sphinx) -> None:
    app.connect("doctree-read", index_definitions)
    app.connect("doctree-resolved", link_mentions)
