"""Every snippet of the README and the docs, the examples and the notebooks."""

import contextlib
import io
import os
import re
import runpy
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from gym_bandits.cli import app
from gym_bandits.lessons.catalogue import lessons
from tests.support import ROOT

README = ROOT / "README.md"
DOCS = ROOT / "docs"
MANUAL = sorted(page for page in DOCS.rglob("*.md") if DOCS / "_build" not in page.parents)
GALLERY = ROOT / "examples" / "README.md"
PAGES = [*sorted(ROOT.glob("*.md")), *MANUAL, GALLERY]
# rl_baselines.py takes minutes, so test_sb3_training.py runs it at a small size.
EXAMPLES = sorted(e for e in ROOT.glob("examples/*.py") if e.name != "rl_baselines.py")
INSTALL = "python3 -m venv"  # these lines have tests of their own below
QUICK_PAGES = {"README.md", "first-steps.md", "own-agent.md", "envs.md", "agents.md", "cli.md"}
SLOW_EXAMPLES = {"torch_agent.py", "paper.py"}


def case(path, slow):
    return pytest.param(path, id=path.name, marks=[pytest.mark.slow] * slow)


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text("utf-8"), re.M | re.S)


def shown_outputs(page):
    """For each Python block that a text block follows at once, that text."""
    pair = r"^```python\n((?:(?!```).*\n)*)```\n\n```text\n((?s:.*?))^```$"
    return dict(re.findall(pair, page.read_text("utf-8"), re.M))


def links(page):
    """Each link within the repository, as its file and its anchor."""
    prose = re.sub(r"```.*?```|`.*?`|\$\$.*?\$\$", "", page.read_text("utf-8"), flags=re.S)
    found = re.findall(r"\]\((?!https?://)([^)#]*)#?([^)]*)\)", prose)
    return [(page.parent / target if target else page, anchor) for target, anchor in found]


def skip_without_torch(path):
    for name in re.findall(r"import torch|stable_baselines3", path.read_text("utf-8")):
        pytest.importorskip(name.removeprefix("import "))


def run_line(line, stack):
    program, *arguments = shlex.split(line)
    if program == "gym-bandits":
        fewer = ["--runs", "2"] * (arguments[0] == "figure")
        result = CliRunner().invoke(app, arguments + fewer)
        assert result.exit_code == 0, result.output
    elif program == "dask":
        pytest.importorskip("distributed")
        loopback = ["--host", "127.0.0.1"] * (arguments[0] == "worker")
        server = subprocess.Popen([sys.executable, "-m", "dask", *arguments, *loopback])
        stack.callback(server.wait)
        stack.callback(server.terminate)
    elif not line.startswith(INSTALL):
        assert program in ("mkdir", "cp")
        subprocess.run([program, *arguments], check=True)


@pytest.mark.parametrize(
    "page",
    [
        case(page, slow=page.name not in QUICK_PAGES)
        for page in PAGES
        if any(language != "text" for language, _ in blocks(page))
    ],
)
def test_snippets(page, tmp_path, monkeypatch):
    skip_without_torch(page)
    monkeypatch.chdir(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    scope, outputs = {"__name__": "__main__"}, shown_outputs(page)
    with contextlib.ExitStack() as stack:
        for i, (language, text) in enumerate(blocks(page)):
            text = text.replace("HOST", "127.0.0.1").replace("8786", str(port))
            assert language in ("python", "bash", "text")
            if language == "python":
                (file := tmp_path / f"snippet_{i}.py").write_text(text, "utf-8")
                with contextlib.redirect_stdout(printed := io.StringIO()):
                    exec(compile(text, str(file), "exec"), scope)
                if shown := outputs.get(text):
                    assert printed.getvalue().split() == shown.split()
            elif language == "bash":
                for line in text.splitlines():
                    run_line(line, stack)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in links(page):
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_manual_shows_every_figure():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    assert [name for name in lessons() if f"images/{name}.png" not in text] == []


def test_the_index_links_to_every_page():
    index = DOCS / "index.md"
    assert {*MANUAL, *DOCS.glob("*.rst")} - {path for path, _ in links(index)} == {index}


def test_the_gallery_links_to_every_example():
    examples = {*ROOT.glob("examples/**/*.py"), *ROOT.glob("examples/*.ipynb")}
    assert examples - {path for path, _ in links(GALLERY)} == set()


@pytest.mark.parametrize("example", [case(e, slow=e.name in SLOW_EXAMPLES) for e in EXAMPLES])
def test_examples(example, tmp_path, monkeypatch, capsys):
    skip_without_torch(example)
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(example), run_name="__main__")
    assert "regret" in capsys.readouterr().out.lower()


@pytest.mark.parametrize("name", ["tour", "stable_baselines3"])
def test_notebooks(name, tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND")  # the kernel has its own
    nbformat, nbclient = pytest.importorskip("nbformat"), pytest.importorskip("nbclient")
    if name != "tour":
        pytest.importorskip(name)
    notebook = nbformat.read(ROOT / "examples" / f"{name}.ipynb", 4)
    notebook.cells[1].source += "\nRUNS, STEPS = 5, 2000"
    nbclient.NotebookClient(notebook).execute(cwd=tmp_path)
    shown = {
        kind
        for cell in notebook.cells
        for o in cell.get("outputs", [])
        for kind in o.get("data", {})
    }
    assert {"image/png", "text/html"} <= shown


def readme_commands():
    return [text.strip() for _, text in blocks(README) if text.startswith(INSTALL)]


def test_ci_runs_the_readmes_commands_in_their_order():
    first, second = (line.replace(".venv/bin/", "").split(" && ")[1:] for line in readme_commands())
    script = (ROOT / ".ci" / "run").read_text().replace(" --quiet --no-compile", "")
    assert [line for line in script.splitlines() if line in first + second] == first + second


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("git") or os.name != "posix", reason="needs git and sh")
def test_a_fresh_clone_and_a_git_url_install(tmp_path):
    def shell(command, folder):
        return subprocess.run(
            command, shell=True, cwd=folder, check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    subprocess.run(
        ["git", "clone", "-q", "-c", "core.symlinks=false", ROOT, tmp_path / "clone"], check=True
    )
    assert "total regret" in shell(readme_commands()[0], tmp_path / "clone")
    assert not list(tmp_path.glob("clone/.venv/lib/*/site-packages/torch"))
    for options in "-e .", "-e .", ".", ".":
        shell(f".venv/bin/pip install -q {options}", tmp_path / "clone")
        assert "KArmed-v0" in shell("clone/.venv/bin/gym-bandits list", tmp_path)
    shutil.copy(ROOT / ".ci" / "check_install.py", tmp_path)
    shell(
        f"clone/.venv/bin/pip install -q --force-reinstall --no-deps git+{Path(ROOT).as_uri()}",
        tmp_path,
    )
    assert "plays" in shell("clone/.venv/bin/python check_install.py", tmp_path)
