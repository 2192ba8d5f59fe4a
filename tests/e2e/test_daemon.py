"""Which JVMs the daemon traces, and how it starts, reloads and stops."""

import os
import re
import signal
import time

import pytest
from harness import HEAPSNOOP, MIB, assert_covers, each_jdk, site_row, wait_until
from harness.daemon import collect_on_record, daemon_options, marked_jvm, start_daemon, write_config
from harness.observing import heap, jcmd
from harness.processes import bpf_program_ids, suspend
from harness.receivers import metric
from harness.targets import helpers_in
from testbed import programs
from testbed.artifacts import async_profiler_library
from testbed.helper import Helper


def leaky(lab, *flags, **java_options):
    return marked_jvm(lab, "Leaky", flags=[*heap(256, 32), *flags], **java_options)


def wait_for_refusal(daemon, jvm):
    return daemon.expect(rf"^not tracing process {jvm.pid} \(\S+\): (.*)", "stderr")[1]


def assert_kept(lab, recording, mib):
    assert_covers(site_row(lab.report(recording), "Leaky.leak")["bytes"], mib * MIB)


def test_jvms_are_found_as_they_start_and_end_and_share_one_program(lab):
    early = leaky(lab, jdk=11)
    daemon = start_daemon(lab)
    late = leaky(lab, jdk=25)
    for jvm, mib in ((early, 32), (late, 96)):
        daemon.wait_until_tracing(jvm).ask(f"leak {mib}")
        jvm.ask("gc")
    assert len(bpf_program_ids(daemon.pid)) == 2  # the probes' and the exits'

    early.finish()
    daemon.expect(rf"^process {early.pid} has ended", "stderr")
    daemon.stop()
    Helper(late.pid).wait_until_idle()
    for jvm, mib, ending in ((early, 32, "exited"), (late, 96, "interrupted")):
        (recording,) = daemon.recordings(jvm)
        assert_kept(lab, recording, mib)
        assert lab.report(recording)["ending"]["kind"] == ending


def test_each_jvm_that_is_left_alone_has_a_reason_and_is_untouched(lab):
    unmatched = lab.jvm("Idle")
    excluded = leaky(lab, "-Dsecret=hunter2")
    closed = leaky(lab, "-XX:+DisableAttachMechanism")
    profiled = leaky(lab, f"-agentpath:{async_profiler_library()}")
    wanted = leaky(lab)
    reasons = {unmatched: "match|include", excluded: "exclude", closed: "-agentpath", profiled: "async-profiler"}

    config = write_config(lab, exclude=["-Dsecret="])
    listing = lab.heapsnoop("daemon", "--dry-run", "--config", config, *daemon_options(lab)).stdout
    assert f"{wanted.pid} (Leaky) would be traced as Leaky\n" in listing
    for jvm, reason in reasons.items():
        assert re.search(rf"^{jvm.pid} \S+ would not be traced: .*({reason})", listing, re.MULTILINE)
    assert not helpers_in(wanted.pid) and not (lab.dir / "store").exists()

    daemon = start_daemon(lab, exclude=["-Dsecret="])
    daemon.wait_until_tracing(wanted)
    for jvm, reason in reasons.items():
        assert re.search(reason, wait_for_refusal(daemon, jvm))
        assert not helpers_in(jvm.pid)
    assert "hunter2" not in daemon.stderr + listing


def test_a_young_jvm_is_left_alone_until_it_has_come_of_age(lab):
    daemon = start_daemon(lab, min_age="3s")
    started = time.monotonic()
    daemon.wait_until_tracing(leaky(lab))
    assert time.monotonic() - started > 2.9


def test_sighup_applies_new_rules_and_keeps_the_old_ones_after_a_mistake(lab):
    red, blue = leaky(lab, "-Dteam=red"), leaky(lab, "-Dteam=blue")
    daemon = start_daemon(lab, exclude=["team=blue"])
    daemon.wait_until_tracing(red)

    write_config(lab, exclude=["team=red"], windw="1s")
    daemon.signal(signal.SIGHUP)
    assert "windw" in daemon.expect("^not reloaded: (.*)", "stderr")[1]
    assert Helper(red.pid).state()["leases"] == 1

    write_config(lab, exclude=["team=red"])
    daemon.signal(signal.SIGHUP)
    daemon.wait_until_tracing(blue)
    Helper(red.pid).wait_until_idle()
    assert lab.report(daemon.recordings(red)[-1])["ending"]["kind"] == "interrupted"


def test_stuck_and_very_busy_jvms_do_not_starve_another(lab):
    stuck_before, stuck_later, calm = leaky(lab), leaky(lab), leaky(lab)
    busy = marked_jvm(lab, "TightLoop", 1000, 2, flags=heap(64, 32))
    suspend(stuck_before.pid)
    daemon = start_daemon(lab)
    for jvm in (stuck_later, calm, busy):
        daemon.wait_until_tracing(jvm)
    suspend(stuck_later.pid)
    busy.send("run 1000000")

    calm.ask("leak 64")
    calm.ask("gc")
    assert "stopped" in wait_for_refusal(daemon, stuck_before)
    daemon.stop()
    (recording,) = daemon.recordings(calm)
    assert_kept(lab, recording, 64)
    assert lab.report(recording)["quality"]["lost_samples"] == 0
    stuck_later.signal(signal.SIGCONT)
    Helper(stuck_later.pid).wait_until_idle()


def flooded_daemon(lab):
    library = programs.native_library(programs.UPCALLS.with_name("flood.cpp"))
    hostile, calm = marked_jvm(lab, "Flood", library), leaky(lab)
    daemon = start_daemon(lab)
    for jvm in (hostile, calm):
        daemon.wait_until_tracing(jvm)
    hostile.send(f"flood {Helper(hostile.pid).address_of('heapsnoop_probe_alloc')}")
    return daemon, hostile, calm


def test_a_jvm_that_floods_the_daemon_with_nonsense_harms_no_other(lab):
    daemon, hostile, calm = flooded_daemon(lab)
    calm.ask("leak 64")
    collect_on_record(lab, daemon, calm)
    daemon.stop()

    assert_kept(lab, daemon.recordings(calm)[0], 64)
    assert lab.report(daemon.recordings(calm)[0])["quality"]["lost_samples"] == 0
    assert lab.report(daemon.recordings(hostile)[0])["quality"]["failed_stacks"] > 1000


@pytest.mark.full
def test_a_jvm_that_keeps_flooding_is_dropped(lab):
    daemon, hostile, calm = flooded_daemon(lab)
    assert "over half of the daemon's time" in wait_for_refusal(daemon, hostile)
    wait_until(lambda: metric(daemon, "heapsnoop_untraced_jvms", kind="too_costly") == 1, "the JVM to be listed")
    Helper(hostile.pid).wait_until_idle()
    assert Helper(calm.pid).state()["leases"] == 1


def test_settings_from_a_pipe_are_refused(lab):
    os.mkfifo(lab.dir / "pipe")
    assert "only once" in lab.heapsnoop("daemon", "--config", "pipe", *daemon_options(lab), status=1).stderr


@each_jdk(21)
def test_on_its_budget_it_samples_coarsely_and_its_intervals_still_cover(lab, jdk):
    jvm = marked_jvm(lab, "Paced", jdk=jdk, flags=heap(64, 32))
    daemon = start_daemon(lab, samples_per_second=50)
    allocated_bytes = int(daemon.wait_until_tracing(jvm).ask("fast 4"))
    daemon.stop()
    row = site_row(lab.report(daemon.recordings(jvm)[0], "--view", "alloc"), "Paced.fast")

    assert row["samples"] < allocated_bytes / (512 << 10) / 3
    assert_covers(row["bytes"], allocated_bytes)


def test_a_killed_daemon_lets_go_and_its_successor_starts_a_new_history(lab):
    jvm = leaky(lab)
    first = start_daemon(lab)
    first.wait_until_tracing(jvm).ask("leak 64")
    first.kill()
    Helper(jvm.pid).wait_until_idle()

    second = start_daemon(lab)
    second.wait_until_tracing(jvm).ask("leak 32")
    jvm.ask("gc")
    second.stop()
    assert_kept(lab, second.recordings(jvm)[0], 32)
    assert lab.report(second.recordings(jvm)[0])["heap"]["predating_bytes"] > 48 * MIB


def test_a_profiler_that_comes_later_can_have_the_sampler_once_the_daemon_has_gone(lab):
    jvm = leaky(lab)
    daemon = start_daemon(lab)
    daemon.wait_until_tracing(jvm)
    daemon.stop()
    Helper(jvm.pid).wait_until_idle()
    library = async_profiler_library()
    assert "return code: 0" in jcmd(lab, jvm, "JVMTI.agent_load", library, '"start,alloc=64k,live"')


@pytest.mark.parametrize("windows", [4, pytest.param(18, marks=pytest.mark.full)])
def test_a_leak_climbs_across_files_while_allocation_in_each_stays_flat(lab, windows):
    jvm = leaky(lab)
    daemon = start_daemon(lab, rotate_every="1s", interval="128k")
    daemon.wait_until_tracing(jvm).ask("settle")
    for step in range(1, windows + 1):
        jvm.ask("leak 8")
        collect_on_record(lab, daemon, jvm)
        assert_kept(lab, daemon.wait_for_rotation(jvm), 8 * step)
    daemon.stop()

    totals = [lab.report(path, "--view", "alloc", "--exclude", "Commands.settle")["total"]["bytes"]
              for path in daemon.recordings(jvm)]
    assert all(total["low"] < 12 * MIB for total in totals)
    assert_kept(lab, daemon.recordings(jvm)[-1], 8 * windows)


def test_without_privileges_it_says_so_before_it_makes_its_directory(lab):
    command = ["setpriv", "--bounding-set=-all", "--inh-caps=-all", HEAPSNOOP, "daemon", *daemon_options(lab)]
    assert "CAP_" in lab.start(*command).finish(1).stderr
    assert not (lab.dir / "store").exists()
