"""heapsnoop on aarch64, under emulation. That shows no speed, and no fault of memory ordering."""

import json
import platform
import re
import signal
import struct
import tarfile

import pytest
import test_helper_symbols
import test_live
import test_memory
import test_native
import test_off_heap
import test_stacks
import test_virtual_threads
import test_why
import test_why_tree
import test_zgc
from harness import HEAPSNOOP, KIB, MIB, Lab, assert_covers, method_name, site_row
from harness.aarch64 import HEAPSNOOP_AARCH64, Aarch64Lab, Machine
from harness.retention import holders, leak, why
from testbed import workloads
from testbed.cache import PROJECT

pytestmark = pytest.mark.skipif(platform.machine() == "aarch64", reason="the other tests run on aarch64 here")

MACHINES = {
    17: Machine(17),
    # The JVM, its libraries and those of the tests all sign their return addresses.
    21: Machine(21, cpu="max,pauth-impdef=on,sve=off", flags=("-XX:UseBranchProtection=pac-ret",)),
    25: Machine(25, kernel="linux-image-arm64-16k", kernel_suite="trixie"),
}
OLDEST_KERNEL = Machine(17, kernel_suite="bullseye")
EM_AARCH64 = 183


def on(*jdks):
    return lambda test: pytest.mark.full(pytest.mark.parametrize("jdk", jdks or MACHINES)(test))


@pytest.fixture
def lab(jdk):
    """`jdk` is a key of MACHINES, or a machine."""
    with Aarch64Lab(MACHINES.get(jdk, jdk)) as lab:
        lab.boot()
        yield lab


def in_guest(lab, *command):
    return lab.start(*command).finish().stdout


@pytest.mark.parametrize("jdk", [17, pytest.param(OLDEST_KERNEL, marks=pytest.mark.full, id="linux-5.10")])
def test_a_leak_is_found_and_recordings_open_on_both_cpus(lab, jdk):
    jvm = lab.jvm("Leaky", flags=["-Xmx128m", "-Xmn16m"])
    recorder = lab.record(jvm, "--stacks", "verify", "--gc", "-i", "64k")
    for command in ("leak 16", "churn 32"):
        jvm.ask(command)
    recording = recorder.stop()

    live = lab.report(recording)
    test_stacks.assert_verified(live, 500)
    assert method_name(live["rows"][0]["site"]) == "Leaky.leak" and site_row(live, "Leaky.churn") is None
    assert_covers(live["rows"][0]["bytes"], 16 * MIB)
    assert holders(why(lab, jvm, "--tree"))["static Leaky.kept"]["classes"][0]["objects"] == 16 * KIB
    for path in (recording, PROJECT / "tests/recordings/version1.hsnp"):
        assert json.loads(in_guest(lab, HEAPSNOOP, "report", path, "--format", "json")) == lab.report(path)


@on()
@pytest.mark.parametrize("program", ["javac", "h2"])
def test_walker_agrees_with_jvmti_on_real_programs(lab, jdk, program):
    samples = 2000
    workload = workloads.H2_DATABASE if program == "h2" else workloads.Workload(
        workloads.JAVAC.main, (str(PROJECT / "tests/workloads"),))
    # So that a short run has frames of both compilers.
    jvm = lab.jvm(*workload.words(), jars=workload.jars(), flags=["-Xmx256m", "-XX:CompileThresholdScaling=0.5"])
    recorder = lab.record(jvm, "--stacks", "verify", "-i", "16k", "--ring", "64m")
    allocated_bytes = 0
    while allocated_bytes < 1.15 * samples * 16 * KIB:
        allocated_bytes += workloads.work(jvm, 1).allocated_bytes
    test_stacks.assert_verified(lab.report(recorder.stop(), "--view", "alloc", "--top", "1"), samples)


@on(25)
def test_stacks_through_reflection_initializers_and_jni(lab, jdk):
    test_stacks.test_stacks_are_whole_through_reflection_initializers_and_jni(lab, jdk, "tiered")


@on(17, 25)
def test_stacks_through_deoptimized_frames(lab, jdk):
    test_stacks.test_stacks_are_whole_through_deoptimized_frames(lab, jdk, "tiered")


@on(21)
def test_stacks_of_virtual_threads(lab, jdk):
    test_virtual_threads.test_threads_that_parked_before_the_attach_have_whole_stacks(lab, jdk, 500)


@pytest.mark.full
@pytest.mark.parametrize("jdk,flags", [(17, ["-Xint"]), (21, []), (25, ["-Xbatch"])])
def test_native_frames(lab, jdk, flags):
    test_native.test_native_frames_stand_among_the_java_frames(lab, jdk, flags)


@on(21)
def test_native_roots(lab, jdk):
    test_native.test_a_thread_that_native_code_started_has_native_roots(lab, jdk)


@pytest.mark.full
@pytest.mark.parametrize("jdk,collector", [(17, "z"), (21, "parallel"), (25, "shenandoah")])
def test_released_objects_are_told_from_kept_ones(lab, jdk, collector):
    test_live.test_forced_collection_tells_released_objects_from_kept_ones(lab, jdk, collector)


@on(17)
def test_what_keeps_growing_is_a_leak(lab, jdk):
    jvm = lab.jvm("Leaky", flags=["-Xmx128m"])
    recorder = lab.record(jvm, "--gc", "-i", "64k")
    for command in ("leak 3", "churn 4", "gc") * 12:
        jvm.ask(command)
    recorder.signal(signal.SIGINT)  # Its stop() would wait, and the growth would then have ended.
    report = lab.report(recorder.wait().path, "--view", "leaks")
    assert report["verdict"] == "leak"
    assert [method_name(row["site"]) for row in report["rows"]] == ["Leaky.leak"]


@on(21, 25)
def test_generational_zgc(lab, jdk):
    test_zgc.test_the_reports_have_what_they_have_on_g1(lab, jdk)


@pytest.mark.full
@pytest.mark.parametrize("jdk,collector,flags", [
    (17, "z", ["-XX:ZCollectionInterval=1"]), (21, "g1", ["-Xint"]),
    (21, "generational-z", ["-XX:ZCollectionIntervalMajor=1"]), (25, "g1", [])])
def test_why_finds_the_holders_while_the_collector_runs(lab, jdk, collector, flags):
    jvm = lab.jvm("Holders", collector=collector, flags=["-Xmx256m", *flags])
    shapes = ("map", "pool", "local")
    leak(jvm, *shapes)
    tree = why(lab, jvm, "--tree")
    test_why_tree.assert_leaks_found(tree, [test_why_tree.LEAKS[shape] for shape in shapes])
    test_why_tree.assert_adds_up(tree)


@on(17)
def test_why_finds_the_locals_of_a_running_thread(lab, jdk):
    test_why_tree.test_a_running_thread_holds_its_own_and_takes_nothing_from_a_static_field(lab, jdk)


@pytest.mark.full
@pytest.mark.parametrize("jdk,collector", [(21, "g1"), (25, "generational-z")])
def test_why_finds_the_locals_of_parked_virtual_threads(lab, jdk, collector):
    test_why_tree.test_the_locals_of_parked_virtual_threads(lab, jdk, collector, 400)


@on(25)
def test_why_finds_the_holders_of_samples(lab, jdk):
    jvm = lab.jvm("Holders", collector="generational-z", flags=["-Xmx256m"])
    recorder = lab.record(jvm, "-i", "32k")
    jvm.ask("gc")
    leak(jvm, "map")
    jvm.ask("gc")
    test_why.assert_held(why(lab, jvm, "--recording", recorder.path), *test_why.LEAKS["map"])


@on()
def test_the_perf_map_and_the_jitdump_name_the_compiled_code(lab, jdk):
    jvm = lab.jvm("Leaky", flags=["-Xbatch", "-XX:TieredStopAtLevel=1", "-XX:-Inline"])
    jvm.ask("churn 4")
    for name, options in (("map", []), ("dump", ["--jitdump"])):
        in_guest(lab, "cp", lab.heapsnoop("perf-map", jvm.pid, *options).stdout.strip(), name)

    start, size = re.findall(r"^(\w+) (\w+) .*Leaky\.churn", (lab.dir / "map").read_text(), re.MULTILINE)[-1]
    dump = (lab.dir / "dump").read_bytes()
    assert struct.unpack_from("12xI4xI", dump) == (EM_AARCH64, jvm.pid)
    record = dump.index(struct.pack("3Q", int(start, 16), int(start, 16), int(size, 16)))
    name, _, code = dump[record + 32:].partition(b"\0")
    assert b"Leaky.churn" in name
    ret = 0xd65f03c0
    assert ret in struct.unpack_from(f"{int(size, 16) // 4}I", code)


@on(17)
def test_a_jvm_is_launched(lab, jdk):
    recorder = lab.record(lab.java("Leaky"), "-i", "64k")
    recorder.expect("^ready$")
    recorder.ask("churn 32")
    recorder.finish()
    assert_covers(site_row(lab.report(recorder.path, "--view", "alloc"), "Leaky.churn")["bytes"], 32 * MIB)


@pytest.mark.full
@pytest.mark.parametrize("jdk,flags", [(17, []), (21, ["-Xint"]), (25, [])])
def test_blocks_off_the_heap_have_their_java_and_native_frames(lab, jdk, flags):
    test_off_heap.test_a_stack_has_its_java_and_native_frames(lab, jdk, flags)


@on(25)
def test_each_function_off_the_heap_is_sampled_and_its_frees_are_followed(lab, jdk):
    test_off_heap.test_each_function_is_sampled_and_its_frees_are_followed(lab, "glibc")


@on()
def test_memory_finds_each_part(lab, jdk):
    # G1's mark stack counts as another mapping. With pages of 16 KiB, one huge page makes all its 32 MiB resident.
    jvm = lab.jvm("Footprint", flags=["-Xms64m", "-Xmx64m", "-XX:+AlwaysPreTouch", "-Xint", "-XX:MarkStackSize=64k"])
    before = test_memory.memory(lab, jvm.pid)
    for line in ("direct 24", "malloc 256 32", "free-every-other", "threads 20"):
        jvm.ask(line)
    found = test_memory.memory(lab, jvm.pid)
    parts = {name.removesuffix("_bytes"): size for name, size in found["resident"].items()}

    assert parts["heap"] == 64 * MIB and found["direct_buffer_bytes"] == pytest.approx(24 * MIB, abs=64 * KIB)
    assert parts["malloc"] - before["resident"]["malloc_bytes"] == pytest.approx((24 + 8) * MIB, abs=3 * MIB)
    assert found["malloc_free_bytes"] - before["malloc_free_bytes"] == pytest.approx(4 * MIB, abs=2 * MIB)
    assert found["threads"] - before["threads"] == 20 and parts["stacks"] > before["resident"]["stacks_bytes"]
    assert all(parts[part] > 0 for part in ("metaspace", "code", "collector"))
    assert parts["other"] < 5 * MIB and parts["unknown"] < 2 * MIB


@pytest.mark.full
def test_the_helper_loads_on_any_libc_and_has_the_same_probes():
    with Lab() as lab:
        lab.heapsnoop("helper", "--extract", lab.dir)
        helpers = [*lab.dir.glob("*.so"), HEAPSNOOP_AARCH64.parent / "jvmti-map/libheapsnoop.so"]
        here, there = (lab.start("readelf", "--dynamic", "--notes", "--relocs", "--wide", helper).finish().stdout
                       for helper in helpers)
        test_helper_symbols.assert_needs_only_old_glibc_and_musl(lab, helpers[1])

    assert re.findall(r"Name: (\w+)", there) == re.findall(r"Name: (\w+)", here)
    assert "Arguments: 8@x0 8@x1 8@x2 8@x3 8@x4 8@x5" in there
    assert "TLSDESC" not in there


@pytest.mark.full
def test_the_packages_are_for_aarch64():
    with Lab() as lab:
        lab.start("cpack", "--config", HEAPSNOOP_AARCH64.parent / "CPackConfig.cmake", "-B", lab.dir).finish()
        (deb,), (tarball,) = lab.dir.glob("*_arm64.deb"), lab.dir.glob("*-linux-aarch64.tar.gz")
        assert lab.start("dpkg-deb", "--field", deb, "Architecture").finish().stdout == "arm64\n"
        lab.start("dpkg-deb", "--extract", deb, "root").finish()
        with tarfile.open(tarball) as archive:
            archive.extractall(lab.dir / "root")
        for pattern in ("usr/bin/heapsnoop", "heapsnoop-*/heapsnoop"):
            (executable,) = (lab.dir / "root").glob(pattern)
            described = lab.start("readelf", "--file-header", "--dynamic", executable).finish().stdout
            assert "AArch64" in described and "NEEDED" not in described
        assert (lab.dir / "root/usr/share/zsh/vendor-completions/_heapsnoop").read_text().startswith("#compdef")
