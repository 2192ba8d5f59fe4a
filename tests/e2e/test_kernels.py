"""The oldest supported kernels, whose verifiers refuse programs that newer ones accept."""

import re
import shlex

import pytest
from harness import MIB, assert_covers, method_name, site_row
from harness.containers import java
from harness.daemon import daemon_options
from harness.guests import run_in_bare_guest, run_in_guest

LIMIT_BYTES = 160 * MIB
FLAGS = ["-Xmn16m", "-XX:TieredStopAtLevel=1"]

# One JVM is killed by hand, and one by the kernel, in a cgroup with little memory.
SCRIPT = f"""
uname -r > release
/heapsnoop doctor
mkfifo /tmp/input
echo +memory > /sys/fs/cgroup/cgroup.subtree_control

record() {{
    name=$1; shift
    mkdir /sys/fs/cgroup/$name
    sh -c 'echo $$ > $0 && exec "$@"' /sys/fs/cgroup/$name/cgroup.procs \\
        {shlex.join(java("Leaky", *FLAGS))} < /tmp/input > $name.out &
    jvm=$!
    exec 3> /tmp/input
    until grep -q ready $name.out; do kill -0 $jvm; sleep 1; done
    HEAPSNOOP_BPF_LOG=1 /heapsnoop record $jvm -o $name.hsnp "$@" 2> $name.err &
    recorder=$!
    until grep -q ^recording $name.err; do kill -0 $recorder || {{ tail -n 40 $name.err; exit 1; }}; sleep 1; done
}}

record killed --stacks verify -i 64k
printf '%s\\n' 'leak 32' 'churn 96' gc >&3
until /heapsnoop report killed.hsnp --format json | grep -q '"kind": *"full"'; do kill -0 $jvm; sleep 1; done
/heapsnoop why $jvm --tree --max-pause 5m > why.out
mkdir /sys/fs/cgroup/small
echo 48M > /sys/fs/cgroup/small/memory.max
sh -c 'echo $$ > /sys/fs/cgroup/small/cgroup.procs && exec "$@"' sh /heapsnoop why $jvm --histogram 2> why.err || true
kill -KILL $jvm
wait $recorder

record starved
echo {LIMIT_BYTES} > /sys/fs/cgroup/starved/memory.max
echo 'leak 220' >&3
wait $recorder
"""


def test_the_oldest_kernel_loads_the_programs(lab):
    # The daemon loads them without a JVM. The one for exits loads in the background, and then has a link.
    console = run_in_bare_guest(lab, "6.1", f"""
        echo "release $(uname -r)"
        ip link set lo up
        HEAPSNOOP_BPF_LOG=1 /heapsnoop daemon {shlex.join(daemon_options(lab))} 2> /log &
        until grep -q ^started /log && grep -q ^link_type /proc/$!/fdinfo/*; do
            kill -0 $! && ! grep -q ^libbpf /log || break
            sleep 0.3
        done 2> /dev/null
        cat /log
        grep -h -e ^prog_type -e ^link_type /proc/$!/fdinfo/*
    """)

    assert re.search(r"^release 6\.1\.", console, re.M)
    kprobe, tracing = "2", "26"  # in enum bpf_prog_type
    assert sorted(re.findall(r"^prog_type:\s(\w+)", console, re.M)) == [kprobe, tracing], console
    assert re.search(r"^link_type:", console, re.M), console


@pytest.mark.full
@pytest.mark.parametrize("series,jdk", [("6.1", 17), ("6.12", 25)])
def test_a_jvm_is_recorded_on_debian_s_kernel(lab, series, jdk):
    run_in_guest(lab, series, jdk, SCRIPT)

    assert (lab.dir / "release").read_text().startswith(f"{series}.")
    live = lab.report(lab.dir / "killed.hsnp")
    assert live["quality"]["verified_stacks"] > 1500
    assert live["quality"]["differing_stacks"] == live["quality"]["failed_stacks"] == 0
    assert_covers(site_row(live, "Leaky.leak")["bytes"], 32 * MIB)
    garbage = lab.report(lab.dir / "killed.hsnp", "--view", "garbage")
    assert_covers(site_row(garbage, "Leaky.churn")["bytes"], 96 * MIB)
    assert (live["ending"]["kind"], live["ending"]["code"]) == ("signalled", 9)

    assert re.search(r"static Leaky.kept\n +keeps  32.0 MiB of byte", (lab.dir / "why.out").read_text())
    assert "heapsnoop's cgroup has only" in (lab.dir / "why.err").read_text()
    starved = lab.report(lab.dir / "starved.hsnp")
    assert starved["ending"]["kind"] == "killed_for_memory"
    assert method_name(starved["rows"][0]["site"]) == "Leaky.leak"
    gauges = starved["gauges"]["last"]
    assert 0 < gauges["cgroup_used_bytes"] <= gauges["cgroup_limit_bytes"] == LIMIT_BYTES
    assert gauges["cgroup_oom_kills"] == 1
