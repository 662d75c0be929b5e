"""Multi-armed bandits for Gymnasium. Importing the package registers its environments."""

import importlib.util
import sys
from pathlib import Path

# In a checkout, `agents` here is a link to the folder beside this one. Without symbolic links, as
# on Windows or from a zip, it is a text file.
if not Path(__file__).with_name("agents").is_dir():
    _file = Path(__file__).parents[1] / "agents" / "__init__.py"
    _spec = importlib.util.spec_from_file_location(f"{__name__}.agents", _file)
    assert _spec is not None
    assert _spec.loader is not None
    sys.modules[_spec.name] = globals()["agents"] = importlib.util.module_from_spec(_spec)
    _spec.loader.exec_module(sys.modules[_spec.name])

from gym_bandits import envs, pickling  # noqa: F401 (registers the envs)
from gym_bandits._version import __version__
from gym_bandits.diagnosis.diagnose import diagnose
from gym_bandits.diagnosis.report import Diagnosis
from gym_bandits.experiments.compare import compare
from gym_bandits.experiments.play import Trajectory, play
from gym_bandits.experiments.replay import replay
from gym_bandits.experiments.results import Outcome, Results, Sweep
from gym_bandits.experiments.results.estimates import Estimates
from gym_bandits.experiments.sweep import sweep

__all__ = [
    "Diagnosis",
    "Estimates",
    "Outcome",
    "Results",
    "Sweep",
    "Trajectory",
    "__version__",
    "compare",
    "diagnose",
    "play",
    "replay",
    "sweep",
]

pickling.find_old_classes()
