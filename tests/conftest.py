import os

import matplotlib
import matplotlib.pyplot as plt
import pytest
from hypothesis import settings

os.environ["MPLBACKEND"] = "Agg"  # for the processes that tests start
matplotlib.use("Agg")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")
