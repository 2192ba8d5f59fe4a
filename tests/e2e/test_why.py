"""`heapsnoop why` and `why --class`: the chains that hold sampled objects, or the instances of a class."""

import json
import os
import re
import signal
import time

import pytest
from harness import HEAPSNOOP, MIB, assert_covers, each_collector, each_jdk
from harness.processes import suspend
from harness.retention import KEEP_SOFT, LEAK_MIB, leak, why
from harness.scales import cases
from testbed import jdks
from testbed.helper import Helper

# Each command, its site, and the chain that holds it.
LEAKS = {
    "map": ("Session.<init>", "static Sessions.byId -> HashMap.table -> Node.value -> Session.state"),
    "thread-local": ("leakToThread",
                     "thread -> Thread.threadLocals -> ThreadLocalMap.table -> Entry.value -> ArrayList.elementData"),
    "listeners": ("Listener.<init>",
                  "static Bus.INSTANCE -> Bus.listeners -> CopyOnWriteArrayList.array -> Listener.view"),
    "loaders": ("Plugin.<clinit>",
                "static Holders.plugins -> ArrayList.elementData -> class of Plugin -> static Plugin.tables"),
}


def arrays_from(findings, site):
    return [row for row in findings["rows"] if site in row["site"] and row["class"] == "byte[]"]


def assert_held(findings, site, chain):
    (row,) = arrays_from(findings, site)
    assert row["chains"][0]["text"] == chain
    assert_covers(row["held"]["bytes"], LEAK_MIB * MIB)


def filled(lab, command, objects, **java_options):
    jvm = lab.jvm("Holders", flags=["-Xms2g", "-Xmx2g"], **java_options)
    jvm.ask(f"{command} {objects}")
    return jvm


@each_collector((11, "parallel"), (17, "g1"), (21, "shenandoah"), (25, "generational-z"))
def test_four_leaks_while_the_collector_runs(lab, jdk, collector):
    jvm = lab.jvm("Holders", jdk=jdk, collector=collector, flags=["-Xmx256m", "-Xcheck:jni", KEEP_SOFT])
    recorder = lab.record(jvm, "-i", "32k", "--live")
    jvm.ask("gc")  # The TLAB that the thread had can be larger than what "settle" uses up.
    leak(jvm, *LEAKS, "soft")
    jvm.ask("keep-churning")
    findings = why(lab, jvm, "--recording", recorder.path)

    for site, chain in LEAKS.values():
        assert_held(findings, site, chain)
    assert_held(findings, "cacheSoftly", "static Holders.weakly -> ArrayList.elementData -> soft Cached.referent")
    counts = {row["class"]: row["objects"] for row in why(lab, jvm, "--histogram")["rows"]}
    assert counts["Holders$Session"] == LEAK_MIB * 1024
    assert jvm.ask("ping") == "pong" and "WARNING" not in jvm.stdout


@pytest.mark.parametrize("jdk,objects", [(17, 1_000_000), *(pytest.param(jdk, 20_000_000, marks=pytest.mark.full)
                                                            for jdk in (17, 25))])
def test_four_leaks_in_a_large_heap_within_the_default_limits(lab, jdk, objects):
    jvm = filled(lab, "rows", objects, jdk=jdk)
    lab.record(jvm, "-i", "32k")
    leak(jvm, *LEAKS)
    jvm.ask("gc")
    findings = why(lab, jvm)

    for site, chain in LEAKS.values():
        assert_held(findings, site, chain)
    assert findings["partial"] is None and 0 < findings["pauses"]["total_ns"] <= 2e9


@each_jdk(21)
def test_lists_tangles_locals_and_humongous_arrays(lab, jdk):
    jvm = lab.jvm("Holders", jdk=jdk, flags=["-Xmx256m"])
    lab.record(jvm, "-i", "32k")
    leak(jvm, "list", "rally", "tangle", "blocks", "churn")
    jvm.ask(f"local {LEAK_MIB} virtual" if jdk == 21 else f"local {LEAK_MIB}")
    findings = why(lab, jvm)

    assert_held(findings, "tangle", "static Holders.context -> Bean.peers -> Bean.cache -> ArrayList.elementData")
    assert_held(findings, "holdInLocal", "local in Holders.holdInLocal -> ArrayList.elementData")
    assert re.fullmatch(r"static Holders.backlog -> LinkedList.(first -> Node.next|last -> Node.prev)\* -> Node.item",
                        arrays_from(findings, "leakToList")[0]["chains"][0]["text"])
    assert re.fullmatch(r"static Holders.rally -> \(Ping.pong -> Pong.ping\)\* .{0,80} Ping.load",
                        arrays_from(findings, "leakToRally")[0]["chains"][0]["text"])
    (block,) = arrays_from(findings, "leakBlock")
    assert block["chains"][0]["text"] == "static Holders.blocks -> ArrayList.elementData"
    assert sum(row["held"]["samples"] for row in arrays_from(findings, "churn")) <= 1


def test_it_waits_for_a_block_that_is_still_being_written(lab):
    jvm = lab.jvm("Holders", flags=["-Xmx256m"])
    recorder = lab.record(jvm, "-i", "32k")
    suspend(recorder.pid)
    leak(jvm, "map")
    command = lab.start(HEAPSNOOP, "why", jvm.pid, "--format", "json", "--recording", recorder.path)
    command.expect("^joining", "stderr")
    # As a write does, this changes the file's time before its contents.
    os.utime(recorder.path, (time.time() + 1,) * 2)
    time.sleep(0.1)
    recorder.signal(signal.SIGCONT)

    assert_held(json.loads(command.wait().stdout), *LEAKS["map"])


def test_it_samples_by_itself_and_warns_first(lab):
    jvm = lab.jvm("Holders", flags=["-Xmx256m"])
    command = lab.start(HEAPSNOOP, "why", jvm.pid, "-d", "3s")
    command.expect("^sampling", "stderr")
    leak(jvm, "map")
    command.wait()

    assert re.match(rf"this will pause process {jvm.pid} for about .*, and at most 2 s", command.stderr)
    assert command.stdout.startswith("byte[] from Holders$Session.<init>(Holders.java:")
    assert f"100%  {LEAKS['map'][1]}\n" in command.stdout
    assert int(re.search(r"(\d+) samples", command.stdout)[1]) > 64  # 5 sigmas under 8 MiB at 64 KiB
    assert re.search(r"^Paused: .* in 1 pause", command.stdout, re.MULTILINE)
    Helper(jvm.pid).wait_until_idle()


def test_a_leak_from_before_the_attach(lab):
    jvm = lab.jvm("Holders", jdk=25, flags=["-Xmx256m", "-XX:+UseCompactObjectHeaders"])
    leak(jvm, "map", "loaders", "churn")

    rows = why(lab, jvm, "--histogram", "--gc")["rows"]
    assert rows[0]["class"] == "byte[]" and 2 * LEAK_MIB * MIB < rows[0]["bytes"] < 3 * LEAK_MIB * MIB
    (loaders,) = why(lab, jvm, "--class", "PluginLoader")["rows"]
    assert loaders["held"]["objects"] == dict.fromkeys(["estimate", "low", "high"], LEAK_MIB)
    assert [(link["kind"], link["class"], link["member"]) for link in loaders["chains"][0]["links"]] == [
        ("static", "Holders", "plugins"), ("field", "java.util.ArrayList", "elementData"),
        ("class_of", "Holders$Plugin", None), ("loader_of", "Holders$Plugin", None),
        ("object", "Holders$PluginLoader", None)]
    assert "no class called Sesion" in lab.heapsnoop("why", jvm.pid, "--class", "Sesion", status=1).stderr


def test_a_class_stands_for_its_subtypes_and_every_instance_counts(lab):
    jvm = lab.jvm("Holders", flags=["-Xmx512m"])
    leak(jvm, "map", "loaders", "soft")
    for command in ("rows 400000", "queue 300000", "links 500000"):
        jvm.ask(command)

    def counts(name):
        return {(row["class"], chain["text"]): chain["held"]["objects"]["estimate"]
                for row in why(lab, jvm, "--class", name)["rows"] for chain in row["chains"]}

    assert counts("java.lang.ClassLoader").items() >= {
        ("Holders$PluginLoader",
         "static Holders.plugins -> ArrayList.elementData -> class of Plugin -> loader of Plugin"): LEAK_MIB}.items()
    assert counts("Timeouts") == {
        ("Holders$Session", "static Sessions.byId -> HashMap.table -> Node.value"): LEAK_MIB * 1024,
        ("Holders$Cached", "static Holders.weakly -> ArrayList.elementData"): LEAK_MIB * 1024}
    assert counts("Holders$Link") == {("Holders$Link", "static Holders.links -> Link.next*"): 500_000}
    rows = counts("Row")
    assert rows.pop(("Holders$Row", "static Holders.rows -> HashMap.table -> Node.value")) == 100_000
    assert sum(rows.values()) == 100_000 and all("static Holders.queue" in chain for _, chain in rows)


@pytest.mark.full
def test_a_coarse_recording_does_not_replace_sampling(lab):
    jvm = lab.jvm("Holders", flags=["-Xmx256m"])
    lab.record(jvm, "-i", "1g")
    command = lab.start(HEAPSNOOP, "why", jvm.pid, "--format", "json")
    command.expect("^sampling", "stderr")
    leak(jvm, "map")

    assert "joining" in command.stderr
    assert_held(json.loads(command.wait().stdout), *LEAKS["map"])


@cases("jdk,main", [(jdk, "UnfinishedThread") for jdk in jdks.ALL if jdk >= 21], (25, "UnfinishedThread"))
def test_a_virtual_thread_that_is_being_made_is_no_obstacle(lab, jdk, main):
    jvm = lab.jvm(main, jdk=jdk, flags=["-Xmx256m"])
    jvm.ask("begin")

    chain = why(lab, jvm, "--class", "long[]")["rows"][0]["chains"][0]
    assert chain["text"] == "static UnfinishedThread.kept -> ArrayList.elementData"
    counts = {row["class"]: row["objects"] for row in why(lab, jvm, "--histogram")["rows"]}
    assert counts["java.lang.VirtualThread"] == 1
    assert jvm.ask("ping") == "pong"
