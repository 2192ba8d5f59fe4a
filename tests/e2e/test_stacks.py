"""The eBPF walker, against JVMTI's GetStackTrace and against stacks whose shape is known."""

import re

import pytest
from harness import KIB, MIB, assert_estimate, each_jdk, each_release
from testbed import jdks, programs, workloads

MODES = {"tiered": [], "interpreter": ["-Xint"], "c1": ["-XX:TieredStopAtLevel=1"]}
REAL_PROGRAMS = {"javac": workloads.JAVAC, "h2": workloads.H2_DATABASE}
VERIFY_SAMPLES = 20_000

# Compiling in the foreground makes it certain which frames are compiled, and the log shows that they were.
LOG_COMPILER = ["-Xbatch", "-XX:+UnlockDiagnosticVMOptions", "-XX:+PrintCompilation", "-XX:-DisplayVMOutput",
                "-XX:+LogVMOutput", "-XX:LogFile=vm.log", "-XX:CompileCommand=quiet"]


def assert_verified(report, at_least):
    quality = report["quality"]
    assert quality["verified_stacks"] >= at_least
    assert quality["differing_stacks"] == 0
    assert quality["walked_stacks"] >= 0.999 * (quality["walked_stacks"] + quality["failed_stacks"])
    assert quality["walked_stacks"] >= quality["verified_stacks"]


def verify_real_program(lab, workload, flags=(), **java_options):
    jvm = lab.jvm(*workload.words(), jars=workload.jars(), flags=["-Xmx512m", *flags], **java_options)
    recorder = lab.record(jvm, "--stacks", "verify", "-i", "16k")
    allocated_bytes = 0
    while allocated_bytes < 1.15 * VERIFY_SAMPLES * 16 * KIB:
        allocated_bytes += workloads.work(jvm, 1).allocated_bytes
    assert_verified(lab.report(recorder.stop(), "--view", "alloc", "--top", "1"), VERIFY_SAMPLES)
    jvm.finish()


@each_release(jdks.DEFAULT, jdks.NEWEST)
@pytest.mark.parametrize("program", REAL_PROGRAMS)
def test_walker_agrees_with_jvmti_on_real_programs(lab, jdk, program):
    verify_real_program(lab, REAL_PROGRAMS[program], jdk=jdk)


@pytest.mark.full
@each_jdk()
@pytest.mark.parametrize("program", REAL_PROGRAMS)
@pytest.mark.parametrize("mode", ["interpreter", "c1"])
def test_walker_agrees_with_jvmti_on_real_programs_without_c2(lab, jdk, program, mode):
    verify_real_program(lab, REAL_PROGRAMS[program], MODES[mode], jdk=jdk)


@pytest.mark.full
@pytest.mark.parametrize("jdk,collector", [(11, "parallel"), (17, "z"), (21, "shenandoah"), (25, "generational-z")])
def test_walker_agrees_with_jvmti_under_other_collectors(lab, jdk, collector):
    verify_real_program(lab, workloads.JAVAC, jdk=jdk, collector=collector)


def start_shapes(lab, jdk, flags):
    return lab.jvm("StackShapes", programs.native_library(programs.UPCALLS), jdk=jdk, flags=["-Xmx256m", *flags])


def own_frames(stack):
    """The program's methods in a collapsed stack, less its lambdas."""
    return [frame.removeprefix("StackShapes") for frame in stack
            if frame.startswith("StackShapes") and "lambda" not in frame.lower()]


@each_release(*jdks.MAIN)
@pytest.mark.parametrize("mode", MODES)
def test_stacks_are_whole_through_reflection_initializers_and_jni(lab, jdk, mode):
    jvm = start_shapes(lab, jdk, MODES[mode])
    recorder = lab.record(jvm, "--stacks", "verify", "-i", "16k")
    for command in ("allocate", "reflect", "initialize", "upcall"):
        jvm.ask(command)
    recording = recorder.stop()

    assert_verified(lab.report(recording), 1000)
    stacks = lab.stacks(recording, "--view", "alloc")
    for expected in ([".reflect", ".reflected", ".allocate"],
                     [".initialize", "$Outer.<clinit>", "$Inner.<clinit>", ".allocate"],
                     [".throughNative", ".upcall"] * 3 + [".allocateInNative"]):
        found_bytes = sum(size for stack, size in stacks.items() if own_frames(stack) == [".main", *expected])
        assert_estimate(found_bytes, 8 * MIB, 16 * KIB)


@each_release(*jdks.MAIN)
@pytest.mark.parametrize("mode", ["tiered", "c1"])
def test_stacks_are_whole_through_deoptimized_frames(lab, jdk, mode):
    apart = [f"-XX:CompileCommand=dontinline,StackShapes::{name}" for name in ("speculate*", "load")]
    jvm = start_shapes(lab, jdk, [*MODES[mode], *LOG_COMPILER, *apart])
    recorder = lab.record(jvm, "--stacks", "verify", "-i", "16k")
    jvm.ask("allocate")
    jvm.ask("deoptimize")
    recording = recorder.stop()
    jvm.finish()

    last_states = dict(re.findall(r"StackShapes::(speculate\w*) \(\d+ bytes\) *(made not entrant)?",
                                  (lab.dir / "vm.log").read_text()))
    assert last_states == {"speculate": "made not entrant", "speculateAgain": "made not entrant"}
    assert_verified(lab.report(recording), 500)
    expected = [".main", ".deoptimize", ".speculate", ".speculateAgain", ".load", ".allocate"]
    stacks = lab.stacks(recording, "--view", "alloc")
    assert_estimate(sum(size for stack, size in stacks.items() if own_frames(stack) == expected), 8 * MIB, 16 * KIB)


@each_release(*jdks.MAIN)
def test_objects_made_by_deoptimization_are_charged_to_the_trap(lab, jdk):
    jvm = start_shapes(lab, jdk, ["-Xbatch", "-XX:CompileCommand=quiet",
                                  "-XX:CompileCommand=dontinline,StackShapes::trap"])
    jvm.ask("compile-trap")
    recorder = lab.record(jvm, "--stacks", "verify", "-i", "0")
    jvm.ask("trap")
    jvm.ask("allocate")
    report = lab.report(recorder.stop(), "--view", "alloc")

    assert_verified(report, 1000)
    sites = [row["site"] for row in report["rows"] if row["class"] == "long[]" and row["site"]["method"] == "trap"]
    assert [site["line"] for site in sites] == [programs.line_of("StackShapes.java", "if (escape)")]


def deep_stacks(lab, jdk, flags, source, *depths):
    """The stacks of StackShapes.allocate at each depth, without the allocated class."""
    jvm = start_shapes(lab, jdk, flags)
    for depth in depths:
        recorder = lab.record(jvm, "--stacks", source, "-i", "128k")
        jvm.ask(f"descend {depth}")
        stacks = lab.stacks(recorder.stop(), "--view", "alloc")
        (stack,) = [stack[:-1] for stack in stacks if stack[-2] == "StackShapes.allocate"]
        yield list(stack)


@each_jdk(11, 25)
@pytest.mark.parametrize("source", ["auto", "jvmti"])
@pytest.mark.parametrize("mode", ["interpreter", "compiled"])
def test_stacks_are_whole_up_to_2048_frames_and_marked_beyond(lab, jdk, source, mode):
    # Inlined frames may stretch the limit.
    flags = ["-Xint"] if mode == "interpreter" else ["-Xbatch", "-XX:-Inline"]
    cut, just_cut, whole = deep_stacks(lab, jdk, flags, source, 20_000, 2049, 2048)

    assert whole == ["StackShapes$Deep.run", *["StackShapes.descend"] * 2046, "StackShapes.allocate"]
    assert cut == just_cut == ["[truncated]", *["StackShapes.descend"] * 2047, "StackShapes.allocate"]
