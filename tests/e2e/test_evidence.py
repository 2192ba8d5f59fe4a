"""The recording outlives the JVM, heapsnoop and the disk, and says how it ended."""

import re
import resource
import signal
from pathlib import Path

import pytest
from harness import HEAPSNOOP, KIB, MIB, assert_covers, assert_estimate, each_jdk, method_name, site_row, wait_until
from harness.observing import heap, note_kinds, wait_for_allocation, wait_for_report
from harness.processes import threads_of
from harness.targets import assert_can_record
from testbed import programs
from testbed.helper import Helper

# The crashes here are meant, so their logs get another name than the one that fails a test.
CRASH_LOG = "-XX:ErrorFile=meant-crash.log"


def leaky_jvm(lab, jdk, *flags):
    jvm = lab.jvm("Leaky", jdk=jdk, flags=[*heap(96, 16), CRASH_LOG, *flags])
    resource.prlimit(jvm.pid, resource.RLIMIT_CORE, (0, 0))
    return jvm


def assert_names_the_leak(live):
    row = live["rows"][0]
    assert (method_name(row["site"]), row["site"]["line"]) == ("Leaky.leak", programs.line_of("Leaky.java", "kept.add"))
    assert 0 < live["collections"]["basis"]["start_ns"] <= live["ending"]["time_ns"]
    return row["bytes"]


@each_jdk(17)
@pytest.mark.parametrize("flags,kind", [
    pytest.param([], "exited", id="thrown"),
    pytest.param(["-XX:+ExitOnOutOfMemoryError"], "out_of_memory_exit", id="exit"),
    pytest.param(["-XX:+CrashOnOutOfMemoryError"], "crashed", id="crash"),
])
def test_a_leak_that_exhausts_the_heap_is_in_the_recording(lab, jdk, flags, kind):
    jvm = leaky_jvm(lab, jdk, *flags)
    recorder = lab.record(jvm, "-i", "128k")
    jvm.send("leak 200")
    jvm.wait(None)
    live = lab.report(recorder.wait().path)

    # The JVM and the program's list take a few MiB of the 96.
    leak = assert_names_the_leak(live)
    assert_estimate(leak["estimate"], 90 * MIB, 128 * KIB, bias=0.05)
    assert "Leaky.leak" in recorder.stdout
    assert live["ending"]["kind"] == kind
    if not flags:
        assert live["ending"]["out_of_memory"]["reason"] == "Java heap space"


@each_jdk(25)
@pytest.mark.parametrize("sent,kind,code", [
    pytest.param(signal.SIGKILL, "signalled", signal.SIGKILL, id="sigkill"),
    pytest.param(signal.SIGSEGV, "crashed", signal.SIGABRT, id="crash"),
])
def test_the_recording_outlives_the_jvm(lab, jdk, sent, kind, code):
    jvm = leaky_jvm(lab, jdk)
    recorder = lab.record(jvm, "-i", "128k")
    jvm.ask("leak 48")
    jvm.ask("gc")
    wait_for_allocation(lab, recorder, 48)
    jvm.ask("churn 64")
    jvm.signal(sent)
    recording = recorder.wait().path

    live = lab.report(recording)
    assert_covers(assert_names_the_leak(live), 48 * MIB)
    assert (live["ending"]["kind"], live["ending"]["code"]) == (kind, code)
    assert_covers(site_row(lab.report(recording, "--view", "alloc"), "Leaky.churn")["bytes"], 64 * MIB)


@each_jdk(11)
def test_the_recording_outlives_heapsnoop(lab, jdk):
    jvm = leaky_jvm(lab, jdk)
    recorder = lab.record(jvm, "-i", "128k")
    jvm.ask("leak 48")
    jvm.ask("gc")
    wait_for_report(lab, recorder, lambda report: report["collections"]["old_basis"])
    live = lab.report(recorder.kill().path)

    assert_covers(assert_names_the_leak(live), 48 * MIB)
    assert live["ending"]["kind"] == "cut_short"


def test_a_full_disk_gives_an_error_and_a_readable_file(lab):
    jvm = lab.jvm("Leaky", flags=heap(96, 16))
    (lab.dir / "disk").mkdir()
    script = 'mount -t tmpfs -o size=64k disk disk; "$@"; status=$?; cp disk/full.hsnp .; exit $status'
    recorder = lab.start("unshare", "--mount", "sh", "-c", script, "sh",
                         HEAPSNOOP, "record", jvm.pid, "-i", "16k", "-o", "disk/full.hsnp")
    recorder.expect(r"^recording\b", "stderr")
    jvm.ask("settle")
    jvm.ask("leak 8")
    jvm.ask("gc")
    # The file is in the recorder's own mount namespace.
    recorder.path = Path(f"/proc/{recorder.pid}/cwd/disk/full.hsnp")
    wait_for_report(lab, recorder, lambda report: report["collections"]["old_basis"])
    wait_until(lambda: jvm.ask("churn 64") and recorder.status is not None, "the disk to fill")

    assert re.search(r"^heapsnoop: .*full\.hsnp.*(No space left|full).*; .+", recorder.wait(1).stderr, re.MULTILINE)
    live = lab.report(lab.dir / "full.hsnp")
    assert_covers(assert_names_the_leak(live), 8 * MIB)
    assert live["ending"]["kind"] == "cut_short"
    Helper(jvm.pid).wait_until_idle()
    assert_can_record(lab, jvm)


@each_jdk(21)
def test_gauges_show_growth_outside_the_heap(lab, jdk):
    jvm = lab.jvm("Garbage", jdk=jdk, flags=[*heap(32, 8), "-XX:MaxDirectMemorySize=256m"])
    jvm.ask("gc")  # The JVM measures its metaspace at each collection.
    recorder = lab.record(jvm)
    jvm.ask("direct 128")
    report = wait_for_report(lab, recorder, lambda report: "outside_heap" in note_kinds(report))

    first, last = report["gauges"]["first"], report["gauges"]["last"]
    assert 64 * MIB <= report["outside_heap_growth_bytes"] <= last["rss_bytes"] - first["rss_bytes"]
    assert 0 < last["heap_used_bytes"] <= last["heap_committed_bytes"] == 32 * MIB
    assert 0 < last["metaspace_bytes"] < 32 * MIB
    assert 5 < last["threads"] <= len(threads_of(jvm.pid)) + 5
