"""JFR files, read by the tools that they are for."""

import re
from collections import Counter
from datetime import datetime

import pytest
from harness import HEAPSNOOP, KIB, MIB, Lab, assert_estimate, each_jdk
from harness.daemon import collect_on_record, marked_jvm, start_daemon
from harness.jfr import assert_all_read, converted_stacks, jdk_events, jdk_stacks, jfr_tool, mission_control
from harness.off_heap import start_mallocs
from harness.terminal import Terminal
from harness.viewers import export
from testbed import programs
from testbed.cache import PROJECT
from testbed.workloads import H2_DATABASE, work


@pytest.fixture(scope="module")
def recording():
    """Two leaks of 8 MiB, each followed by garbage. Few samples, since `jfr print --json` is wordy."""
    with Lab() as lab:
        jvm = lab.jvm("Leaky", flags=["-Xmx128m", "-Xmn8m"])
        recorder = lab.record(jvm, "--gc")
        for command in ("leak 8", "churn 32") * 2:
            jvm.ask(command)
        path = recorder.stop()
        jvm.kill()
        yield path


def nanoseconds(duration):
    return round(float(re.fullmatch(r"PT([\d.]+)S", duration)[1]) * 1e9)


def unix_ns(instant):
    seconds, fraction, zone = re.fullmatch(r"(.*?)(\.\d+)?(Z|[+-]\d\d:\d\d)", instant).groups()
    return int(datetime.fromisoformat(seconds + zone).timestamp()) * 10**9 + round(float(fraction or 0) * 1e9)


def assert_has_collections(events, report):
    start_ns = report["recording"]["start_unix_ns"]
    pauses = sorted((unix_ns(each["startTime"]) - start_ns, nanoseconds(each["duration"]), each["name"])
                    for each in events["GCPhasePause"])
    assert pauses == sorted((each["start_ns"], each["pause_ns"], each["kind"])
                            for each in report["gc"] if each["kind"] != "cycle")
    assert sorted(each["gcId"] for each in events["GarbageCollection"]) == [
        each["number"] for each in report["gc"] if each["kind"] in ("young", "full", "cycle")]


def test_each_reader_has_the_figures_of_the_report(lab, recording):
    events, sums = assert_all_read(lab, export(lab, recording, "heap.jfr"), recording)
    report = lab.report(recording, "--view", "gc")
    assert_estimate(sum(size for stack, size in sums["live"].items() if "Leaky.leak" in stack), 16 * MIB)

    assert len(report["gc"]) > 5
    assert_has_collections(events, report)
    names = {"young": "G1New", "full": "G1Full"}
    assert sums["pauses"] == {name: sum(each["pause_ns"] for each in report["gc"] if each["kind"] == kind)
                              for kind, name in names.items()}
    assert sums["heap"] == {"After GC": len(events["GCHeapSummary"])}
    after_last = events["GCHeapSummary"][-1]
    assert after_last["gcId"] == report["collections"]["count"] and 16 * MIB < after_last["heapUsed"] < 32 * MIB
    last = events["GCHeapMemoryUsage"][-1]
    assert (last["used"], last["max"]) == (report["heap"]["used_at_end_bytes"], 128 * MIB)
    (jvm,) = events["JVMInformation"]
    assert (jvm["pid"], jvm["javaArguments"]) == (report["jvm"]["pid"], "Leaky")

    assert sums["objects"] == {"live": len(events["OldObjectSample"])}
    leaked = [each for each in events["OldObjectSample"] if "leak" in each["stackTrace"]["frames"][0]["method"]["name"]]
    assert {(each["objectSize"], each["confirmed"], each["eventThread"]["javaName"],
             each["stackTrace"]["frames"][0]["lineNumber"]) for each in leaked} == {
        (KIB, True, "main", programs.line_of("Leaky.java", "void leak()"))}
    assert all(unix_ns(each["allocationTime"]) + nanoseconds(each["objectAge"]) == unix_ns(each["startTime"])
               for each in leaked)


@each_jdk(25)
def test_the_tool_of_each_jdk_shows_it(lab, recording, jdk):
    file = export(lab, recording, "heap.jfr")
    samples = lab.report(recording)["allocation"]["sampled"]["samples"]
    assert re.search(rf"jdk.ObjectAllocationSample +{samples} ", jfr_tool(lab, "summary", file, jdk=jdk))
    printed = jfr_tool(lab, "print", file, jdk=jdk)
    assert f"Leaky.leak() line: {programs.line_of('Leaky.java', 'void leak()')}" in printed
    assert re.search(r"objectSize = 1.0 kB\n(.*\n){2} *object = +\[\n *byte\[\]", printed)
    if jdk >= 21:
        views = jfr_tool(lab, "view", "all-views", file, jdk=jdk)
        assert re.search(r"Allocation by Site\n\n.*\n.*\nLeaky.churn\(\) +[6-9]\d\.\d\d%", views)
        assert re.search(r"Leak Candidates by Site\n\n.*\n.*\n(.+\n)*.* Leaky.leak\(\)", views)
        assert re.search(r"\d+ (Young Garbage Collection|G1New) +N/A +[\d.]+ MB +[\d.]+ ms", views)


def test_it_keeps_to_the_range_and_the_patterns(lab, recording):
    starts_us = [each["start_ns"] // 1000 for each in lab.report(recording, "--view", "gc")["gc"]
                 if each["kind"] == "young"]
    options = ["--from", f"{starts_us[2] / 1000}ms", "--to", f"{starts_us[-2] / 1000}ms", "--exclude", "Leaky.churn",
               "--app", "Commands", "--include", "site:Commands"]
    events = jdk_events(lab, export(lab, recording, "part.jfr", *options))
    assert_has_collections(events, lab.report(recording, "--view", "gc", *options))
    for view, event in (("alloc", "ObjectAllocationSample"), ("live", "OldObjectSample")):
        assert jdk_stacks(events[event]) == lab.stacks(recording, "--view", view, *options) != {}


def test_a_recording_that_was_cut_short_gives_a_whole_file(lab, recording):
    (lab.dir / "cut.hsnp").write_bytes(recording.read_bytes()[:-1])
    assert lab.report("cut.hsnp")["ending"]["text"] in lab.heapsnoop("report", "cut.hsnp", "-o", "cut.jfr").stderr
    assert converted_stacks(lab, "cut.jfr", "alloc") == lab.stacks("cut.hsnp", "--view", "alloc")


@pytest.mark.parametrize("options,remedy", [
    (["--view", "peak"], "leave out --view"), (["--top", "3"], "leave out --by"),
    (["--off-heap"], "record with --off-heap"), (["--from", "9h"], "give --from an earlier time")])
def test_a_refusal_leaves_no_file(lab, recording, options, remedy):
    assert remedy in lab.heapsnoop("report", recording, "-o", "heap.jfr", *options, status=2).stderr
    assert not (lab.dir / "heap.jfr").exists()


def test_it_goes_to_a_pipe_but_never_to_a_terminal(lab, recording):
    terminal = Terminal(lab)
    command = f"heapsnoop report {recording} --format jfr"
    terminal.type(f"{command}; {command} | cmp - {export(lab, recording, 'heap.jfr')}; echo status $?\n")
    terminal.expect("^status 0")
    assert "add -o heap.jfr" in terminal.screen()


@pytest.mark.full
def test_a_selection_of_nothing_gives_a_valid_file(lab, recording):
    options = ["--include", "nothing"]
    events, _ = assert_all_read(lab, export(lab, recording, "none.jfr", *options), recording, *options)
    assert events["GarbageCollection"] and not events["ObjectAllocationSample"]


@pytest.mark.full
def test_off_the_heap_blocks_are_objects_with_native_frames(lab):
    jvm = start_mallocs(lab)
    recorder = lab.record(jvm, "--off-heap", "--gc")
    for function in ("malloc", "mmap"):
        jvm.ask(f"leak {function} 256 {32 * KIB}")
    recording = recorder.stop()
    events, sums = assert_all_read(lab, export(lab, recording, "off.jfr", "--off-heap"), recording, "--off-heap")
    assert {stack[-1] for stack in sums["live"] if "Mallocs.leak" in stack} == {"malloc", "mmap"}
    assert "libmallocs.so" in {frame["method"]["type"]["name"] for each in events["OldObjectSample"]
                               for frame in each["stackTrace"]["frames"] if frame["type"] == "Native"}
    assert not events["GarbageCollection"] and not events["GCPhasePause"] and not events["GCHeapMemoryUsage"]
    assert_all_read(lab, export(lab, recording, "heap.jfr"), recording)


@pytest.mark.full
def test_virtual_threads_and_cut_stacks_are_marked(lab):
    jvm = lab.jvm("VirtualThreads", jdk=25)
    recorder = lab.record(jvm)
    jvm.ask("run 8 3 4096")
    jvm.ask("run 1 3000 4096")
    recording = recorder.stop()
    file = export(lab, recording, "virtual.jfr")
    events, _ = assert_all_read(lab, file, recording)
    for each in events["ObjectAllocationSample"]:
        names = [frame["method"]["name"] for frame in each["stackTrace"]["frames"]]
        assert each["stackTrace"]["truncated"] == ("[truncated]" in names)
        assert each["eventThread"]["virtual"] == (each["eventThread"]["javaName"] == "virtual")
    assert any(each["stackTrace"]["truncated"] for each in events["ObjectAllocationSample"])
    assert re.search(r'"virtual" \(javaThreadId = \d+, virtual\)', jfr_tool(lab, "print", file, jdk=25))


@pytest.mark.full
def test_a_later_segment_has_the_objects_from_before_it(lab):
    jvm = marked_jvm(lab, "Leaky", flags=["-Xmx128m"])
    daemon = start_daemon(lab, rotate_every="2s")
    daemon.wait_until_tracing(jvm)
    jvm.ask("leak 16")
    collect_on_record(lab, daemon, jvm)
    daemon.wait_for_rotation(jvm)
    segment = daemon.wait_for_rotation(jvm)
    daemon.stop()
    events, sums = assert_all_read(lab, export(lab, segment, "segment.jfr"), segment)
    assert_estimate(sum(size for stack, size in sums["live"].items() if "Leaky.leak" in stack), 16 * MIB)
    assert not any("Leaky.leak" in stack for stack in sums["alloc"])
    times = lab.report(segment)["recording"]
    assert unix_ns(events["JVMInformation"][0]["startTime"]) == times["start_unix_ns"] + times["segment_ns"]


@pytest.mark.full
@pytest.mark.parametrize("collector,name", [("generational-z", "Z"), ("shenandoah", "Shenandoah")])
def test_a_cycle_has_the_pauses_that_led_to_it(lab, collector, name):
    jvm = lab.jvm("Leaky", jdk=25, collector=collector, flags=["-Xmx64m"])
    recorder = lab.record(jvm, "--gc", "-i", "2m")
    jvm.ask("churn 256")
    recording = recorder.stop()
    events, _ = assert_all_read(lab, export(lab, recording, "cycles.jfr"), recording)
    assert_has_collections(events, lab.report(recording, "--view", "gc"))
    pauses_ns = Counter()
    for each in events["GCPhasePause"]:
        pauses_ns[each["gcId"]] += nanoseconds(each["duration"])
    assert all((each["name"], nanoseconds(each["sumOfPauses"])) == (name, pauses_ns[each["gcId"]])
               for each in events["GarbageCollection"])
    assert any(pauses_ns[each["gcId"]] for each in events["GarbageCollection"])


@pytest.mark.full
def test_a_database(lab):
    jvm = lab.jvm(*H2_DATABASE.words(), jars=H2_DATABASE.jars(), flags=["-Xmx256m"])
    recorder = lab.record(jvm, "--gc", "-i", "128k")
    work(jvm, 3)
    recording = recorder.stop()
    _, sums = assert_all_read(lab, export(lab, recording, "h2.jfr"), recording)
    assert len(sums["alloc"]) > 100 and any("org.h2" in "".join(stack) for stack in sums["live"])


@pytest.mark.full
def test_a_large_recording_has_several_chunks(lab):
    lab.start(PROJECT / "tools/build", HEAPSNOOP.parent, "synthetic_recording").finish(0, timeout_s=600)
    lab.start(HEAPSNOOP.parent / "synthetic_recording", "large.hsnp", 2_500_000, 1000).finish(0)
    file = export(lab, "large.hsnp", "large.jfr")
    summary = jfr_tool(lab, "summary", file)
    assert "Chunks: 2\n" in summary and re.search(r"jdk.ObjectAllocationSample +2500000 ", summary)
    sums = mission_control(lab, file)
    for view in ("alloc", "live"):
        assert sums[view] == converted_stacks(lab, file, view) == lab.stacks("large.hsnp", "--view", view)
    # The JDK's reader takes the last chunk's constants from the chunk before.
    leaves = Counter()
    for stack, size in sums["live"].items():
        leaves[stack[-2:]] += size
    old_objects = jdk_events(lab, file, "--events", "OldObjectSample", depth=1)["OldObjectSample"]
    assert jdk_stacks(old_objects) == leaves
    threads = Counter()
    for row in lab.report("large.hsnp", "--view", "alloc", "--by", "thread")["rows"]:
        threads[row["thread"]["name"]] += row["bytes"]["estimate"]
    assert sums["alloc by thread"] == threads and len(threads) > 1
