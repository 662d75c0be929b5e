"""Recorded games and the files in `static`, as one HTML file."""

import base64
import functools
import gzip
import hashlib
import html
import json
import string
from collections.abc import Callable, Iterable
from importlib import resources
from typing import Any

import gymnasium as gym

from gym_bandits._version import __version__
from gym_bandits.agents.support.validation import count
from gym_bandits.envs.inspection import env_and_task
from gym_bandits.experiments.results import files
from gym_bandits.lessons.pages.lecture import MAX_GAMES, Agents, Section, sections, with_instance
from gym_bandits.lessons.pages.recording import record
from gym_bandits.pickling import Versioned
from gym_bandits.simulation.streams import checked_seed

SCRIPTS = "elements games storage migration marks arms timelines results play watch main"
MAX_PULLS = 10_000


class Page(Versioned):
    """The web page that `page` returns. A notebook shows it inline.

    Attributes:
        html: The text of the whole file.
        seed: The seed that makes this page again, or None if it was pickled without one.
    """

    def __init__(self, html: str, seed: int | None = None) -> None:
        self.html, self.seed = html, seed

    def save(self, path: files.PathLike) -> None:
        """Write the page as one HTML file, which needs nothing beside it.

        Args:
            path: The file to write. An existing file is replaced.
        """
        with files.replacing(path) as file:
            file.write(self.html.encode())

    def __repr__(self) -> str:
        return f"<Page with seed {self.seed}: show it in a notebook, or .save(path)>"

    def _repr_html_(self) -> str:
        # In a frame, its styles and keys stay apart from the notebook's.
        frame = 'iframe title="Multi-armed bandits" style="width: 100%; height: 900px; border: 0"'
        return f'<{frame} srcdoc="{html.escape(self.html)}"></iframe>'


def page(
    env: gym.Env[Any, Any] | str | None = None,
    agents: Agents | None = None,
    *,
    horizon: int = 100,
    games: int = 20,
    seed: int | None = None,
) -> Page:
    """Record games, and make a web page on which to play them and to watch agents play them.

    Game g, counted from 1, is `play(env, agent, horizon=horizon, seed=seed, run=g - 1)`. The six
    default problems begin at runs 0, 1000, 2000 and so on, so that their hidden means are
    unrelated. Without `env`, the given agents play those of the six problems that they can.

    The page finds out whether the means depend on earlier pulls by playing each game in several
    ways, so it can miss a dependence that needs a rare sequence of pulls. Students are not shown an
    observation that depends on earlier pulls or has over 200 numbers. If the means change too, the
    problem can only be watched. If your problem's `reward` draws more random numbers for one arm
    than for another, players face different noise, and the page says so.

    Args:
        env: One of this package's envs, or its ID, which gets `seed` as its `instance_seed`. By
            default, six problems for a lecture.
        agents: A list or a dict, as for `compare`. By default, those that suit the problem.
        horizon: The number of pulls in a game.
        games: The number of games of each problem.
        seed: The seed of all games. By default a fresh one, which the page's footer states.

    Returns:
        A `Page`, to save as a file or to show in a notebook.

    Raises:
        ValueError: If the env does not tell its true means, an agent cannot play it, or the games
            are too large for a browser.

    >>> from gym_bandits.agents import UCB
    >>> page("KArmed-v0", [UCB(c=2)], games=1).html[:15]
    '<!doctype html>'
    """
    seed = checked_seed(seed)
    if isinstance(env, str):
        env = with_instance(env_and_task(env, horizon)[0], seed)
    return build_page(env, agents, horizon, games, seed)


def build_page(
    env: gym.Env[Any, Any] | None,
    agents: Agents | None,
    horizon: int,
    games: int,
    seed: int,
    map_tabs: Callable[..., Iterable[dict[str, str]]] = map,
) -> Page:
    """As `page`. The command line passes a process pool's `map`, to record tabs in parallel."""
    horizon, games = count("horizon", horizon, MAX_PULLS), count("games", games, MAX_GAMES)
    record_tab = functools.partial(_record_tab, games=games, seed=seed)
    problems = list(map_tabs(record_tab, sections(env, agents, horizon)))
    static = resources.files(__package__) / "static"
    text = string.Template((static / "page.html").read_text("utf-8")).substitute(
        style=(static / "page.css").read_text("utf-8"),
        script="\n".join((static / f"{name}.js").read_text("utf-8") for name in SCRIPTS.split()),
        problems=json.dumps(problems).replace("<", "\\u003c"),  # no name can end the script
        version=__version__,
        seed=seed,
    )
    return Page(text, seed)


def _record_tab(section: Section, games: int, seed: int) -> dict[str, str]:
    """A tab's compressed data, with its hash `id`, and the `key` that saved games are kept under.

    The key leaves out all wording and the agents' runs, which a later release may change.
    """
    problem = record(section, games, seed)
    text = json.dumps(problem, separators=(",", ":"), allow_nan=False, check_circular=False)
    data = gzip.compress(text.encode(), 4, mtime=0)
    hidden = [[game.get(name) for name in ("means", "seen", "pays")] for game in problem["games"]]
    identity = json.dumps([section.title, seed, problem["horizon"], list(section.agents), hidden])
    digest, key = (hashlib.sha256(each).hexdigest()[:16] for each in (data, identity.encode()))
    encoded = base64.b64encode(data).decode()
    return {"title": section.title, "id": digest, "key": key, "data": encoded}
