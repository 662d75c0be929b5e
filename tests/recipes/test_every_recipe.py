"""What all recipes have in common. Each one's claim is tested in a file of its own.

A recipe has `experiment`, whose arguments set its size, and `report`, which prints a table and
saves a picture named after the script.
"""

import ast
import importlib
import runpy

import matplotlib.pyplot as plt
import pytest

from tests.support import ROOT

RECIPES = sorted(ROOT.glob("examples/recipes/*.py"))
PUBLIC = {"gym_bandits", "gym_bandits.agents", "gym_bandits.problems"}
each_recipe = pytest.mark.parametrize("path", RECIPES, ids=lambda path: path.stem)


@each_recipe
def test_a_recipe_asks_a_question_and_uses_public_names(path):
    tree = ast.parse(path.read_text("utf-8"))
    assert ast.get_docstring(tree).splitlines()[0].endswith("?")
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("gym_bandits"):
            assert node.module in PUBLIC
            public = importlib.import_module(node.module).__all__
            assert {alias.name for alias in node.names} <= set(public)
        elif isinstance(node, ast.Attribute):
            assert node.attr == "__init__" or not node.attr.startswith("_")


@pytest.mark.slow
@pytest.mark.filterwarnings(
    "error::UserWarning",
    "error::RuntimeWarning",
    "default::DeprecationWarning",  # those that pyparsing gives matplotlib 3.10 are UserWarnings
)
@each_recipe
def test_a_whole_recipe_prints_a_table_and_saves_one_picture(path, tmp_path, monkeypatch, capsys):
    if path.stem == "language_model":
        pytest.importorskip("transformers")
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(path), run_name="__main__")
    assert "agent" in capsys.readouterr().out
    assert [file.name for file in tmp_path.iterdir()] == [f"{path.stem}.png"]
    assert plt.imread(f"{path.stem}.png").std() > 0
