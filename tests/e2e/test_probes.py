"""The helper's USDT probes, as another tracer sees them."""

import re

import pytest
from harness import HEAPSNOOP, MIB, assert_estimate, each_jdk, wait_until
from harness.processes import end_bpftrace
from harness.targets import helpers_in
from testbed.cache import PROJECT
from testbed.helper import Helper

SCRIPT = r"""
usdt:HELPER:heapsnoop:alloc /!@on/ { @on = 1; printf("sampling\n"); }
usdt:HELPER:heapsnoop:alloc { @bytes[str(arg3)] = sum(arg2); }
usdt:HELPER:heapsnoop:gc { printf("collection %s\n", str(arg3)); }
usdt:HELPER:heapsnoop:free { @freed = sum(arg1); }
"""


@each_jdk(17)
def test_bpftrace_alone_turns_sampling_on(lab, jdk):
    jvm = lab.jvm("Names", jdk=jdk, flags=["-Xmx256m"])
    helper = lab.heapsnoop("helper", "--load", jvm.pid).stdout.strip()
    bpftrace = lab.start("bpftrace", "-B", "line", "-e", SCRIPT.replace("HELPER", helper))
    wait_until(lambda: jvm.ask("calls") and ("sampling" in bpftrace.stdout or bpftrace.status is not None), "a sample")
    for _ in range(8):
        jvm.ask("classes")
    jvm.ask("gc")
    bpftrace.expect(r"^collection System\.gc\(\)$")
    output = end_bpftrace(bpftrace)

    assert_estimate(int(re.search(r"^@bytes\[.*Names\$Pair.*\]: (\d+)$", output, re.MULTILINE)[1]), 256 * MIB)
    assert int(re.search(r"^@freed: (\d+)$", output, re.MULTILINE)[1]) > 1000  # of about 1,500 samples
    jvm.finish()


@pytest.mark.parametrize("recorded_before", [False, True])
def test_the_line_from_the_manual_traces_that_jvm_alone(lab, recorded_before):
    jvm, bystander = lab.jvm("Leaky"), lab.jvm("Names", flags=["-Xmx256m"])
    if recorded_before:
        lab.record(jvm).stop()  # removes the helper's file
        Helper(jvm.pid).wait_until_idle()
    lab.record(bystander)
    (line,) = re.findall(r"^    (sudo bpftrace .*)$", (PROJECT / "docs" / "probes.md").read_text(), re.MULTILINE)
    (lab.dir / "heapsnoop").symlink_to(HEAPSNOOP)
    script = f'PATH=$PWD:$PATH; sudo() {{ exec "$@"; }}; {line.replace("4242", str(jvm.pid))}'
    bpftrace = lab.start("sh", "-c", script)
    wait_until(lambda: helpers_in(jvm.pid), "the helper")
    helper = Helper(jvm.pid)
    wait_until(lambda: helper.state()["jvm_interval_bytes"] or bpftrace.status is not None, "sampling")
    jvm.ask("gc")
    jvm.ask("churn 256")
    bystander.ask("classes")
    output = end_bpftrace(bpftrace)

    assert_estimate(int(re.search(r"^@bytes\[\[B\]: (\d+)$", output, re.MULTILINE)[1]), 256 * MIB)
    assert "Names" not in output
