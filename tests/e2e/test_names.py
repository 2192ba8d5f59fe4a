"""Lines, inlined frames, classes and threads."""

import re
import signal

import pytest
from harness import MIB, assert_covers, each_jdk, method_name, site_row
from harness.observing import jcmd, wait_for_allocation
from harness.processes import suspend
from harness.scales import cases
from testbed import programs

INLINE = ["-Xbatch", "-XX:CompileCommand=quiet", "-XX:CompileCommand=inline,Names$Inlined::*"]
MODES = {
    "interpreter": ["-Xint"],
    "c1": [*INLINE, "-XX:TieredStopAtLevel=1"],
    "c2": [*INLINE, "-XX:-TieredCompilation"],
}


def frame(class_name, method, comment):
    line = programs.line_of("Names.java", f"// line: {comment}")
    return {"class": class_name, "method": method, "file": "Names.java", "line": line, "kind": "java"}


@each_jdk(11, 25)
@pytest.mark.parametrize("mode,source", [("interpreter", "auto"), ("c1", "auto"), ("c2", "auto"), ("c2", "jvmti")])
def test_frames_have_class_method_file_and_line(lab, jdk, mode, source):
    jvm = lab.jvm("Names", jdk=jdk, flags=MODES[mode])
    jvm.ask("calls")
    recorder = lab.record(jvm, "--stacks", source, "-i", "128k")
    jvm.ask("calls")
    report = lab.report(recorder.stop(), "--view", "alloc", "--by", "stack")

    rows = sorted(report["rows"][:2], key=lambda row: row["stack"][-3]["line"])
    callees = [frame("Names$Inlined", "middle", "middle"), frame("Names$Inlined", "inner", "inner")]
    assert [row["stack"][-3:] for row in rows] == [[frame("Names", "outer", "first call"), *callees],
                                                   [frame("Names", "outer", "second call"), *callees]]
    for row in rows:
        assert method_name(row["stack"][0]) == "Names.main"
        assert_covers(row["bytes"], 32 * MIB)
    quality = report["quality"]
    assert (quality["walked_stacks"] > 0, quality["jvmti_stacks"] > 0) == (source == "auto", source == "jvmti")


def test_site_is_the_programs_own_line(lab):
    jvm = lab.jvm("Names")
    recorder = lab.record(jvm)
    jvm.ask("list")
    recording = recorder.stop()

    row = site_row(lab.report(recording, "--view", "alloc"), "Names.growList", "java.lang.Object[]")
    assert row["site"] == frame("Names", "growList", "add")
    stacks = lab.stacks(recording, "--view", "alloc")
    assert max(stacks, key=stacks.get)[-2:] == ("java.util.Arrays.copyOf", "java.lang.Object[]")


@each_jdk(11, 21)
def test_classes_are_named_as_in_java_source(lab, jdk):
    jvm = lab.jvm("Names", jdk=jdk, flags=["-Xmx256m"])
    recorder = lab.record(jvm, "-i", "128k")
    jvm.ask("classes")
    rows = lab.report(recorder.stop(), "--view", "alloc", "--by", "class")["rows"]

    objects = {row["class"]: row["objects"] for row in rows[:3]}
    expected = {"Names$Pair": 1 << 20, "java.lang.String[]": 1 << 15, "int[][]": 1 << 15}
    assert objects.keys() == expected.keys()
    for name, count in expected.items():
        assert_covers(objects[name], count)


@each_jdk()
def test_threads_have_their_id_and_the_name_they_had_then(lab, jdk):
    # The JVM keeps the first two in Latin-1 and the last in UTF-16. The kernel keeps only 15 bytes of a name.
    names = ["a-name-that-is-longer-than-15-bytes", "größe", "工作-😀"]
    jvm = lab.jvm("Names", jdk=jdk)
    recorder = lab.record(jvm, "-i", "128k")
    thread_id = int(jvm.ask(f"thread {' '.join(names)}"))
    rows = lab.report(recorder.stop(), "--view", "alloc", "--by", "thread")["rows"][:3]

    assert {(row["thread"]["id"], row["thread"]["name"]) for row in rows} == {(thread_id, name) for name in names}
    for row in rows:
        assert_covers(row["bytes"], 64 * MIB)


@cases("jdk,collector", [(11, "parallel"), (17, "parallel"), (21, "serial"), (25, "serial"), (21, "g1")],
       (17, "serial"))
def test_classes_and_threads_keep_their_names_through_unannounced_collections(lab, jdk, collector):
    """A histogram's GC has no JVMTI event, and lets each phase's class and name take the addresses of the last."""
    jvm = lab.jvm("Phases", jdk=jdk, collector=collector, flags=["-Xms512m", "-Xmx512m"])
    recorder = lab.record(jvm, "-i", "128k")
    for phase in range(6):
        jcmd(lab, jvm, "GC.class_histogram")
        jvm.ask(f"phase {phase}")
    recording = recorder.stop()

    by_class, by_thread = (lab.report(recording, "--view", "alloc", "--by", by)["rows"] for by in ("class", "thread"))
    assert {row["class"] for row in by_class[:6]} == {f"Phases$Phase{phase}" for phase in range(6)}
    assert {row["thread"]["name"] for row in by_thread[:6]} == {str(phase) for phase in range(6)}


def short_lived_code(lab, jdk, code_cache, *flags):
    """Each class's method is compiled by C1 and soon replaced by C2's."""
    return lab.jvm("ShortLivedCode", jdk=jdk, flags=[
        "-Xbatch", "-Xmx128m", "-XX:CompileCommand=quiet", "-XX:CompileCommand=compileonly,Generated*::get",
        "-XX:Tier0InvokeNotifyFreqLog=1", "-XX:Tier3InvokeNotifyFreqLog=1", "-XX:Tier3InvocationThreshold=4",
        "-XX:Tier4InvocationThreshold=24", f"-XX:ReservedCodeCacheSize={code_cache}", *flags])


def generated_stacks(lab, recording):
    """The stacks that allocate a GeneratedN[], after checking that none has another class's method."""
    stacks = {stack: size for stack, size in lab.stacks(recording, "--view", "alloc").items()
              if re.fullmatch(r"Generated\d+\[\]", stack[-1])}
    assert not [stack for stack in stacks
                if stack[-2] not in ("[unnamed]", "[incomplete]", stack[-1].replace("[]", ".get"))]
    return stacks


@each_jdk(17, 25)
def test_code_that_is_freed_before_it_is_read_keeps_its_name(lab, jdk):
    jvm = short_lived_code(lab, jdk, "8m", *["-XX:StartAggressiveSweepingAt=100"] * (jdk < 20))
    recorder = lab.record(jvm, "-i", "32k", "--ring", "32m")
    jvm.ask("run 1 4096")  # Stable code, on which the walker passes its trial.
    wait_for_allocation(lab, recorder, 16)
    # The first round shows heapsnoop that it loses names.
    for rounds in (1, 2):
        suspend(recorder.pid)
        jvm.ask("run 80 64")
        for _ in range(3):
            jvm.ask("gc")
        recorder.signal(signal.SIGCONT)
        wait_for_allocation(lab, recorder, 16 + 20 * rounds)
    stacks = generated_stacks(lab, recorder.stop())

    late = {stack: size for stack, size in stacks.items() if int(stack[-1][len("Generated"):-2]) > 80}
    lost_bytes = sum(size for stack, size in late.items() if {"[unnamed]", "[incomplete]"} & set(stack))
    assert lost_bytes < sum(late.values()) / 100


@pytest.mark.full
@pytest.mark.parametrize("jdk", [11, 17])
def test_a_waiting_stack_does_not_get_the_name_of_newer_code(lab, jdk):
    jvm = short_lived_code(lab, jdk, "2500k", "-XX:CICompilerCount=2")
    recorder = lab.record(jvm, "-i", "2m")
    jvm.ask("run 1 100000")
    wait_for_allocation(lab, recorder, 390)
    jvm.ask("run 10000 64", timeout_s=600)
    stacks = generated_stacks(lab, recorder.stop())
    assert sum(bool({"[unnamed]", "[incomplete]"} & set(stack)) for stack in stacks) < len(stacks) / 100
