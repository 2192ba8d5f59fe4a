"""pprof, collapsed stacks and traces, read by the tools that they are for."""

import json
import re

import pytest
from harness import MIB, Lab, assert_estimate, site_row
from harness.terminal import Terminal
from harness.viewers import export, pprof, pprof_total, speedscope_stacks
from testbed import programs
from testbed.cache import PROJECT


@pytest.fixture(scope="module")
def recording():
    """A leak of 16 MiB among a hundred times as much garbage."""
    with Lab() as lab:
        jvm = lab.jvm("Leaky", flags=["-Xmx256m", "-Xmn64m"])
        recorder = lab.record(jvm, "--gc", "-i", "64k")
        jvm.ask("hidden-leak 16")
        path = recorder.stop()
        jvm.kill()
        yield path


def middle_range(lab, recording):
    """The middle half of the collections."""
    starts_ms = [each["start_ns"] // 1_000_000 for each in lab.report(recording, "--view", "gc")["gc"]]
    return ["--from", f"{starts_ms[len(starts_ms) // 4]}ms", "--to", f"{starts_ms[len(starts_ms) * 3 // 4]}ms"]


@pytest.mark.parametrize("narrowing", ["none", "pattern", "range"])
def test_pprof_shows_the_totals_of_the_report(lab, recording, narrowing):
    options = {"none": [], "pattern": ["--exclude", "Leaky.churn"], "range": middle_range(lab, recording)}
    profile = export(lab, recording, "heap.pb.gz", *options[narrowing])
    for view, prefix in (("live", "inuse"), ("alloc", "alloc")):
        report = lab.report(recording, "--view", view, "--by", "stack", *options[narrowing])
        total = report["total"]
        assert pprof_total(lab, profile, f"{prefix}_space") == total["bytes"]["estimate"] > 0
        # Each row's objects are rounded.
        assert abs(pprof_total(lab, profile, f"{prefix}_objects") - total["objects"]["estimate"]) <= report["row_count"]


def test_pprof_and_the_text_report_name_the_same_size_and_line(lab, recording):
    profile = export(lab, recording, "heap.pprof")
    top = pprof(lab, profile, "-top", "-lines", "-hide=byte")
    assert "Type: inuse_space" in top
    live_mib = re.search(r"^Live: ([\d.]+) MiB", lab.heapsnoop("report", recording).stdout, re.MULTILINE)[1]
    assert f"{pprof_total(lab, profile, 'inuse_space') / MIB:.3g}" == f"{float(live_mib):.3g}"
    line = programs.line_of("Leaky.java", "void leak()")
    assert re.search(rf"cum%\n.* Leaky.leak Leaky.java:{line}\n", top)
    assert "kept.add(" in pprof(lab, profile, "-list=Leaky.leak", f"-source_path={PROJECT}/tests/programs")
    assert "Type: alloc_space" in pprof(lab, export(lab, recording, "allocs.pb.gz", "--view", "alloc"), "-top")


def test_pprof_refuses_a_view_that_it_cannot_hold(lab, recording):
    refusal = lab.heapsnoop("report", recording, "--view", "gc", "-o", "gc.pb.gz", status=2)
    assert "choose live, alloc, peak or leaks" in refusal.stderr
    assert not (lab.dir / "gc.pb.gz").exists()


def test_pprof_goes_to_a_pipe_but_never_to_a_terminal(lab, recording):
    terminal = Terminal(lab)
    command = f"heapsnoop report {recording} --format pprof"
    terminal.type(f"{command}; {command} -o /dev/tty; {command} | gzip -t; echo status $?\n")
    terminal.expect("^status 0")
    assert terminal.screen().count("add -o heap.pb.gz") == 2


def test_speedscope_imports_the_collapsed_stacks(lab, browser, recording):
    stacks = speedscope_stacks(lab, browser, export(lab, recording, "allocs.folded", "--view", "alloc"))
    assert stacks == lab.stacks(recording, "--view", "alloc")
    assert sum(stacks.values()) == lab.report(recording, "--view", "alloc")["total"]["bytes"]["estimate"]


def checked_events(path):
    """Holds a trace to the rules of the trace event format, and to those that Perfetto's importer adds."""
    events = json.loads(path.read_bytes().decode("ascii"))["traceEvents"]
    extras = {"M": set(), "C": set(), "X": {"dur", "cat"}, "I": {"s"}}
    for event in events:
        assert event.keys() - {"cat"} == ({"ph", "name", "ts", "pid", "tid", "args"} | extras[event["ph"]]) - {"cat"}
        assert event["name"] and event["ts"] >= 0 and event.get("dur", 0) >= 0 and event.get("s", "p") == "p"
        assert isinstance(event["pid"], int) and isinstance(event["tid"], int)
        if event["ph"] == "C":
            assert [type(value) for value in event["args"].values()] == [int]
        if event["ph"] == "M":
            assert event["name"] in ("process_name", "thread_name") and event["args"]["name"]
    slices = [(round(event["ts"] * 1000), round(event["dur"] * 1000)) for event in events if event["ph"] == "X"]
    assert all(start + length <= next_start for (start, length), (next_start, _) in zip(slices, slices[1:]))
    return events


def counter(events, prefix):
    return [(event["ts"], *event["args"].values()) for event in events
            if event["ph"] == "C" and event["name"].startswith(prefix)]


def test_trace_has_the_collections_and_the_growth_of_the_report(lab, recording):
    events = checked_events(export(lab, recording, "heap.trace.json"))
    collections = lab.report(recording, "--view", "gc")["gc"]
    assert len(collections) > 10
    assert [(event["name"], round(event["ts"] * 1000), round(event["dur"] * 1000), event["args"]["freed_bytes"])
            for event in events if event["ph"] == "X"] == [
        (each["kind"], each["start_ns"], each["pause_ns"], each["freed"]["bytes"]["estimate"]) for each in collections]

    report = lab.report(recording)
    held_bytes = counter(events, "In heap 01: Leaky.leak(")[-1][1]
    assert held_bytes == pytest.approx(site_row(report, "Leaky.leak")["bytes"]["estimate"], rel=1e-4)
    assert_estimate(held_bytes, 16 * MIB, 64 << 10)
    rates = counter(events, "Allocation")
    allocated_bytes = sum(rate * (end - start) / 1e6 for (start, rate), (end, _) in zip(rates, rates[1:]))
    assert allocated_bytes == pytest.approx(report["allocation"]["sampled"]["bytes"]["estimate"], rel=1e-4)
    assert max(value for _, value in counter(events, "Heap used")) >= report["heap"]["used_at_end_bytes"]


def test_trace_keeps_to_the_range_and_the_patterns(lab, recording):
    options = [*middle_range(lab, recording), "--exclude", "Leaky.leak", "--view", "alloc"]
    span = lab.report(recording, *options)["range"]
    events = checked_events(export(lab, recording, "part.trace.json", *options))
    assert all(span["from_ns"] <= round(event["ts"] * 1000) <= span["to_ns"] for event in events)
    assert counter(events, "In heap 01: Leaky.churn(")
    assert "Leaky.leak" not in json.dumps(events)
