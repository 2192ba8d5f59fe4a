"""The helper leaves nothing behind, however a recording or the JVM ends, and shares the sampler with other tools."""

import random
import re
import signal
from pathlib import Path

import pytest
from harness import HEAPSNOOP, MIB, assert_covers, each_jdk, site_row, wait_until
from harness.observing import heap, jcmd, jni_references
from harness.processes import threads_of
from harness.scales import cases
from harness.targets import assert_can_record, helpers_in, refusal
from testbed.artifacts import async_profiler_library
from testbed.helper import Helper

# The last flag stops -Xcheck:jni from warning of the SIGINT that a shell ignores for its background jobs.
BUSY = ["-Xms64m", "-Xmx64m", "-XX:TieredStopAtLevel=1", "-XX:+AllowUserSignalHandlers"]
CHECK_JNI = "-Xcheck:jni"


def descriptors(jvm):
    return len(list(Path(f"/proc/{jvm.pid}/fd").iterdir()))


def assert_silent(jvm):
    """-Xcheck:jni warns on stdout. JDK 21 and later announce any agent on stderr."""
    assert set(jvm.stdout.split()) <= {"ready", "pong"}
    assert all(re.match(r"WARNING: .*(agent|serviceability)", line) for line in jvm.stderr.splitlines())


@pytest.mark.parametrize("setups,cycles", [
    pytest.param([(11, "g1", [CHECK_JNI]), (25, "serial", [CHECK_JNI])], 6, id="12"),
    pytest.param([(11, "parallel", []), (17, "z", []), (21, "g1", [CHECK_JNI]), (25, "shenandoah", [])], 125, id="500",
                 marks=pytest.mark.full),
])
def test_nothing_piles_up_over_many_recordings(lab, setups, cycles):
    # The JVMs go in step, because most of a cycle is spent waiting for the kernel to remove the probes.
    jvms = [lab.jvm("Busy", jdk=jdk, collector=collector, flags=[*BUSY, *flags]) for jdk, collector, flags in setups]

    def record_each(options, ending):
        recorders = [lab.record(jvm, "-i", "16k", *options) for jvm in jvms]
        helpers = [Helper(jvm.pid) for jvm in jvms]
        wait_until(lambda: all(helper.state()["watched"] for helper in helpers), "samples")
        for recorder in recorders:
            recorder.signal(ending)
        for recorder, helper in zip(recorders, helpers):
            recorder.finish(0 if ending == signal.SIGINT else -ending)
            helper.wait_until_idle()

    record_each(["--gc"], signal.SIGINT)  # The helper makes its few lasting references on first use.
    baselines = [(descriptors(jvm), jni_references(lab, jvm)) for jvm in jvms]
    for cycle in range(cycles):
        record_each(([], ["--gc"], ["--stacks", "verify"])[cycle % 3], (signal.SIGINT, signal.SIGKILL)[cycle % 2])

    for jvm, (descriptors_before, references_before) in zip(jvms, baselines):
        wait_until(lambda: descriptors(jvm) <= descriptors_before, "descriptors to close")
        assert jni_references(lab, jvm) == references_before
        assert threads_of(jvm.pid).count("heapsnoop") == 1
        assert len(helpers_in(jvm.pid)) == 1
        assert jvm.ask("ping") == "pong"
        assert_silent(jvm.finish())


@cases("jdk,collector,exits", [(11, "g1", 10), (17, "shenandoah", 10), (21, "z", 10), (25, "parallel", 10)],
       (21, "g1", 4))
def test_the_jvm_may_exit_at_any_moment(lab, jdk, collector, exits):
    chance = random.Random(jdk)
    for attempt in range(exits):
        jvm = lab.jvm("Busy", jdk=jdk, collector=collector, flags=[*BUSY, CHECK_JNI])
        if attempt % 2:  # during the attach, or soon after
            recorder = lab.start(HEAPSNOOP, "record", jvm.pid, "-i", "16k", "-o", f"{attempt}.hsnp")
            jvm.send(f"exit {chance.randrange(500)}")
        else:  # during the detach, or soon before
            recorder = lab.record(jvm, "-i", "16k", "--gc", "-d", "100ms")
            jvm.send(f"exit {chance.randrange(150)}")

        assert_silent(jvm.wait(42))
        if recorder.wait(None).status != 0:
            refusal(recorder, r"ended|exit|no process|still running|shutting down")


def async_profiler(lab, jvm, options):
    library = async_profiler_library()
    return jcmd(lab, jvm, "JVMTI.agent_load", library, f'"{options}"')


def start_async_profiler(lab, jvm):
    # With `live` it fails unless it gets the JVM's sampler.
    assert "return code: 0" in async_profiler(lab, jvm, "start,quiet,alloc=64k,live")


def assert_async_profiler_works(lab, jvm):
    jvm.ask("leak 16")
    async_profiler(lab, jvm, f"stop,collapsed,file={lab.dir}/theirs.collapsed")
    assert "Leaky.leak" in (lab.dir / "theirs.collapsed").read_text()


@each_jdk(17, 25)
def test_after_sigkill_the_helper_does_nothing_and_frees_the_sampler(lab, jdk):
    jvm = lab.jvm("Leaky", jdk=jdk, flags=heap(256, 32))
    _, weak_before = jni_references(lab, jvm)
    recorder = lab.record(jvm, "-i", "64k")
    jvm.ask("leak 32")
    helper = Helper(jvm.pid)
    assert jni_references(lab, jvm)[1] > weak_before + 300
    recorder.kill()

    helper.wait_until_idle()
    assert jni_references(lab, jvm)[1] == weak_before
    idle = helper.state()
    jvm.ask("churn 128")
    jvm.ask("gc")
    assert helper.state() == idle
    assert_can_record(lab, jvm)
    helper.wait_until_idle()
    start_async_profiler(lab, jvm)
    assert_async_profiler_works(lab, jvm)


@each_jdk(21)
def test_async_profiler_keeps_the_sampler_if_it_came_first(lab, jdk):
    jvm = lab.jvm("Leaky", jdk=jdk, flags=heap(256, 32))
    start_async_profiler(lab, jvm)
    refusal(lab.start(HEAPSNOOP, "record", jvm.pid, "-o", "ours.hsnp"), "async-profiler.*holds the allocation sampler")

    assert not (lab.dir / "ours.hsnp").exists()
    assert_async_profiler_works(lab, jvm)
    assert_can_record(lab, jvm)


@each_jdk(17)
def test_a_recording_goes_on_when_async_profiler_comes_second(lab, jdk):
    jvm = lab.jvm("Leaky", jdk=jdk, flags=heap(256, 32))
    recorder = lab.record(jvm, "-i", "64k")
    async_profiler(lab, jvm, "start,alloc=4m,live")
    jvm.ask("churn 256")

    assert_covers(site_row(lab.report(recorder.stop(), "--view", "alloc"), "Leaky.churn")["bytes"], 256 * MIB)
