"""The helper's USDT probes, as another tracer sees them."""

import re
import signal

from harness import MIB, assert_estimate, each_jdk, wait_until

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
    bpftrace = lab.start("bpftrace", "-B", "line", "-p", jvm.pid, "-e", SCRIPT.replace("HELPER", helper))
    wait_until(lambda: jvm.ask("calls") and ("sampling" in bpftrace.stdout or bpftrace.status is not None), "a sample")
    for _ in range(8):
        jvm.ask("classes")
    jvm.ask("gc")
    bpftrace.expect(r"^collection System\.gc\(\)$")
    bpftrace.signal(signal.SIGINT)
    output = bpftrace.wait().stdout

    assert_estimate(int(re.search(r"^@bytes\[.*Names\$Pair.*\]: (\d+)$", output, re.MULTILINE)[1]), 256 * MIB)
    assert int(re.search(r"^@freed: (\d+)$", output, re.MULTILINE)[1]) > 1000  # of about 1,500 samples
    jvm.finish()
