"""Hand each example to MyST-NB as a notebook, with a link to download it.

Nothing runs here. A script's picture and output are those that `build.py images` has stored.
"""

import ast
import base64
from pathlib import Path

import nbformat
from navigation import ENTRY
from nbformat import v4
from sphinx.application import Sphinx

ROOT = Path(__file__).resolve().parents[2]


def script_as_notebook(script: Path, code: str) -> nbformat.NotebookNode:
    gallery = (ROOT / "examples" / "README.md").read_text("utf-8")
    titles = {Path(path).name: text for _, text, path in ENTRY.findall(gallery)}
    title = titles.get(script.name, script.name)  # Sphinx reports a script that is not listed
    name = "regret" if script.stem == "compare_agents" else script.stem.replace("_", "-")
    module = ast.parse(code)

    text = f"# {title}\n\n{ast.get_docstring(module)}"
    if (ROOT / "docs" / "images" / f"{name}.png").exists():
        text += f"\n\n![The picture that {script.name} draws](/docs/images/{name}.png)"
    cell = v4.new_code_cell("\n".join(code.split("\n")[module.body[0].end_lineno :]).strip())
    if (printed := ROOT / "docs" / "images" / f"{name}.txt").exists():
        cell.outputs = [v4.new_output("stream", text=printed.read_text("utf-8"))]
    return v4.new_notebook(cells=[v4.new_markdown_cell(text), cell])


def download_link(path: Path) -> str:
    """The link holds the file, since in a site on disk a browser would show it and not save it."""
    url = f"data:application/octet-stream;base64,{base64.b64encode(path.read_bytes()).decode()}"
    return f'<p><a download="{path.name}" href="{url}">Download {path.name}</a></p>\n'


def read_example(app: Sphinx, name: str, source: list[str]) -> None:
    path = Path(app.env.doc2path(name))
    if path.suffix == ".py":
        notebook = script_as_notebook(path, source[0])
    elif path.suffix == ".ipynb":
        notebook = nbformat.reads(source[0], as_version=4)
    else:
        return
    notebook.metadata.language_info = {"name": "python"}
    title, _, rest = notebook.cells[0].source.partition("\n")
    notebook.cells[0].source = f"{title}\n\n{download_link(path)}\n{rest}"
    source[0] = nbformat.writes(notebook)


def setup(app: Sphinx) -> None:
    app.connect("source-read", read_example)
