"""The daemon samples as finely as its budget allows, and keeps that resolution only for what survives."""

import re

import pytest
from harness import MIB, assert_covers, site_row, wait_until
from harness.daemon import collect_on_record, marked_jvm, start_daemon
from harness.observing import heap
from harness.receivers import fetch
from testbed.helper import Helper
from testbed.workloads import work

DEFAULT_RATE = {"samples_per_second": None}
# Almost nothing passes at once, and cost is no limit.
THINNED = {"samples_per_second": 10, "cpu_percent": 100}


def taken_samples(report):
    return report["quality"]["walked_stacks"] + report["quality"]["jvmti_stacks"]


def top_live_site(daemon):
    sites = re.findall(r'^heapsnoop_site_live_bytes.*site="([^"]*)".* (\S+)$',
                       fetch(daemon.address, "/metrics").decode(), re.MULTILINE)
    return max(sites, key=lambda site: float(site[1]), default=[""])[0]


def coarsen(lab, daemon, jvm):
    """Makes garbage until the stream has a small part of the samples."""
    def is_coarse():
        jvm.ask("churn 256")
        report = lab.report(daemon.recordings(jvm)[-1], "--view", "alloc")
        return taken_samples(report) > 500 + report["total"]["samples"]

    wait_until(is_coarse, "thinning")


# At 50 samples a second, the dozen that make a leak take 240 MB. The second case is 100 KB/s for three minutes.
@pytest.mark.parametrize("kib_per_unit, most_units", [(50, 2400), pytest.param(1, 18_000, marks=pytest.mark.full)])
def test_a_small_leak_under_a_gigabyte_of_garbage_a_second_is_named(lab, kib_per_unit, most_units):
    jvm = marked_jvm(lab, "Trickle", kib_per_unit, flags=["-Xmx1g"])
    daemon = start_daemon(lab, **DEFAULT_RATE)
    daemon.wait_until_tracing(jvm)
    row = None
    for units in range(100, most_units + 1, 100):
        work(jvm, 100)
        if row:  # It stays a suspect until old objects are examined, and so slow a leak gives G1 no reason to.
            jvm.ask("gc")
        row = site_row(lab.report(daemon.recordings(jvm)[-1], "--view", "leaks"), "Trickle.leak")
        if row and row["verdict"] == "leak" and "Trickle.leak" in top_live_site(daemon):
            break
    else:
        pytest.fail(f"the leak was not named: {row}")
    collect_on_record(lab, daemon, jvm)
    daemon.stop()

    (path,) = daemon.recordings(jvm)
    assert_covers(site_row(lab.report(path), "Trickle.leak")["bytes"], units * kib_per_unit << 10)
    for view in ("alloc", "garbage"):
        assert_covers(site_row(lab.report(path, "--view", view), "Trickle.churn")["bytes"], units * 10_000 << 10)
    report = lab.report(path, "--view", "alloc")
    assert report["total"]["samples"] < taken_samples(report) / 2


@pytest.mark.full
def test_a_jvm_that_wakes_up_is_neither_sampled_at_the_finest_nor_missed(lab):
    jvm = marked_jvm(lab, "TightLoop", 1000, 1, flags=heap(64, 32))
    daemon = start_daemon(lab, **DEFAULT_RATE)
    daemon.wait_until_tracing(jvm)
    allocated_bytes = 0
    while allocated_bytes < 16 << 30:
        allocated_bytes += work(jvm, 10).allocated_bytes
    daemon.stop()

    report = lab.report(daemon.recordings(jvm)[0], "--view", "alloc")
    assert_covers(report["total"]["bytes"], allocated_bytes)
    assert taken_samples(report) < allocated_bytes / (512 << 10) / 4


def test_joiners_and_a_killed_daemons_file_are_right_while_survivors_are_held_back(lab):
    jvm = marked_jvm(lab, "Leaky", flags=heap(512, 32))
    daemon = start_daemon(lab, **THINNED)
    coarsen(lab, daemon, daemon.wait_until_tracing(jvm))
    jvm.ask("leak 256")
    collect_on_record(lab, daemon, jvm)
    joiner = lab.record(jvm, "--gc")
    daemon.kill()

    for path in (daemon.recordings(jvm)[0], joiner.stop()):
        report = lab.report(path)
        assert_covers(report["total"]["bytes"], 256 * MIB)
        assert report["total"]["samples"] < 256


@pytest.mark.full
def test_the_last_file_of_a_jvm_that_ran_out_of_memory_has_every_survivor(lab):
    jvm = marked_jvm(lab, "Leaky", flags=[*heap(128, 32), "-XX:+ExitOnOutOfMemoryError"])
    daemon = start_daemon(lab, **THINNED)
    coarsen(lab, daemon, daemon.wait_until_tracing(jvm))
    jvm.send("leak 256")
    daemon.expect(rf"^process {jvm.pid} has ended", "stderr")

    report = lab.report(daemon.recordings(jvm)[0])
    assert report["ending"]["kind"] == "out_of_memory_exit"
    row = site_row(report, "Leaky.leak")
    assert_covers(row["bytes"], 122 * MIB)
    assert row["bytes"]["estimate"] / row["samples"] < 2 * MIB


@pytest.mark.full
def test_stacks_that_never_reach_the_file_are_forgotten_without_a_rotation(lab):
    jvm = marked_jvm(lab, "RandomPaths", flags=heap(64, 32))
    daemon = start_daemon(lab, samples_per_second=1, cpu_percent=100)
    daemon.wait_until_tracing(jvm)

    def has_filled_the_tables():  # with nearly 200 new frames in each sample
        jvm.ask("wander 16384")
        return sum(taken_samples(lab.report(path)) for path in daemon.recordings(jvm)) > 2500

    wait_until(has_filled_the_tables, "half a million frames")
    jvm.ask("wander 16384")
    daemon.stop()

    assert len(daemon.recordings(jvm)) <= 2  # the first samples come before the rate is known
    for path in daemon.recordings(jvm):
        assert lab.report(path)["quality"]["failed_stacks"] == 0
        depths = {stack.count("RandomPaths.wander") for stack in lab.stacks(path, "--view", "alloc")}
        assert depths <= {0, 201}


def test_live_objects_that_outgrow_the_tables_are_thinned_without_bias(lab):
    jvm = marked_jvm(lab, "Crowded", flags=heap(64, 32))
    # At a lower rate the burst of `settle` can coarsen the interval, and then all samples of `keep` fit.
    daemon = start_daemon(lab, interval="4k", samples_per_second=100_000, table_memory="1MiB")
    daemon.wait_until_tracing(jvm).ask("settle")
    jvm.ask("keep 8192")
    wait_until(lambda: len(daemon.recordings(jvm)) > 1 and Helper(jvm.pid).state()["watched"] < 1000, "thinning")
    collect_on_record(lab, daemon, jvm)
    daemon.stop()

    total = lab.report(daemon.recordings(jvm)[-1], "--include", "Crowded.descend")["total"]
    assert total["samples"] < 1000
    assert_covers(total["bytes"], 8 * MIB)
