"""Read a file of formats 1 to 3 as one of today's format."""

import ast
import hashlib
import math
import re
from typing import Any

import numpy as np

from gym_bandits.agents.support.validation import MAX_ARMS
from gym_bandits.experiments.results.files import Archive, Shape
from gym_bandits.experiments.results.grid import encoded
from gym_bandits.experiments.results.outcome import MAX_RECORDED, MAX_RUNS

UNNAMED = "An env that the checkpoint does not name"
NEWER_FACTS = {"digest": None, "arm_names": None, "arm_errors": None, "note": ""}
OLD_DEFAULTS = {
    "UCB(c=2.0)": "UCB()",
    "DiscountedUCB(c=1.0)": "DiscountedUCB()",
    "SlidingWindowUCB(c=1.0)": "SlidingWindowUCB()",
    "Optimistic(initial=5.0, ": "Optimistic(",
    "GradientBandit(step_size=0.1, ": "GradientBandit(",
    "GaussianThompson(std=1.0)": "GaussianThompson()",
    "LinUCB(alpha=1.0, ": "LinUCB(",
    "LinearThompson(scale=1.0, ": "LinearThompson(",
    "SharedThompson(scale=1.0, ": "SharedThompson(",
    "OFUL(ridge=1.0, norm=1.0)": "OFUL(ridge=1.0)",
}

# Checkpoints did not store the shapes of what they recorded. These names have known ones.
NUMBERS = {"cumulative_regret", "simple_regret", "pull.reward", "t"}
FOR_EACH_ARM = {"true_means", "values", "counts", "preferences", "alphas", "betas", "log_weights"}
FOR_EACH_ARM |= {"means", "stds", "variances", "losses", "active"}


def upgrade(archive: Archive) -> Archive:
    header = archive.header
    if header["kind"] == "gym-bandits checkpoint":
        return OldCheckpoint(archive)
    if header["kind"] == "gym-bandits sweep":
        places = np.ndindex(*map(len, dict(header["grid"]).values()))
        points = [_results(point) for point in header["points"]]
        header |= {"points": points, "places": places, "note": ""}
    else:
        archive.header = _results(header)
    return archive


def _results(header: dict[str, Any]) -> dict[str, Any]:
    entries = [entry | {"given": as_given(str(entry["agent"]))} for entry in header["agents"]]
    return NEWER_FACTS | header | {"agents": entries}


def as_given(agent: str) -> str:
    """Today's `repr` of an agent. The defaults in the rewards' units were numbers, and are None."""
    for old, new in OLD_DEFAULTS.items():
        agent = re.sub(rf"\b{re.escape(old)}", new, agent)
    return agent


class OldCheckpoint(Archive):
    """It has only what resuming needed, so the rest of today's header is worked out."""

    def __init__(self, archive: Archive) -> None:
        self.zip, self.format, old = archive.zip, archive.header["format"], archive.header
        given = old["settings"]
        pulls = self.array("0.pulls", (range(1, MAX_ARMS + 1),), "i")
        # Without arms there is one counter, which only format 1 counted up.
        n_arms = len(pulls) if len(pulls) > 1 or (self.format > 1 and pulls.any()) else 0
        names = given.get("record") or [[] for _ in given["agents"]]
        self.at = _recorded_pulls(given.get("at", []), given["horizon"])
        shapes = [self._shapes(i, own, n_arms) for i, own in enumerate(names)]
        self.header = NEWER_FACTS | {
            "kind": old["kind"],
            "package": old["package"],
            "env": UNNAMED,
            "seed": given["seed"],
            "resample": None,
            "at": len(self.at),
            "digest": given["env"] if self.format > 1 else None,
            "settings": given | {"record": names, "n_arms": n_arms},
            "agents": [
                {"agent": name, "given": as_given(name), "compiled": False, "recorded": own}
                for name, own in zip(given["agents"], shapes, strict=True)
            ],
            "point": old.get("point") and _point(old["point"], given["env"]),
        }

    def array(self, name: str, expected: Shape, kinds: str, prefix: str = "") -> np.ndarray:
        read = super().array
        if name == "at":
            return self.at
        if name != "totals":
            return read(name, expected, kinds, prefix)
        runs = expected[1:]
        if self.format == 1:
            rows = [read(row, runs, kinds, prefix) for row in ("total_reward", "total_regret")]
        else:
            rows = list(read(name, (2, *runs), kinds, prefix))
        return np.array([*rows, np.full_like(rows[0], np.nan)])  # total_best was not measured

    def _shapes(self, agent: int, names: list[str], n_arms: int) -> dict[str, tuple[int, ...]]:
        """The shape of each recorded quantity, from its name and the width of the agent's table."""
        if not names:
            return {}
        if f"{agent}.recorded.npy" not in self.zip.namelist():  # all were empty
            return dict.fromkeys(names, (0,))
        any_size = range(MAX_RUNS + 1), len(self.at), range(MAX_RECORDED + 1)
        width = self.shape(f"{agent}.recorded", any_size, "f")[2]
        if width == len(names):
            return dict.fromkeys(names, ())
        known: dict[str, tuple[int, ...]] = {name: () for name in names if name in NUMBERS}
        known |= {name: (n_arms,) for name in names if name in FOR_EACH_ARM and n_arms}
        unknown = [name for name in names if name not in known]
        left = width - sum(map(math.prod, known.values()))
        if left == len(unknown):
            return {name: known.get(name, ()) for name in names}
        if len(unknown) == 1 and left > 0:
            return {name: known.get(name, (left,)) for name in names}
        return {", ".join(names): (width,)}  # the columns stay together


def _recorded_pulls(at: list[int] | str, horizon: int) -> np.ndarray:
    """Of more than 20 pulls, a checkpoint has only the number and a checksum.

    Evenly spaced pulls are recognized by that checksum. Any others are NaN.
    """
    if isinstance(at, list):
        return np.array(at, np.int64)
    text, _, checksum = at.removesuffix(")").partition(" pulls (")
    if not 20 < (size := int(text.replace(",", ""))) <= 10**7:
        raise ValueError(f"it claims to have recorded at {size:,} pulls")
    for step in {horizon // size, horizon // (size - 1), -(-horizon // size), 1} - {0}:
        for first in 1, step:
            pulls = range(first, first + size * step, step)
            words = [("tuple", size + 1), ("items",), *((pull,) for pull in pulls)]
            if hashlib.sha256("".join(map(repr, words)).encode()).hexdigest()[:12] == checksum:
                return np.array(pulls)
    return np.full(size, np.nan)


def _point(text: str, env_digest: str) -> dict[str, Any]:
    """A sweep's point from its description, such as "gap=0.5, c=1"."""
    settings = {}
    try:
        call: Any = ast.parse(source := f"point({text})", mode="eval").body
    except SyntaxError:  # a setting's name is no identifier
        settings["point"] = text
    else:
        for argument in call.keywords:
            shown = ast.get_source_segment(source, argument.value) or ""
            try:
                value = ast.literal_eval(shown)
            except ValueError:  # inf or nan
                value = shown
            # Long values were cut short, so two of them may look the same.
            settings[argument.arg] = f"{shown} #{env_digest[:6]}" if "..." in shown else value
    return {"settings": encoded(settings), "place": [], "of": 0}
