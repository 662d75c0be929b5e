"""What a learner chose on each probe, and the report that `diagnose` makes of it."""

import math
import textwrap
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from gym_bandits.diagnosis.advice import ADVICE

if TYPE_CHECKING:
    import pandas as pd

PASS = 0.8  # the share of right choices that passes, which leaves room for exploration
REVERSED = 0.3  # below this share, the learner clearly prefers the wrong action
PROGRESS = 0.05  # the least gain in a longer training that makes more pulls worth trying
MIN_CHOICES = 40  # with fewer, guessing could pass


class Score(NamedTuple):
    """The choices in the last quarter of a training, counted for each of the two mirror images."""

    probe: str
    horizon: int
    pulls: int  # fewer than the horizon if the function returned early
    right: tuple[int, int]
    choices: tuple[int, int]

    @property
    def share(self) -> float:
        return sum(self.right) / sum(self.choices) if any(self.choices) else math.nan

    @property
    def is_measured(self) -> bool:
        return sum(self.choices) >= MIN_CHOICES

    @property
    def is_cut_short(self) -> bool:
        """A loop that counts a vector env's resets as steps still makes half the pulls."""
        return self.pulls < self.horizon / 3

    @property
    def passed(self) -> bool:
        return self.is_measured and self.share >= PASS

    @property
    def beats_guessing(self) -> bool:
        """Whether both images' right choices are three standard errors above one half."""
        pairs = zip(self.right, self.choices, strict=True)
        return all(right - n / 2 > 1.5 * math.sqrt(n) for right, n in pairs)

    @property
    def z(self) -> float:
        """The number of standard errors by which the share is above one half."""
        return 2 * (self.share - 0.5) * math.sqrt(sum(self.choices))

    def in_words(self) -> str:
        parts = [
            f"{right:,} of {n:,} times where action {image} was right"
            for image, (right, n) in enumerate(zip(self.right, self.choices, strict=True))
        ]
        return f"Late in {self.pulls:,} pulls, it chose correctly {' and '.join(parts)}."


@dataclass(frozen=True, repr=False)
class Diagnosis:
    """The result of `diagnose`. Print it to read what failed, and the likely bugs.

    Attributes:
        scores: The counts of right choices on each probe that was run.
        suspect: The probe that decided against a pass, or None if all passed.
        longer: The counts from a longer training on that probe, if there was one.
        failed: The probe that best explains a failure. It is None if all probes passed, or if the
            result is undecided.
        name: The name of the training function.
        continuous: Whether the actions were continuous.
    """

    scores: tuple[Score, ...]
    suspect: Score | None
    longer: Score | None
    failed: str | None
    name: str
    continuous: bool

    @property
    def passed(self) -> bool:
        """Whether every probe passed."""
        return self.suspect is None

    def summary(self) -> "pd.DataFrame":
        """Return a row for each probe that was run, with its share of right choices and result."""
        import pandas as pd

        rows = [(s.probe, s.pulls, sum(s.choices), s.share, self._result(s)) for s in self.scores]
        columns = ["probe", "pulls", "choices", "right", "result"]
        return pd.DataFrame(rows, columns=columns).set_index("probe")

    def _result(self, score: Score) -> str:
        return "passed" if score.passed else "failed" if score.probe == self.failed else "undecided"

    def __repr__(self) -> str:
        table = [f"{s.probe:<18}{_percent(s):>5} right  {self._result(s)}" for s in self.scores]
        if self.suspect is None:
            return "\n".join([*table, "", f"{self.name} passed all {len(table)} probes."])
        explanation = self._failure(self.suspect) if self.failed else self._doubt(self.suspect)
        return "\n\n".join(["\n".join(table), *explanation])

    def _evidence(self, suspect: Score) -> str:
        return " ".join(score.in_words() for score in (suspect, self.longer) if score)

    def _doubt(self, suspect: Score) -> list[str]:
        last = self.longer or suspect
        if last.is_cut_short:
            return _wrapped(
                "Undecided: train for env.horizon steps, on the env that the function is given. "
                f"{self.name} returned after {last.pulls:,} of {last.horizon:,} pulls on the probe "
                f"{suspect.probe!r}, which is too soon to tell a bug from slow learning."
            )
        if self.longer is None:
            return _wrapped(
                f"Undecided: raise pulls. {suspect.pulls:,} are too few to judge {self.name} on "
                f"the probe {suspect.probe!r}."
            )
        if suspect.z > 3 and not last.passed and last.share < suspect.share + PROGRESS:
            return _wrapped(
                f"Undecided: explore less. {self.name} prefers the right action in the probe "
                f"{suspect.probe!r}, but not often enough, and a longer training hardly helped. "
                f"{self._evidence(suspect)}",
                f"A pass needs {PASS:.0%}. Lower the final epsilon, the temperature, the entropy "
                "bonus or the action noise, and let a schedule end within env.horizon steps. If "
                "the learner explores little, try another learning rate.",
            )
        enough = last.horizon * (1 if last.passed else 4)
        return _wrapped(
            f"Undecided: raise pulls, as in pulls={enough}. {self.name} learns the probe "
            f"{suspect.probe!r}, but too slowly to pass. {self._evidence(suspect)}",
            f"A pass needs {PASS:.0%}. Settings that are meant for long trainings often cause "
            "this: long rollouts, rare updates of a target network (every 10,000 steps by default "
            "in Stable-Baselines3's DQN), a low learning rate, or a lot of exploration.",
        )

    def _failure(self, suspect: Score) -> list[str]:
        advice = ADVICE[suspect.probe]
        bugs = [f"- {bug}. It should read like:\n      {line}" for bug, line in advice.bugs.items()]
        more = ", continuous=True" * self.continuous
        if suspect.probe == "reward":  # its image is fixed, so show the one that went worse
            more += f", right_action={int(suspect.right[1] < suspect.right[0])}"
        slow = (
            "A correct learner can also fail if it has barely begun to learn, as with a tiny "
            "learning rate, a long warm-up or almost no exploration. To rule that out, change "
            f"those settings or pass pulls={20 * suspect.horizon}."
        )
        return [
            *_wrapped(
                f"{self.name} failed the probe {suspect.probe!r}. A learner fails it if it "
                f"{advice.wrong}.",
                f"The task, with gamma = 0.5: {advice.task}",
                f"What it chose: {self._evidence(suspect)}",
            ),
            "\n".join(["Likely bugs:", *bugs]),
            *_wrapped(*advice.notes, slow),
            "To watch this probe alone, where train is your function:\n"
            "    import functools, gymnasium, gym_bandits\n"
            f'    env = gymnasium.make("Probe-v0", kind="{suspect.probe}"{more})\n'
            "    learner = functools.partial(train, gamma=0.5)\n"
            f"    gym_bandits.compare(env, [learner], runs=3, horizon={suspect.horizon}).plot()",
        ]


def _percent(score: Score) -> str:
    """Rounded down, so that a share just short of a pass does not read as one."""
    return f"{100 * sum(score.right) // sum(score.choices)}%" if any(score.choices) else "-"


def _wrapped(*paragraphs: str) -> list[str]:
    return [textwrap.fill(paragraph, 100) for paragraph in paragraphs]
