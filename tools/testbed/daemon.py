"""A daemon with default settings, for measurements."""

import contextlib
import re
import signal
import time
from collections.abc import Iterator
from pathlib import Path

from .cache import HEAPSNOOP
from .process import Process


def mark(directory: Path) -> str:
    """The JVM flag that the daemon of this directory matches."""
    return f"-Dlab={directory.name}"


def options(directory: Path) -> list[str]:
    """Limits a daemon to the marked JVMs, the directory and a free port."""
    return ["--dir", str(directory / "store"), "--match", re.escape(mark(directory)), "--listen", "127.0.0.1:0"]


def address(daemon: Process) -> str:
    return daemon.expect(r"^started, listening on (\S+)", "stderr")[1]


@contextlib.contextmanager
def running(directory: Path) -> Iterator[Process]:
    with Process([HEAPSNOOP, "daemon", *options(directory)], directory / "daemon") as daemon:
        address(daemon)
        yield daemon
        daemon.signal(signal.SIGTERM)
        daemon.wait()


def cpu_ns(pid: int) -> int:
    """Of all threads, ended ones included."""
    return time.clock_gettime_ns(~pid << 3 | 2)


def memory_mb(pid: int) -> tuple[float, float]:
    """Resident, and in its eBPF maps and programs."""
    (resident_kib,) = re.findall(r"^VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text(), re.MULTILINE)
    locked_bytes = 0
    for descriptor in Path(f"/proc/{pid}/fdinfo").iterdir():
        with contextlib.suppress(OSError):
            locked_bytes += sum(map(int, re.findall(r"^memlock:\s*(\d+)", descriptor.read_text(), re.MULTILINE)))
    return int(resident_kib) * 1024 / 1e6, locked_bytes / 1e6
