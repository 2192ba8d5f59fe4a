"""ps, doctor and helper. ps runs in a pid namespace of the test's own, so it sees no other JVM."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import HEAPSNOOP, each_collector, each_jdk, wait_until
from harness.containers import NOBODY, Container, as_user, java
from harness.processes import end_bpftrace, threads_of
from harness.targets import assert_can_record, assert_unharmed, helpers_in, refusal
from testbed import jdks, programs


def ps(container, *prefix):
    header, *lines = container.start(*prefix, "/heapsnoop", "ps").finish().stdout.splitlines()
    return [dict(zip(re.split("  +", header), re.split("  +", line), strict=True)) for line in lines]


@each_collector((11, "serial"), (17, "g1"), (21, "z"), (25, "generational-z"), (25, "generational-shenandoah"))
def test_ps_describes_a_jvm_and_touches_nothing(lab, jdk, collector):
    lab.java("Idle", jdk=jdk, collector=collector)  # skips if this build lacks the collector
    jvm = Container(lab, "/jdk/bin/java", *jdks.collectors(jdk)[collector], "-Xmx96m", "-Dkey=secret", "-cp", "/app",
                    "Idle", "secret", jdk=jdk)
    row, = ps(jvm)
    version = re.search(r'version "([\d.]+)', lab.start(lab.jdk(jdk).java, "-version").finish().stderr)[1]
    assert row.pop("GC").lower().replace("zgc", "z").replace(" ", "-") == collector
    assert row == {"PID": "1", "INNER": "-", "USER": "root", "JDK": version, "MAX HEAP": "96.0 MiB", "MAIN": "Idle",
                   "TRACEABLE": "yes"}
    assert "Attach Listener" not in threads_of(jvm.pid)


def test_ps_sees_into_containers_and_says_why_not(lab):
    host = Container(lab, *java("Idle", "-XX:+DisableAttachMechanism"))
    host.start("unshare", "--pid", "--fork", "--mount-proc", *as_user(), *java("Leaky")).expect("^ready$")
    off, inner = ps(host)
    assert re.match(r"no: .*DisableAttachMechanism.*-agentpath", off["TRACEABLE"])
    assert (inner["INNER"], inner["USER"], inner["MAIN"], inner["TRACEABLE"]) == ("1", "nobody", "Leaky", "yes")

    host.start("/heapsnoop", "helper", "--load", inner["PID"]).finish()
    assert ps(host)[1]["TRACEABLE"] == "yes, helper loaded"

    others, own = ps(host, *as_user())
    assert (others["USER"], others["MAIN"], others["TRACEABLE"]) == ("root", "Idle", "unknown without sudo")
    assert own["MAIN"] == "Leaky"


def test_ps_shows_a_jar_s_name_as_text_and_without_arguments(lab):
    name = "my \x1b[31m app.jar"
    subprocess.run([lab.jdk().tool("jar"), "cfe", lab.dir / name, "Idle", "-C", programs.classpath(lab.jdk()), "."],
                   check=True)
    row, = ps(Container(lab, "/jdk/bin/java", "-jar", f"/lab/{name}", "secret"))
    assert row["MAIN"] == r"/lab/my \x1b[31m app.jar"


def test_ps_with_no_jvm(lab):
    result = lab.start("unshare", "--pid", "--fork", "--mount-proc", HEAPSNOOP, "ps").finish()
    assert len(result.stdout.splitlines()) == 1
    assert "no JVM is running" in result.stderr


def test_doctor_checks_the_host(lab):
    passed = re.findall(r"^ok +(\w+)", lab.heapsnoop("doctor").stdout, re.MULTILINE)
    assert passed[:5] == ["kernel", "uprobes", "privileges", "eBPF", "programs"]
    unprivileged = lab.start(*as_user(), shutil.copy(HEAPSNOOP, lab.dir), "doctor").finish(1)
    assert re.search(r"^FAIL +privileges .*sudo", unprivileged.stdout, re.MULTILINE)


def test_the_kernel_s_version_decides_nothing(lab):
    calling_it_old = ["setarch", "--uname-2.6", HEAPSNOOP]
    assert re.search(r"^ok +kernel +Linux 2\.6", lab.start(*calling_it_old, "doctor").finish().stdout, re.MULTILINE)
    lab.start(*calling_it_old, "record", lab.jvm("Idle").pid, "-d", "100ms").finish()


@each_jdk(17, 21)
def test_doctor_checks_a_jvm_and_touches_nothing(lab, jdk):
    jvm = lab.jvm("Idle", jdk=jdk)
    findings = lab.heapsnoop("doctor", jvm.pid).stdout
    assert f"{jvm.pid} runs Idle on HotSpot {jdk}" in findings
    assert re.search(r"^ok +attach", findings, re.MULTILINE)
    assert ("virtual thread" in findings) == (jdk >= 21)
    assert "Attach Listener" not in threads_of(jvm.pid)


def test_doctor_on_a_process_that_is_no_jvm(lab):
    findings = lab.heapsnoop("doctor", lab.start("sleep", "600").pid, status=1).stdout
    assert re.search(r"^FAIL +JVM .*is not a JVM", findings, re.MULTILINE)


def test_doctor_names_another_heap_profiler(lab):
    stand_in = shutil.copy(programs.native_library(programs.UPCALLS), lab.dir / "libasyncProfiler.so")
    jvm = lab.start(*lab.java("Idle"), env={"LD_PRELOAD": str(stand_in)})
    jvm.expect("^ready$")
    assert re.search(r"^note +sampler +async-profiler", lab.heapsnoop("doctor", jvm.pid).stdout, re.MULTILINE)


@each_jdk(11, 25)
def test_the_agentpath_line_from_doctor_works(lab, jdk):
    flags = ["-XX:+DisableAttachMechanism", "-XX:-EnableDynamicAgentLoading"]
    findings = lab.heapsnoop("doctor", lab.jvm("Idle", jdk=jdk, flags=flags).pid, status=1).stdout
    extract = re.search(r"`heapsnoop (helper --extract /\S+)`", findings)[1]
    option = re.search(r"^ +(-agentpath:\S+)$", findings, re.MULTILINE)[1]

    jvm = Container(lab, *java("Leaky", *flags, option), setup=f"mkdir /opt; /heapsnoop {extract} >&2", jdk=jdk)
    assert jvm.process.stderr == f"{option}\n"
    assert re.search(r"^ok +helper +loaded", lab.heapsnoop("doctor", jvm.pid).stdout, re.MULTILINE)
    assert_can_record(lab, jvm)


def test_extracting_again_does_not_disturb_a_jvm(lab):
    option = lab.heapsnoop("helper", "--extract", "lib").stdout.strip()
    assert option == f"-agentpath:{lab.dir}/lib/libheapsnoop.so"
    library = lab.dir / "lib/libheapsnoop.so"
    image = library.read_bytes()
    library.write_bytes(image + b"an older build")
    jvm = lab.jvm("Leaky", flags=[option])
    lab.heapsnoop("helper", "--extract", "lib")
    assert library.read_bytes() == image
    assert [path.name for path in library.parent.iterdir()] == ["libheapsnoop.so"]
    assert_can_record(lab, jvm)
    assert helpers_in(jvm.pid) == {str(library)}


def test_extracting_under_sudo_has_the_user_s_rights(lab):
    sudo = {"SUDO_UID": str(NOBODY), "SUDO_GID": str(NOBODY)}
    refusal(lab.start(HEAPSNOOP, "helper", "--extract", lab.dir, env=sudo), "Permission denied")
    lab.dir.chmod(0o777)
    lab.heapsnoop("helper", "--extract", lab.dir, env=sudo)
    assert (lab.dir / "libheapsnoop.so").stat().st_uid == NOBODY


@pytest.mark.parametrize("arguments", [[], ["--extract", ".", "--load", 2**22]])
def test_helper_does_one_thing(lab, arguments):
    assert "either --extract DIR or --load PID" in lab.heapsnoop("helper", *arguments, status=2).stderr


@pytest.mark.parametrize("recorded_before", [False, True])
def test_load_prints_a_path_with_the_probes(lab, recorded_before):
    jvm = Container(lab, *java("Leaky"))
    if recorded_before:
        lab.record(jvm).stop()  # removes the helper's file
    path = lab.heapsnoop("helper", "--load", jvm.pid).stdout.strip()
    assert Path(path).read_bytes().startswith(b"\x7fELF")
    # Only this JVM maps that file.
    tracer = lab.start("bpftrace", "-e", f'usdt:{path}:heapsnoop:alloc {{ printf("sample\\n"); }}')
    wait_until(lambda: jvm.ask("churn 16") and (tracer.status is not None or "sample" in tracer.stdout), "a sample")
    assert "sample" in end_bpftrace(tracer)
    assert len(helpers_in(jvm.pid)) == 1
    assert_unharmed(jvm)
