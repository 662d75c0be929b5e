"""Atomic writes, and versioned .npz files that are read without pickle and checked first."""

import contextlib
import json
import math
import os
import secrets
import shutil
import time
import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from gym_bandits._version import __version__
from gym_bandits.pickling import migrations

PathLike = str | os.PathLike[str]
Shape = tuple[int | range, ...]  # each axis's length, or the lengths that it may have

FORMAT = 4  # raise it when a release changes what any kind of file holds
PATIENCE = 3.0  # seconds to wait for a reader, which on Windows keeps a file from being replaced
MAX_HEADER = 2**26  # bytes
DEFLATE = 1032  # the most by which compression can shrink an array


@contextlib.contextmanager
def replacing(
    path: PathLike, alone: bool = False, what: str = "new contents"
) -> Iterator[IO[bytes]]:
    """A new file that takes the place of `path` only once it is whole.

    A writer that is `alone` always uses the same draft, so that kills leave no pile of them.
    """
    check_writable(path)
    path, token = Path(path).resolve(), secrets.token_hex(4)
    draft = beside(path, "partial" if alone else f"{token}.partial")
    try:
        with draft.open("wb" if alone else "xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        with contextlib.suppress(OSError):  # a new file, or a drive that has no permissions
            shutil.copymode(path, draft)
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                draft.replace(path)
                return
            except OSError as error:
                if time.monotonic() > deadline:
                    message = f"Cannot replace {path}: {error.strerror}. Is it open elsewhere?"
                    if not alone:
                        kept = path.with_name(f"{path.stem[:50]}.{token}{path.suffix}")
                        message += f" The {what} are in {draft.rename(kept)}."
                    raise InUse(message) from error
                time.sleep(0.01)
    finally:
        draft.unlink(missing_ok=True)


def beside(path: PathLike, ending: str) -> Path:
    """A hidden file that belongs to `path`. Its name is short enough, however long that one's."""
    path = Path(path).resolve()
    name = path.name if len(path.name) < 50 else f"{zlib.crc32(os.fsencode(path.name)):x}"
    return path.with_name(f".{name}.{ending}")


def check_writable(path: PathLike) -> None:
    path = Path(path)
    if path.is_dir():
        raise IsADirectoryError(f"Cannot write {path}: it is a folder. Name a file.")
    if path.exists() and not path.is_file():
        raise OSError(f"Cannot write {path}: it is not an ordinary file.")
    if not path.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: there is no folder {path.parent}.")
    probe = beside(path, secrets.token_hex(4))
    try:
        probe.open("xb").close()  # on Windows, tempfile would try one name after another for ever
    except OSError as error:
        raise PermissionError(
            f"Cannot write {path}: its folder is not writable ({error.strerror})."
        ) from error
    probe.unlink()


def write(
    path: PathLike,
    kind: str,
    header: dict[str, Any],
    arrays: dict[str, Any],
    alone: bool = False,
) -> None:
    header = {"kind": f"gym-bandits {kind}", "format": FORMAT, "package": __version__} | header
    with replacing(path, alone) as file:
        np.savez(file, header=np.array(json.dumps(header)), **arrays)


class Archive:
    """An .npz file, of which no array is allocated before its shape is known to be right."""

    def __init__(self, file: IO[bytes]) -> None:
        if not zipfile.is_zipfile(file):
            raise zipfile.BadZipFile("it is not a whole .npz archive")
        self.zip, size = zipfile.ZipFile(file), os.fstat(file.fileno()).st_size
        if sum(m.file_size / (DEFLATE if m.compress_type else 1) for m in self.zip.filelist) > size:
            raise zipfile.BadZipFile("it claims to hold more than it can")
        self.header = json.loads(self.array("header", (), "U").item())

    def shape(self, name: str, expected: Shape, kinds: str) -> tuple[int, ...]:
        """An array's shape, if it is as expected. An empty list need not have the other axes."""
        with self.zip.open(f"{name}.npy") as member:
            if np.lib.format.read_magic(member) != (1, 0):  # others may claim a header of 4 GB
                raise ValueError(f"its array {name} is in an unknown format")
            shape, _, dtype = np.lib.format.read_array_header_1_0(member)
            stored = self.zip.getinfo(member.name).file_size - member.tell()
        lengths = [n if isinstance(n, range) else [n] for n in expected]
        fits = len(shape) == len(lengths) or (shape == (0,) and len(lengths) > 1)
        if not fits or any(n not in allowed for n, allowed in zip(shape, lengths, strict=False)):
            raise ValueError(f"its array {name} has the wrong shape, {shape}")
        if dtype.kind not in kinds or dtype.itemsize > MAX_HEADER:
            raise ValueError(f"its array {name} has the wrong type, {dtype}")
        if math.prod(shape) * dtype.itemsize != stored:
            raise ValueError(f"its array {name} is not as long as it claims")
        return shape

    def array(self, name: str, expected: Shape, kinds: str, prefix: str = "") -> np.ndarray:
        self.shape(prefix + name, expected, kinds)
        with self.zip.open(f"{prefix}{name}.npy") as member:
            return np.lib.format.read_array(member, allow_pickle=False)


@contextlib.contextmanager
def reading(path: PathLike, *kinds: str) -> Iterator[Archive]:
    """Open a file of one of these kinds, in today's format whichever release wrote it.

    A missing or misshapen part counts as damage.
    """
    kind = kinds[0]
    with Path(path).open("rb") as file:
        try:
            archive = Archive(file)
            header = archive.header
            if header["kind"] not in [f"gym-bandits {each}" for each in kinds]:
                raise Refused(f"{path} holds {header['kind']}, not {kind}.")
            if header["format"] > FORMAT:
                raise Refused(
                    f"{path} is in format {header['format']}, from the newer gym-bandits "
                    f"{header['package']}. Upgrade to open it: {__version__} reads up to {FORMAT}."
                )
            yield migrations("files").upgrade(archive) if header["format"] < FORMAT else archive
        except Refused:
            raise
        except _DAMAGE as error:
            raise ValueError(
                f"{path} is damaged, or is no file of gym-bandits {kind}: {error}"
            ) from error


def kind_of(path: PathLike) -> str:
    """What a file says that it holds. One that cannot say is left for `reading` to explain."""
    if Path(path).is_dir():  # the checkpoint of a sweep
        return "sweep"
    with Path(path).open("rb") as file, contextlib.suppress(*_DAMAGE):
        return str(Archive(file).header["kind"]).removeprefix("gym-bandits ")
    return ""


class InUse(PermissionError):
    """A file could not be replaced."""


class Refused(ValueError):
    """A file is whole, but not the one that is needed."""


# zipfile reports flipped flag bits as RuntimeError, and bad offsets as OSError. NumPy lets
# the errors of Python's parser through.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    tokenize.TokenError,
    ArithmeticError,
    SyntaxError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)
