"""Looks at processes and signals them, without racing with their threads and descriptors."""

import contextlib
import os
import re
import signal
import subprocess
from pathlib import Path

from testbed.process import TIMEOUT_S, wait_until


def read_each(directory, pattern, read=lambda path: path.read_text(errors="replace")):
    """Reads one file in each numbered entry of a /proc directory, by that number. Entries may go meanwhile."""
    found = {}
    for name in filter(str.isdigit, os.listdir(directory)):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError, PermissionError):
            found[int(name)] = read(Path(directory, name, pattern))
    return found


def threads_of(pid):
    return [name.strip() for name in read_each(f"/proc/{pid}/task", "comm").values()]


def bpf_program_ids(pid):
    return set(re.findall(r"^prog_id:\s*(\d+)", "".join(read_each(f"/proc/{pid}/fdinfo", "").values()), re.MULTILINE))


def working_in(directory):
    """The pids of the processes whose working directory is that one, or lies below it."""
    return [pid for pid, cwd in read_each("/proc", "cwd", Path.readlink).items() if cwd.is_relative_to(directory)]


def descendant(ancestor, name="java"):
    """Waits for a process of that name below a pid, and returns its pid."""
    def search():
        parents, names = {}, {}
        for pid, stat in read_each("/proc", "stat").items():
            front, _, back = stat.rpartition(")")
            parents[pid], names[pid] = int(back.split()[1]), front.partition("(")[2]
        family = [ancestor]
        for member in family:
            family += [pid for pid, parent in parents.items() if parent == member]
        return next((pid for pid in family[1:] if names[pid] == name), None)

    return wait_until(search, f"{name} below {ancestor}")


def suspend(pid):
    """Sends SIGSTOP, and waits until every thread has obeyed."""
    def states():
        return {stat.rpartition(")")[2].split()[0] for stat in read_each(f"/proc/{pid}/task", "stat").values()}

    os.kill(pid, signal.SIGSTOP)
    wait_until(lambda: states() == {"T"}, f"process {pid} to stop")


def wait_for_signals_taken(pid):
    wait_until(lambda: re.search(r"^ShdPnd:\s0+$", Path(f"/proc/{pid}/status").read_text(), re.MULTILINE),
               f"process {pid} to take its signals")


def end_bpftrace(bpftrace):
    """Returns its output. Version 0.17 overlooks a SIGINT that does not interrupt its epoll_wait."""
    patience_s = 10
    for _ in range(int(TIMEOUT_S / patience_s)):
        bpftrace.signal(signal.SIGINT)
        with contextlib.suppress(subprocess.TimeoutExpired):
            return bpftrace.wait(timeout_s=patience_s).stdout
    raise TimeoutError("bpftrace does not end")
