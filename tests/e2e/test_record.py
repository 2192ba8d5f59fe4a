"""How recordings end, share a JVM and share the eBPF programs, and that they stand alone afterwards."""

import os
import pwd
import shlex
import shutil
import signal
import time

import pytest
from harness import GIB, HEAPSNOOP, KIB, MIB, assert_covers, assert_estimate, each_jdk, site_row
from harness.processes import bpf_program_ids

INTERVALS = {"128k": 128 * KIB, "2m": 2 * MIB}


def test_recording_ends_after_its_duration(lab):
    jvm = lab.jvm("Idle")
    report = lab.report(lab.record(jvm, "-d", "300ms").wait().path)

    assert report["ending"]["kind"] == "duration"
    assert report["recording"]["duration_ns"] >= 300e6
    assert (report["jvm"]["pid"], report["jvm"]["main"], report["jvm"]["collector"]) == (jvm.pid, "Idle", "G1")
    assert jvm.ask("ping") == "pong"


@pytest.mark.parametrize("stop,ending", [
    pytest.param(lambda recorder, jvm: recorder.signal(signal.SIGINT), "interrupted", id="ctrl-c"),
    pytest.param(lambda recorder, jvm: recorder.signal(signal.SIGTERM), "interrupted", id="sigterm"),
    pytest.param(lambda recorder, jvm: jvm.finish(), "exited", id="jvm-exits"),
])
def test_record_prints_the_top_sites_and_its_file_at_the_end(lab, stop, ending):
    jvm = lab.jvm("Leaky", collector=None)
    recorder = lab.record(jvm)
    for command in ("leak 64", "churn 256", "gc"):
        jvm.ask(command)
    stop(recorder, jvm)
    recorder.wait()

    assert "Leaky.leak" in recorder.stdout and "Leaky.churn" in recorder.stdout
    assert recorder.path.name in recorder.stdout + recorder.stderr
    assert lab.report(recorder.path)["ending"]["kind"] == ending


def assert_totals(lab, recording, interval_bytes, churn_bytes, leak_bytes):
    churn = site_row(lab.report(recording, "--view", "alloc"), "Leaky.churn")
    assert_estimate(churn["bytes"]["estimate"], churn_bytes, interval_bytes)
    # It has the samples of its own interval, not those of the other recording.
    assert_estimate(churn["samples"] * (interval_bytes + KIB / 2), churn_bytes, interval_bytes)
    assert_covers(site_row(lab.report(recording), "Leaky.leak")["bytes"], leak_bytes)


@each_jdk(17, 25)
def test_two_recordings_at_different_intervals_are_both_right(lab, jdk):
    jvm = lab.jvm("Leaky", jdk=jdk, flags=["-Xmx1g"])
    recorders = {interval: lab.record(jvm, "-i", interval) for interval in INTERVALS}
    for command in ("leak 256", "churn 1024", "gc"):
        jvm.ask(command)

    for interval, recorder in recorders.items():
        assert_totals(lab, recorder.stop(), INTERVALS[interval], 1 * GIB, 256 * MIB)


@each_jdk(21)
@pytest.mark.parametrize("killed,kept", [("128k", "2m"), ("2m", "128k")])
def test_killing_one_recording_leaves_the_other_unchanged(lab, jdk, killed, kept):
    jvm = lab.jvm("Leaky", jdk=jdk, flags=["-Xmx1g"])
    victim = lab.record(jvm, "-i", killed)
    survivor = lab.record(jvm, "-i", kept)
    jvm.ask("leak 128")
    jvm.ask("churn 512")
    victim.kill()
    for command in ("leak 128", "churn 512", "gc"):
        jvm.ask(command)

    assert_totals(lab, survivor.stop(), INTERVALS[kept], 1 * GIB, 256 * MIB)
    jvm.finish()


def test_one_set_of_programs_serves_two_jvms(lab):
    leaks_mib = {11: 64, 25: 256}  # The two JDKs lay out their frames differently.
    script = ""
    for jdk in leaks_mib:
        os.mkfifo(lab.dir / f"input-{jdk}")
        script += f"{shlex.join(lab.java('Leaky', jdk=jdk, flags=['-Xmx1g']))} < input-{jdk} &\n"
    (lab.dir / "two.sh").write_text(f"{script}wait\n")
    recorder = lab.start(HEAPSNOOP, "record", "-o", "two.hsnp", "--", "sh", "two.sh")

    # Each JVM starts once its input is opened.
    with open(lab.dir / "input-11", "r+b", buffering=0) as first:
        recorder.expect(r"^ready$")
        programs_for_one = bpf_program_ids(recorder.pid)
        with open(lab.dir / "input-25", "r+b", buffering=0) as second:
            recorder.expect(r"^ready\nready$")
            assert programs_for_one and bpf_program_ids(recorder.pid) == programs_for_one
            for pipe, mib in zip((first, second), leaks_mib.values()):
                pipe.write(f"leak {mib}\ngc\n".encode())
    recorder.wait()

    reports = {int(report["jvm"]["java_version"][:2]): report for report in map(lab.report, lab.dir.glob("*.hsnp"))}
    assert reports.keys() == leaks_mib.keys()
    for jdk, report in reports.items():
        assert_covers(site_row(report, "Leaky.leak")["bytes"], leaks_mib[jdk] * MIB)


def test_gc_samples_a_slow_jvm_more_finely_unless_the_samples_may_keep_garbage(lab):
    recorders = [lab.record(lab.jvm("Ticking", "weak"), "--gc", "-d", "6s", *options) for options in ([], ["--live"])]
    refined, as_asked = (lab.report(recorder.wait().path, "--view", "alloc")["allocation"]["sampled"]
                         for recorder in recorders)
    assert refined["bytes"]["estimate"] / refined["samples"] < 256 * KIB
    # A thread's first sample may stand for less.
    assert as_asked["bytes"]["estimate"] / as_asked["samples"] > 400 * KIB


def test_a_second_recording_in_the_same_second_gets_a_name_of_its_own(lab):
    jvm = lab.jvm("Idle")
    for second in range(60):
        stamp = time.strftime("%Y%m%d-%H%M%S", time.localtime(time.time() + second))
        (lab.dir / f"heapsnoop-{stamp}-{jvm.pid}.hsnp").touch()
    lab.heapsnoop("record", jvm.pid, "-d", "100ms")
    assert [path.name[-7:] for path in lab.dir.glob("*.hsnp") if path.stat().st_size] == ["-2.hsnp"]


def test_report_needs_neither_root_nor_the_jvm(lab):
    jvm = lab.jvm("Leaky")
    recorder = lab.record(jvm, "--gc")
    jvm.ask("hidden-leak 16")
    recording = recorder.stop()
    commands = [["report", recording, "--view", view, "--format", form]
                for view, form in (("live", "text"), ("alloc", "json"), ("garbage", "collapsed"))]
    as_root = [lab.heapsnoop(*command).stdout for command in commands]
    jvm.finish()

    nobody = pwd.getpwnam("nobody")
    os.chown(recording, nobody.pw_uid, nobody.pw_gid)
    copy = shutil.copy(HEAPSNOOP, lab.dir)  # The build may lie in a private directory.
    as_nobody = [lab.start(copy, *command, user=nobody.pw_uid, group=nobody.pw_gid, extra_groups=[]).finish().stdout
                 for command in commands]
    assert as_nobody == as_root
    assert "Leaky.leak" in as_root[0]
    # What `record` worked out as the events arrived is what `report` works out from the file.
    leak_row = next(line for line in as_root[0].splitlines() if "Leaky.leak" in line)
    assert leak_row.split() in [line.split() for line in recorder.stdout.splitlines()]
