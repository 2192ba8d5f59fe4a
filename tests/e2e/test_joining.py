"""What a rotated file holds, and what `record`, `top` and `why` take over from the daemon."""

import json
import re

import pytest
from harness import MIB, assert_covers, assert_estimate, site_row
from harness.daemon import collect_on_record, marked_jvm, start_daemon
from harness.observing import heap


def traced_leak(lab, mib, **settings):
    jvm = marked_jvm(lab, "Leaky", flags=heap(512, 32))
    daemon = start_daemon(lab, **{"interval": "64k", "rotate_every": "1s", **settings})
    daemon.wait_until_tracing(jvm).ask(f"leak {mib}")
    collect_on_record(lab, daemon, jvm)
    return jvm, daemon


def test_record_starts_from_the_daemons_objects_and_sees_them_die(lab):
    jvm, daemon = traced_leak(lab, 64)
    daemon.wait_for_rotation(jvm)
    kept, released, fresh = lab.record(jvm, "--gc"), lab.record(jvm), lab.record(jvm, "--gc", "--no-join")
    assert "that the daemon follows" in kept.stderr and "daemon" not in fresh.stderr
    jvm.ask("leak 32")
    assert_covers(site_row(lab.report(kept.stop()), "Leaky.leak")["bytes"], 96 * MIB)
    assert_covers(site_row(lab.report(kept.path, "--view", "alloc"), "Leaky.leak")["bytes"], 32 * MIB)
    assert_covers(site_row(lab.report(fresh.stop()), "Leaky.leak")["bytes"], 32 * MIB)

    daemon.stop()
    jvm.ask("release")
    jvm.ask("gc")
    assert site_row(lab.report(released.stop()), "Leaky.leak") is None
    assert_covers(site_row(lab.report(released.path, "--view", "garbage"), "Leaky.leak")["bytes"], 96 * MIB)


def test_top_and_why_show_what_leaked_before_they_came(lab):
    jvm, daemon = traced_leak(lab, 64)
    daemon.wait_for_rotation(jvm)
    table = lab.heapsnoop("top", jvm.pid, "-d", "500ms").stdout
    assert_estimate(float(re.search(r"([\d.]+) MiB .*Leaky\.leak", table)[1]) * MIB, 64 * MIB)

    why = lab.heapsnoop("why", jvm.pid)
    assert f"joining the recording {daemon.dir}/" in why.stderr
    assert "Leaky.kept" in why.stdout


def test_a_file_that_others_could_have_changed_is_not_joined(lab):
    jvm, daemon = traced_leak(lab, 8, rotate_every="1h")
    (lab.dir / daemon.recordings(jvm)[0]).chmod(0o666)
    assert "daemon" not in lab.heapsnoop("top", jvm.pid, "-d", "100ms").stderr


def test_a_late_file_shows_an_old_leak_in_every_view(lab):
    jvm, daemon = traced_leak(lab, 1)
    while len(daemon.recordings(jvm)) < 4:
        jvm.ask("hidden-leak 1")
        jvm.ask("gc")
    jvm.ask("hidden-leak 1")
    jvm.ask("gc")
    daemon.stop()
    paths = daemon.recordings(jvm)
    reports = [lab.report(path) for path in paths]

    assert [report["ending"]["kind"] for report in reports] == ["rotated"] * (len(paths) - 1) + ["interrupted"]
    for earlier, later in zip(reports, reports[1:]):
        assert later["recording"]["segment_ns"] == earlier["ending"]["time_ns"]
    assert all(report["quality"]["failed_stacks"] == 0 for report in reports)
    assert site_row(lab.report(paths[-1], "--view", "leaks"), "Leaky.leak") is not None
    middle = reports[2]["allocation"]
    assert middle["sampled"]["bytes"]["estimate"] == pytest.approx(middle["jvm_bytes"], rel=0.25)

    for view in ("live", "alloc", "garbage", "peak", "leaks", "lifetimes", "gc"):
        assert "Times count from" in lab.heapsnoop("report", paths[2], "--view", view).stdout
    trace = json.loads(lab.heapsnoop("report", paths[2], "--format", "trace").stdout)
    assert min(event["ts"] for event in trace["traceEvents"]) > 1e6
    lab.heapsnoop("report", paths[2], "-o", "page.html")
    assert "give --to a later time" in lab.heapsnoop("report", paths[2], "--to", "1s", status=2).stderr
    assert "goes on in a later file" in lab.heapsnoop("why", jvm.pid, "--recording", paths[0], status=1).stderr


@pytest.mark.full
@pytest.mark.parametrize("main, arguments, command", [("TightLoop", (20, 1), "run 2"),
                                                      ("VirtualThreads", (), "run 100 20 4096")])
def test_no_sample_loses_its_name_at_a_rotation(lab, main, arguments, command):
    jvm = marked_jvm(lab, main, *arguments, jdk=21, flags=heap(64, 32))
    daemon = start_daemon(lab, interval="64k", rotate_every="1s")
    daemon.wait_until_tracing(jvm)
    while len(daemon.recordings(jvm)) < 6:
        jvm.ask(command)
    daemon.stop()

    for path in daemon.recordings(jvm)[:5]:
        report = lab.report(path, "--view", "alloc")
        assert site_row(report, f"{main}.allocate")["samples"] > 100
        assert report["quality"]["failed_stacks"] == report["quality"]["lost_samples"] == 0
        assert not any("[unnamed]" in stack for stack in lab.stacks(path, "--view", "alloc"))
