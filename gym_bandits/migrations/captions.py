"""Decide whether results from two releases, whose digests cannot be compared, share their env."""

import ast
import inspect
import re
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import load_env_creator

from gym_bandits import Results
from gym_bandits.experiments.execution.fingerprint import Fingerprint
from gym_bandits.migrations.files import UNNAMED

# These releases share their digests, and in them instance_seed was 0 by default.
FIRST_VERSIONS = {"0.1.0", "0.3.0"}


def seed_advice(*runs: tuple[str, str]) -> str:
    """A sentence for an error, if the default instance may set these (version, env) pairs apart."""
    newer = [env for version, env in runs if version not in FIRST_VERSIONS]
    if len(newer) < len(runs) and any(map(_is_default_instance, newer)):
        return " The default instance changed in 0.4.0. For the earlier one, pass instance_seed=0."
    return ""


def same_env(one: Results, other: Results) -> bool | None:
    """Return None if a caption leaves out something, such as a table's contents."""
    digests = one._env_digest(), other._env_digest()
    if {one.version, other.version} <= FIRST_VERSIONS and None not in digests:
        return digests[0] == digests[1]
    if UNNAMED in (one.env, other.env):
        return None
    (wrappers, digest), (other_wrappers, other_digest) = _remade(one), _remade(other)
    if digest is None or other_digest is None:
        return None if _as_text(one) == _as_text(other) else False
    if (wrappers, digest) != (other_wrappers, other_digest):
        return False
    return None if wrappers else True  # a caption names a wrapper without its settings


def _is_default_instance(env: str) -> bool:
    """Whether the caption leaves its instance to the default, which today may be rotated."""
    is_drawn = re.search(r"\b(KArmed|Contextual|Linear|Slate|Sleeping)-v0", env)
    is_settled = re.search(r"\b(instance_seed=\d|means=|data=|theta=|resample=True)", env)
    return bool(is_drawn and not is_settled)


def _as_text(results: Results) -> tuple[str, bool]:
    """Return the caption without seed 0, and whether its instance may be a rotated default."""
    may_be_rotated = results.version not in FIRST_VERSIONS and _is_default_instance(results.env)
    return re.sub(r"instance_seed=0\b|, ", "", results.env), may_be_rotated


def _remade(results: Results) -> tuple[str, str | None]:
    """Return the caption's wrappers, and today's digest of its env if the caption can make one."""
    match = re.fullmatch(r"((?:\w+\()*)(\w+-v0)(.*)", results.env)
    if match is None or "..." in results.env or match[2] not in gym.registry:
        return "", None
    wrappers, env_id, rest = match.groups()
    if not str(entry_point := gym.spec(env_id).entry_point).startswith("gym_bandits."):
        return "", None
    try:
        call = ast.parse(f"make{rest.removesuffix(')' * wrappers.count('('))}", mode="eval").body
        given = {each.arg: ast.literal_eval(each.value) for each in getattr(call, "keywords", ())}
        creator: Any = load_env_creator(str(entry_point))
        seeded = "instance_seed" in inspect.signature(creator).parameters
        if results.version in FIRST_VERSIONS and seeded:
            given.setdefault("instance_seed", 0)
        if given.get("data") is not None:  # the file may have changed since
            return "", None
        return wrappers, Fingerprint().of_env(creator(**given))
    except (SyntaxError, TypeError, ValueError):  # an argument is no literal, as a table is not
        return "", None
