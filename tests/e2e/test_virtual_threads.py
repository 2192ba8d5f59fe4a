"""Virtual threads, whose frames lie in the heap while they are parked."""

import pytest
from harness import KIB, assert_covers, each_jdk, method_name
from harness.observing import heap
from harness.scales import scaled
from harness.targets import helpers_in
from testbed import workloads


def assert_whole_stacks(lab, recorder, descent, true_bytes):
    report = lab.report(recorder.stop(), "--view", "alloc", "--by", "stack")
    (row,) = [row for row in report["rows"] if method_name(row["stack"][-1]) == "VirtualThreads.allocate"]
    stack = [method_name(frame) for frame in row["stack"]]
    assert stack[0] == "[virtual thread]"
    assert stack.count(descent) == 50
    assert_covers(row["bytes"], true_bytes)
    assert report["quality"]["failed_stacks"] == 0
    return report["quality"]


@each_jdk(since=21)
def test_threads_have_whole_stacks_after_parking(lab, jdk):
    jvm = lab.jvm("VirtualThreads", jdk=jdk)
    recorder = lab.record(jvm, "-i", "64k")
    jvm.ask("run 256 50 256")
    assert_whole_stacks(lab, recorder, "VirtualThreads.descend", 256 * 256 * KIB)


@each_jdk(21, since=21)
def test_threads_that_have_not_parked_are_walked_in_ebpf(lab, jdk):
    jvm = lab.jvm("VirtualThreads", jdk=jdk)
    jvm.ask("run-unparked 256 50 256")
    recorder = lab.record(jvm, "-i", "64k")
    jvm.ask("run-unparked 2048 50 256")
    quality = assert_whole_stacks(lab, recorder, "VirtualThreads.descend", 2048 * 256 * KIB)
    assert quality["walked_stacks"] > quality["jvmti_stacks"]


@each_jdk(25, since=21)
@pytest.mark.parametrize("compilers", ["-XX:+TieredCompilation", pytest.param("-Xint", marks=pytest.mark.full)])
def test_walked_stacks_agree_with_jvmti_before_and_after_parking(lab, jdk, compilers):
    jvm = lab.jvm("VirtualThreads", jdk=jdk, flags=[compilers])
    recorder = lab.record(jvm, "--stacks", "verify", "-i", "16k")
    for command in "run-unparked", "run-returned", "run":
        for depth in 1, 50, 400:
            jvm.ask(f"{command} 100 {depth} 64")
    quality = lab.report(recorder.stop(), "--view", "alloc", "--top", "1")["quality"]
    # Each command has up to 400 samples at each depth. Only the first is sure to leave no frame in the heap.
    assert quality["verified_stacks"] > 800
    assert quality["jvmti_stacks"] > 200
    assert (quality["differing_stacks"], quality["failed_stacks"]) == (0, 0)


@each_jdk(21, since=21)
def test_threads_that_have_all_their_frames_back_are_walked_again(lab, jdk):
    """The JVM brings a short stack of compiled frames back from the heap at once."""
    jvm = lab.jvm("VirtualThreads", jdk=jdk, flags=["-Xbatch", "-XX:TieredStopAtLevel=1", *heap(256, 32)])
    jvm.ask("run-returned 20000 2 1")
    recorder = lab.record(jvm, "--stacks", "verify", "-i", "16k")
    jvm.ask("run-returned 200 2 256")
    quality = lab.report(recorder.stop(), "--view", "alloc", "--top", "1")["quality"]
    assert quality["verified_stacks"] > 100  # of 3,200, and none if only threads that never parked were walked
    assert (quality["differing_stacks"], quality["failed_stacks"]) == (0, 0)


@each_jdk(21, since=21)
def test_a_continuation_inside_a_virtual_thread_keeps_its_callers(lab, jdk):
    jvm = lab.jvm("NestedContinuation", jdk=jdk, flags=["--add-exports=java.base/jdk.internal.vm=ALL-UNNAMED"])
    recorder = lab.record(jvm, "--stacks", "verify", "-i", "16k")
    jvm.ask("run 100 256")
    recording = recorder.stop()
    stacks = [stack for stack in lab.stacks(recording, "--view", "alloc") if "VirtualThreads.allocate" in stack]
    assert stacks and all("NestedContinuation.outer" in stack for stack in stacks)
    quality = lab.report(recording)["quality"]
    assert quality["verified_stacks"] > 1000 and quality["differing_stacks"] == 0


@pytest.mark.full
@each_jdk(since=21)
def test_walked_stacks_agree_with_jvmti_on_a_spring_service(lab, jdk):
    service = workloads.SPRING_ON_VIRTUAL_THREADS
    jvm = lab.start(lab.jdk(jdk).java, "-Xmx512m", *service.command(lab.jdk(jdk)))
    jvm.expect("^ready$")
    recorder = lab.record(jvm, "--stacks", "verify", "-i", "32k")
    workloads.work(jvm, 40)
    quality = lab.report(recorder.stop(), "--view", "alloc", "--top", "1")["quality"]
    assert quality["verified_stacks"] > max(10_000, quality["jvmti_stacks"])
    assert quality["differing_stacks"] == 0
    assert quality["failed_stacks"] <= quality["walked_stacks"] / 1000


@scaled("threads", small=(21, 1000), whole=10_000, since=21)
def test_threads_that_parked_before_the_attach_have_whole_stacks(lab, jdk, threads):
    jvm = lab.jvm("ParkedThreads", jdk=jdk, flags=heap(256, 32))
    jvm.ask(f"park {threads} 50 128")
    recorder = lab.record(jvm, "-i", "128k")
    jvm.ask("wake")
    quality = assert_whole_stacks(lab, recorder, "ParkedThreads.descend", threads * 128 * KIB)
    assert quality["jvmti_stacks"] > threads / 2  # of about one sample each; over 15 sigmas


@each_jdk(21, since=21)
def test_the_lasting_cost_is_named_before_the_attach(lab, jdk):
    jvm = lab.jvm("ParkedThreads", jdk=jdk, flags=heap(256, 32))
    jvm.ask("park 10 1 1")

    assert "virtual thread" in lab.heapsnoop("doctor", jvm.pid).stdout
    assert not helpers_in(jvm.pid)
