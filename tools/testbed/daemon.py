"""A daemon for measurements."""

import contextlib
import re
import signal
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
def running(directory: Path, settings: str = "", binary: Path = HEAPSNOOP) -> Iterator[Process]:
    config = directory / "daemon.toml"
    config.write_text(settings)
    with Process([binary, "daemon", "--config", config, *options(directory)], directory / "daemon") as daemon:
        address(daemon)
        yield daemon
        daemon.signal(signal.SIGTERM)
        daemon.wait()
