"""Allocation estimates against known amounts, where HotSpot's sampler is known to be biased."""

import dataclasses

import pytest
from harness import GIB, KIB, MIB, assert_covers, assert_estimate, each_jdk, site_row
from harness.observing import heap, note_kinds, wait_for_allocation
from harness.scales import cases, scaled
from interval_coverage.kinds import KINDS
from interval_coverage.rounds import play
from testbed import jdks

BIAS = 0.05  # allowed beyond the noise of sampling

SIZE_MIX = {"tiny": 32, "small": KIB, "mid": 32 * KIB, "big": 512 * KIB}
TLABS = {"default": [], "small": ["-XX:TLABSize=32k", "-XX:-ResizeTLAB"], "none": ["-XX:-UseTLAB"]}
# While threads come and go the interval is random, which multiplies the variance by this.
RANDOM_INTERVAL = (4 / 3) ** 2


def assert_site(report, method, true_bytes, size_bytes, allocated_class="byte[]", variance=1):
    row = site_row(report, method, allocated_class)
    interval_bytes = report["recording"]["interval_bytes"] * variance
    assert_estimate(row["bytes"]["estimate"], true_bytes, interval_bytes, bias=BIAS)
    assert_estimate(row["objects"]["estimate"] * size_bytes, true_bytes, interval_bytes, bias=BIAS)
    assert_covers(row["bytes"], true_bytes)


def assert_mix(report, true_bytes, sizes):
    for site, size_bytes in enumerate(sizes):
        assert_site(report, f"Sizes.site{site}", true_bytes, size_bytes)


def mix(jvm, kib, sizes, threads=1, at_once=1):
    jvm.ask(f"mix {threads} {at_once} {kib} {','.join(map(str, sizes))}")


def allocations(lab, recording):
    return lab.report(recording, "--view", "alloc")


@cases("jdk,collector,threads",
       [(jdk, collector, threads) for jdk in jdks.MAIN for collector in ("g1", "parallel") for threads in (1, 64)],
       (11, "g1", 1), (21, "parallel", 64))
def test_size_mix_has_equal_sites(lab, jdk, collector, threads):
    recorder = lab.record(lab.java("SizeMix", threads, jdk=jdk, collector=collector, flags=["-Xmx1g"]))
    report = allocations(lab, recorder.wait().path)

    for site, size_bytes in SIZE_MIX.items():
        assert_site(report, f"SizeMix.{site}", 4 * GIB, size_bytes)
    assert not note_kinds(report) & {"counter_gap", "unseen"}


@each_jdk(17)
def test_idle_threads_are_charged_next_to_nothing(lab, jdk):
    recorder = lab.record(lab.java("IdleThreads", jdk=jdk, flags=["-Xms256m", "-Xmx256m"]))
    report = allocations(lab, recorder.wait().path)

    assert_site(report, "IdleThreads.flood", 16 * GIB, KIB)
    trickle = site_row(report, "IdleThreads.trickle")
    assert trickle is None or trickle["bytes"]["estimate"] < 5 * MIB


@scaled("mib", small=(17, 512), whole=4096)
def test_equal_bytes_get_equal_shares_also_when_thinned_again(lab, jdk, mib):
    sizes = [64, KIB, 256 * KIB, 512 * KIB, 8 * MIB]
    jvm = lab.jvm("Sizes", jdk=jdk, flags=heap(256, 64))
    # The helper runs at the finer interval, and the eBPF program thins its samples for the other recording.
    recorders = [lab.record(jvm, "-i", interval) for interval in ("512k", "2m")]
    mix(jvm, mib * KIB, sizes)

    for recorder in recorders:
        assert_mix(allocations(lab, recorder.stop()), mib * MIB, sizes)


@cases("jdk,tlab,size_bytes",
       [(jdk, tlab, size) for jdk in jdks.MAIN
        for tlab, size in (("default", 1400), ("small", 1400), ("none", 1400), ("small", 16384), ("default", 98304))],
       (11, "small", 1400), (21, "small", 16384), (25, "none", 1400))
def test_sites_are_right_with_any_tlab_setting(lab, jdk, tlab, size_bytes):
    sizes = [24, size_bytes]
    mib = 256 if tlab == "none" else 768
    jvm = lab.jvm("Sizes", jdk=jdk, flags=[*heap(64, 32), *TLABS[tlab]])
    recorder = lab.record(jvm, *(["-i", "128k"] if tlab == "none" else []))
    mix(jvm, mib * KIB, sizes)

    assert_mix(allocations(lab, recorder.stop()), mib * MIB, sizes)


@scaled("threads", small=(21, 4000), whole=20_000)
def test_brief_threads_do_not_vanish(lab, jdk, threads):
    jvm = lab.jvm("Sizes", jdk=jdk, flags=heap(128, 64))
    recorder = lab.record(jvm)
    mix(jvm, 50, [KIB], threads, at_once=16)
    report = allocations(lab, recorder.stop())

    assert_site(report, "Sizes.site0", threads * 50 * KIB, KIB, variance=RANDOM_INTERVAL)
    assert not note_kinds(report) & {"counter_gap", "unseen"}


@each_jdk(21)
def test_threads_that_are_exiting_are_counted_once(lab, jdk):
    def counted_bytes():
        """Unknown if the list of threads changed during each reading."""
        jvm = lab.jvm("Sizes", jdk=jdk, flags=heap(256, 32))
        recorder = lab.record(jvm)
        jvm.ask("keep-together 2000 64 256")
        return allocations(lab, recorder.stop())["allocation"]["jvm_bytes"]

    assert (counted_bytes() or counted_bytes()) < 1.1 * 2000 * 64 * KIB


@scaled("threads", small=(25, 4000), whole=20_000)
def test_brief_threads_with_a_fixed_order_of_sites_beside_a_lasting_one(lab, jdk, threads):
    # HotSpot seeds the one random generator of all threads anew with the address of each thread that starts.
    jvm = lab.jvm("Sizes", jdk=jdk, flags=heap(128, 64))
    recorder = lab.record(jvm)
    jvm.ask(f"requests {threads}")
    report = allocations(lab, recorder.stop())

    for site, kib in enumerate((10, 40, 100)):
        assert_site(report, f"Sizes.site{site}", threads * kib * KIB, KIB, variance=RANDOM_INTERVAL)


@cases("jdk,kind",
       [(jdk, kind) for jdk in jdks.MAIN
        for kind in ("churn-2ms", "churn-25ms", "churn-in-step", "requests", "tasks", "brief-fine")],
       (25, "churn-in-step"), (21, "requests"), (17, "tasks"), (11, "brief-fine"))
def test_sites_are_right_while_threads_reseed_the_sampler(lab, jdk, kind):
    for recording in play(KINDS[kind], lab.jdk(jdk), 2, lab.dir):
        for trial in recording.bytes:
            assert_covers(dataclasses.asdict(trial), trial.truth)


def test_threads_that_drew_before_jdk_11_had_its_logarithms_are_not_overcharged(lab):
    # Half of them drew 355 KiB, which they all pass in one of these rounds.
    for recording in play(KINDS["slow"], lab.jdk(11), 4, lab.dir):
        estimate_bytes = sum(trial.estimate for trial in recording.bytes)
        true_bytes = sum(trial.truth for trial in recording.bytes)
        assert_estimate(max(estimate_bytes, true_bytes), true_bytes, bias=BIAS)


@scaled("millions", small=(25, 25), whole=100)
def test_alternating_classes_have_equal_counts(lab, jdk, millions):
    pairs = millions * 1_000_000
    jvm = lab.jvm("Sizes", jdk=jdk, flags=heap(64, 32))
    recorder = lab.record(jvm)
    jvm.ask(f"alternate {pairs}")
    report = allocations(lab, recorder.stop())

    for size_bytes in (16, 24):
        assert_site(report, "Sizes.alternate", pairs * size_bytes, size_bytes, f"Sizes$Of{size_bytes}")
        row = site_row(report, "Sizes.alternate", f"Sizes$Of{size_bytes}")
        assert_covers(row["objects"], pairs)
        assert_estimate(row["samples"] * 512 * KIB, pairs * size_bytes, bias=BIAS)


@scaled("attaches", small=(17, 3), whole=12)
def test_each_of_repeated_recordings_holds_only_its_own_bytes(lab, jdk, attaches):
    jvm = lab.jvm("Leaky", jdk=jdk, flags=heap(64, 32))
    total_bytes = 0
    for attach in range(attaches):
        jvm.ask("churn 64")
        # A thread may still be on a distance that it drew at the previous interval.
        recorder = lab.record(jvm, "-i", ("512k", "64k")[attach % 2])
        jvm.ask("churn 256")
        report = allocations(lab, recorder.stop())
        assert_site(report, "Leaky.churn", 256 * MIB, KIB)
        total_bytes += report["total"]["bytes"]["estimate"]
    assert_estimate(total_bytes, attaches * 256 * MIB, bias=BIAS)


@each_jdk(21)
@pytest.mark.parametrize("by,view", [("stack", "alloc"), ("stack", "live"), ("thread", "alloc")])
def test_intervals_cover_the_truth_90_to_99_percent_of_the_time(lab, jdk, by, view):
    # Each row is a trial. With 2,000, a coverage of 95 to 97% is over 4.5 sigmas from either bound.
    trials, true_kib = 2000, 64
    jvm = lab.jvm("Sizes", jdk=jdk, flags=heap(256, 32))
    recorder = lab.record(jvm, "-i", "2k", "--ring", "32m", "--gc", "--max-watched", "16384")  # thins `live`
    jvm.ask(f"keep-{'apart' if by == 'stack' else 'together'} {trials} {true_kib} 256")
    report = lab.report(recorder.stop(), "--view", view, "--by", by)

    rows = [row for row in report["rows"]
            if (row["stack"][-1]["method"] == "site0" if by == "stack" else row["thread"]["name"] == "worker")]
    covering = sum(row["bytes"]["low"] <= true_kib * KIB <= row["bytes"]["high"] for row in rows)
    assert 0.90 <= covering / trials <= 0.99
    assert view == "alloc" or report["quality"]["evicted_samples"] > 0


@each_jdk(11, 25)
def test_report_reconciles_with_the_jvm_s_counter_and_heap(lab, jdk):
    # Otherwise a full collection may leave dead objects in place, and count them as used.
    jvm = lab.jvm("Leaky", jdk=jdk, collector="serial", flags=[*heap(256, 32), "-XX:MarkSweepDeadRatio=0"])
    jvm.ask("leak 48")
    jvm.ask("gc")
    recorder = lab.record(jvm, "--gc", "-i", "64k")
    jvm.ask("leak 64")
    jvm.ask("churn 448")
    report = lab.report(recorder.stop())

    own_bytes = 8 * MIB  # at most, of the JVM and of the program's list
    assert 512 * MIB <= report["allocation"]["jvm_bytes"] <= 513 * MIB
    assert_covers(report["allocation"]["sampled_at_count"]["bytes"], report["allocation"]["jvm_bytes"])
    assert 0 <= report["heap"]["used_at_start_bytes"] - 48 * MIB <= own_bytes
    assert 0 <= report["heap"]["used_at_end_bytes"] - 112 * MIB <= own_bytes
    # What predates the recording is a difference, and has the noise of the 64 MiB that are live.
    assert_estimate(report["heap"]["used_at_end_bytes"] - report["heap"]["predating_bytes"], 64 * MIB, 64 * KIB)
    assert not note_kinds(report) & {"counter_gap", "unseen", "lost", "outside_heap"}


@pytest.mark.parametrize("windows", [2, pytest.param(20, marks=pytest.mark.full)])
def test_live_tracking_does_not_spoil_the_allocation_profile(lab, windows):
    jvm = lab.jvm("Leaky", flags=heap(256, 32))
    with_live, without_live = (lab.record(jvm, "-i", "64k", *options) for options in ([], ["--no-live"]))
    jvm.ask("settle")
    jvm.ask("leak 32")
    for window in range(1, windows + 1):
        jvm.ask("churn 64")
        wait_for_allocation(lab, with_live, 40 + window * 64)
    recording, plain = with_live.stop(), without_live.stop()

    live = lab.stacks(recording)
    assert all(stack[0] == "Leaky.main" for stack in live if stack[-2].startswith("Leaky."))
    assert not [stack for stack in live if any(frame.startswith("[") for frame in stack)]
    assert_estimate(sum(size for stack, size in live.items() if "Leaky.leak" in stack), 32 * MIB, 64 * KIB)
    for report in (allocations(lab, recording), allocations(lab, plain)):
        assert_site(report, "Leaky.leak", 32 * MIB, KIB)
        assert_site(report, "Leaky.churn", windows * 64 * MIB, KIB)
