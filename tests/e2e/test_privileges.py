"""The privileges that the files in tools/deploy grant are enough, and none is spare."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest
import yaml
from harness import HEAPSNOOP
from harness.containers import Container, as_user, java
from harness.daemon import mark, start_daemon
from harness.targets import assert_holds_only, assert_unharmed, helpers_in, refusal, refusing
from testbed.cache import PROJECT

DEPLOY = PROJECT / "tools" / "deploy"
UNIT = dict(re.findall(r"^(\w+)=(.*)$", (DEPLOY / "heapsnoop.service").read_text(), re.M))
CAPABILITIES = [name.removeprefix("CAP_") for name in UNIT["CapabilityBoundingSet"].split()]

_READ_ONLY_HOST = """
mount --bind {lab} {lab}
for directory in / /sys /tmp /var /run /dev; do
    if mountpoint --quiet $directory; then mount -o remount,bind,ro $directory; fi
done
exec "$@"
"""

_FILTER_CALLS = """
import errno, os, seccomp, sys
rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))
for name in sys.argv[1].split():
    if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) >= 0:
        rules.add_rule(seccomp.ALLOW, name)
rules.load()
os.execv(sys.argv[2], sys.argv[2:])
"""

_EMPTY_IMAGE = """
executable=$1; shift
mkdir image; mount -t tmpfs image image; cd image
mkdir -p proc sys .{lab} ."$(dirname "$executable")"
cp "$executable" ."$executable"
mount -t proc proc proc; mount --bind -o ro /sys sys; mount --bind {lab} .{lab}; mount -o remount,ro .
exec capsh --drop={dropped} --no-new-privs --chroot=. --shell="$executable" -- "$@"
"""


def holding(capabilities):
    return ["setpriv", "--no-new-privs", "--bounding-set=-all" + "".join(f",+{name.lower()}" for name in capabilities)]


def system_calls(name):
    """The calls in one of systemd's groups."""
    if not name.startswith("@"):
        return [name]
    listing = subprocess.check_output(["systemd-analyze", "syscall-filter", name], text=True)
    return [call for member in re.findall(r"^ +([@\w-]+)$", listing, re.M) for call in system_calls(member)]


def as_the_unit(lab):
    """The unit's capabilities and system calls, on a host where only the test's directory is writable."""
    calls = " ".join(call for name in UNIT["SystemCallFilter"].split() for call in system_calls(name))
    return ["unshare", "--mount", "sh", "-ec", _READ_ONLY_HOST.format(lab=shlex.quote(str(lab.dir))), "sh",
            *holding(CAPABILITIES), "/usr/bin/python3", "-c", _FILTER_CALLS, calls]


def as_the_container(lab):
    """The host's pids, other namespaces of its own, and a read-only root with nothing but the executable."""
    known = subprocess.check_output(["setpriv", "--list-caps"], text=True).split()
    dropped = ",".join(f"cap_{name}" for name in known if name.upper() not in CAPABILITIES)
    script = _EMPTY_IMAGE.format(lab=shlex.quote(str(lab.dir)), dropped=dropped)
    return ["unshare", "--mount", "--cgroup", "--ipc", "--uts", "sh", "-ec", script, "sh"]


def jvm_of_another_user(lab):
    return Container(lab, *as_user(), *java("Leaky", mark(lab)))


def test_all_three_files_grant_the_same():
    *_, daemon_set = yaml.safe_load_all((DEPLOY / "daemonset.yaml").read_text())
    container, = daemon_set["spec"]["template"]["spec"]["containers"]
    in_containers = [*CAPABILITIES, "PERFMON"]  # which only a runtime's seccomp profile asks for
    # A pod has no other way to lift the limit on locked memory, which matters before Linux 5.11.
    assert container["securityContext"]["capabilities"] == {"drop": ["ALL"], "add": [*in_containers, "SYS_RESOURCE"]}
    assert not container["securityContext"].get("privileged")
    assert re.findall(r"--cap-add=(\w+)", (DEPLOY / "Dockerfile").read_text()) == in_containers
    assert re.findall(r"^\| `CAP_(\w+)`", (PROJECT / "docs" / "install.md").read_text(), re.M) == CAPABILITIES


@pytest.mark.parametrize("confined", [as_the_unit, as_the_container])
def test_the_daemon_needs_no_more(lab, confined):
    own_users = ["unshare", "--map-root-user"]
    jvms = [jvm_of_another_user(lab),
            Container(lab, *as_user(), *own_users, *java("Leaky", mark(lab))),
            Container(lab, *as_user(), *java("Leaky", mark(lab)), setup="mount -o remount,noexec /tmp; chmod 555 /")]
    daemon = start_daemon(lab, prefix=confined(lab))
    effective, = re.findall(r"CapEff:\s(\w+)", Path(f"/proc/{daemon.pid}/status").read_text())
    assert int(effective, 16).bit_count() == len(CAPABILITIES)
    for jvm in jvms:
        daemon.wait_until_tracing(jvm)
        jvm.ask("leak 128")
    daemon.stop()
    for jvm in jvms:
        assert_holds_only(lab, daemon.recordings(jvm)[-1], "Leaky.leak", 128, interval_bytes=512 * 1024)
        assert_unharmed(jvm)
        assert not [path for path in jvm.files() if "heapsnoop-" in path or "attach" in path]


@pytest.mark.full
@pytest.mark.parametrize("confined", [as_the_unit, as_the_container])
def test_a_search_needs_no_more(lab, confined):
    jvm = Container(lab, *as_user(), *java("Leaky", mark(lab), "-Xmx128m"))
    daemon = start_daemon(lab, prefix=confined(lab), why_at_percent=40, why_max_pause="60s",
                          why_copy_dir=str(lab.dir / "store"))
    daemon.wait_until_tracing(jvm)
    jvm.ask("leak 64")
    jvm.ask("gc")
    outcome = daemon.expect(r"^(no search|paused process) .* (\S+)$", "stderr")
    assert outcome[1] == "paused process"
    assert lab.report(outcome[2])["search"]["holders"][0]["text"] == "static Leaky.kept"
    assert_unharmed(jvm)


@pytest.mark.parametrize("missing", CAPABILITIES)
def test_each_capability_is_needed_and_named(lab, missing):
    jvm = jvm_of_another_user(lab)
    record = [HEAPSNOOP, "record", jvm.pid, "-d", "100ms"]
    refusal(lab.start(*holding(set(CAPABILITIES) - {missing}), *record), f"CAP_{missing}")
    assert not helpers_in(jvm.pid)
    assert_unharmed(jvm)
    lab.start(*holding(CAPABILITIES), *record).finish()


@pytest.mark.parametrize("call,action", [("bpf", "ERRNO(1)"), ("pidfd_getfd", "ERRNO(38)"), ("openat2", "KILL_PROCESS"),
                                         ("pidfd_open", "ERRNO(13)"), ("pidfd_send_signal", "TRAP")])
def test_a_seccomp_filter_is_named_with_the_call(lab, call, action):
    cause = rf"a seccomp filter .* the system call {call}\b"
    doctor = lab.start(*refusing(call, action), HEAPSNOOP, "doctor").finish(1)
    (failure,) = re.findall(r"^FAIL .*", doctor.stdout, re.M)
    assert re.search(cause, failure)
    # No JVM is needed to get that far.
    refusal(lab.start(*refusing(call, action), HEAPSNOOP, "record", lab.start("sleep", "600").pid), cause)


def test_a_filter_that_only_stops_a_search_lets_a_recording_through(lab):
    jvm = lab.jvm("Leaky")
    for call in ("ptrace", "process_vm_readv"):
        filtered = [*refusing(call, "KILL_PROCESS"), HEAPSNOOP]
        cause = rf"a seccomp filter kills .* {call}\b"
        assert re.search(rf"^note +why .*{cause}", lab.start(*filtered, "doctor").finish().stdout, re.M)
        refusal(lab.start(*filtered, "why", jvm.pid, "--tree"), cause)
    lab.start(*filtered, "record", jvm.pid, "-d", "100ms").finish()
    assert_unharmed(jvm)
