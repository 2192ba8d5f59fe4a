"""record --native, on a JNI library without frame pointers."""

import time

import pytest
from harness import KIB, MIB, assert_estimate, each_jdk, wait_until
from harness.off_heap import native, put_plugin

ALLOCATING = ["Mixed.allocate", "Java_Mixed_allocate", "mixed::with_dynamic_frame", "mixed::new_array", "byte[]"]
CALLING_BACK = ["mixed::call_java", "Mixed.calledBack"]


def record(lab, jdk, command, *options, flags=()):
    library = native("mixed")
    jvm = lab.jvm("Mixed", library, jdk=jdk, flags=["-Xmx64m", *flags])
    # The ring holds every copy of a native stack, so none is thinned while heapsnoop waits for the CPU.
    recorder = lab.record(jvm, "-i", "16k", "--ring", "64m", *options)
    jvm.ask("settle")
    jvm.ask(command)
    return recorder.stop()


def bytes_ending_in(lab, recording, expected):
    """C++ functions count without their parameters, and JNI's own inline wrappers not at all."""
    total = 0
    for stack, size in lab.stacks(recording, "--view", "alloc").items():
        frames = [frame.split("(")[0] for frame in stack if not frame.startswith("JNIEnv_::")]
        total += size if frames[-len(expected):] == expected else 0
    return total


@each_jdk(11, 25)
@pytest.mark.parametrize("flags", [[], ["-Xint"]], ids=["compiled", "interpreted"])
def test_native_frames_stand_among_the_java_frames(lab, jdk, flags):
    recording = record(lab, jdk, "nested", "--native", "--stacks", "verify", flags=flags)
    expected = ["Mixed.nested", "Mixed.callBack", "Java_Mixed_callBack", *CALLING_BACK, *ALLOCATING]
    assert_estimate(bytes_ending_in(lab, recording, expected), 16 * MIB, 16 * KIB)
    heaviest = max(lab.stacks(recording, "--view", "alloc").items(), key=lambda item: item[1])[0]
    assert heaviest[0] == "Mixed.main"
    assert lab.report(recording)["quality"]["differing_stacks"] == 0


@each_jdk(17)
def test_a_thread_that_native_code_started_has_native_roots(lab, jdk):
    recording = record(lab, jdk, "thread", "--native")
    expected = ["mixed::own_thread", *CALLING_BACK, *ALLOCATING]
    assert_estimate(bytes_ending_in(lab, recording, expected), 16 * MIB, 16 * KIB)


@each_jdk(21)
def test_frames_beyond_the_copied_stack_are_marked(lab, jdk):
    recording = record(lab, jdk, "huge", "--native")
    expected = ["Mixed.huge", "Mixed.allocate", "[native frames missing]", *ALLOCATING[2:]]
    assert_estimate(bytes_ending_in(lab, recording, expected), 16 * MIB, 16 * KIB)


def test_a_library_that_takes_the_place_of_another_is_not_named_for_it(lab):
    first = put_plugin(lab.dir / "libfirst.so", b"first_version")
    second = put_plugin(lab.dir / "libsecond.so", b"later_version")
    jvm = lab.jvm("Mixed", native("mixed"), flags=["-Xmx64m"])
    recorder = lab.record(jvm, "-i", "16k", "--ring", "64m", "--native")
    jvm.ask("settle")
    jvm.ask(f"visit {first}")
    wait_until(lambda: "first_version" in str(lab.stacks(recorder.path, "--view", "alloc")), "the first library")
    # The mappings are read at these samples, and then not for a second.
    jvm.ask(f"visit {first}")
    time.sleep(0.5)
    for _ in range(16):
        jvm.ask(f"visit {second}")
    time.sleep(1)
    jvm.ask(f"visit {second}")
    stacks = lab.stacks(recorder.stop(), "--view", "alloc")
    assert_estimate(sum(size for stack, size in stacks.items() if "Mixed.visit" in stack), 19 * MIB, 16 * KIB)
    assert "later_version" in str(stacks)
    # Its 2 MiB, and 8 sigmas.
    assert sum(size for stack, size in stacks.items() if "first_version" in str(stack)) < 3.5 * MIB


@each_jdk(17)
def test_without_the_option_there_are_only_java_frames(lab, jdk):
    expected = ["Mixed.nested", "Mixed.callBack", "Mixed.calledBack", "Mixed.allocate", "byte[]"]
    assert_estimate(bytes_ending_in(lab, record(lab, jdk, "nested"), expected), 16 * MIB, 16 * KIB)
