"""What a running process has used."""

import contextlib
import re
import time
from pathlib import Path


def cpu_ns(pid: int) -> int:
    """Of all threads, ended ones included."""
    return time.clock_gettime_ns(~pid << 3 | 2)


def threads_cpu_ns(pid: int, name: str) -> int:
    """Of the living threads whose names match a regular expression."""
    total_ns = 0
    for task in Path(f"/proc/{pid}/task").iterdir():
        with contextlib.suppress(OSError):
            if re.match(name, (task / "comm").read_text()):
                total_ns += int((task / "schedstat").read_text().split()[0])
    return total_ns


def resident_mb(pid: int, field: str = "VmRSS") -> float:
    """Now, or with "VmHWM" at its peak."""
    (kib,) = re.findall(rf"^{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text(), re.MULTILINE)
    return int(kib) * 1024 / 1e6


def bpf_mb(pid: int) -> float:
    """In its eBPF maps and programs."""
    locked_bytes = 0
    for descriptor in Path(f"/proc/{pid}/fdinfo").iterdir():
        with contextlib.suppress(OSError):
            locked_bytes += sum(map(int, re.findall(r"^memlock:\s*(\d+)", descriptor.read_text(), re.MULTILINE)))
    return locked_bytes / 1e6
