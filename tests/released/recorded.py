"""The files that each release stored, and the data that they must show."""

import json
import pickle
import zipfile

import pytest

from tests.support import FIXTURES

# A library does not read the pickles of its own later versions.
PICKLED_WITH = {"gymnasium": "1.4", "pandas": "3"}


class Release:
    def __init__(self, commit):
        self.commit = commit
        with zipfile.ZipFile(FIXTURES / f"{commit}.zip") as archive:
            self.files = {name: archive.read(name) for name in archive.namelist()}
        self.numbers = json.loads(self.files.get("numbers.json", "{}"))

    def unpickled(self, name):
        data = self.files[f"{name}.pickle"]
        for library, version in PICKLED_WITH.items():
            if library.encode() in data:
                pytest.importorskip(library, version)
        return pickle.loads(data)

    def copied(self, name, folder):
        """The path of a new copy of a file, or of a folder of files."""
        for each in (each for each in self.files if each == name or each.startswith(f"{name}/")):
            (folder / each).parent.mkdir(parents=True, exist_ok=True)
            (folder / each).write_bytes(self.files[each])
        return folder / name


FIRST, SECOND, THIRD = RELEASES = [Release(each) for each in ("5c7fba5", "ff397a4", "fa0958e")]
FILES = FIRST.files
WITH_TORCH = "sb3", "network", "callback"
SHOWN = json.loads(THIRD.files["shown.json"])


def each_stored(*folders, ending="", quick=RELEASES):
    """Parametrize a test by `release` and `name`, for what all releases have in these folders.

    It is a slow test for what needs torch, and for the releases that are not in `quick`.
    """
    found = {
        (release, "/".join(name.split("/")[:2]).removesuffix(".pickle")): None
        for release in RELEASES
        for name in release.files
        if name.startswith(folders) and name.endswith(ending)
    }
    cases = []
    for release, name in found:
        marks = [] if release in quick and not name.startswith(WITH_TORCH) else [pytest.mark.slow]
        cases.append(pytest.param(release, name, id=f"{release.commit}/{name}", marks=marks))
    return pytest.mark.parametrize(("release", "name"), cases)


def assert_holds(found, recorded, where="found"):
    """All that was recorded is there, at any depth. A dict may have gained keys since."""
    if isinstance(recorded, dict):
        for key, value in recorded.items():
            assert key in found, f"{where} has no {key!r}"
            assert_holds(found[key], value, f"{where}[{key!r}]")
    elif isinstance(recorded, list):
        assert len(found) == len(recorded), where
        for i, value in enumerate(recorded):
            assert_holds(found[i], value, f"{where}[{i}]")
    elif isinstance(recorded, float):
        # Only the last bits may differ, as they do between machines' mathematical libraries.
        assert found == pytest.approx(recorded, rel=1e-11, abs=1e-11, nan_ok=True), where
    else:
        assert found == recorded, where
