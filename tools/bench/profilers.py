"""How each profiler joins a running JVM. The JVM exits inside the `with` block, and that ends the profile."""

import contextlib
import json
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from testbed.artifacts import ASYNC_PROFILER
from testbed.cache import HEAPSNOOP
from testbed.jdks import Jdk
from testbed.process import Process


@dataclass(frozen=True)
class Target:
    jdk: Jdk
    pid: int
    interval: str  # "512k"
    directory: Path


@dataclass
class Profile:
    pids: list[int] = field(default_factory=list)  # the profiler's own processes
    dropped_samples: int | None = None  # known after the block, if the profiler tells


@contextlib.contextmanager
def _none(_: Target) -> Iterator[Profile]:
    yield Profile()


@contextlib.contextmanager
def _heapsnoop(target: Target) -> Iterator[Profile]:
    recording = target.directory / "profile.hsnp"
    command = [HEAPSNOOP, "record", "-i", target.interval, "-o", recording, target.pid]
    with Process(command, target.directory / "heapsnoop") as recorder:
        recorder.expect(r"^recording\b", "stderr")
        profile = Profile([recorder.pid])
        yield profile
        recorder.wait()
    quality = json.loads(subprocess.check_output([HEAPSNOOP, "report", recording, "--format", "json"]))["quality"]
    profile.dropped_samples = quality["thinned_samples"] + quality["lost_samples"] + quality["failed_stacks"]


@contextlib.contextmanager
def _async_profiler(target: Target) -> Iterator[Profile]:
    library = ASYNC_PROFILER.unpack() / "linux-x64" / "libasyncProfiler.so"
    options = f'"start,alloc={target.interval},live,file={target.directory}/profile.collapsed"'
    command = [target.jdk.tool("jcmd"), target.pid, "JVMTI.agent_load", library, options]
    with Process(command, target.directory / "jcmd") as jcmd:
        jcmd.wait().expect("^return code: 0$")
    yield Profile()


PROFILERS: dict[str, Callable[[Target], contextlib.AbstractContextManager[Profile]]] = {
    "none": _none,
    "heapsnoop": _heapsnoop,
    "async-profiler": _async_profiler,
}
