"""--off-heap leaves the JVM as it found it."""

import platform
import random
import re
import signal
import time
from pathlib import Path

import pytest
from harness import KIB, MIB, assert_covers, assert_estimate
from harness.off_heap import ALLOCATORS, held_bytes, native, put_plugin, start_mallocs
from harness.targets import assert_unharmed, refusal
from testbed import artifacts
from testbed.cache import HEAPSNOOP, PROJECT
from testbed.helper import Helper
from testbed.process import wait_until


def protections(jvm):
    """Of libjvm's and libc's mappings."""
    maps = Path(f"/proc/{jvm.pid}/maps").read_text()
    return re.findall(r"^(\S+ \S+) .*/lib(?:jvm|c)\.so", maps, re.MULTILINE)


def wait_until_undone(jvm):
    wait_until(lambda: jvm.ask("redirected") == "false", "the redirection to end")
    wait_until(lambda: Helper(jvm.pid).state()["off_heap_watched"] == 0, "the helper to drop its blocks")


def test_a_library_that_takes_the_place_of_another_is_not_named_for_it(lab):
    first = put_plugin(lab.dir / "libfirst.so", b"first_version")
    second = put_plugin(lab.dir / "libsecond.so", b"never_entered")
    jvm = start_mallocs(lab)
    recorder = lab.record(jvm, "--off-heap", "-i", "16k")
    recorder.signal(signal.SIGSTOP)
    jvm.ask(f"replace {first} {second}")
    recorder.signal(signal.SIGCONT)
    stacks = str(lab.stacks(recorder.stop(), "--off-heap", "--view", "alloc"))
    assert "'Mallocs.visit', '[native frames missing]'" in stacks and "never_entered" not in stacks


@pytest.mark.parametrize("written", ["libplugin.so", "renamed.so"])
def test_a_library_that_is_replaced_at_its_path_gets_its_new_names(lab, written):
    jvm = start_mallocs(lab)
    recorder = lab.record(jvm, "--off-heap", "-i", "16k")
    for name in "first_version", "later_version":
        path = put_plugin(lab.dir / written, name.encode()).rename(lab.dir / "libplugin.so")
        wait_until(lambda: jvm.ask(f"visit {path} 1200") == "true"
                   and name in str(lab.stacks(recorder.path, "--off-heap", "--view", "alloc")), name, timeout_s=30)
    recorder.stop()


def test_an_operator_new_that_fails_calls_the_handler_and_throws(lab):
    jvm = start_mallocs(lab)
    assert jvm.ask("too-much") == "handler bad_alloc"
    lab.record(jvm, "--off-heap")
    assert jvm.ask("too-much") == "handler bad_alloc"


def test_libstdcxx_goes_on_calling_a_programs_own_operators(lab):
    jvm = start_mallocs(lab, preloaded=native("operators"))
    assert jvm.ask(f"own-operators {native('operators')} array") == "true"
    lab.record(jvm, "--off-heap")
    assert jvm.ask(f"own-operators {native('operators')} array") == "true"


def test_a_library_that_is_loaded_later_keeps_its_own_operators(lab):
    jvm = start_mallocs(lab)
    lab.record(jvm, "--off-heap")
    assert jvm.ask(f"own-operators {native('operators')} single") == "true"


def test_samples_of_a_busy_size_are_batched_and_keep_their_native_frames(lab):
    jvm = start_mallocs(lab, jdk=21)
    recorder = lab.record(jvm, "--off-heap")
    jvm.ask(f"churn 20000 {16 * KIB}")
    assert Helper(jvm.pid).state()["copied_stacks"] > 100
    stacks = lab.stacks(recorder.stop(), "--off-heap", "--view", "alloc")
    churned = {stack: size for stack, size in stacks.items() if "Mallocs.churn" in stack}
    assert {stack[-2] for stack in churned} == {"Java_Mallocs_churn"}
    assert_estimate(sum(churned.values()), 20000 * 16 * KIB, 512 * KIB)


def test_the_hooks_stand_in_for_the_plain_operators_until_the_lease_ends(lab):
    jvm = start_mallocs(lab)
    assert jvm.ask("operators-redirected") == "false"
    recorder = lab.record(jvm, "--off-heap")
    assert jvm.ask("operators-redirected") == "true"
    recorder.kill()
    wait_until(lambda: jvm.ask("operators-redirected") == "false", "the redirection to end")


def test_operator_new_notices_a_block_that_was_freed_through_a_pointer(lab):
    jvm = start_mallocs(lab)
    recorder = lab.record(jvm, "--off-heap")
    jvm.ask(f"replace-unseen 4000 {16 * KIB}")
    assert held_bytes(lab, recorder.stop(), "Java_Mallocs_churnByPointer") < 4 * MIB


def test_a_dlclose_takes_no_frames_from_the_libraries_that_were_there_before(lab):
    jvm = start_mallocs(lab)
    recorder = lab.record(jvm, "--off-heap")
    recorder.signal(signal.SIGSTOP)
    jvm.ask(f"leak malloc 1 {16 * MIB}")
    jvm.ask(f"visit {native('plugin')} 0")
    recorder.signal(signal.SIGCONT)
    assert held_bytes(lab, recorder.stop(), "Java_Mallocs_keep") >= 16 * MIB


def test_the_last_blocks_of_a_jvm_that_is_killed_are_all_there(lab):
    jvm = start_mallocs(lab)
    recorder = lab.record(jvm, "--off-heap", "-i", "1k")
    jvm.ask(f"leak malloc 1 {32 * KIB}")
    jvm.ask(f"leak malloc 20 {32 * KIB}")
    jvm.kill()
    rows = lab.report(recorder.wait().path, "--off-heap", "--view", "alloc", "--by", "class")["rows"]
    assert sum(row["bytes"]["estimate"] for row in rows) >= 21 * 32 * KIB


@pytest.mark.full
@pytest.mark.parametrize("options", [[], ["--gc"]], ids=str)
def test_samples_that_wait_when_the_recording_stops_are_in_it(lab, options):
    jvm = start_mallocs(lab)
    held = 0
    for _ in range(30):
        recorder = lab.record(jvm, "--off-heap", "-i", "512k", *options)
        jvm.ask(f"leak malloc 380 {64 * KIB}")
        held += held_bytes(lab, recorder.stop(), "Mallocs.leak")
        jvm.ask("release 380")
    assert Helper(jvm.pid).state()["copied_stacks"] > 500
    assert_estimate(held, 30 * 380 * 64 * KIB)


def test_the_redirection_ends_with_the_last_lease(lab):
    jvm = start_mallocs(lab)
    before = protections(jvm)
    heap_only, first, second = lab.record(jvm), lab.record(jvm, "--off-heap"), lab.record(jvm, "--off-heap")
    first.kill()
    jvm.ask(f"leak malloc 1 {16 * MIB}")
    assert (jvm.ask("redirected"), protections(jvm)) == ("true", before)
    assert held_bytes(lab, second.stop(), "Mallocs.leak") >= 16 * MIB
    wait_until_undone(jvm)
    jvm.ask("release 1")
    assert protections(jvm) == before
    assert not [stack for stack in lab.stacks(heap_only.stop(), "--view", "alloc") if stack[-1] == "malloc"]


@pytest.mark.parametrize("allocator,rounds", [
    ("glibc", 4), pytest.param("glibc", 500, marks=pytest.mark.full),
    *(pytest.param(allocator, 50, marks=pytest.mark.full) for allocator in ALLOCATORS if allocator != "glibc")])
def test_attaches_and_kills_under_load(lab, allocator, rounds):
    jvm = start_mallocs(lab, allocator)
    jvm.ask(f"stress {native('plugin')}")
    delays = random.Random(1)
    for attach in range(rounds):
        recorder = lab.record(jvm, "--off-heap", "-i", delays.choice(["4k", "512k"]))
        time.sleep(delays.uniform(0, 0.1))
        recorder.kill() if attach % 4 != 3 else recorder.stop()
        recorder.path.unlink()
        if attach % 2 == 0:
            wait_until(lambda: jvm.ask("redirected") == "false", "the redirection to end")
    wait_until_undone(jvm)
    done = int(jvm.ask("rounds"))
    wait_until(lambda: int(jvm.ask("rounds")) > done + 10 > 10, "the program to go on")
    assert jvm.ask("ping") == "pong"


def test_a_childs_blocks_are_not_the_jvms(lab):
    jvm = start_mallocs(lab)
    recorder = lab.record(jvm, "--off-heap")
    assert [jvm.ask("fork") for _ in range(3)] == ["true"] * 3
    assert held_bytes(lab, recorder.stop(), "Mallocs.fork", "--view", "alloc") < MIB


@pytest.mark.full
def test_a_child_finds_the_list_of_libraries_unlocked(lab):
    jvm = start_mallocs(lab)
    lab.record(jvm, "--off-heap")
    assert jvm.ask("fork-during-lookups 2000") == "true"


@pytest.mark.full
def test_a_full_table_is_thinned_without_bias(lab):
    jvm = start_mallocs(lab)
    recorder = lab.record(jvm, "--off-heap", "-i", "1k", "--ring", "256m")
    for _ in range(32):
        jvm.ask(f"leak malloc 1024 {4 * KIB}")
        jvm.ask(f"leak mmap 256 {4 * KIB}")
    recording = recorder.stop()
    report = lab.report(recording, "--off-heap", "--include", "Mallocs.leak")
    assert report["quality"]["evicted_samples"] > 0
    assert_covers(report["total"]["bytes"], 160 * MIB)


@pytest.mark.full
def test_another_profilers_redirection_is_left_alone(lab):
    agent = f"-agentpath:{artifacts.async_profiler_library()}=start,nativemem=1m,file={lab.dir}/other.jfr,loglevel=none"
    jvm = lab.jvm("Idle", flags=[agent])
    refusal(lab.start(HEAPSNOOP, "record", jvm.pid, "--off-heap"), "cannot redirect malloc")
    assert_unharmed(jvm)


@pytest.mark.full
@pytest.mark.parametrize("compiler", ["musl-gcc", "gcc"])
def test_the_hooks_count_each_call_once_on_either_libc(lab, compiler):
    """With no JVM, since the registries have none for musl."""
    helper, include = PROJECT / "jvmti-map", lab.jdk().home / "include"
    sources = [*helper.glob("off_heap/*.cpp"), *helper.glob("off_heap_*.cpp"), helper / "instances.cpp",
               helper / "sampling" / "sample_batcher.cpp"]
    lab.start("g++", "-std=c++20", "-O2", "-shared", "-fPIC", "-nostdlib", "-fno-exceptions", "-fno-rtti",
              "-fvisibility=hidden", "-Wl,-z,now", f"-I{PROJECT}", f"-I{helper}/arch/{platform.machine()}",
              f"-I{include}", f"-I{include}/linux", *(f"-include{source}" for source in sources),
              PROJECT / "tests" / "musl" / "hooks.cpp", "-o", "hooks.so").finish()
    lab.start(compiler, "-fno-builtin", "-fPIE", "-pie", PROJECT / "tests" / "musl" / "host.c", "-o", "host").finish()
    counts = dict(map(str.split, lab.start(lab.dir / "host", lab.dir / "hooks.so").finish().stdout.splitlines()))
    left = int(counts.pop("left"))
    assert counts == {**dict.fromkeys(counts, "1"), "afterwards": "0"} and len(counts) == 10
    assert left == (0 if compiler == "musl-gcc" else 1)  # glibc's buffer for stdout
