"""Confine a student's code, with what Linux offers without root.

Landlock limits which files a process can open. A seccomp filter refuses every system call that is
not listed here, so there are no sockets, no new processes and no changes to a file's permissions.
"""

import ctypes
import errno
import os
import signal
import site
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gym_bandits
from gym_bandits import agents

VARIABLES = (
    "LANG",
    "LC_ALL",
    "LC_CTYPE",
    "LD_LIBRARY_PATH",
    "PATH",
    "PYTHONHOME",
    "PYTHONPATH",
    "TZ",
)
SYSTEM_FILES = """
    /lib /lib64 /usr/lib /usr/lib64 /usr/local/lib /usr/share/fonts /usr/share/zoneinfo
    /etc/ld.so.cache /dev/urandom /proc/cpuinfo /proc/self /sys/devices/system/cpu
"""
SYSTEM_CALLS = """
    open openat close read readv pread64 write writev pwrite64 lseek ftruncate fsync fdatasync flock
    stat fstat lstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat
    getdents getdents64 getcwd chdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2
    umask dup dup2 dup3 pipe pipe2 poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait
    epoll_pwait brk mmap mremap munmap mprotect madvise futex rseq set_robust_list membarrier
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall alarm getitimer setitimer
    time times gettimeofday clock_gettime clock_getres clock_nanosleep nanosleep pause sched_yield
    getpid getppid gettid getuid geteuid getgid getegid getrlimit getrusage getrandom getcpu
    sched_getaffinity sysinfo uname exit exit_group
"""
MAX_FILE_BYTES = 10**8
# From Linux's headers.
CLONE_THREAD, F_SETLKW, F_DUPFD_CLOEXEC, PR_SET_PDEATHSIG = 0x10000, 7, 1030, 1


def obstacle() -> str | None:
    """Why this system cannot confine a process, or None if it can."""
    if sys.platform != "linux":
        return "that needs Linux"
    try:
        import landlockpy
        import pyseccomp  # noqa: F401

        version = landlockpy.abi_version()
    except (ImportError, OSError, RuntimeError) as error:
        return f"that needs Landlock and libseccomp ({error})"
    # Before version 3, a process can empty any file.
    return None if version >= 3 else "that needs Linux 6.2 or later, with Landlock enabled"


def environment(scratch: Path) -> dict[str, str]:
    """The only environment variables that confined code inherits."""
    kept = {name: os.environ[name] for name in VARIABLES if name in os.environ}
    return kept | {"HOME": str(scratch), "PYTHONUSERBASE": site.getuserbase()}


@dataclass(frozen=True)
class Sandbox:
    """What a student's code may read besides Python's own files. All paths are resolved.

    Attributes:
        readable: The student's folder, and that of the instructor's tests.
        private: The class's work and marks. A folder that holds any is never readable, even if it
            is on Python's path.
    """

    readable: tuple[Path, ...] = ()
    private: tuple[Path, ...] = ()

    def is_private(self, folder: Path) -> bool:
        return any(path.is_relative_to(folder.resolve()) for path in self.private)

    def enter(self) -> None:
        """Confine this process for good. It must not have started a thread yet.

        It can then write only in its working folder, and it dies with its parent.
        """
        assert sys.platform == "linux"
        import resource

        from landlockpy import AccessFS, Ruleset

        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        lower_limit(resource.RLIMIT_FSIZE, MAX_FILE_BYTES)
        with Ruleset() as rules:
            for path in *self.readable, *self._installation():
                listing = AccessFS.READ_DIR if path.is_dir() else AccessFS.NONE
                rules.allow_path(path, AccessFS.READ_FILE | listing)
            rules.allow_path(os.devnull, AccessFS.READ_FILE | AccessFS.WRITE_FILE)
            rules.allow_path(".", rules.handled_fs)
            system_calls = _system_call_filter()  # first, since finding libseccomp runs a program
            rules.restrict()
        system_calls.load()

    def _installation(self) -> Iterator[Path]:
        libraries = [f"{sys.prefix}/lib", f"{sys.base_prefix}/lib", *SYSTEM_FILES.split()]
        libraries += os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)
        for path in map(Path, [*sys.path, *gym_bandits.__path__, *agents.__path__, *libraries]):
            if os.path.exists(path) and not self.is_private(path):
                yield path


def lower_limit(which: int, limit: int) -> None:
    """Set one of the limits in `resource`, unless it is lower already."""
    assert sys.platform != "win32"
    import resource

    before = resource.getrlimit(which)[1]
    limit = limit if before == resource.RLIM_INFINITY else min(limit, before)
    resource.setrlimit(which, (limit, limit))


def _system_call_filter() -> Any:
    from pyseccomp import ALLOW, EQ, ERRNO, LE, MASKED_EQ, Arg, SyscallFilter

    calls = SyscallFilter(ERRNO(errno.EPERM))
    for name in SYSTEM_CALLS.split():
        calls.add_rule(ALLOW, name)
    calls.add_rule(ALLOW, "clone", Arg(0, MASKED_EQ, CLONE_THREAD, CLONE_THREAD))
    for name in "kill", "tgkill":  # signals to itself
        calls.add_rule(ALLOW, name, Arg(0, EQ, os.getpid()))
    calls.add_rule(ALLOW, "prlimit64", Arg(2, EQ, 0))  # to read a limit, but not to set one
    # The other commands include F_SETOWN, which has signals sent to another process.
    calls.add_rule(ALLOW, "fcntl", Arg(1, LE, F_SETLKW))
    calls.add_rule(ALLOW, "fcntl", Arg(1, EQ, F_DUPFD_CLOEXEC))
    # These errors make the C library and Python fall back on clone and fcntl.
    calls.add_rule(ERRNO(errno.ENOSYS), "clone3")
    calls.add_rule(ERRNO(errno.ENOTTY), "ioctl")
    return calls
