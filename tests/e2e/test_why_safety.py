"""Whatever happens to `heapsnoop why`, the JVM runs on, and the copy of its heap goes nowhere."""

import os
import random
import re
import signal
import time
from pathlib import Path

import pytest
from harness import HEAPSNOOP, MIB, wait_until
from harness.processes import read_each, suspend
from harness.retention import LEAK_MIB, holders, leak, why
from harness.scales import cases
from harness.tampering import HEAP_ENTRIES, VmTables
from harness.targets import assert_unharmed, refusal


def states(pid):
    return {stat.rpartition(")")[2].split()[0] for stat in read_each(f"/proc/{pid}/task", "stat").values()}


def is_traced(pid):
    return "TracerPid:\t0\n" not in Path(f"/proc/{pid}/status").read_text()


def catch_pausing(lab, jvm, *options):
    """Starts searches until it sees one while that has the JVM."""
    while True:
        command = lab.start(HEAPSNOOP, "why", jvm.pid, "--tree", "--max-pause", "1m", *options)
        while command.status is None:
            if is_traced(jvm.pid):
                return command
        command.wait()


@cases("jdk,collector,times", [(21, "g1", 500), (11, "parallel", 50), (25, "generational-z", 50)], (21, "g1", 15))
def test_the_jvm_runs_on_and_notices_nothing_when_why_is_killed(lab, jdk, collector, times):
    jvm = lab.jvm("Disturbed", jdk=jdk, collector=collector, flags=["-Xmx128m"])
    delays = random.Random(1)
    killed_in_pause = 0
    for count in range(1, times + 1):
        command = catch_pausing(lab, jvm)
        # A thread that is already traced takes this, and is stopped with it.
        jvm.signal(signal.SIGHUP)
        time.sleep(delays.expovariate(1 / 0.005))
        killed_in_pause += is_traced(jvm.pid)
        command.kill()
        assert jvm.ask("progress") == "fine"
        wait_until(lambda: int(jvm.ask("hang-ups")) == count, "the signal to arrive")
    assert killed_in_pause > times / 4


@cases("jdk,collector,times", [(21, "g1", 500), (11, "serial", 30), (25, "shenandoah", 30)], (17, "g1", 5))
def test_java_code_notices_nothing_of_whole_searches(lab, jdk, collector, times):
    jvm = lab.jvm("Disturbed", jdk=jdk, collector=collector, flags=["-Xmx128m"])
    for _ in range(times):
        assert re.search(r"32\.\d MiB .* 32\.8k  static Disturbed.kept", lab.heapsnoop("why", jvm.pid, "--tree").stdout)
    assert jvm.ask("progress") == "fine" and jvm.ask("hang-ups") == "0"


@pytest.mark.parametrize("stop", [signal.SIGSTOP, pytest.param(signal.SIGTSTP, marks=pytest.mark.full)])
def test_stopping_why_does_not_keep_the_jvm_paused(lab, stop):
    jvm = lab.jvm("Disturbed", flags=["-Xmx128m"])
    for _ in range(3):
        command = catch_pausing(lab, jvm)
        command.signal(stop)
        assert jvm.ask("progress") == "fine"
        command.signal(signal.SIGCONT)
        assert "static Disturbed.kept" in command.wait().stdout


def test_a_jvm_that_is_stopped_stays_so(lab):
    jvm = lab.jvm("Holders", flags=["-Xmx256m"])
    leak(jvm, "map")
    suspend(jvm.pid)
    assert "static Sessions.byId" in holders(why(lab, jvm, "--tree"))
    wait_until(lambda: states(jvm.pid) == {"T"}, "the JVM to be stopped again")
    jvm.signal(signal.SIGCONT)
    assert_unharmed(jvm)


def test_another_tracer_is_named(lab):
    jvm = lab.jvm("Idle")
    last = max(map(int, os.listdir(f"/proc/{jvm.pid}/task")))
    seize = f"import ctypes; ctypes.CDLL(None).ptrace(0x4206, {last}, 0, 0); print('seized', flush=True); input()"
    tracer = lab.start("/usr/bin/python3", "-c", seize)
    tracer.expect("^seized")

    assert f"is being traced by process {tracer.pid} (python3)" in lab.heapsnoop("why", jvm.pid, "--tree",
                                                                                 status=1).stderr
    assert_unharmed(jvm)


def test_refusals_give_the_figures_and_come_before_any_pause(lab):
    jvm, other = lab.jvm("Holders", flags=["-Xmx256m"]), lab.jvm("Idle")
    jvm.ask("map 100")
    (lab.dir / "meminfo").write_text("MemAvailable: 100000 kB\n")
    in_little_memory = ["unshare", "--mount", "sh", "-ec", 'mount --bind meminfo /proc/meminfo; exec "$@"', "sh",
                        HEAPSNOOP, "why", jvm.pid, "--tree"]
    refusal(lab.start(*in_little_memory), r"takes about 1\d\d MiB, and the host has only 97.7 MiB to spare.*--copy-dir")
    assert "static Sessions.byId" in lab.start(*in_little_memory, "--copy-dir", ".").finish().stdout

    ended = lab.record(other).stop()
    for pid, options, cause in [
        (jvm.pid, ["--recording", ended], "another process"),
        (jvm.pid, ["--histogram", "--max-pause", "1ms"], r"would pause it for about .* ms.*raise --max-pause"),
        (jvm.pid, ["--tree", "--copy-dir", "missing"], "cannot make a nameless file in missing"),
    ]:
        refusal(lab.start(HEAPSNOOP, "why", pid, *options), cause)
    joined = lab.heapsnoop("why", other.pid, "--recording", ended, status=1).stderr
    assert "has ended" in joined and "pause" not in joined
    (lab.dir / "small").mkdir()
    refusal(lab.start("unshare", "--mount", "sh", "-ec", 'mount -t tmpfs -o size=8m small small; exec "$@"', "sh",
                      HEAPSNOOP, "why", jvm.pid, "--tree", "--copy-dir", "small"), "name a directory with more room")


@pytest.mark.parametrize("options", [[], ["--copy-dir", "copies"]])
def test_the_copy_is_in_no_core_dump_and_has_no_name(lab, options):
    jvm = lab.jvm("Holders", flags=["-Xmx256m"])
    jvm.ask("map 100")
    (lab.dir / "copies").mkdir()
    command = lab.start(HEAPSNOOP, "why", jvm.pid, "--tree", "-d", "1h", *options)
    command.expect("^sampling", "stderr")

    mappings = re.findall(r"^Rss: +(\d+) kB.*?^VmFlags: ([^\n]*)", Path(f"/proc/{command.pid}/smaps").read_text(),
                          re.MULTILINE | re.DOTALL)
    kib, flags = max((int(kib), flags) for kib, flags in mappings)
    assert kib > 50_000 and "dd" in flags.split()
    assert not list((lab.dir / "copies").iterdir())
    assert Path(f"/proc/{command.pid}/oom_score_adj").read_text() == "1000\n"


def heap_collector(name, jdk):
    """A collector that reads the entry, or None."""
    if re.match("Z", name):
        return "generational-z" if jdk > 21 else "z" if jdk < 21 else None
    kinds = {"X": "z", "Shenandoah": "shenandoah", "Parallel|PSOld": "parallel",
             "Serial|GenCollected|Tenured": "serial", "Epsilon|ConcurrentMarkSweep": None}
    return next((kind for start, kind in kinds.items() if re.match(start, name)), "g1")


# Each entry on the newest JDK that has it. What is only for the rare collectors is left out.
TAMPERED = [(27, "g1"), (27, "parallel"), (27, "serial"), (27, "shenandoah"), (27, "generational-z"), (21, "z"),
            (17, "z"), (17, "g1"), (11, "g1"), (11, "z")]


@pytest.mark.full
@pytest.mark.parametrize("jdk,collector", [(27, "generational-z"), (17, "z")])
def test_forwarding_tables_that_lie_elsewhere_are_refused(lab, jdk, collector):
    jvm = lab.jvm("Holders", jdk=jdk, collector=collector, flags=["-Xmx64m"])
    leak(jvm, "map")
    with VmTables(jvm.pid) as tables, tables.changed("ZForwarding", "moved"):
        for _ in range(5):  # not every cycle leaves a table
            jvm.ask("gc")
            if (command := lab.start(HEAPSNOOP, "why", jvm.pid, "--tree").finish(None)).status != 0:
                break
            jvm.ask("churn 8")
    assert command.status == 1 and "forwarding tables" in command.stderr


@cases("jdk,collector,only,hows", [(*case, "", ("hidden", "moved")) for case in TAMPERED],
       (27, "g1", "Klass::_(la|ja|vt)|G1|ClassLoaderData::_k", ("moved",)))
def test_whatever_the_tables_say_the_answer_is_right_or_a_refusal(lab, jdk, collector, only, hows):
    jvm = lab.jvm("Holders", jdk=jdk, collector=collector, flags=["-Xmx64m"])
    leak(jvm, "map", "local")
    jvm.ask("gc")
    truth = holders(why(lab, jvm, "--tree"))["static Sessions.byId"]["retained"]
    assert truth["bytes"] > LEAK_MIB * MIB
    wrong = []
    with VmTables(jvm.pid) as tables:
        names = [name for name in sorted(tables.names() & HEAP_ENTRIES.keys())
                 if heap_collector(name, jdk) == collector and re.match(only, name)]
        for name, how in ((name, how) for name in names for how in hows):
            with tables.changed(name, how):
                command = lab.start(HEAPSNOOP, "why", jvm.pid, "--tree", "--format", "collapsed").finish(None)
            if command.status != 0:
                assert command.status == 1 and re.search(r"^heapsnoop: .+; .+\n\Z", command.stderr, re.MULTILINE), name
                continue
            lines = [line.rsplit(" ", 1) for line in command.stdout.splitlines()]
            in_map, in_local = (sum(int(size) for path, size in lines if path.startswith(root))
                                for root in ("static Sessions.byId;", "local in "))
            if in_map != truth["bytes"] or in_local < LEAK_MIB * MIB or "\nthread main;" not in command.stdout:
                wrong.append((name, how))
    assert names and not wrong
    assert_unharmed(jvm)
