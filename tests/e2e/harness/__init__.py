"""Runs heapsnoop on real JVMs. docs/development.md shows how to write a test with it.

lab.py has the `lab` fixture, which starts JVMs, recorders and other commands. Each is a Process, to `ask`, `expect`,
`signal` and `finish`. A failed test keeps `lab.dir`, and shows each process's output. The decorators of matrix.py
repeat a test, and the assertions of statistics.py allow 4.5 sigmas. The other modules say in their first lines what
they give; terminal.py has a shell in tmux.

Java programs live in tests/programs and are compiled for JDK 11, with warnings as errors. Those in jdk21/ and jdk8/
are compiled for these versions, and kotlin/ only with --full. Commands.java gives a program its line protocol. Idle
only waits, and Leaky allocates known amounts. Before a test measures a few MiB at a fine interval on a thread that is
older than the recording, it asks for `settle`, which uses up the thread's old TLAB and its first draw.

Two tests run at a time, on machines of any speed, so wait for a state and never for a time:
- SIGSTOP takes effect thread by thread. Use `suspend(pid)`.
- A JVM answers before the recording has its events. Use `wait_for_report`, `collect_on_record` or `recorder.stop()`.
- A command ends before the helper has let go. Use `Helper(pid).wait_until_idle()`.
"""

from testbed.cache import HEAPSNOOP
from testbed.process import Process, wait_until

from .lab import Lab
from .matrix import each_collector, each_jdk, each_release
from .reports import method_name, site_row
from .statistics import GIB, KIB, MIB, assert_covers, assert_estimate

__all__ = ["GIB", "HEAPSNOOP", "KIB", "Lab", "MIB", "Process", "assert_covers", "assert_estimate", "each_collector",
           "each_jdk", "each_release", "method_name", "site_row", "wait_until"]
