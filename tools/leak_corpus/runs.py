"""Records one program of the corpus on one collector, and asks `heapsnoop check` about it."""

import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from testbed import corpus, jdks
from testbed.cache import HEAPSNOOP
from testbed.process import Process

SECONDS = 20
# Dozens of these JVMs run at once.
_FLAGS = ["-Xmx256m", "-XX:TieredStopAtLevel=1"]
_RESULTS = {0: "no leak", 1: "leak", 3: "undecided"}


@dataclass(frozen=True)
class Run:
    program: corpus.Program
    jdk: jdks.Jdk
    collector: str
    forces_gc: bool
    directory: Path

    def __str__(self) -> str:
        return f"{self.program.name}-{self.jdk.version}-{self.collector}{'-gc' if self.forces_gc else ''}"

    @property
    def recording(self) -> Path:
        return self.directory / f"{self}.hsnp"

    def record(self) -> None:
        java = [self.jdk.java, *_FLAGS, *jdks.collectors(self.jdk.version)[self.collector], "-cp", corpus.classpath(),
                self.program.name]
        with tempfile.TemporaryDirectory(dir=self.directory) as name:
            scratch = Path(name)
            with Process(java, scratch / "jvm", cwd=scratch) as jvm:
                jvm.expect(r"^ready$")
                record = [HEAPSNOOP, "record", jvm.pid, "-d", f"{SECONDS}s", "-o", scratch / "new.hsnp",
                          *["--gc"] * self.forces_gc]
                with Process(record, scratch / "recorder") as recorder:
                    recorder.expect(r"^recording\b", "stderr")
                    jvm.send("recording")
                    recorder.wait()
                jvm.finish()
            (scratch / "new.hsnp").rename(self.recording)

    def judge(self) -> tuple[str, str]:
        """Returns "leak", "no leak", "undecided" or "stopped", which is a kind of that, and the output."""
        check = subprocess.run([HEAPSNOOP, "check", self.recording, "no leaks"], capture_output=True, text=True)
        if not check.stdout:
            raise RuntimeError(f"{self.recording} could not be checked: {check.stderr}")
        result = _RESULTS[check.returncode]
        return "stopped" if result == "undecided" and self._doubts() == {"stopped"} else result, check.stdout

    def _doubts(self) -> set[str]:
        report = subprocess.check_output([HEAPSNOOP, "report", self.recording, "--view", "leaks", "--format", "json"])
        return {finding["doubt"] for finding in json.loads(report)["findings"]}
