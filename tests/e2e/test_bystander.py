"""The helper leaves the application's output, logging and descriptors alone."""

import json
import re
from pathlib import Path

import pytest
from harness import HEAPSNOOP, each_jdk, wait_until
from harness.observing import heap, jcmd, note_kinds
from harness.scales import cases
from harness.targets import assert_holds_only, refusal
from testbed import programs
from testbed.cache import PROJECT
from testbed.helper import Helper

# The last flag stops -Xcheck:jni from warning of the SIGINT that a shell ignores for its background jobs.
SMALL = [*heap(32, 8), "-Xcheck:jni", "-XX:+AllowUserSignalHandlers"]


def assert_silent(jvm):
    """JDK 21 and later announce any agent on stderr."""
    assert set(jvm.stdout.split()) <= {"ready", "pong", "done"}
    assert all(re.match(r"WARNING: .*(agent|serviceability)", line) for line in jvm.stderr.splitlines())


def log_outputs(lab, jvm):
    return re.findall(r"^ #\d+: (.*?)(?: \(reconfigured\))?$", jcmd(lab, jvm, "VM.log", "list"), re.MULTILINE)


@pytest.mark.parametrize(
    "jdk", [17, *(pytest.param(jdk, marks=pytest.mark.full) for jdk in ("11.0.8", 11, *range(20, 29)))])
def test_an_out_of_memory_error_is_recorded_and_the_jvm_prints_nothing(lab, jdk):
    jvm = lab.jvm("Exhausted", jdk=jdk, collector=None, flags=SMALL)
    recorder = lab.record(jvm, "--gc")
    jvm.ask("overflow")
    recording = recorder.stop()
    jvm.ask("overflow")

    assert_silent(jvm.finish())
    report = lab.report(recording)
    assert "out_of_memory_unseen" not in note_kinds(report)
    error = report["ending"]["out_of_memory"]
    assert (error["count"], error["reason"]) == (1, "Java heap space")


@cases("jdk,ending", [(11, "stop"), (17, "kill"), (21, "stop")], (25, "kill"))
def test_the_users_logging_is_put_back(lab, jdk, ending):
    logging = ["-Xlog:gc+heap+exit=info:stdout:pid,tags", "-Xlog:all=error:stderr:none", "-Xlog:gc:file=gc.log"]
    jvm = lab.jvm("Exhausted", jdk=jdk, flags=[*SMALL, *logging])
    before = log_outputs(lab, jvm)
    recorder = lab.record(jvm)
    jvm.ask("overflow")
    assert_silent(jvm)
    getattr(recorder, ending)()

    assert len(before) == 3
    wait_until(lambda: log_outputs(lab, jvm) == before, "the logging to be as it was")


@pytest.mark.full
@pytest.mark.parametrize("jdk", [11, 17, 21, 25])
def test_no_command_makes_the_jni_checks_print(lab, jdk):
    jvm = lab.jvm("Leaky", jdk=jdk, flags=[*heap(128, 16), "-Xcheck:jni", "-XX:+AllowUserSignalHandlers"])
    recorder = lab.record(jvm, "-i", "16k", "--gc", "--stacks", "verify", "--native")
    jvm.ask("leak 16")
    lab.heapsnoop("why", jvm.pid, "--class", "byte[]")
    lab.heapsnoop("why", jvm.pid, "--histogram")
    lab.heapsnoop("perf-map", jvm.pid, "-d", "100ms")
    Path(f"/tmp/perf-{jvm.pid}.map").unlink(missing_ok=True)
    exact = lab.record(jvm, "-i", "0")
    jvm.ask("churn 1")
    exact.stop()
    assert_silent(jvm.finish())
    recorder.wait()


@pytest.mark.full
@each_jdk()
def test_a_launched_jvm_reports_its_error_in_silence(lab, jdk):
    recorder = lab.record(lab.java("Exhausted", jdk=jdk, flags=SMALL))
    recorder.expect("^ready$")
    assert recorder.ask("overflow") == "done"
    assert lab.report(recorder.finish().path)["ending"]["out_of_memory"]["count"] == 1


def test_a_level_that_the_user_sets_meanwhile_stays(lab):
    jvm = lab.jvm("Exhausted", flags=[*SMALL, "-Xlog:all=warning:stderr"])
    recorder = lab.record(jvm)
    jcmd(lab, jvm, "VM.log", "output=stdout", "what=jvmti=info", "decorators=pid")
    recorder.stop()

    wait_until(lambda: "jvmti" not in log_outputs(lab, jvm)[1], "stderr to be as it was")
    assert re.match(r"stdout all=warning,jvmti\*?=info pid\b", log_outputs(lab, jvm)[0])
    recorder = lab.record(jvm)
    jvm.ask("overflow")
    assert_silent(jvm)
    assert "out_of_memory_unseen" in note_kinds(lab.report(recorder.stop()))


def test_a_full_heap_only_delays_the_logging_and_the_events(lab):
    jvm = lab.jvm("Exhausted", collector="serial", flags=SMALL)
    before = log_outputs(lab, jvm)
    recorder = lab.record(jvm)
    jvm.ask("fill")
    recorder.kill()
    Helper(jvm.pid).wait_until_idle()

    stream = lab.start(HEAPSNOOP, "stream", jvm.pid)
    stream.expect(r'"event":"start"')
    jvm.ask("release")
    wait_until(lambda: jvm.ask("overflow") and "out_of_memory" in stream.stdout, "an event")
    assert json.loads(stream.expect(r"^.*out_of_memory.*\n")[0])["reason"] == "Java heap space"
    stream.kill()
    jvm.ask("release")
    wait_until(lambda: log_outputs(lab, jvm) == before, "the logging to be as it was")
    assert_silent(jvm)


@cases("jdk,collector", [(17, "g1"), (11, "serial"), (27, "parallel"), (27, "g1")], (17, "parallel"))
def test_recording_a_full_heap_causes_no_collection(lab, jdk, collector):
    flags = ["-Xmx128m", "-XX:-UseGCOverheadLimit", "-Xlog:gc:file=gc.log"]
    jvm = lab.jvm("Exhausted", jdk=jdk, collector=collector, flags=flags)
    lab.heapsnoop("helper", "--load", jvm.pid)
    assert jvm.ask("choke") == "full"
    wait_until(lambda: "(sleeping)" in jcmd(lab, jvm, "Thread.print"), "the program's last allocation")
    before = (lab.dir / "gc.log").read_text().count("Pause Full")
    recording = lab.record(jvm).stop()

    assert (lab.dir / "gc.log").read_text().count("Pause Full") == before
    assert "out_of_memory_unseen" in note_kinds(lab.report(recording))


def test_attaching_to_a_full_heap_names_that_cause(lab):
    jvm = lab.jvm("Exhausted", collector="serial", flags=[*heap(32, 8), "-XX:+StartAttachListener"])
    assert jvm.ask("choke") == "full"
    refusal(lab.start(HEAPSNOOP, "record", jvm.pid), "no room in its heap")


@pytest.mark.parametrize("kind", ["files", "sockets"])
def test_descriptors_that_the_application_reuses_are_left_alone(lab, kind):
    library = programs.native_library(PROJECT / "tests" / "programs" / "usurper.cpp")
    jvm = lab.jvm("Usurper", library, flags=heap(64, 8))
    recorder = lab.record(jvm)
    helper = Helper(jvm.pid)
    control_fd = helper.state()["control_fd"]
    assert int(jvm.ask(f"take {kind}")) >= 3  # the control socket's two ends and the lease
    jvm.ask("churn 64")
    helper.wait_until_idle()
    assert jvm.ask("touched") == "0"
    recorder.kill()

    recorder = lab.record(jvm, "-i", "64k")
    assert helper.state()["control_fd"] != control_fd
    jvm.ask("churn 64")
    assert_holds_only(lab, recorder.stop(), "Leaky.churn", 64)
    assert jvm.ask("touched") == "0"
