"""JVMs that dump a CDS archive or an AOT cache, or take CRaC checkpoints."""

import re
import shlex
import zipfile
from pathlib import Path

import pytest
from harness import HEAPSNOOP, each_jdk, site_row
from harness.daemon import marked_jvm, start_daemon
from harness.scales import cases
from harness.targets import assert_holds_only, helpers_in, refusal
from testbed import programs

DUMP = "-XX:ArchiveClassesAtExit=app.jsa"


def java(lab, jdk, *flags):
    """Runs Leaky from a jar, since CDS takes no directory."""
    jar = lab.dir / "app.jar"
    if not jar.exists():
        with zipfile.ZipFile(jar, "w") as archive:
            for path in Path(programs.classpath(lab.jdk())).glob("*.class"):
                archive.write(path, path.name)
    return [str(lab.jdk(jdk).java), *flags, "-cp", str(jar), "Leaky"]


def assert_archive_serves(lab, jdk, option="-XX:SharedArchiveFile=app.jsa"):
    strict = "-XX:AOTMode=on" if "AOT" in option else "-Xshare:on"
    log = lab.start(*java(lab, jdk, option, strict, "-Xlog:class+load")).finish().stdout
    assert re.search(r" Leaky source: shared objects file", log)


def record_churn(lab, command, **options):
    recorder = lab.record(command, "-i", "64k", **options)
    recorder.expect("^ready$")
    recorder.ask("settle")
    recorder.ask("churn 64")
    assert_holds_only(lab, recorder.finish().path, "Leaky.churn", 64)
    return recorder


def write(lab, name, text):
    path = lab.dir / name
    path.parent.mkdir(exist_ok=True, parents=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


def launch(lab, *command, **options):
    return lab.start(HEAPSNOOP, "record", "-o", "out.hsnp", "--", *command, **options)


@cases("jdk,flags", [(21, [DUMP]), (25, [DUMP]), (27, [DUMP]),
                     (25, ["-XX:+AutoCreateSharedArchive", "-XX:SharedArchiveFile=app.jsa"])], (17, [DUMP]))
def test_a_command_that_dumps_an_archive_runs_and_is_recorded(lab, jdk, flags):
    recorder = record_churn(lab, java(lab, jdk, *flags))
    assert re.search(r"^-XX:\S+ is in the command, .* misses their first moments", recorder.stderr, re.MULTILINE)
    assert_archive_serves(lab, jdk)


def test_a_script_that_only_mentions_the_option_can_be_recorded_from_its_start(lab):
    command = shlex.join(lab.java("FewArrays", 1000))
    script = write(lab, "run.sh", f'#!/bin/sh\n[ -n "$TRAIN" ] && echo {DUMP}\n{command}\n')
    recording = lab.record([script], "-i", "0", "--from-start").wait().path
    assert site_row(lab.report(recording, "--view", "alloc"), "FewArrays.allocate")["samples"] == 1000


def test_the_option_is_found_in_a_file_that_a_script_reads(lab):
    write(lab, "app/conf/jvm.options", f"# CDS\n{DUMP}\n")
    write(lab, "app/bin/env.sh", 'options=$(grep -v "#" "${home}/conf/jvm.options")\n')
    first, *rest = java(lab, 17)
    script = write(lab, "app/bin/start", '#!/bin/sh\nhome=$(dirname "$0")/..\n. "$(dirname "$0")/env.sh"\n'
                                         f"{first} $options {shlex.join(rest)}\n")
    assert "jvm.options" in record_churn(lab, [script]).stderr
    assert_archive_serves(lab, 17)


@pytest.mark.parametrize("flags,env", [
    (["@options"], {}),
    pytest.param(["-XX:VMOptionsFile=options"], {}, marks=pytest.mark.full),
    ([], {"JAVA_TOOL_OPTIONS": "-XX:+RecordDynamicDumpInfo"}),
    pytest.param([], {"JDK_JAVA_OPTIONS": "@options"}, marks=pytest.mark.full),
])
def test_the_option_is_found_wherever_the_jvm_takes_it_from(lab, flags, env):
    write(lab, "options", "-XX:+RecordDynamicDumpInfo\n")
    assert lab.record(java(lab, 17, *flags), env=env).finish().stdout.startswith("ready\n")


def test_a_comment_or_the_programs_own_input_does_not_delay_the_recording(lab):
    write(lab, "options", f"# {DUMP}\n")
    write(lab, "input.txt", DUMP)
    assert "first moments" not in lab.record([*java(lab, 17, "@options"), "input.txt"]).finish().stderr


def test_an_option_that_cannot_be_seen_gets_the_right_remedy(lab):
    first, *rest = java(lab, 17)
    command = launch(lab, "sh", "-c", f"a=Archive; {first} -XX:${{a}}ClassesAtExit=app.jsa {shlex.join(rest)}")
    assert re.search(r"^heapsnoop: .*CDS dumping.*heapsnoop record PID", command.finish(1).stderr, re.MULTILINE)


@each_jdk(17)
def test_a_jvm_that_only_dumps_is_left_to_it(lab, jdk):
    write(lab, "classes", "java/lang/Object\nLeaky\n")
    flags = ["-Xshare:dump", "-XX:SharedArchiveFile=app.jsa", "-XX:SharedClassListFile=classes"]
    command = launch(lab, *java(lab, jdk, *flags)).finish(1)
    assert re.search(r"^heapsnoop: (JVM \d+ only writes a CDS archive|no JVM .* ran long enough)", command.stderr, re.M)
    assert_archive_serves(lab, jdk)


@pytest.mark.full
@pytest.mark.parametrize("jdk", [25, 27])
def test_a_training_run_is_recorded_from_its_start(lab, jdk):
    assert "first moments" not in record_churn(lab, java(lab, jdk, "-XX:AOTCacheOutput=app.aot")).stderr
    assert_archive_serves(lab, jdk, "-XX:AOTCache=app.aot")


@pytest.mark.full
@pytest.mark.parametrize("jdk", [24, 25])
def test_an_aot_cache_is_made_in_two_steps(lab, jdk):
    record_churn(lab, java(lab, jdk, "-XX:AOTMode=record", "-XX:AOTConfiguration=app.conf"))
    create = java(lab, jdk, "-XX:AOTMode=create", "-XX:AOTConfiguration=app.conf", "-XX:AOTCache=app.aot")
    launch(lab, *create).finish(1)
    assert_archive_serves(lab, jdk, "-XX:AOTCache=app.aot")


@pytest.mark.full
@pytest.mark.parametrize("jdk", [17, 21, 25, 27])
def test_an_attach_leaves_the_dump_at_exit_as_it_was(lab, jdk):
    def output(is_recorded):
        jvm = lab.start(*java(lab, jdk, DUMP, "-Xlog:all=warning:stdout:none"))
        jvm.expect("^ready$")
        recorder = lab.record(jvm, "--gc") if is_recorded else None
        jvm.ask("churn 64")
        jvm.finish()
        if recorder:
            recorder.wait()
        return sorted(jvm.stdout.splitlines())

    assert output(False) == output(True)
    assert_archive_serves(lab, jdk)


def pose_as_crac(jvm):
    """Only CRaC's own builds have its flag, so this renames another in the memory of the test's JVM."""
    process = Path(f"/proc/{jvm.pid}")
    mappings = re.findall(r"^(\w+)-(\w+) r.*/libjvm\.so$", (process / "maps").read_text(), re.MULTILINE)
    with open(process / "mem", "r+b", buffering=0) as memory:
        for start, end in ((int(start, 16), int(end, 16)) for start, end in mappings):
            memory.seek(start)
            for found in re.finditer(b"PerfDataSaveFile\0", memory.read(end - start)):
                memory.seek(start + found.start())
                memory.write(b"CRaCCheckpointTo")


@each_jdk(17)
def test_a_jvm_that_is_set_up_for_checkpoints_is_left_alone(lab, jdk):
    jvm = marked_jvm(lab, "Idle", jdk=jdk, flags=["-XX:PerfDataSaveFile=images"])
    unset = marked_jvm(lab, "Idle", jdk=jdk)
    pose_as_crac(jvm)
    pose_as_crac(unset)
    daemon = start_daemon(lab)

    daemon.expect(rf"^not tracing process {jvm.pid} .*CRaC checkpoints", "stderr")
    daemon.wait_until_tracing(unset)
    refusal(lab.start(HEAPSNOOP, "record", jvm.pid, "-o", "out.hsnp"), "CRaC checkpoints")
    for command in (["helper", "--load"], ["stream"], ["perf-map"], ["why", "-d", "1s"]):
        assert "CRaC checkpoints" in lab.heapsnoop(*command, jvm.pid, status=1).stderr
    assert "CRaC checkpoints" in lab.heapsnoop("doctor", jvm.pid, status=1).stdout
    assert not helpers_in(jvm.pid)


def test_a_command_that_takes_checkpoints_starts_without_the_helper(lab):
    command = launch(lab, "sh", "-c", 'echo "options:$JAVA_TOOL_OPTIONS"', "-XX:CRaCCheckpointTo=images").finish(1)
    assert command.stdout == "options:\n"
    assert "-XX:CRaCCheckpointTo is in the command" in command.stderr
