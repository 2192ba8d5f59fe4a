"""What a recording does to generational ZGC, by the JVM's own log. Each program runs alone, then recorded."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

from testbed import jdks, programs
from testbed.helper import Helper
from testbed.jdks import Jdk
from testbed.process import Process

Recording = Callable[..., contextlib.AbstractContextManager[object]]  # takes a JVM, and options of `record`
PausesUs = dict[str, list[float]]  # by kind, such as "y: Pause Mark End"
Measured = tuple[dict[str, PausesUs], int]  # by case, and the number of objects watched


class _Jvm:
    def __init__(self, process: Process, log: Path) -> None:
        self.process = process
        self._log = log

    def logged(self, *commands: str) -> str:
        """What the collector logs during the commands."""
        before = len(self._log.read_text())
        for command in commands:
            self.process.ask(command)
        return self._log.read_text()[before:]

    def pauses(self, *commands: str) -> PausesUs:
        found = defaultdict(list)
        for kind, milliseconds in re.findall(r"(\w: Pause .*) ([\d.]+)ms", self.logged(*commands)):
            found[kind].append(float(milliseconds) * 1e3)
        return found


@contextlib.contextmanager
def _jvm(jdk: Jdk, directory: Path, main: str, *flags: str) -> Iterator[_Jvm]:
    log = directory / f"{main}-{len(list(directory.iterdir()))}.log"
    command = [jdk.java, *jdks.collectors(jdk.version)["generational-z"], f"-Xlog:gc,gc+phases:file={log}", *flags,
               "-cp", programs.classpath(jdk), main]
    with Process(command, log.with_suffix(""), cwd=directory) as process:
        process.expect("^ready$")
        yield _Jvm(process, log)


def _unrecorded(*_: object) -> contextlib.AbstractContextManager[object]:
    return contextlib.nullcontext()


def queue(jdk: Jdk, directory: Path, recording: Recording, mib: int) -> dict[str, float]:
    """A linked queue of which only the tail is reachable. A weak handle to any node would keep all later ones."""
    figures = {}
    ways: dict[str, Recording] = {"alone": _unrecorded, "recorded": recording,
                                  "recorded with --no-live": lambda process: recording(process, "--no-live")}
    for name, record in ways.items():
        with _jvm(jdk, directory, "Garbage", "-Xms512m", "-Xmx512m") as jvm, record(jvm.process):
            jvm.logged("queue 1024")
            log = jvm.logged(f"queue {mib}")
        figures[f"minor cycles, {name}"] = float(len(re.findall(r"Minor Collection \(.*\) \d+M", log)))
        figures[f"major cycles, {name}"] = float(len(re.findall(r"Major Collection \(.*\) \d+M", log)))
        figures[f"allocation stalls, {name}"] = float(log.count("Allocation Stall (main)"))
    return figures


# It collects only when the heap is full, and promotes only when asked to collect.
_WHEN_FULL = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+ZCollectionIntervalOnly", "-XX:ZTenuringThreshold=14"]


def _watched(jvm: _Jvm, recording: Recording) -> int:
    return Helper(jvm.process.pid).state()["watched"] if recording is not _unrecorded else 0


def _dense_pauses(jdk: Jdk, directory: Path, recording: Recording) -> Measured:
    with _jvm(jdk, directory, "Leaky", "-Xms768m", "-Xmx768m", *_WHEN_FULL) as jvm, recording(jvm.process):
        def watch_32_000(command: str) -> None:
            jvm.logged("gc")
            # The objects that a finer recording has added stay watched for the first.
            with recording(jvm.process, "-i", "8k"):
                jvm.logged(command)

        watch_32_000("churn 266")
        found = {"a minor cycle that frees them": jvm.pauses("churn 600")}
        watch_32_000("leak 266")
        watched = _watched(jvm, recording)
        found["minor cycles while they are young"] = jvm.pauses("churn 2560")
        found["System.gc() that promotes them"] = jvm.pauses("gc")
        found["minor cycles while they are old"] = jvm.pauses("churn 2560")
        found["major cycles with no break"] = jvm.pauses(*["gc"] * 5)
        found["a major cycle that frees them"] = jvm.pauses("release", "gc")
    return found, watched


def _spread_pauses(jdk: Jdk, directory: Path, recording: Recording, mib: int) -> Measured:
    with (_jvm(jdk, directory, "Leaky", f"-Xms{mib}m", f"-Xmx{mib}m", *_WHEN_FULL) as jvm,
          recording(jvm.process, "-i", str((mib << 20) // 32_000))):
        jvm.logged("gc", f"churn {mib - mib // 32}")
        watched = _watched(jvm, recording)
        return {f"minor cycles that free them from {mib} MiB": jvm.pauses(f"churn {2 * mib + mib // 8}")}, watched


def pauses(jdk: Jdk, directory: Path, recording: Recording) -> dict[str, float]:
    """With 32,000 objects watched in few pages."""
    return _growth(_dense_pauses(jdk, directory, _unrecorded)[0], *_dense_pauses(jdk, directory, recording))


def spread(jdk: Jdk, directory: Path, recording: Recording, mib: int) -> dict[str, float]:
    """With as many in a large eden. At the default interval that takes 16 GiB."""
    return _growth(_spread_pauses(jdk, directory, _unrecorded, mib)[0], *_spread_pauses(jdk, directory, recording, mib))


def _growth(alone: dict[str, PausesUs], recorded: dict[str, PausesUs], watched: int) -> dict[str, float]:
    """By how much the median of each pause grows; of the young and the old one of that name, the larger."""
    figures = {"watched objects": float(watched)}
    for case, kinds in recorded.items():
        growth: dict[str, float] = {}
        for kind in kinds.keys() & alone[case].keys():
            place = re.sub(r"^\w: Pause | \(Major\)", "", kind)
            growth[place] = max(growth.get(place, 0), median(kinds[kind]) - median(alone[case][kind]))
        figures |= {f"{case}: growth of {place}, µs": value for place, value in sorted(growth.items())}
    for name, cases in (("alone", alone), ("recorded", recorded)):
        figures[f"longest pause, {name}, µs"] = max(max(times) for kinds in cases.values() for times in kinds.values())
    return figures
