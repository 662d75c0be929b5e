"""Sphinx's settings. The sources' root is the repository, so that links to any page in it work."""

import sys
from pathlib import Path

from sphinx.application import Sphinx

import gym_bandits

DOCS = Path(__file__).resolve().parent
sys.path.append(str(DOCS / "_hooks"))

project = "gym-bandits"
author = "The gym-bandits developers"
release = gym_bandits.__version__
extensions = [
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.mathjax",
    "sphinx.ext.napoleon",
    "sphinx.ext.viewcode",
    "sphinx-mathjax-offline",
    # These are in _hooks/.
    "docstrings",
    "gallery",
    "mentions",
    "navigation",
]
root_doc = "docs/index"
include_patterns = ["CHANGELOG.md", "CONTRIBUTING.md", "docs/**.md", "docs/**.rst", "examples/**"]
exclude_patterns = [".*", "docs/_*"]
templates_path = [str(DOCS / "_templates")]
smartquotes_action = "D"  # dashes only, since readers copy strings such as "gaussian"

myst_enable_extensions = ["dollarmath"]
myst_dmath_allow_digits = myst_dmath_allow_space = False  # as on GitHub, "$5 and $6" is no formula
myst_heading_anchors = 4
nb_execution_mode = "off"
nb_custom_formats = {".py": ["nbformat.reads", {"as_version": 4}]}  # see _hooks/gallery.py

default_role = "code"  # docstrings mark code with single backticks
add_module_names = False
autodoc_default_options = {  # only the package itself uses these
    "exclude-members": "begin_run, episode_regret, facts_behind, hidden_problem, spec, "
    "task_facts, terminates_after, warn_of_doubts"
}
autodoc_inherit_docstrings = False
autodoc_mock_imports = ["stable_baselines3", "torch"]
autodoc_typehints = "none"
autosummary_ignore_module_all = False
autosummary_filename_map = {  # on macOS and Windows, these would share a file with a function
    name: f"{name}-class" for name in ("gym_bandits.Sweep", "gym_bandits.lessons.Page")
}
napoleon_numpy_docstring = False
napoleon_use_ivar = True
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"{project} {release}"
html_additional_pages = {"index": "redirect.html"}
html_static_path = ["_static"]
html_css_files = ["site.css"]
html_js_files = [("site.js", {"defer": "defer"})]
html_search_scorer = str(DOCS / "_hooks" / "scorer.js")
html_copy_source = html_show_copyright = False


def setup(app: Sphinx) -> None:
    app.config.mathjax_path = "mathjax/tex-svg.js"  # as SVG, an equation can shrink to fit a phone
