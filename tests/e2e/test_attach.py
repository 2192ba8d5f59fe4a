"""Attaching works, or says why not. Either way the target lives on, with nothing added to its output."""

import os
import re
import shutil
import signal
import socket
import sys
import time
from pathlib import Path

import pytest
from harness import HEAPSNOOP, MIB, each_jdk, wait_until
from harness.containers import Container, as_user, java
from harness.processes import descendant, suspend, threads_of
from harness.targets import assert_can_record, assert_unharmed, helpers_in, refusal


def record(lab, pid):
    return lab.start(HEAPSNOOP, "record", pid, "-d", "1s", "-o", "out.hsnp")


def assert_untouched(jvm):
    assert_unharmed(jvm)
    assert "Attach Listener" not in threads_of(jvm.pid)
    assert not helpers_in(jvm.pid)


@each_jdk()
def test_two_recordings_share_one_helper_and_leave_no_files(lab, jdk):
    jvm = Container(lab, *java("Leaky"), jdk=jdk)
    before = jvm.files()
    assert_can_record(lab, jvm)
    assert_can_record(lab, jvm)
    assert len(helpers_in(jvm.pid)) == 1
    assert jvm.files() == before


@each_jdk(11, 25)
def test_the_jvm_is_described_without_its_secrets(lab, jdk):
    flags = ["-Xmx96m", "-XX:MaxGCPauseMillis=77", "-XX:HeapDumpPath=/secret", "-Dkey=secret", "-XX:MaxInlineLevel=7"]
    jvm = lab.jvm("Leaky", "secret", jdk=jdk, flags=flags)
    jvm.ask("churn 256")
    report = lab.report(assert_can_record(lab, jvm))
    assert "secret" not in str(report)
    assert (report["jvm"]["main"], report["jvm"]["heap_max_bytes"]) == ("Leaky", 96 * MIB)
    assert "MaxGCPauseMillis=77" in report["jvm"]["flags"]
    assert "MaxInlineLevel=7" not in report["jvm"]["flags"]
    assert 64 * MIB <= report["allocation"]["jvm_bytes"] <= 65 * MIB
    gauges = report["gauges"]["last"]
    assert gauges["metaspace_bytes"] > 0
    assert 5 <= gauges["threads"] <= len(threads_of(jvm.pid))
    resident_pages = int(Path(f"/proc/{jvm.pid}/statm").read_text().split()[1])
    assert gauges["rss_bytes"] == pytest.approx(resident_pages * os.sysconf("SC_PAGE_SIZE"), rel=0.2)


@each_jdk(17)
def test_commands_that_attach_at_once_load_one_helper(lab, jdk):
    jvm = Container(lab, *java("Idle"), jdk=jdk)
    commands = [lab.start(HEAPSNOOP, "helper", "--load", jvm.pid) for _ in range(6)]
    commands.append(jvm.start("/heapsnoop", "helper", "--load", 1))  # sees the JVM through another /proc
    assert len({Path(command.finish().stdout).name for command in commands}) == 1
    assert len(helpers_in(jvm.pid)) == 1
    assert threads_of(jvm.pid).count("heapsnoop") == 1
    assert_unharmed(jvm)


@each_jdk()
@pytest.mark.parametrize("age_ms", [0, *(pytest.param(age, marks=pytest.mark.full) for age in range(5, 80, 5))])
def test_a_jvm_that_is_still_starting_is_waited_for(lab, jdk, age_ms):
    jvm = lab.start(*lab.java("Leaky", jdk=jdk))
    time.sleep(age_ms / 1000)
    lab.record(jvm).stop()
    jvm.expect("^ready$")
    assert_unharmed(jvm)


@pytest.mark.parametrize("flag", ["-Xrs", "-XX:-UsePerfData", "-XX:+PerfDisableSharedMem"])
@each_jdk(17)
def test_flags_that_hide_a_jvm_from_other_tools(lab, jdk, flag):
    assert_can_record(lab, lab.jvm("Leaky", jdk=jdk, flags=[flag]))


@each_jdk(11, 25)
def test_a_deleted_attach_socket_is_replaced(lab, jdk):
    jvm = Container(lab, *java("Leaky", "-XX:+StartAttachListener"), jdk=jdk)
    wait_until((jvm.root / "tmp/.java_pid1").exists, "the socket")
    (jvm.root / "tmp/.java_pid1").unlink()
    assert_can_record(lab, jvm)


def test_a_stale_socket_and_trigger_are_replaced(lab):
    jvm = Container(lab, *java("Leaky"))
    with socket.socket(socket.AF_UNIX) as stale:
        stale.bind(str(jvm.root / "tmp/.java_pid1"))
    (jvm.root / "tmp/.attach_pid1").touch()
    os.chown(jvm.root / "tmp/.attach_pid1", 4242, 4242)
    assert_can_record(lab, jvm)
    assert "/tmp/.attach_pid1" not in jvm.files()


def test_a_socket_of_another_process_gets_no_request(lab):
    jvm = Container(lab, *java("Leaky"))
    name = jvm.root / "tmp/.java_pid1"
    with socket.socket(socket.AF_UNIX) as other:
        other.bind(str(name))
        other.listen()
        other.settimeout(10)
        inode = name.stat().st_ino
        assert_can_record(lab, jvm)
        with other.accept()[0] as connection:
            assert connection.recv(100) == b""
        assert name.stat().st_ino == inode


def test_xrs_without_its_socket_is_not_signalled(lab):
    jvm = Container(lab, *java("Idle", "-Xrs"))
    wait_until((jvm.root / "tmp/.java_pid1").exists, "the socket")
    (jvm.root / "tmp/.java_pid1").unlink()
    refusal(record(lab, jvm.pid), "lost its attach socket.*-Xrs")
    assert_unharmed(jvm)


@pytest.mark.parametrize("flag", ["-XX:+DisableAttachMechanism", "-XX:-EnableDynamicAgentLoading"])
@each_jdk(11, 25)
def test_attach_turned_off_in_the_environment(lab, jdk, flag):
    jvm = lab.start(*lab.java("Idle", jdk=jdk), env={"JAVA_TOOL_OPTIONS": flag})
    jvm.expect("^ready$")
    message = refusal(record(lab, jvm.pid), "-agentpath")
    assert flag in message
    assert_untouched(jvm)


def test_a_stopped_jvm(lab):
    jvm = lab.jvm("Idle")
    suspend(jvm.pid)
    refusal(record(lab, jvm.pid), f"is stopped.*kill -CONT {jvm.pid}")
    jvm.signal(signal.SIGCONT)
    assert_untouched(jvm)


def test_a_stopped_jvm_that_has_the_helper(lab):
    jvm = lab.jvm("Idle")
    lab.record(jvm).stop()
    suspend(jvm.pid)
    refusal(record(lab, jvm.pid), f"is stopped.*kill -CONT {jvm.pid}")
    assert re.search(r"^FAIL .* is stopped", lab.heapsnoop("doctor", jvm.pid, status=1).stdout, re.MULTILINE)
    jvm.signal(signal.SIGCONT)
    assert_unharmed(jvm)


def attach_while_frozen(lab, jvm, cgroup, *wrapper):
    trigger = jvm.root / "tmp/.attach_pid1"
    (cgroup / "cgroup.procs").write_text(str(jvm.pid))
    (cgroup / "cgroup.freeze").write_text("1")
    wait_until(lambda: "frozen 1" in (cgroup / "cgroup.events").read_text(), "the JVM to freeze")
    command = lab.start(*wrapper, HEAPSNOOP, "helper", "--load", jvm.pid)
    wait_until(lambda: trigger.exists() and trigger.stat().st_size, "the signal")
    return command, trigger


def test_a_hang_up_under_nohup_does_not_end_an_attach(lab, cgroup):
    jvm = Container(lab, *java("Leaky"))
    command, _ = attach_while_frozen(lab, jvm, cgroup, "nohup")
    command.signal(signal.SIGHUP)
    time.sleep(0.3)
    (cgroup / "cgroup.freeze").write_text("0")
    command.wait()


def test_the_trigger_of_an_unanswered_signal_is_never_gone_for_a_moment(lab, cgroup):
    jvm = Container(lab, *java("Leaky"))
    first, trigger = attach_while_frozen(lab, jvm, cgroup)
    first.kill()
    with open(trigger) as file:
        second = lab.start(HEAPSNOOP, "helper", "--load", jvm.pid)
        wait_until(lambda: re.search(rf"FLOCK.* {second.pid} ", Path("/proc/locks").read_text()), "its lock")
        time.sleep(0.3)
        assert os.fstat(file.fileno()).st_nlink == 1
    (cgroup / "cgroup.freeze").write_text("0")
    second.wait()
    assert not trigger.exists()
    assert_unharmed(jvm)


def test_giving_up_on_a_frozen_jvm_causes_no_thread_dump(lab, cgroup):
    jvm = Container(lab, *java("Leaky"))
    before = jvm.files()
    command, _ = attach_while_frozen(lab, jvm, cgroup)
    command.signal(signal.SIGINT)
    command.wait(-signal.SIGINT, timeout_s=20)
    assert jvm.files() == before | {"/tmp/.attach_pid1"}

    (cgroup / "cgroup.freeze").write_text("0")
    assert_can_record(lab, jvm)
    assert jvm.files() == before


def test_a_jdk_that_was_upgraded_under_the_jvm(lab):
    jvm = Container(lab, *java("Leaky"), setup="""
        cp /jdk/lib/server/libjvm.so /tmp/libjvm.so
        mount -t tmpfs server /jdk/lib/server
        mv /tmp/libjvm.so /jdk/lib/server""")
    library = jvm.root / "jdk/lib/server/libjvm.so"
    library.unlink()
    library.write_text("another version")
    assert "libjvm.so (deleted)" in Path(f"/proc/{jvm.pid}/maps").read_text()
    assert_can_record(lab, jvm)


@each_jdk(17, 25)
def test_the_dynamic_loader_s_own_message_is_shown(lab, jdk):
    jvm = Container(lab, *java("Idle", "-XX:+StartAttachListener"), jdk=jdk)
    wait_until((jvm.root / "tmp/.java_pid1").exists, "the socket")
    before = jvm.files()
    # The listener holds its next descriptor while it waits, so the JVM can take the request but open no file.
    used = {int(name) for name in os.listdir(f"/proc/{jvm.pid}/fd")}
    lab.start("prlimit", f"--pid={jvm.pid}", f"--nofile={min(set(range(1000)) - used) + 1}").finish()
    refusal(record(lab, jvm.pid), r"did not load the helper .*cannot open shared object file: Too many open files")
    assert jvm.files() == before
    assert_unharmed(jvm)


def test_a_process_that_is_no_jvm(lab):
    sleeper = lab.start("sleep", "600")
    refusal(record(lab, sleeper.pid), rf"process {sleeper.pid} \(sleep\) is not a JVM")
    assert sleeper.status is None
    assert not (lab.dir / "out.hsnp").exists()


def test_a_wrapper_script_named_java(lab):
    script = lab.dir / "java"
    script.write_text('#!/bin/sh\n"$@"\necho over\n')
    script.chmod(0o755)
    wrapper = lab.start(script, *lab.java("Idle"))
    wrapper.expect("^ready$")
    refusal(record(lab, wrapper.pid), f"is not a JVM, but has started one.* {descendant(wrapper.pid)}$")
    assert_unharmed(wrapper)
    assert wrapper.finish().stdout.endswith("over\n")


def start_python(lab, code, *arguments):
    process = lab.start(sys.executable, "-uc", f"import sys, ctypes, mmap\n{code}\nprint('ready')\ninput()", *arguments)
    process.expect("^ready$")
    return process


@pytest.mark.parametrize("code", [
    "library = ctypes.CDLL(sys.argv[1])",
    pytest.param("file = open(sys.argv[1]); view = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)",
                 marks=pytest.mark.full),
], ids=["loads", "maps"])
def test_a_program_that_has_libjvm_but_no_jvm(lab, code):
    program = start_python(lab, code, lab.jdk().home / "lib/server/libjvm.so")
    refusal(record(lab, program.pid), "has loaded libjvm.so but runs no JVM")
    assert program.status is None


def test_openj9_is_recognized_by_its_library(lab):
    (lab.dir / "libj9vm29.so").write_text("stands in for OpenJ9")
    program = start_python(lab, "file = open('libj9vm29.so'); view = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)")
    refusal(record(lab, program.pid), "OpenJ9.*HotSpot")
    assert program.status is None


def test_jdk_8(lab):
    jvm = lab.jvm("OldIdle", jdk=8)
    refusal(record(lab, jvm.pid), "JDK 8 or older.*JDK 11 or later")
    assert_untouched(jvm)


# The kernel gives out no pid of 2^22 or more.
@pytest.mark.parametrize("pid", ["0", str(2**22), str(2**32 + 1), "9" * 30])
def test_a_pid_that_does_not_exist(lab, pid):
    refusal(record(lab, pid), f"there is no process {pid}; `heapsnoop ps`")


def test_the_id_of_a_thread(lab):
    jvm = lab.jvm("Idle")
    thread = next(name for name in os.listdir(f"/proc/{jvm.pid}/task") if name != str(jvm.pid))
    refusal(record(lab, thread), f"{thread} is the id of a thread.* {jvm.pid}$")
    assert_untouched(jvm)


def test_a_zombie(lab):
    jvm = lab.jvm("Idle")
    os.kill(jvm.pid, signal.SIGTERM)
    os.waitid(os.P_PID, jvm.pid, os.WEXITED | os.WNOWAIT)
    refusal(record(lab, jvm.pid), "has already ended")


@pytest.mark.parametrize("prefix,cause", [
    (as_user(), "needs root; run heapsnoop with sudo"),
    (["setpriv", "--bounding-set=-sys_admin"], "lacks CAP_SYS_ADMIN"),
    (["setpriv", "--bounding-set=-sys_ptrace"], "lacks CAP_SYS_PTRACE"),
    (["unshare", "--map-root-user"], "refuses eBPF programs.*user namespace"),
], ids=["user", "no-sys-admin", "no-sys-ptrace", "user-namespace"])
def test_missing_privileges(lab, prefix, cause):
    jvm = lab.jvm("Idle")
    lab.dir.chmod(0o777)
    refusal(lab.start(*prefix, shutil.copy(HEAPSNOOP, lab.dir), "record", jvm.pid, "-o", "out.hsnp"), cause)
    assert_untouched(jvm)


@pytest.mark.parametrize("path", ["missing/out.hsnp", ".", "/proc/out.hsnp"])
def test_a_bad_output_path_fails_before_the_attach(lab, path):
    jvm = lab.jvm("Idle")
    refusal(lab.start(HEAPSNOOP, "record", jvm.pid, "-o", path), path)
    assert_untouched(jvm)


def test_a_jvm_is_found_by_its_name(lab):
    container = Container(lab, *java("Idle"))
    container.start(*java("Leaky")).expect("^ready$")
    assert container.start("/heapsnoop", "helper", "--load", "Idle").finish().stdout.startswith("/proc/1/root/")
    refusal(container.start("/heapsnoop", "helper", "--load", "Lea"), "no JVM runs a main class or jar named 'Lea'")
    container.start(*java("Idle")).expect("^ready$")
    refusal(container.start("/heapsnoop", "helper", "--load", "Idle"), r"2 JVMs run 'Idle'.* 1, \d+$")
