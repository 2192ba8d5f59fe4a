"""Both symbol files, read by the real perf."""

from pathlib import Path

import pytest
from harness import each_jdk
from harness.processes import suspend


@pytest.fixture
def jvm(lab, jdk):
    flags = ["-Xbatch", "-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Paced::hot"]
    jvm = lab.jvm("Paced", jdk=jdk, flags=flags)
    jvm.ask("spin")
    yield jvm
    for pattern in (f"perf-{jvm.pid}.map", f"jit-{jvm.pid}.dump", f"jitted-{jvm.pid}-*.so"):
        for path in Path("/tmp").glob(pattern):
            path.unlink()


def perf(lab, *arguments):
    return lab.start("perf", "--buildid-dir", lab.dir / "ids", *arguments, env={"HOME": str(lab.dir)}).finish().stdout


def profile(lab, jvm):
    jvm.send("\n".join(["spin"] * 120))
    perf(lab, "record", "-e", "cpu-clock:u", "-k", "1", "--no-buildid", "--no-bpf-event", "-o", "perf.data",
         "-p", jvm.pid, "--", "sleep", "1")
    suspend(jvm.pid)


def hottest(lab, data):
    report = perf(lab, "report", "-i", data, "--stdio", "--sort", "symbol")
    return next(line.split()[2] for line in report.splitlines() if line.strip() and not line.startswith("#"))


@each_jdk(17)
def test_perf_names_the_hot_method_from_the_perf_map(lab, jvm):
    lab.heapsnoop("perf-map", jvm.pid)
    profile(lab, jvm)
    assert hottest(lab, "perf.data") == "Paced.hot"


@each_jdk(21)
def test_perf_names_the_hot_method_from_the_jitdump(lab, jvm):
    assert lab.heapsnoop("perf-map", "--jitdump", jvm.pid).stdout == f"/tmp/jit-{jvm.pid}.dump\n"
    profile(lab, jvm)
    assert hottest(lab, "perf.data") != "Paced.hot"
    perf(lab, "inject", "--jit", "-i", "perf.data", "-o", "jitted.data")
    assert hottest(lab, "jitted.data") == "Paced.hot"
