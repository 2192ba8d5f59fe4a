"""JVMs in namespaces and hardened file systems, and heapsnoop in a container of its own."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from harness import HEAPSNOOP, each_jdk
from harness.containers import Container, as_user, in_new_root, java
from harness.processes import descendant
from harness.targets import assert_can_record, assert_holds_only, assert_unharmed, helpers_in, refusal
from testbed.cache import built

READ_ONLY_ROOT = "mount -o remount,ro /\n"
NOEXEC_TMP = "mount -o remount,noexec /tmp\n"
FULL_TMP = "mount -o remount,size=64k /tmp; head -c 64k /dev/zero > /tmp/filler\n"
READ_ONLY_DEV = "mount -o remount,ro /dev\n"
NO_CGROUPS = "mount -t tmpfs none /sys/fs\n"
READ_ONLY_TMP = "mount -o remount,ro /tmp\n"

# Root in here is uid 100000 outside, and the host's root has no uid at all.
SHIFTED = [*as_user(100000), "unshare", "--map-root-user", "--mount"]
OWN_TMP = ["sh", "-ec", 'mount -t tmpfs tmp /tmp; exec "$@"', "sh"]


def assert_told_apart(lab, first, second):
    recorders = [lab.record(jvm, "-i", "64k") for jvm in (first, second)]
    first.ask("leak 32")
    second.ask("churn 64")
    assert_holds_only(lab, recorders[0].stop(), "Leaky.leak", 32)
    assert_holds_only(lab, recorders[1].stop(), "Leaky.churn", 64)
    assert_unharmed(first)
    assert_unharmed(second)


def test_two_jvms_that_are_both_pid_1(lab):
    assert_told_apart(lab, Container(lab, *java("Leaky")), Container(lab, *java("Leaky")))


def test_two_jvms_that_are_both_pid_1_and_map_one_helper_file(lab):
    lab.heapsnoop("helper", "--extract", lab.dir)
    command = java("Leaky", "-agentpath:/lab/libheapsnoop.so")
    first, second = Container(lab, *command), Container(lab, *command)
    assert_told_apart(lab, first, second)
    assert helpers_in(first.pid) == helpers_in(second.pid) == {"/lab/libheapsnoop.so"}


def test_two_jvms_that_are_both_pid_1_and_share_tmp(lab):
    (lab.dir / "tmp").mkdir()
    first, second = (Container(lab, *java("Leaky", "-XX:-UsePerfData"), setup="mount --bind /lab/tmp /tmp")
                     for _ in range(2))
    assert_told_apart(lab, first, second)
    assert os.listdir(lab.dir / "tmp") == [".java_pid1"]
    # That socket is still the first one's.
    assert "Leaky" in first.start("/jdk/bin/jcmd", 1, "VM.command_line").finish().stdout


def test_a_private_tmp_only(lab):
    jvm = lab.start(*in_new_root(lab), *java("Leaky"))
    jvm.expect("^ready$")
    outside = Path(f"/tmp/.java_pid{jvm.pid}")
    outside.unlink(missing_ok=True)  # left by a killed JVM that had the same pid
    assert_can_record(lab, jvm)
    assert not outside.exists()


@pytest.mark.parametrize("prefix,setup", [
    pytest.param(as_user(), "", id="another-user"),
    pytest.param(SHIFTED, "", id="shifted-uids", marks=pytest.mark.full),
    pytest.param(SHIFTED + OWN_TMP, "", id="shifted-uids-own-tmp"),
    pytest.param([], READ_ONLY_ROOT, id="read-only-root"),
    pytest.param(as_user(), READ_ONLY_ROOT + NOEXEC_TMP, id="noexec-tmp"),
    pytest.param([], READ_ONLY_ROOT + FULL_TMP, id="full-tmp"),
    pytest.param([], "umount /tmp; rmdir /tmp; mkdir /scratch; ln -s /scratch /tmp", id="tmp-is-a-symlink"),
])
@each_jdk(17)
def test_hardened_containers(lab, jdk, prefix, setup):
    jvm = Container(lab, *prefix, *java("Leaky", "-XX:+PerfDisableSharedMem"), setup=setup, jdk=jdk)
    before = jvm.files()
    assert_can_record(lab, jvm)
    assert jvm.files() - {"/scratch/.java_pid1"} == before


@pytest.mark.parametrize("setup,cause", [
    pytest.param(READ_ONLY_TMP, "read-only /tmp", id="read-only"),
    pytest.param(NOEXEC_TMP, "/tmp: mounted noexec.*writable and executable", id="noexec"),
    pytest.param(FULL_TMP, r"/tmp: full.*\d+ KiB free", id="full"),
    pytest.param("mount -o remount,nr_inodes=1 /tmp", "cannot create files in its /tmp.*No space", id="no-inodes"),
    pytest.param("umount /tmp; rmdir /tmp", "has no /tmp", id="missing"),
])
def test_no_place_for_the_helper(lab, setup, cause):
    setup = f"{setup}\n{READ_ONLY_DEV}{READ_ONLY_ROOT}"
    jvm = Container(lab, *java("Idle", "-XX:+PerfDisableSharedMem"), setup=setup)
    before = jvm.files()
    refusal(lab.start(HEAPSNOOP, "record", jvm.pid), f"{cause}.*-agentpath")
    assert jvm.files() == before
    assert_unharmed(jvm)


def test_agentpath_works_where_nothing_is_writable(lab):
    lab.heapsnoop("helper", "--extract", lab.dir)
    setup = f"{READ_ONLY_TMP}{READ_ONLY_DEV}{READ_ONLY_ROOT}mount -o remount,bind,ro /lab"
    assert_can_record(lab, Container(lab, *java("Leaky", "-agentpath:/lab/libheapsnoop.so"), setup=setup))


@pytest.mark.parametrize("route", ["", "/../../..", "/proc/self/root"])
def test_a_symlink_never_leads_out_of_the_container(lab, route):
    outside = lab.dir / "outside"
    outside.mkdir()
    os.utime(outside, (0, 0))
    jvm = Container(lab, *java("Idle"), setup=f"umount /tmp; rmdir /tmp; ln -s {route}{outside} /tmp")
    refusal(lab.start(HEAPSNOOP, "helper", "--load", jvm.pid), "has no /tmp")
    assert outside.stat().st_mtime == 0
    assert_unharmed(jvm)


@pytest.mark.parametrize("name", [".java_pid1", ".attach_pid1"])
@pytest.mark.parametrize("kind", ["symlink", "fifo"])
def test_odd_files_under_the_attach_names_are_never_opened(lab, name, kind):
    jvm = Container(lab, *java("Idle"))
    if kind == "fifo":
        os.mkfifo(jvm.root / "tmp" / name)
    else:
        (jvm.root / "tmp" / name).symlink_to(lab.dir / "outside")
    lab.heapsnoop("helper", "--load", jvm.pid)
    assert len(helpers_in(jvm.pid)) == 1
    assert not (lab.dir / "outside").exists()
    assert_unharmed(jvm)


def test_root_s_rights_stay_out_of_another_user_namespace(lab):
    jvm = Container(lab, *SHIFTED, *java("Idle", "-XX:+PerfDisableSharedMem"))
    roots_file = jvm.root / "tmp" / ".attach_pid1"
    roots_file.write_text("root's")
    refusal(lab.start(HEAPSNOOP, "helper", "--load", jvm.pid), "is in the way")
    assert roots_file.read_text() == "root's"
    assert_unharmed(jvm)


def make_minimal_image(jdk, root):
    """A runtime of java.base, and the libraries that it links."""
    subprocess.run([jdk.tool("jlink"), "--add-modules", "java.base", "--output", root / "jre"], check=True)
    binaries = [root / "jre" / name for name in ("bin/java", "lib/server/libjvm.so", "lib/libzip.so")]
    linked = subprocess.run(["ldd", *binaries], check=True, capture_output=True, text=True).stdout
    for library in set(re.findall(r"\s(/(?:usr/)?lib\S+) \(", linked)):
        (root / library[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(library, root / library[1:])
    for directory in ("app", "proc", "tmp"):
        (root / directory).mkdir()


def test_a_jlink_runtime_with_no_shell(lab):
    jdk = lab.jdk()
    shutil.copytree(built("minimal-image", [jdk.home / "release"], lambda root: make_minimal_image(jdk, root)),
                    lab.dir / "image")
    jvm = Container(lab, "unshare", "--root=/lab/image", "/jre/bin/java", "-cp", "/app", "Leaky",
                    setup="mount --bind /app /lab/image/app; mount -t proc proc /lab/image/proc")
    assert not (jvm.root / "bin").exists() and not (jvm.root / "jre/bin/jcmd").exists()
    assert_can_record(lab, jvm)


@pytest.mark.parametrize("place", ["host-pids", "sidecar", pytest.param("same-container", marks=pytest.mark.full)])
def test_heapsnoop_in_a_container(lab, place):
    jvm, bystander = Container(lab, *java("Leaky")), Container(lab, *java("Leaky"))
    busy = lab.record(bystander, "-i", "64k")
    prefix, pid = {
        "host-pids": (["unshare", "--cgroup", "--net", *in_new_root(lab, NO_CGROUPS + READ_ONLY_ROOT)], jvm.pid),
        "sidecar": (["nsenter", f"--target={jvm.pid}", "--pid", *in_new_root(lab)], 1),
        "same-container": (["nsenter", f"--target={jvm.pid}", "--pid", "--mount"], 1),
    }[place]
    recorder = lab.start(*prefix, "/heapsnoop", "record", pid, "-i", "64k", "-o", "/lab/inside.hsnp")
    recorder.expect(r"^recording\b", "stderr")
    jvm.ask("leak 32")
    bystander.ask("churn 64")
    os.kill(recorder.pid if place == "host-pids" else descendant(recorder.pid, "heapsnoop"), signal.SIGINT)
    recorder.finish()
    assert_holds_only(lab, lab.dir / "inside.hsnp", "Leaky.leak", 32)
    assert_holds_only(lab, busy.stop(), "Leaky.churn", 64)
    # Both JVMs are in this test's cgroup.
    inside, outside = (lab.report(path)["gauges"]["last"] for path in (lab.dir / "inside.hsnp", busy.path))
    assert inside["cgroup_limit_bytes"] == outside["cgroup_limit_bytes"]
    assert bool(inside["cgroup_used_bytes"]) == bool(outside["cgroup_used_bytes"])


def test_the_documented_capabilities_are_enough(lab):
    jvm = Container(lab, *as_user(), *java("Leaky"))
    recorder = lab.start("setpriv", "--bounding-set=-all,+sys_admin,+sys_ptrace,+setuid,+setgid,+dac_read_search",
                         HEAPSNOOP, "record", jvm.pid, "-i", "64k", "-o", "out.hsnp")
    recorder.expect(r"^recording\b", "stderr")
    jvm.ask("churn 64")
    recorder.signal(signal.SIGINT)
    recorder.finish()
    assert_holds_only(lab, lab.dir / "out.hsnp", "Leaky.churn", 64)


def test_a_proc_of_another_pid_namespace_is_refused(lab):
    jvm = Container(lab, *java("Idle"))
    refusal(jvm.start("unshare", "--pid", "--fork", "/heapsnoop", "helper", "--load", 1), "mount -t proc")
    assert not helpers_in(jvm.pid)
