"""What `compare` returns."""

import itertools
import reprlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from gym_bandits._version import __version__
from gym_bandits.agents.support.validation import MAX_ARMS
from gym_bandits.experiments.results import checkpoints, files
from gym_bandits.experiments.results.outcome import MAX_RECORDED, MAX_RUNS, Outcome
from gym_bandits.experiments.results.printing import INSTANCES, Tabled, bracketed, counted
from gym_bandits.introspection import warn
from gym_bandits.pickling import Versioned, migrations
from gym_bandits.simulation.measurements import CURVES, MAX_POINTS, TOTALS

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

AxesGiven: TypeAlias = "Axes | Sequence[Axes] | np.ndarray | None"
FACTS = "env", "seed", "resample", "arm_names", "arm_errors", "note"  # in the header of a file
Digest = str | Callable[[], str | None] | None  # of an env, or how to work it out


class Results(Versioned, Tabled, Mapping[str, Outcome]):
    """What `compare` returns: a mapping from each agent's name to its `Outcome`.

    `results | others` is short for `results.join(others)`.

    Attributes:
        env: The env's ID and arguments.
        seed: The seed of the comparison.
        resample: Whether each run drew its own instance, or None for another package's env.
        version: The version of gym-bandits that ran it.
        arm_names: The name of each arm, if the env was made with `data` and without `resample`.
            Otherwise None.
        arm_errors: The standard error of each arm's mean, if the env was made from a table of
            rewards. Otherwise None.
        note: What is missing, if these are the runs of an unfinished checkpoint. Otherwise "".
    """

    def __init__(
        self,
        outcomes: Mapping[str, Outcome],
        *,
        env: str,
        seed: int,
        resample: bool | None,
        version: str = __version__,
        digest: Digest = None,
        arm_names: list[str] | None = None,
        arm_errors: list[float] | None = None,
        note: str = "",
    ) -> None:
        self._outcomes, self._digest, self.arm_names = dict(outcomes), digest, arm_names
        self.env, self.seed, self.resample, self.version = env, seed, resample, version
        self.arm_errors, self.note = arm_errors, note

    def _env_digest(self) -> str | None:
        self._digest = found = self._digest() if callable(self._digest) else self._digest
        return found

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_digest": self._env_digest()}

    def __getitem__(self, name: str) -> Outcome:
        if (key := self._key(name)) not in self._outcomes:
            raise KeyError(f"No agent is named {name!r}. The names are {list(self)}.")
        return self._outcomes[key]

    def _key(self, name: str) -> str:
        """An agent given as `UCB()` is named by the values that it used, as in `UCB(c=2.0)`."""
        given = {each.given: key for key, each in self._outcomes.items()}
        return name if name in self._outcomes else given.get(name, name)

    def __contains__(self, name: object) -> bool:
        return name in self._outcomes

    def __iter__(self) -> Iterator[str]:
        return iter(self._outcomes)

    def __len__(self) -> int:
        return len(self._outcomes)

    def __or__(self, other: "Results") -> "Results":
        return self.join(other) if isinstance(other, Results) else NotImplemented

    def join(self, other: "Results", *, same_env: bool = False) -> "Results":
        """Return the agents of both comparisons, with a warning if they recorded at other pulls.

        Args:
            other: Results with the same env, seed, runs and horizon.
            same_env: Your word that both ran on one env. It is needed only if that cannot be
                checked, as when another release ran on a table or on your own problem.

        Raises:
            ValueError: If a name repeats, if the env, seed, runs or horizon differ, or if
                `same_env` is needed.
        """
        for what in ("seed", "runs", "horizon"):
            if (ours := getattr(self, what)) != (theirs := getattr(other, what)):
                raise ValueError(f"Cannot join results with {what}={ours} and {what}={theirs}.")
        self._check_env(other, same_env)
        if repeated := [name for name in other if name in self._outcomes]:
            raise ValueError(
                f"Both results have an agent named {repeated[0]}. "
                "Pass a dict to compare to name them apart."
            )
        for one, another in itertools.product(self.values(), other.values()):
            shared = [name for name in one.recorded if name in another.recorded]
            if shared and (at := _times(one)) != (other_at := _times(another)):
                warn(
                    f"These results recorded {', '.join(shared)} at different pulls, "
                    f"at={reprlib.repr(at)} and at={reprlib.repr(other_at)}, so their recordings "
                    "do not line up. Give both the same at=, or go by each Outcome's own at."
                )
                break
        # Later joins go by the env as this release describes it.
        first, second = (
            (other, self) if other.version == __version__ != self.version else (self, other)
        )
        facts: Any = {name: getattr(first, name) for name in ("env", "seed", "resample", "version")}
        for name in "arm_names", "arm_errors", "note":
            facts[name] = getattr(first, name) or getattr(second, name)
        return Results({**self, **other}, **facts, digest=first._env_digest())

    def _check_env(self, other: "Results", vouched: bool) -> None:
        advice = ""
        if not self.version == other.version == __version__:
            captions = migrations("captions")
            same = captions.same_env(self, other)
            advice = captions.seed_advice((self.version, self.env), (other.version, other.env))
        elif None not in (digests := (self._env_digest(), other._env_digest())):
            same = digests[0] == digests[1]
        else:
            same = None if self.env == other.env else False
        if same is None and not vouched:
            raise ValueError(
                f"Cannot tell whether {self.env} and {other.env} are one env, since these results "
                f"keep no comparable record of its data, code and settings.{advice} Run all the "
                "agents in one call, or if you are sure, use results.join(others, same_env=True)."
            )
        if same is False:
            alike = ", which differ in their data, code or state" * (self.env == other.env)
            raise ValueError(
                f"Cannot join results from two envs: {self.env} and {other.env}{alike}.{advice}"
            )

    @property
    def runs(self) -> int:
        """The number of runs that each agent made."""
        return len(self._first.total_reward)

    @property
    def horizon(self) -> int:
        """The number of pulls in a run."""
        return int(self._first.steps[-1])

    @property
    def means_differ(self) -> bool:
        """Whether the agents' pulls changed the means, so that their regrets are not comparable.

        It is True if, in some run, two agents have a different `total_best`.
        """
        known: list[Any] = [each for each in self.values() if each.total_best is not None]
        for one, other in itertools.pairwise(known):
            size = abs(one.total_best) + abs(one.total_regret) + abs(other.total_regret)
            if (abs(one.total_best - other.total_best) > 1e-6 * size).any():  # beyond rounding
                return True
        return False

    @property
    def _first(self) -> Outcome:
        return next(iter(self._outcomes.values()))

    @property
    def caption(self) -> str:
        """What was run, and whether the runs shared one instance."""
        env = self.env if len(self.env) <= 80 else f"{self.env[:76]}...)"
        runs, steps = counted(self.runs, "run"), counted(self.horizon, "step")
        return f"{env}: {runs} of {steps}, {INSTANCES[self.resample]}" + bracketed(self.note)

    def summary(self, confidence: float = 0.95, *, measure: str | None = None) -> "pd.DataFrame":
        """Summarise the runs in a table with a row for each agent.

        Args:
            confidence: The level of the intervals.
            measure: "reward", "regret", or the name of a recorded number, which is read at the last
                pull of `at`. If some runs have no value, the mean is NaN, and the column `missing`
                counts those runs.

        Returns:
            A DataFrame. `reward` and `regret` are mean totals, with Student's t intervals in
            columns such as `regret_low` and `regret_high`. `regret_q05`, `regret_median` and
            `regret_q95` are quantiles over the runs. `final_optimal` is the share of optimal pulls
            at the last point of the curve, which is noisy with few runs. With `measure="tau"`, the
            columns are `tau`, `tau_low`, `tau_high` and `missing`.
        """
        from gym_bandits.experiments.results.statistics import summary

        return self._captioned(summary(self, confidence, measure))

    def paired(
        self, baseline: str, confidence: float = 0.95, *, measure: str | None = None
    ) -> "pd.DataFrame":
        """Test each other agent's total regret against the baseline's, run by run.

        On a table of recorded rewards, the intervals and p-values for reward and regret include the
        table's own sampling error. They use Scheffé's method, because a bandit favours whichever
        arms look best in the table by chance.

        Args:
            baseline: The name of one of the agents, or that agent.
            confidence: The level of the intervals.
            measure: "reward", "regret", or the name of a recorded number, which is read at the last
                pull of `at`. If some runs have no value, the mean is NaN, and the column `missing`
                counts those runs.

        Returns:
            A DataFrame with a row for each other agent. A mean `difference` below 0 means less
            regret than the baseline's, and `low` and `high` bound it. `p` is from a paired t-test,
            and `p_holm` has Holm's correction for the number of rows. If the env reports no regret,
            total reward is compared instead, as the column `measure` says.

        Raises:
            ValueError: If `baseline` is not one of the agents, if `measure` was not recorded, or if
                it is left out although `means_differ`.
        """
        from gym_bandits.experiments.results.statistics import paired

        name = self._key(baseline if isinstance(baseline, str) else repr(baseline))
        if name not in self:
            raise ValueError(f"The baseline must be one of {list(self)}, got {name!r}.")
        if measure is None and self.means_differ:
            raise ValueError(
                "The agents' pulls changed the means that they met, so the agent with less regret "
                'may also have earned less. Pass measure="reward" to compare what they earned, or '
                'measure="regret" to compare how far each fell short of its own best choices.'
            )
        return self._captioned(paired(self, name, confidence, measure))

    def curves(self) -> "pd.DataFrame":
        """Return a DataFrame of the curves and their errors, with a row for each agent and step."""
        import pandas as pd

        columns = [column for curve in CURVES for column in (curve, f"{curve}_se")]
        frames = [
            pd.DataFrame(
                {"agent": name, "step": outcome.steps}
                | {c: getattr(outcome, c) for c in columns if getattr(outcome, c) is not None}
            )
            for name, outcome in self.items()
        ]
        return self._captioned(pd.concat(frames, ignore_index=True))

    def pulls(self) -> "pd.DataFrame":
        """Return a DataFrame of mean pulls in a run: a row for each agent, a column for each arm.

        Raises:
            ValueError: If the env's action is not one arm.
        """
        import pandas as pd

        if self._first.pulls is None:
            raise ValueError("This env's action is not one arm, so there are no arms to count.")
        rows = np.array([outcome.pulls for outcome in self.values()])
        agents = pd.Index(list(self), name="agent")
        return self._captioned(pd.DataFrame(rows, agents, self.arm_names))

    def plot(
        self,
        curves: str | Sequence[str] | None = None,
        *,
        runs: int | Sequence[int] = 0,
        logx: bool = False,
        logy: bool = False,
        ax: AxesGiven = None,
    ) -> Any:
        """Draw mean curves with 95% t intervals as bands.

        Args:
            curves: Any of "reward", "optimal" and "cumulative_regret", by default all that apply.
                It may also name a recorded quantity, which gets a line for each of up to 100
                entries, or "total_regret" for the share of runs that reach each regret.
            runs: Single runs to add to the curves that are in `record`. Give a list of runs, or how
                many to pick, spread evenly from the lowest to the highest.
            logx: Whether the x-axis is logarithmic.
            logy: Whether the y-axis is logarithmic, except for reward and optimal. With negative
                regret it is a symmetric log axis.
            ax: Your own axes to draw into, one for each curve. The plot then has no caption, and
                keeps its legend inside. Make the figure with `layout="constrained"`.

        Returns:
            The axes: one if `curves` is a single name, and otherwise an array.

        Note:
            The figure embeds TrueType fonts in PDF and PostScript, as publishers ask, without
            changing `rcParams`. The pages of a `PdfPages` share their fonts, so for those set
            `rcParams["pdf.fonttype"] = 42` yourself.
        """
        from gym_bandits.experiments.results.plots import plot

        return plot(self, curves, runs, logx, logy, ax)

    def _table(self) -> "pd.DataFrame":
        from gym_bandits.experiments.results.statistics import brief

        return brief(self.summary())

    def _notes(self) -> list[str]:
        notes = super()._notes()
        if self.arm_errors:
            notes.append("They take the table's means as exact. paired() adds its sampling error.")
        if self.means_differ:
            notes.append("The agents met different means, so less regret need not be more reward.")
        return notes

    def save(self, path: files.PathLike) -> None:
        """Write one .npz file that later releases can open.

        Args:
            path: Where to write. No suffix is added, and an existing file is replaced atomically.
        """
        files.write(path, "results", *self._stored(""))

    @classmethod
    def load(cls, path: files.PathLike) -> "Results":
        """Return the results in a file from `save`, or the finished runs in a checkpoint.

        An unfinished checkpoint gives the runs that its started agents have in common, and the
        caption says so.

        Args:
            path: The file.

        Raises:
            ValueError: If the file is damaged, from a newer release, or has no finished runs.
        """
        if Path(path).is_dir():
            raise IsADirectoryError(f"{path} is a folder. Sweep.load opens a sweep's checkpoint.")
        with files.reading(path, "results", "checkpoint") as archive:
            if archive.header["kind"].endswith("checkpoint"):
                outcomes, note = checkpoints.finished_runs(archive, path)
                return cls._described(outcomes, archive.header | {"note": note})
            return cls._read(archive, archive.header, "")

    def _stored(self, prefix: str) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """The header and the arrays to save. `prefix` starts each array's name."""
        agents: list[dict[str, Any]] = []
        arrays: dict[str, np.ndarray] = {}
        for i, (name, outcome) in enumerate(self.items()):
            present = {key: v for key, v in vars(outcome).items() if isinstance(v, np.ndarray)}
            entry = {"name": name, "agent": outcome.agent, "compiled": outcome.compiled}
            agents.append(entry | {"given": outcome.given, "arrays": list(present)})
            if outcome.recorded:
                agents[-1]["recorded"] = {n: t.shape[2:] for n, t in outcome.recorded.items()}
            present |= {f"recorded.{n}": table for n, table in outcome.recorded.items()}
            arrays |= {f"{prefix}{i}.{key}": array for key, array in present.items()}
        header = {name: getattr(self, name) for name in FACTS} | {"agents": agents}
        return header | {"digest": self._env_digest(), "package": self.version}, arrays

    @classmethod
    def _read(cls, archive: files.Archive, header: dict[str, Any], prefix: str) -> "Results":
        entries = {f"{prefix}{i}.": entry for i, entry in enumerate(header["agents"])}
        shapes = {start: _shapes(archive, start, entry) for start, entry in entries.items()}
        outcomes = {}
        for start, entry in entries.items():
            own: Any = {
                key: archive.array(start + key, s, "if") for key, s in shapes[start].items()
            }
            own["recorded"] = {n: own.pop(f"recorded.{n}") for n in entry.get("recorded", ())}
            outcomes[entry["name"]] = Outcome(
                entry["agent"], entry["compiled"], **own, given=entry["given"]
            )
        if len(outcomes) != len(shapes):
            raise ValueError("two of its agents have one name")
        return cls._described(outcomes, header)

    @classmethod
    def _described(cls, outcomes: dict[str, Outcome], header: dict[str, Any]) -> "Results":
        """These outcomes with the facts in a file's header, which are checked."""
        facts = {key: header[key] for key in FACTS}
        texts = all(isinstance(text, str) for text in (*outcomes, facts["env"], facts["note"]))
        if not (texts and outcomes and facts["resample"] in INSTANCES):
            raise ValueError("its header does not describe a comparison")
        if (names := facts["arm_names"]) is not None:
            each = {np.shape(outcome.pulls) for outcome in outcomes.values()}  # type: ignore[arg-type]
            if each != {(len(names),)} or names != list(map(str, names)):
                raise ValueError("its arms' names do not fit its arms")
        facts["arm_errors"] = [float(error) for error in facts["arm_errors"] or ()] or None
        return cls(outcomes, **facts, version=header["package"], digest=header["digest"])


def _times(outcome: Outcome) -> list[int]:
    return [] if outcome.at is None else outcome.at.tolist()


def _shapes(archive: files.Archive, prefix: str, entry: Any) -> dict[str, tuple[int, ...]]:
    """The shapes of one agent's arrays, which must agree with each other."""
    keys, curves = entry["arrays"], [key for curve in CURVES for key in (curve, f"{curve}_se")]
    groups = [(MAX_POINTS, ("steps", *curves)), (MAX_RUNS, TOTALS), (MAX_ARMS, ("pulls",))]
    regret, optimal = {"total_regret", *curves[4:]}, {*curves[2:4]}
    if (regret | optimal) & set(keys) not in (set(), regret, regret | optimal):
        raise ValueError("a curve of regret is missing")
    shapes = {}
    for limit, group in [*groups, (MAX_RECORDED, ("at",))]:
        expected: files.Shape = (range(1, limit + 1),)
        for key in (key for key in group if key in keys):
            expected = shapes[key] = archive.shape(prefix + key, expected, "if")
    found = {key: shapes[key] for key in keys}
    for name, own in dict(entry.get("recorded", {})).items():
        key, expected = f"recorded.{name}", (*shapes["total_reward"], *shapes["at"], *own)
        found[key] = archive.shape(prefix + key, expected, "f")
    return found
