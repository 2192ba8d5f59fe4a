"""`heapsnoop why --tree`: exact retained sizes, and the holders that it opens on."""

import re

import pytest
from harness import KIB, MIB, assert_covers, containers, each_collector, each_jdk, each_release
from harness.observing import heap
from harness.retention import KEEP_SOFT, LEAK_MIB, holders, leak, top_branches, why
from harness.scales import cases
from harness.targets import helpers_in

ARRAYS = LEAK_MIB * KIB
LEAKS = {
    "map": "static Sessions.byId",
    "list": "static Holders.backlog",
    "rally": "static Holders.rally",
    "listeners": "Bus.listeners",
    "loaders": "static Holders.plugins",
    "pool": "Entry.value (Holders.perThread)",
    "local": "local in Holders.holdInLocal (Thread-#)",
}


def arrays_of(holder):
    return {part["class"]: part["objects"] for part in holder["classes"]}["byte[]"]


def assert_leaks_found(tree, names):
    for name in names:
        holder = holders(tree)[name]
        # Each of the loaders has a few arrays of its own, for names.
        assert arrays_of(holder) == ARRAYS or "plugins" in name and ARRAYS <= arrays_of(holder) <= ARRAYS + 100, name
        assert LEAK_MIB * MIB < holder["retained"]["bytes"] < 1.2 * LEAK_MIB * MIB


def assert_adds_up(tree):
    sums = [sum(part["bytes"] for part in branch["classes"]) for branch in tree["tree"]]
    for branch in tree["tree"]:
        if branch["parent"] is not None:
            sums[branch["parent"]] += branch["retained"]["bytes"]
    assert sums == [branch["retained"]["bytes"] for branch in tree["tree"]]
    tops = [branch["retained"]["bytes"] for branch in tree["tree"] if branch["parent"] is None]
    assert sum(tops) == tree["heap_used_bytes"]


def assert_right_under_load(lab, jvm, searches):
    leak(jvm, *LEAKS)
    jvm.ask("keep-churning")
    for _ in range(searches):
        tree = why(lab, jvm, "--tree")
        assert_leaks_found(tree, LEAKS.values())
        assert_adds_up(tree)
    assert jvm.ask("ping") == "pong" and not helpers_in(jvm.pid)


@each_collector((11, "z"), (17, "parallel"), (21, "z"), (25, "generational-shenandoah"), (27, "generational-z"))
def test_holders_while_the_collector_runs_and_attach_is_off(lab, jdk, collector, request):
    # These make the concurrent collectors move objects all the time.
    restless = {"z": ["-XX:ZCollectionInterval=1"], "generational-z": ["-XX:ZCollectionIntervalMajor=0.05"],
                "shenandoah": ["-XX:+UnlockDiagnosticVMOptions", "-XX:ShenandoahGCHeuristics=aggressive"]}
    jvm = lab.jvm("Holders", jdk=jdk, collector=collector,
                  flags=["-Xmx256m", "-XX:+DisableAttachMechanism", *restless.get(collector, [])])
    assert_right_under_load(lab, jvm, 10 if request.config.getoption("--full") else 2)


@each_release(28)
def test_each_release(lab, jdk):
    assert_right_under_load(lab, lab.jvm("Holders", jdk=jdk, flags=["-Xmx256m"]), 1)


@cases("jdk,flags", [
    (21, "-XX:+UseG1GC -XX:-UseCompressedOops -XX:-UseCompressedClassPointers"),
    (17, "-XX:+UseSerialGC -XX:ObjectAlignmentInBytes=32"), (21, "-XX:+UseG1GC -Xmx30g -XX:HeapBaseMinAddress=40g"),
    (25, "-XX:+UseParallelGC -XX:+UseCompactObjectHeaders"), (25, "-XX:+UseZGC -XX:+UseCompactObjectHeaders"),
    (25, "-XX:+UseShenandoahGC -XX:+UseCompactObjectHeaders"), (27, "-XX:+UseG1GC -XX:-UseCompactObjectHeaders"),
    (11, "-XX:+UseConcMarkSweepGC"), (21, "-XX:+UnlockExperimentalVMOptions -XX:+UseEpsilonGC -Xlog:disable -Xmx1g"),
    (21, "-XX:+UseG1GC -Xint"), (21, "-XX:+UseG1GC -XX:-UsePerfData -Xshare:off"), ("11.0.8", "-XX:+UseG1GC"),
    (22, "-XX:+UseZGC"), (23, "-XX:+UseZGC -XX:-ZGenerational"), (28, "-XX:+UseZGC"),
], (21, "-XX:+UseG1GC -XX:-UseCompressedOops -XX:-UseCompressedClassPointers"))
def test_other_shapes_of_pointers_and_headers(lab, jdk, flags):
    jvm = lab.jvm("Holders", jdk=jdk, collector=None, flags=["-Xmx256m", *flags.split()])
    leak(jvm, *LEAKS)
    assert_leaks_found(why(lab, jvm, "--tree"), LEAKS.values())


def test_nothing_is_left_out(lab):
    # No collection runs, so what is weakly held is still there.
    jvm = lab.jvm("Holders", collector="serial", flags=[*heap(512, 384), KEEP_SOFT])
    leak(jvm, "soft", "weak", "phantom", "finalizer", "class-value", "shared", "churn")
    jvm.ask("churn 1")
    tree = why(lab, jvm, "--tree")

    assert_adds_up(tree)
    for strength in ("soft", "weak", "phantom", "final"):
        assert LEAK_MIB * MIB <= top_branches(tree)[f"{strength} references"]["bytes"] < (LEAK_MIB + 0.5) * MIB
    assert top_branches(tree)["garbage"]["bytes"] > 2 * LEAK_MIB * MIB
    paths = {tuple(holder["path"]): arrays_of(holder) for holder in tree["holders"]
             if holder["retained"]["bytes"] >= LEAK_MIB * MIB}
    assert paths[("soft references", "soft Cached.referent (Holders.weakly)")] == ARRAYS
    assert paths[("final references", "final Finalizer.referent")] == ARRAYS
    assert paths[("several roots", "shared via Holders.first")] == ARRAYS
    assert any("Class.classValueMap" in path for path in paths)

    lines = [line.rsplit(" ", 1) for line in
             lab.heapsnoop("why", jvm.pid, "--tree", "--format", "collapsed").stdout.splitlines()]
    assert sum(int(value) for _, value in lines) == tree["heap_used_bytes"]
    assert ["soft references;soft Cached.referent (Holders.weakly);byte[]", str(LEAK_MIB * MIB)] in lines
    text = " ".join(lab.heapsnoop("why", jvm.pid, "--tree").stdout.split())
    assert re.match(r"Heap: .* in use: .* strongly held, .*8\.\d\d MiB only through soft references, .* garbage", text)


@each_jdk(21)
def test_a_running_thread_holds_its_own_and_takes_nothing_from_a_static_field(lab, jdk):
    jvm = lab.jvm("Holders", jdk=jdk, flags=["-Xmx256m"])
    leak(jvm, "map", "spin")
    for _ in range(3):
        tree = why(lab, jvm, "--tree")
        assert_leaks_found(tree, ["static Sessions.byId", "local in Holders.spinWithLocal (Thread-0)"])
        assert holders(tree)["static Sessions.byId"]["path"] == ["static Sessions.byId"]


def test_leaked_loaders_and_the_lines_of_a_recording(lab):
    jvm = lab.jvm("Holders", flags=["-Xmx256m"])
    lab.record(jvm, "-i", "32k")
    leak(jvm, "map", "loaders")
    tree = why(lab, jvm, "--tree")

    site = holders(tree)["static Sessions.byId"]["sites"][0]
    assert site["site"].startswith("Holders$Session.<init>(Holders.java:")
    assert_covers(site["bytes"], LEAK_MIB * MIB)
    leaked, newest = tree["loaders"][:2]
    assert [(group["leaked"], group["loaders"], group["classes"]) for group in (leaked, newest)] == [
        (True, LEAK_MIB - 1, LEAK_MIB - 1), (False, 1, 1)]
    assert leaked["chain"]["text"] == \
        "static Holders.plugins -> ArrayList.elementData -> class of Plugin -> loader of Plugin"
    assert (LEAK_MIB - 1) * MIB < leaked["retained"]["bytes"] < LEAK_MIB * MIB


@cases("jdk,collector,threads", [(jdk, collector, 50_000) for jdk in (21, 25, 27)
                                 for collector in ("g1", "serial", "shenandoah", "generational-z")]
       + [(21, "z", 50_000), (25, "g1", 1_000_000)], (25, "g1", 5000))
def test_the_locals_of_parked_virtual_threads(lab, jdk, collector, threads):
    jvm = lab.jvm("ParkedThreads", jdk=jdk, collector=collector, flags=["-Xmx3g"])
    # The collector changes how the frames that it has seen are stored.
    for total in (threads // 2, threads):
        jvm.ask(f"hold {threads // 2}")
        if total < threads:
            jvm.ask("gc")
        (row,) = why(lab, jvm, "--class", "Request", "--max-pause", "20s")["rows"]
        assert row["held"]["objects"]["estimate"] == total
        assert all(chain["text"].startswith("local in ") for chain in row["chains"])
    assert "VirtualThread.cont" in [branch["text"] for branch in why(lab, jvm, "--tree", "--max-pause", "20s")["tree"]]


@each_collector((21, "g1"))
def test_a_jvm_that_is_thrashing(lab, jdk, collector):
    jvm = lab.jvm("Exhausted", jdk=jdk, collector=collector, flags=["-Xmx96m"])
    assert jvm.ask("thrash") == "full"

    (holder, *_) = why(lab, jvm, "--tree")["holders"]
    assert holder["text"] == "static Exhausted.chain" and holder["retained"]["bytes"] > 40 * MIB
    assert why(lab, jvm, "--histogram")["rows"][0]["class"] == "byte[]"
    assert jvm.status is None


def test_a_jvm_of_another_user_in_a_container(lab):
    jvm = containers.Container(lab, *containers.as_user(), *containers.java("Holders"))
    before = jvm.files()
    assert_right_under_load(lab, jvm, 1)
    assert jvm.files() == before


@pytest.mark.parametrize("options,message", [
    (["--tree", "--class", "Row"], "exclude each other"), (["--histogram", "--class", "Row"], "exclude each other"),
    (["--format", "collapsed"], "add --tree"), (["--tree", "--gc"], "leave out --gc"), (["--max-pause", "2h"], "to 1h"),
])
def test_options_that_do_not_go_together(lab, options, message):
    assert message in lab.heapsnoop("why", "Nothing", *options, status=2).stderr
