"""Train a learner on each probe, and decide which probe explains a failure."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from gym_bandits.agents.support.validation import MAX_HORIZON, count
from gym_bandits.diagnosis.report import REVERSED, Diagnosis, Score
from gym_bandits.envs.probe import GAMMA, PROBES, ProbeEnv
from gym_bandits.experiments.execution.schedule import someone_is_watching
from gym_bandits.simulation import streams
from gym_bandits.simulation.isolation import SharedState
from gym_bandits.simulation.shared_state import code_in
from gym_bandits.simulation.training import Train, Training, TrainingEnv, checked_function

BASIC = ("reward", "observation")  # without these, the other probes mean nothing
SLOW = 0.7  # below this share on those, the learner may have had too few pulls
LONGER = 20_000  # the least length of the training that confirms a failure
NO_CHOICE = -1
SPACES = (
    "\nA probe's observation is a one-hot Box, so obs.argmax() is the state. Its action space is "
    "Discrete(2), or Box(-1, 1, (1,)) with continuous=True."
)


def diagnose(
    train: Train,
    pulls: int = 5000,
    seed: int | None = 0,
    continuous: bool = False,
    progress: bool | None = None,
) -> Diagnosis:
    """Find bugs in an RL learner, by training it on eight tiny tasks called probes.

    In each probe, one kind of bug reverses one choice. A probe is passed if at least 80% of the
    choices in the last quarter of the training are right. The first clear failure ends the search.
    That probe is then run again, four times as long and for at least 20,000 pulls. It counts as
    failed only if the learner still shows no progress. Otherwise the result is undecided. If just
    one probe falls short, and not clearly, a pass in that longer training counts.

    Args:
        train: A function `train(env, seed, gamma)` that makes a new learner with that discount, and
            trains it for `env.horizon` steps.
        pulls: The number of steps on each probe.
        seed: The seed of the probes and the learner, or None for a fresh one.
        continuous: Whether the action is a `Box(-1, 1, (1,))`, whose sign chooses.
        progress: Whether to show a progress bar. By default it is shown in a terminal or notebook.

    Returns:
        The report, with `passed`, `failed` and `summary()`.

    Raises:
        TypeError: If `train` cannot be called in that way.
        RuntimeError: If `train` raises an error, which is its cause.

    >>> def always_left(env, seed, gamma):
    ...     while True:
    ...         env.reset()
    ...         env.step(0)
    >>> diagnose(always_left).failed
    'reward'
    """
    pulls, seed = count("pulls", pulls, MAX_HORIZON), streams.checked_seed(seed)
    shown = someone_is_watching() if progress is None else progress
    examiner = Examiner(checked_function(train, gamma=GAMMA), pulls, seed, continuous, shown)
    scores: list[Score] = []

    def report(suspect: Score | None, longer: Score | None, failed: bool = False) -> Diagnosis:
        probe = suspect.probe if suspect and failed else None
        return Diagnosis(tuple(scores), suspect, longer, probe, examiner.name, continuous)

    for probe in PROBES:
        scores.append(score := examiner.score(probe, pulls))
        if not score.is_measured:
            return report(score, None)
        if score.share < REVERSED or (
            probe in BASIC and not (score.passed or score.beats_guessing)
        ):
            return report(score, *examiner.confirm(score))
        if probe in BASIC and score.share < SLOW:
            # A slow learner would fail harder probes for that alone. One that only explores a lot
            # does no better with more pulls, and goes on.
            longer = examiner.longer(score)
            if longer.share > score.share + 0.1:
                return report(score, longer)
    worst = min(scores, key=lambda score: score.share)
    if worst.z > -3:
        # A learner that explores too much for a basic probe seems to guess where the gap is small.
        worst = next((s for s in scores if s.probe in BASIC and not s.passed), worst)
    if not worst.passed:
        longer, failed = examiner.confirm(worst)
        if not longer.passed or sum(not score.passed for score in scores) > 1:
            return report(worst, longer, failed)
        scores[scores.index(worst)] = longer  # a correct policy gradient has such dips now and then
    return report(None, None)


class Examiner:
    """Makes independent trainings of one function."""

    def __init__(
        self, train: Train, pulls: int, seed: int, continuous: bool, progress: bool
    ) -> None:
        self.train, self.seed, self.continuous, self.progress = train, seed, continuous, progress
        self.name, self.shared = Training(train).name, SharedState(code_in(train))
        self.pulls, self.run = pulls, -1

    def longer(self, score: Score) -> Score:
        return self.score(score.probe, max(4 * self.pulls, LONGER))

    def confirm(self, score: Score) -> tuple[Score, bool]:
        """Return the score of a longer training, and whether that too shows no progress."""
        # A policy that drifts at random can look right once, so progress from nothing must repeat.
        # On `reward` a first preference cancels between the images, so slowness cannot explain a
        # score below guessing, and only a pass clears it.
        went_backwards = score.probe == "reward" and score.z < -3
        for _ in range(1 if score.beats_guessing else 2):
            longer = self.longer(score)
            if longer.is_cut_short:
                break
            has_recovered = score.probe not in BASIC and longer.share > score.share + 0.25
            is_learning = longer.beats_guessing and not went_backwards
            if not (longer.passed or is_learning or has_recovered):
                return longer, True
        return longer, False

    def score(self, probe: str, pulls: int) -> Score:
        """Count the late choices. `reward` has a fixed image, so it is trained once with each."""
        from tqdm import tqdm

        self.run += 1
        images = [0, 1] if probe == "reward" else [None]
        title = f"{list(PROBES).index(probe) + 1}/{len(PROBES)} {probe}"
        options = {"unit": " pulls", "leave": False, "disable": not self.progress}
        with tqdm(desc=title, total=pulls * len(images), **options) as bar:
            logs = [self._independent(probe, image, pulls, bar.update) for image in images]
        image, right = np.concatenate([log[len(log) * 3 // 4 :] for log in logs]).T
        first, second = right[image == 0], right[image == 1]
        rights, made = (int(first.sum()), int(second.sum())), min(map(len, logs))
        return Score(probe, pulls, made, rights, (len(first), len(second)))

    def _independent(
        self, probe: str, image: int | None, pulls: int, tick: Callable[[], Any]
    ) -> np.ndarray:
        def repeat() -> bytes:
            return self._log(probe, image, pulls, lambda: None).tobytes()

        with self.shared.watching(self.name, lambda: log.tobytes(), repeat, last=False):
            log: np.ndarray = self._log(probe, image, pulls, tick)
        return log

    def _log(
        self, probe: str, image: int | None, pulls: int, tick: Callable[[], Any]
    ) -> np.ndarray:
        """Train once. For each pull, return the image of S and whether the choice was right."""
        states = streams.states(self.seed, self.run, 1)[0]
        env_seed, seed = (int(state[0]) >> 33 for state in states)  # some libraries take 31 bits
        logged = Logged(ProbeEnv(probe, self.continuous, image), tick)
        env = TrainingEnv(logged, pulls, logged.reset(seed=env_seed))
        with self.shared.seeding(states) as seed_all:
            seed_all("pulls", self.train)
            try:
                env.train(self.train, seed, gamma=GAMMA)
            except Exception as error:
                raise RuntimeError(
                    f"On the probe {probe!r}, {self.name} raised {type(error).__name__}: {error}"
                    + ("" if env.pulls else SPACES)
                ) from error
        return np.array(logged.choices, int).reshape(-1, 2)


class Logged(gym.Wrapper[np.ndarray, Any, np.ndarray, Any]):
    """A probe that logs each step."""

    env: ProbeEnv

    def __init__(self, env: ProbeEnv, tick: Callable[[], Any]) -> None:
        super().__init__(env)
        self.tick = tick
        self.choices: list[tuple[int, bool]] = []

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        image = self.env.right_action if self.env.state == "S" else NO_CHOICE
        result = self.env.step(action)
        self.choices.append((image, result[4]["regret"] == 0))
        self.tick()
        return result
