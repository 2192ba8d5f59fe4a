"""Virtual threads, whose frames lie in the heap while they are parked."""

from harness import KIB, assert_covers, each_jdk, method_name
from harness.observing import heap
from harness.scales import scaled
from harness.targets import helpers_in


def assert_whole_stacks(lab, recorder, descent, true_bytes):
    report = lab.report(recorder.stop(), "--view", "alloc", "--by", "stack")
    (row,) = [row for row in report["rows"] if method_name(row["stack"][-1]) == "VirtualThreads.allocate"]
    stack = [method_name(frame) for frame in row["stack"]]
    assert stack[0] == "[virtual thread]"
    assert stack.count(descent) == 50
    assert_covers(row["bytes"], true_bytes)
    assert report["quality"]["jvmti_stacks"] >= row["samples"]
    assert report["quality"]["failed_stacks"] == 0


@each_jdk(since=21)
def test_threads_have_whole_stacks_after_parking(lab, jdk):
    jvm = lab.jvm("VirtualThreads", jdk=jdk)
    recorder = lab.record(jvm, "-i", "64k")
    jvm.ask("run 256 50 256")
    assert_whole_stacks(lab, recorder, "VirtualThreads.descend", 256 * 256 * KIB)


@scaled("threads", small=(21, 1000), whole=10_000, since=21)
def test_threads_that_parked_before_the_attach_have_whole_stacks(lab, jdk, threads):
    jvm = lab.jvm("ParkedThreads", jdk=jdk, flags=heap(256, 32))
    jvm.ask(f"park {threads} 50 128")
    recorder = lab.record(jvm, "-i", "128k")
    jvm.ask("wake")
    assert_whole_stacks(lab, recorder, "ParkedThreads.descend", threads * 128 * KIB)


@each_jdk(21, since=21)
def test_the_lasting_cost_is_named_before_the_attach(lab, jdk):
    jvm = lab.jvm("ParkedThreads", jdk=jdk, flags=heap(256, 32))
    jvm.ask("park 10 1 1")

    assert "virtual thread" in lab.heapsnoop("doctor", jvm.pid).stdout
    assert not helpers_in(jvm.pid)
