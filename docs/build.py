"""Build the site in docs/_build. With `images [NAME ...]`, redraw the pictures instead."""

import base64
import contextlib
import io
import json
import os
import runpy
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

DOCS = Path(__file__).resolve().parent
EXAMPLES = {path.stem.replace("_", "-"): path for path in DOCS.parent.glob("examples/**/*.py")}
NOTEBOOKS = {path.stem.replace("_", "-"): path for path in DOCS.parent.glob("examples/*.ipynb")}
EXAMPLES["regret"] = EXAMPLES.pop("compare-agents")  # the README's picture
BOARD = """# Leaderboard

Each agent plays [eleven tasks](#the-tasks) with its default settings. The tables give mean regret ±
its 95% interval, over 100 runs of 5,000 steps, with each task's lowest in bold. A blank or a
missing row means that the agent refuses the task. See also [Choose an agent](how-to/choosing.md).

"""
TASKS = """
## The tasks

Every run draws its own instance, or shuffles the given means. Agents that need it get `PerContext`
on tabular contexts, and `Discretized` on Lipschitz.

| Task | Rewards | Arms |
|---|---|---|
| easy Bernoulli | Bernoulli | 0.9, 0.6, 0.5, 0.4 and 0.1 |
| hard Bernoulli | Bernoulli | one at 0.55 and nine at 0.5 |
| Gaussian | Gaussian | the ten-armed testbed |
| many arms | Bernoulli | 200, from U(0, 1) |
| drifting | Gaussian | ten, with `drift=0.03` |
| switching | Bernoulli | five at 0.3, of which a different one is at 0.8 every 1,000 steps |
| adversarial | Bernoulli | eight, of which one always leads by ⅛ |
| tabular contexts | Bernoulli | 5 contexts × 10 arms |
| linear contexts | Gaussian | 5 features × 10 arms |
| arms with features | Gaussian | `Linear-v0` |
| Lipschitz | Bernoulli | `"rugged"`, with L = 5 |

In the adversarial task, the other arms switch between 0 and ⅞ after pulls 1.6, 1.6², … (rounded),
and regret is measured against the best fixed arm.

`python docs/build.py images leaderboard` writes this page. Its first call compiles for minutes.
"""


def save_small(name: str, png: io.BytesIO) -> None:
    from PIL import Image

    small = Image.open(png).convert("RGB").quantize(256, Image.Quantize.FASTOCTREE)
    small.save(DOCS / "images" / f"{name}.png", optimize=True)


def save_figure(name: str) -> None:
    import matplotlib.pyplot as plt

    plt.savefig(png := io.BytesIO(), dpi=80)
    plt.close()
    save_small(name, png)


def board(table: Any) -> str:
    """The leaderboard's table as a page, since a slide cannot hold all of its numbers."""
    from gym_bandits.lessons.figures.leaderboard import SUITE, with_intervals

    text = with_intervals(table).str.replace(" ", "\N{NO-BREAK SPACE}")
    lowest = table["regret"] == table.groupby("task")["regret"].transform("min")
    table = table.assign(text=text.mask(lowest, "**" + text + "**"))
    cells = table.pivot(index="agent", columns="task", values="text")[list(SUITE)]
    return BOARD + "\n".join(map(markdown, (cells.iloc[:, :6], cells.iloc[:, 6:]))) + TASKS


def markdown(cells: Any) -> str:
    body = cells.dropna(how="all").fillna("").itertuples()
    rows = [("Agent", *cells), ("---", *["--:"] * cells.shape[1]), *body]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def run_example(name: str) -> None:
    """Run a script in an empty folder, and keep what it prints and draws for the gallery."""
    import matplotlib.pyplot as plt

    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()) as out:
        os.chdir(folder)
        runpy.run_path(str(EXAMPLES[name]), run_name="__main__")
        os.chdir(DOCS.parent)
    (DOCS / "images" / f"{name}.txt").write_text(out.getvalue(), encoding="utf-8")
    if plt.get_fignums():
        save_figure(name)


def copy_last_picture(name: str) -> None:
    """Take a notebook's picture for the gallery from its stored outputs."""
    cells = json.loads(NOTEBOOKS[name].read_text("utf-8"))["cells"]
    shown = [output.get("data", {}) for cell in cells for output in cell.get("outputs", [])]
    pictures = [data["image/png"] for data in shown if "image/png" in data]
    save_small(name, io.BytesIO(base64.b64decode(pictures[-1])))


def images(names: list[str]) -> None:
    from gym_bandits.lessons.catalogue import figure, lessons

    for name in names or [*lessons(), *NOTEBOOKS, *EXAMPLES]:
        if name in EXAMPLES:
            run_example(name)
        elif name in NOTEBOOKS:
            copy_last_picture(name)
        else:
            table = figure(name)[1]
            if name == "leaderboard":
                (DOCS / "leaderboard.md").write_text(board(table), encoding="utf-8")
            save_figure(name)


def site() -> int:
    from sphinx.cmd.build import main

    # From nothing, since Sphinx keeps removed pages, and warns only about those that it reads.
    for made in "_build", "api":
        shutil.rmtree(DOCS / made, ignore_errors=True)
    folders = ["--conf-dir", DOCS, DOCS.parent, DOCS / "_build"]
    return main(["--fail-on-warning", "--quiet", *map(str, folders)])


if __name__ == "__main__":
    match sys.argv[1:]:
        case []:
            sys.exit(site())
        case ["images", *names]:
            images(names)
        case _:
            sys.exit(__doc__)
