"""Debian's kernels under QEMU: the oldest ones, their verifiers and limits, and what an administrator can forbid."""

import json
import platform
import re
import shlex
import shutil

import pytest
from harness import HEAPSNOOP, KIB, MIB, assert_covers, assert_estimate, method_name, site_row
from harness.containers import java
from harness.daemon import mark
from harness.guests import run_in_bare_guest, run_in_guest
from harness.targets import refusing
from testbed import programs
from testbed.helper import Helper

LIMIT_BYTES = 160 * MIB
FLAGS = ["-Xmn16m", "-XX:TieredStopAtLevel=1"]

# Each JVM has a name, and a cgroup and files of that name. It reads its commands from descriptor 3.
FUNCTIONS = """
echo +memory > /sys/fs/cgroup/cgroup.subtree_control
start() {
    name=$1; shift
    mkdir /sys/fs/cgroup/$name
    mkfifo /tmp/$name
    sh -c 'echo $$ > $0 && exec "$@"' /sys/fs/cgroup/$name/cgroup.procs "$@" < /tmp/$name > /tmp/$name.out &
    jvm=$!
    exec 3> /tmp/$name
    until grep -qs ready /tmp/$name.out; do kill -0 $jvm; sleep 1; done
}
record() {
    /heapsnoop record $jvm -o $name.hsnp "$@" 2> $name.err 3>&- &
    recorder=$!
    until grep -qs ^recording $name.err; do kill -0 $recorder || { tail -n 40 $name.err; exit 1; }; sleep 1; done
}
ask() {
    lines=$(wc -l < /tmp/$name.out)
    echo "$1" >&3
    while [ $(wc -l < /tmp/$name.out) = $lines ]; do kill -0 $jvm; sleep 0.5; done
}
shows() { /heapsnoop report $name.hsnp --view alloc --format $1 | grep -qE "$2"; }
"""

# One JVM is killed by hand, and one by the kernel, in a cgroup with little memory.
TWO_JVMS = f"""{FUNCTIONS}
uname -r > release
/heapsnoop doctor > doctor.out

start killed {shlex.join(java("Leaky", *FLAGS))}
record --stacks verify -i 64k
for command in 'leak 32' 'churn 96' gc; do ask "$command"; done
until shows json '"kind": *"full"'; do kill -0 $jvm; sleep 1; done
/heapsnoop why $jvm --tree --max-pause 5m > why.out
mkdir /sys/fs/cgroup/small
echo 48M > /sys/fs/cgroup/small/memory.max
sh -c 'echo $$ > /sys/fs/cgroup/small/cgroup.procs && exec "$@"' sh /heapsnoop why $jvm --histogram 2> why.err || true
kill -KILL $jvm
wait $recorder

start starved {shlex.join(java("Leaky", *FLAGS))}
record
echo {LIMIT_BYTES} > /sys/fs/cgroup/starved/memory.max
echo 'leak 220' >&3
wait $recorder
"""


def text(lab, name):
    return (lab.dir / name).read_text()


def test_the_oldest_kernel_loads_the_programs_and_doctor_names_its_limits(lab):
    console = run_in_bare_guest(lab, "5.10", """
        ulimit -l 64
        /heapsnoop doctor
        echo 3 > /proc/sys/kernel/yama/ptrace_scope
        echo confidentiality > /sys/kernel/security/lockdown
        /heapsnoop doctor && exit 1 || true
    """)

    able, forbidden = console.split("+ echo 3")
    assert re.findall(r"^(ok|note|FAIL) +(\w+)", able, re.M) == [
        *(("ok", topic) for topic in ("kernel", "uprobes", "privileges", "eBPF", "memlock", "programs")),
        ("note", "programs")], console
    assert re.search(r"^ok +kernel +Linux 5\.10\.", able, re.M)
    assert re.search(r"^note +programs .*swapped out.*\[incomplete\]", able, re.M)
    assert re.search(r"^FAIL +Yama .*ptrace_scope is 3.*reboot", forbidden, re.M)
    assert re.search(r"^FAIL +lockdown .*confidentiality.*lockdown=integrity", forbidden, re.M)


def test_the_usual_programs_fit_the_stack_as_older_verifiers_count_it(lab):
    """Linux 6.1 rounds each frame up to 32 bytes."""
    assert re.search(r"^ok +programs", run_in_bare_guest(lab, "6.1", "/heapsnoop doctor"), re.M)


@pytest.mark.full
@pytest.mark.parametrize("series,jdk", [("5.10", 21), ("6.1", 17), ("6.12", 25)])
def test_a_jvm_is_recorded_on_debian_s_kernel(lab, series, jdk):
    run_in_guest(lab, series, jdk, TWO_JVMS)

    assert text(lab, "release").startswith(f"{series}.")
    assert re.findall(r"^note +(\w+)", text(lab, "doctor.out"), re.M) == (["programs"] if series == "5.10" else [])
    live = lab.report(lab.dir / "killed.hsnp")
    assert live["quality"]["verified_stacks"] > 1500
    assert live["quality"]["differing_stacks"] == live["quality"]["failed_stacks"] == 0
    assert live["quality"]["lost_samples"] == 0
    assert_covers(site_row(live, "Leaky.leak")["bytes"], 32 * MIB)
    garbage = lab.report(lab.dir / "killed.hsnp", "--view", "garbage")
    assert_covers(site_row(garbage, "Leaky.churn")["bytes"], 96 * MIB)
    assert (live["ending"]["kind"], live["ending"]["code"]) == ("signalled", 9)

    assert re.search(r"static Leaky.kept\n +keeps  32.0 MiB of byte", text(lab, "why.out"))
    assert "heapsnoop's cgroup has only" in text(lab, "why.err")
    starved = lab.report(lab.dir / "starved.hsnp")
    assert starved["ending"]["kind"] == "killed_for_memory"
    assert method_name(starved["rows"][0]["site"]) == "Leaky.leak"
    gauges = starved["gauges"]["last"]
    assert 0 < gauges["cgroup_used_bytes"] <= gauges["cgroup_limit_bytes"] == LIMIT_BYTES
    assert gauges["cgroup_oom_kills"] == 1


@pytest.mark.full
def test_the_oldest_kernel_walks_as_deep_and_as_far(lab):
    shutil.copy(programs.native_library(programs.UPCALLS), lab.dir)
    run_in_guest(lab, "5.10", 17, f"""{FUNCTIONS}
        start shapes {shlex.join(java("StackShapes", *FLAGS, "-XX:-Inline"))} /lab/libupcalls.so
        record --stacks verify -i 256k
        for command in reflect initialize deoptimize 'descend 2048' 'descend 2049'; do ask "$command"; done
        kill $recorder; wait $recorder
        mv shapes.hsnp verified.hsnp; rm shapes.err
        record --native -i 256k
        for command in allocate upcall upcall; do ask $command; done
        exec 3>&-
        wait $recorder
    """)

    quality = lab.report(lab.dir / "verified.hsnp")["quality"]
    assert quality["verified_stacks"] > 100
    assert quality["differing_stacks"] == quality["failed_stacks"] == 0
    deep = {stack[:-1] for stack in lab.stacks(lab.dir / "verified.hsnp", "--view", "alloc") if len(stack) > 2000}
    assert deep == {("StackShapes$Deep.run", *["StackShapes.descend"] * 2046, "StackShapes.allocate"),
                    ("[truncated]", *["StackShapes.descend"] * 2047, "StackShapes.allocate")}
    native = lab.stacks(lab.dir / "shapes.hsnp", "--view", "alloc")
    assert any(sum("CallStaticVoidMethod" in frame for frame in stack) == 3 for stack in native), native
    ending = lab.report(lab.dir / "shapes.hsnp")["ending"]
    assert (ending["kind"], ending["code"]) == ("exited", 0)


@pytest.mark.full
def test_the_oldest_kernel_marks_stacks_that_are_swapped_out_and_then_has_jvmti_take_them(lab):
    run_in_guest(lab, "5.10", 17, f"""{FUNCTIONS}
        for disk in /dev/ram[0-7]; do /busybox mkswap $disk; /busybox swapon $disk; done
        start buried {shlex.join(java("Buried", "-Xmn128m", "-XX:TieredStopAtLevel=1"))}
        record -i 64k
        until shows json '"walked_stacks": *[0-9]{{3}}'; do ask 'churn 8'; done
        until shows collapsed '^.incomplete.;.*Leaky.leak'; do
            for limit in 4M max; do echo $limit > /sys/fs/cgroup/buried/memory.high; done
            ask 'leak 2'; echo >> rounds
        done
        until shows collapsed '^Buried.main;.*Leaky.leak'; do ask 'leak 2'; echo >> rounds; done
        kill $recorder; wait $recorder
    """)

    stacks = lab.stacks(lab.dir / "buried.hsnp", "--view", "alloc")
    leaks = {stack: size for stack, size in stacks.items() if "Leaky.leak" in stack}
    assert {stack[0] for stack in leaks} == {"[incomplete]", "Buried.main"}
    assert {stack.count("Buried.descend") for stack in leaks if stack[0] == "Buried.main"} == {1000}
    unknown = sum(size for stack, size in stacks.items() if stack[0] == "[incomplete]" and stack not in leaks)
    assert_estimate(sum(leaks.values()) + unknown, len(text(lab, "rounds")) * 2 * MIB, 64 * KIB)
    assert lab.report(lab.dir / "buried.hsnp")["quality"]["failed_stacks"] > 0


@pytest.mark.full
def test_the_oldest_kernel_tells_a_daemon_s_jvms_and_their_exits_apart(lab):
    leaky = shlex.join(java("Leaky", *FLAGS, mark(lab)))
    # heapsnoop is in a pid namespace, and one of the two JVMs in a further one.
    (lab.dir / "inner").write_text(f"""{FUNCTIONS}
        start leaking unshare --pid --fork {leaky}
        exec 4>&3
        leaking=$jvm
        start churning {leaky} 4>&-
        /heapsnoop daemon --dir /tmp/store --match {lab.dir.name} --listen '' 2> daemon.err 3>&- 4>&- &
        daemon=$!
        until [ "$(grep -c '^tracing process' daemon.err)" = 2 ]; do kill -0 $daemon; sleep 1; done
        ask 'churn 32'
        kill -TERM $jvm; wait $jvm || true
        name=leaking jvm=$leaking
        exec 3>&4 4>&-
        for round in $(seq 12); do ask 'leak 4'; ask gc; done
        exec 3>&-
        while /heapsnoop recordings --dir /tmp/store | grep -q ' recording '; do sleep 1; done
        kill $daemon; wait $daemon
        cp -r /tmp/store store
    """)
    run_in_guest(lab, "5.10", 25, "unshare --pid --fork --mount-proc sh -ex inner")

    listed = json.loads(lab.heapsnoop("recordings", "--dir", lab.dir / "store", "--format", "json").stdout)
    by_ending = {}
    for entry in listed:
        report = lab.report(entry["path"], "--view", "alloc")
        by_ending[report["ending"]["kind"], report["ending"]["code"]] = entry["path"], report
    assert set(by_ending) == {("exited", 0), ("exited", 143)}
    (leaking, leaked), (_, churned) = by_ending["exited", 0], by_ending["exited", 143]
    assert_covers(site_row(leaked, "Leaky.leak")["bytes"], 48 * MIB)
    assert_covers(site_row(churned, "Leaky.churn")["bytes"], 32 * MIB)
    assert "Leaky.churn" not in json.dumps(leaked["rows"]) and "Leaky.leak" not in json.dumps(churned["rows"])
    assert method_name(lab.report(leaking, "--view", "leaks")["rows"][0]["site"]) == "Leaky.leak"


@pytest.mark.full
@pytest.mark.parametrize("series", ["5.10", "6.1", "6.12"])
def test_seccomp_lockdown_and_yama_are_named_where_they_stop_something(lab, series):
    no_perf_events = shlex.join(refusing("perf_event_open", "ERRNO(38)"))
    run_in_guest(lab, series, 17, f"""{FUNCTIONS}
        try() {{ file=$1; shift; status=0; "$@" > $file 2>&1 || status=$?; echo "status $status" >> $file; }}
        echo integrity > /sys/kernel/security/lockdown
        echo 2 > /proc/sys/kernel/yama/ptrace_scope
        /heapsnoop doctor
        try seccomp-doctor {no_perf_events} /heapsnoop doctor
        start locked {shlex.join(java("Leaky", *FLAGS))}
        try seccomp-record {no_perf_events} /heapsnoop record $jvm -d 100ms
        record -i 64k
        ask 'leak 16'
        echo confidentiality > /sys/kernel/security/lockdown
        umount /sys/kernel/security
        try lockdown-doctor /heapsnoop doctor
        try lockdown-record /heapsnoop record $jvm
        try lockdown-why /heapsnoop why $jvm --tree --max-pause 5m
        echo 3 > /proc/sys/kernel/yama/ptrace_scope
        try yama-doctor /heapsnoop doctor
        try yama-record /heapsnoop record $jvm
        try yama-why /heapsnoop why $jvm --tree
        try yama-ps /heapsnoop ps
        exec 3>&-
        wait $recorder
    """)

    report = lab.report(lab.dir / "locked.hsnp", "--view", "alloc")
    assert_covers(site_row(report, "Leaky.leak")["bytes"], 16 * MIB)
    assert report["ending"]["kind"] == "exited"
    # Linux 6.12 attaches without that call.
    outcome = r"status 0" if series == "6.12" else r"a seccomp filter refuses .* perf_event_open.*CAP_PERFMON\nstatus 1"
    for command in ("doctor", "record"):
        assert re.search(outcome, text(lab, f"seccomp-{command}"))
        assert re.search(r"in lockdown for confidentiality.*\nstatus 1", text(lab, f"lockdown-{command}"))
    assert "static Leaky.kept" in text(lab, "lockdown-why")
    for command, status in (("doctor", 1), ("record", 1), ("why", 1), ("ps", 0)):
        assert re.search(rf"ptrace_scope is 3.*reboot.*\nstatus {status}", text(lab, f"yama-{command}"), re.S)


@pytest.mark.full
def test_the_oldest_kernel_s_limit_on_locked_memory_is_lifted_or_named(lab):
    confined = "setpriv --bounding-set=-sys_resource /heapsnoop"
    run_in_guest(lab, "5.10", 17, f"""
        ulimit -S -l 64; ulimit -H -l 16384
        /heapsnoop record -o none.hsnp -- sh -c 'ulimit -S -l; ulimit -H -l' > inherited || true
        {confined} doctor > enough
        for kib in 1024 0; do
            ulimit -l $kib
            {confined} doctor > doctor-$kib || true
            {confined} record -o none.hsnp -- true 2> record-$kib || true
        done
    """)

    assert text(lab, "inherited").split() == ["64", "16384"]
    assert re.search(r"^note +memlock .* 16.0 MiB of locked memory", text(lab, "enough"), re.M)
    for kib in (1024, 0):
        assert re.search(r"^FAIL .*count as locked memory.*LimitMEMLOCK", text(lab, f"doctor-{kib}"), re.M)
        assert re.search(r"count as locked memory.*LimitMEMLOCK", text(lab, f"record-{kib}"))


@pytest.mark.skipif(platform.machine() != "x86_64", reason="every probe traps on other CPUs")
def test_the_probes_can_be_made_to_trap(lab):
    jvm = lab.jvm("Idle")
    lab.start(HEAPSNOOP, "record", jvm.pid, env={"HEAPSNOOP_TRAP": "1"}).expect(r"^recording\b", "stderr")
    helper = Helper(jvm.pid)
    long_nop, int3 = b"\x66\x2e\x0f\x1f\x84" + bytes(5), 0xcc
    assert helper.read(helper.address_of("heapsnoop_probe_alloc") + 1, "10sB") == (long_nop, int3)
