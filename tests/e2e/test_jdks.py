"""Every JDK from 11 to the newest early-access build, with every collector and every layout of headers."""

import pytest
from harness import MIB, assert_covers, each_jdk, each_release, site_row
from harness.observing import heap, note_kinds
from harness.scales import cases
from harness.targets import assert_unharmed
from testbed import jdks, programs

MATRIX = [(jdk, collector, headers) for jdk in jdks.ALL for collector in jdks.collectors(jdk)
          for headers in jdks.headers(jdk)]
GENERATIONS_SEEN = ("g1", "parallel", "serial", "generational-z")


@cases("jdk,collector,headers", MATRIX, (jdks.NEWEST, "g1", "compact"), (jdks.NEWEST, "parallel", "compact"),
       (jdks.NEWEST, "generational-z", "plain"))
def test_totals_live_bytes_and_stacks_are_right(lab, jdk, collector, headers):
    jvm = lab.jvm("Leaky", jdk=jdk, collector=collector,
                  flags=["-Xms128m", "-Xmx128m", "-Xbatch", *jdks.headers(jdk)[headers]])
    jvm.ask("churn 16")
    options = ["-i", "64k", "--gc"]
    plain, verifying = lab.record(jvm, *options), lab.record(jvm, *options, "--stacks", "verify")
    for command in ("settle", "churn 192", "leak 24"):
        jvm.ask(command)
    recording = plain.stop()

    live, lifetimes = lab.report(recording), lab.report(recording, "--view", "lifetimes")
    leak = site_row(live, "Leaky.leak")
    assert_covers(leak["bytes"], 24 * MIB)
    assert leak["site"]["line"] == programs.line_of("Leaky.java", "static void leak()")
    assert site_row(live, "Leaky.churn") is None
    assert_covers(site_row(lifetimes, "Leaky.churn")["bytes"], 192 * MIB)
    assert live["allocation"]["jvm_bytes"] == pytest.approx(224 * MIB, rel=0.03)
    assert lifetimes["lifetimes"]["tlab_share"]["estimate"] > 0.9
    born = lifetimes["lifetimes"]["born_bytes"]
    assert max(born, key=born.get) == ("eden" if collector in GENERATIONS_SEEN else "unknown")
    assert "features_off" not in note_kinds(live)
    assert live["quality"]["walked_stacks"] > 3000 and live["quality"]["jvmti_stacks"] == 0

    quality = lab.report(verifying.stop())["quality"]
    assert quality["verified_stacks"] > 3000 and quality["differing_stacks"] == 0
    assert_unharmed(jvm)


@each_release(jdks.NEWEST)
def test_doctor_finds_nothing_missing(lab, jdk):
    jvm = lab.jvm("Idle", jdk=jdk)
    for _ in ("from outside", "with the helper's own checks"):
        assert "ok    layout" in lab.heapsnoop("doctor", jvm.pid).stdout
        lab.heapsnoop("helper", "--load", jvm.pid)


@each_release(jdks.NEWEST)
def test_attaching_needs_no_performance_counters(lab, jdk):
    jvm = lab.jvm("Leaky", jdk=jdk, flags=["-Xmx128m", "-XX:-UsePerfData"])
    recorder = lab.record(jvm, "-i", "64k", "--gc")
    for command in ("settle", "leak 16", "churn 256"):
        jvm.ask(command)
    recording = recorder.stop()

    assert_covers(site_row(lab.report(recording), "Leaky.leak")["bytes"], 16 * MIB)
    assert {"young", "full"} <= {collection["kind"] for collection in lab.report(recording, "--view", "gc")["gc"]}


@each_release(jdks.NEWEST)
def test_interval_zero_sees_every_object_from_the_launch(lab, jdk):
    recording = lab.record(lab.java("FewArrays", 1000, jdk=jdk), "-i", "0").wait().path
    row = site_row(lab.report(recording, "--view", "alloc"), "FewArrays.allocate")
    assert (row["objects"]["estimate"], row["objects"]["low"]) == (1000, 1000)
    assert row["objects"]["high"] == 1000 or jdk == 11  # which can miss objects, and says so


@cases("jdk,headers", [(jdk, headers) for jdk in jdks.ALL if jdk >= 21 for headers in jdks.headers(jdk)],
       (25, "compact"))
def test_humongous_arrays_of_references_are_followed_through_a_last_ditch_gc(lab, jdk, headers):
    command = lab.java("LastDitch", 6_000_000, 2_000_000, "references", jdk=jdk,
                       flags=["-Xmx256m", *jdks.headers(jdk)[headers]])
    recorder = lab.record(command).wait()
    live = lab.report(recorder.path)

    kept_bytes = int(recorder.expect(r"^keeps (\d+)")[1]) * 8_000_016
    row = live["rows"][0]
    assert row["site"]["line"] == programs.line_of("LastDitch.java", "new Object[length]")
    assert row["bytes"]["estimate"] == pytest.approx(kept_bytes, rel=1e-4)
    assert site_row(live, "LastDitch.cacheOne") is None


@pytest.mark.full
def test_value_objects_are_counted_and_their_fate_is_called_unknown(lab):
    jdk = lab.jdk(jdks.EARLY_ACCESS)
    (lab.dir / "Values.java").write_text("""
        public class Values {
            value record Wide(long a, long b, long c, long d, long e, long f) {}
            static final Object[] kept = new Object[1 << 19];
            public static void main(String[] args) {
                for (int i = 0; i < kept.length; i++) kept[i] = new Wide(i, i, i, i, i, i);
                System.gc();
            }
        }""")
    lab.start(jdk.tool("javac"), "--enable-preview", "--release", jdk.version, "Values.java").finish()
    recording = lab.record([jdk.java, "--enable-preview", "-Xint", "-cp", lab.dir, "Values"], "-i", "64k").wait().path

    rows = lab.report(recording, "--view", "alloc", "--by", "class")["rows"]
    assert [row["objects"]["high"] >= 0.8 * (1 << 19) for row in rows if row["class"] == "Values$Wide"] == [True]
    live = lab.report(recording)
    assert live["quality"]["lost_live_bytes"] > 16 * MIB and "lost" in note_kinds(live)


@cases("jdk,compiler", [(11, "-XX:+UseJVMCICompiler"), *((jdk, "-XX:-TieredCompilation") for jdk in jdks.ALL)],
       (jdks.NEWEST, "-XX:-TieredCompilation"))
def test_objects_made_on_the_return_to_an_invalid_frame_have_whole_stacks(lab, jdk, compiler):
    only_hold = ["-XX:CompileCommand=quiet", "-XX:CompileCommand=compileonly,LazyDeopt::hold",
                 "-XX:CompileCommand=compileonly,*Shape::sides", "-XX:CompileCommand=dontinline,LazyDeopt::invalidate"]
    jvm = lab.jvm("LazyDeopt", jdk=jdk, flags=["-XX:+UnlockExperimentalVMOptions", compiler, "-XX:-TieredCompilation",
                                               "-Xbatch", "-Xmx512m", *only_hold])
    recorder = lab.record(jvm, "--stacks", "verify", "-i", "0")
    jvm.ask("run")
    report = lab.report(recorder.stop(), "--view", "alloc", "--top", "0")

    site = site_row(report, "LazyDeopt.hold", "long[]")["site"]
    assert site["line"] == programs.line_of("LazyDeopt.java", "invalidate(name);")
    assert (report["quality"]["differing_stacks"], report["quality"]["failed_stacks"]) == (0, 0)


@each_jdk(17)
def test_interval_zero_is_proved_with_huge_tlabs(lab, jdk):
    flags = [*heap(2048, 1800), "-XX:TLABSize=100m", "-XX:-ResizeTLAB"]
    command = lab.java("FewArrays", 1000, jdk=jdk, collector="parallel", flags=flags)
    recording = lab.record(command, "-i", "0").wait().path
    assert site_row(lab.report(recording, "--view", "alloc"), "FewArrays.allocate")["samples"] == 1000
