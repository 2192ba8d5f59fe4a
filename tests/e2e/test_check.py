"""heapsnoop check and the JUnit extension, on real JVMs."""

import os
import pwd
import shutil
from xml.etree import ElementTree

import pytest
from harness import HEAPSNOOP, MIB, each_jdk
from harness.observing import note_kinds, wait_for_allocation
from testbed.cache import PROJECT

PASS, FAIL, BAD_RULE, UNDECIDED = 0, 1, 2, 3
LEAK = "of class byte[] in site Leaky.leak"


def record(lab, options, *commands, **java_options):
    jvm = lab.jvm("Leaky", **java_options)
    recorder = lab.record(jvm, *options)
    for command in commands:
        jvm.ask(command)
    return recorder.stop()


def test_rules_are_decided_on_intervals(lab):
    recording = record(lab, ["--gc"], "leak 100", "churn 400")
    for status, rule in [
        (PASS, f"live bytes {LEAK} < 200MiB"),
        (FAIL, f"live bytes {LEAK} < 10MiB"),
        (PASS, "live bytes of site Leaky.churn < 10MiB"),
        (PASS, "tlab share of site Leaky.churn > 90%"),
        (FAIL, "promoted share of site Leaky.churn > 50%"),
        (PASS, "allocated bytes of package com.absent < 10MiB"),
        (UNDECIDED, "allocated bytes of package com.absent < 1k"),
        (UNDECIDED, "tlab share of class com.absent.Entity > 90%"),
    ]:
        output = lab.heapsnoop("check", recording, rule, status=status).stdout
        assert output.split(maxsplit=1)[0] == {PASS: "PASS", FAIL: "FAIL", UNDECIDED: "UNDECIDED"}[status]

    estimate = lab.report(recording, "--include", "site:Leaky.leak")["total"]["bytes"]["estimate"]
    close_call = f"live bytes {LEAK} < {estimate}"
    lab.heapsnoop("check", recording, close_call, "live bytes < 1g", status=UNDECIDED)
    lab.heapsnoop("check", recording, close_call, "live bytes < 1k", status=FAIL)


@each_jdk(17, 25)
def test_every_allocation_makes_rules_exact(lab, jdk):
    recording = record(lab, ["-i", "0", "--gc"], "leak 2", "churn 3", jdk=jdk)
    output = lab.heapsnoop("check", recording, f"live objects {LEAK} = 2048", f"live bytes {LEAK} = 2MiB",
                           "allocated objects of class byte[] in site Leaky.churn = 3072",
                           "allocated bytes of package com.absent = 0").stdout
    assert output.count("(exact)") == 4
    lab.heapsnoop("check", recording, f"live objects {LEAK} < 2048", status=FAIL)


@pytest.mark.parametrize("interval", ["0", "64k"])
def test_what_no_collection_has_examined_passes_no_limit(lab, interval):
    recording = record(lab, ["-i", interval], *["settle"] * (interval != "0"), "leak 4", flags=["-Xmn256m"])
    output = lab.heapsnoop("check", recording, f"live bytes {LEAK} < 1MiB", "no leaks", status=UNDECIDED).stdout
    assert output.count("UNDECIDED") == output.count("--gc") == 2


@pytest.mark.parametrize("mode,status", [pytest.param("leaky", FAIL, marks=pytest.mark.full), ("sound", PASS)])
def test_no_leaks(lab, mode, status):
    jvm = lab.jvm("Retainers", mode)
    jvm.ask("warm")
    recorder = lab.record(jvm, "-i", "16k", "--gc")  # At 32k the evicting cache is a suspect once in 1,000.
    jvm.ask("serve 3000")
    output = lab.heapsnoop("check", recorder.stop(), "no leaks", status=status).stdout
    assert ("Retainers.leak" in output) == (mode == "leaky")


@each_jdk(17)
def test_what_goes_into_tlabs_from_before_the_attach_passes_no_limit(lab, jdk):
    jvm = lab.jvm("Pool", jdk=jdk, flags=["-Xms1g", "-Xmn512m", "-XX:TLABSize=1m", "-XX:-ResizeTLAB"],
                  collector="parallel")
    recorder = lab.record(jvm)  # --gc would begin by retiring the TLABs
    jvm.ask("keep 512")
    jvm.ask("gc")
    recording = recorder.stop()
    report = lab.report(recording)
    assert report["total"]["bytes"]["high"] >= 16 * MIB
    result = lab.heapsnoop("check", recording, "live bytes < 5MiB", status=None)
    assert result.status in (UNDECIDED, FAIL)
    if jdk < 25:
        assert "unseen" in note_kinds(report) and "thin" not in note_kinds(report)
        assert "past the next GC" in result.stdout
    lab.heapsnoop("check", recording, "live bytes < 64MiB")


def test_another_command_s_collection_is_not_the_end(lab):
    jvm = lab.jvm("Leaky", flags=["-Xmn256m"])
    recorder = lab.record(jvm)
    lab.record(jvm, "--gc").stop()
    jvm.ask("leak 100")
    output = lab.heapsnoop("check", recorder.stop(), "live bytes < 20MiB", "no leaks", status=UNDECIDED).stdout
    assert output.count("UNDECIDED") == 2


def test_a_cut_recording_passes_only_within_what_is_there(lab):
    jvm = lab.jvm("Leaky")
    recorder = lab.record(jvm)
    jvm.ask("churn 100")
    wait_for_allocation(lab, recorder, 100)
    recorder.kill()
    assert "cut short" in lab.heapsnoop("check", recorder.path, "allocated bytes < 1g", status=UNDECIDED).stdout
    lab.heapsnoop("check", recorder.path, "allocated bytes < 1g", "--to", "1h", status=UNDECIDED)
    lab.heapsnoop("check", recorder.path, "allocated bytes < 1g", "--to", "500ms")
    lab.heapsnoop("check", recorder.path, "allocated bytes < 10MiB", status=FAIL)


def test_a_bad_rule_is_refused_before_the_file_is_read(lab):
    message = lab.heapsnoop("check", "absent.hsnp", "tlab share of Entity > 90", status=BAD_RULE).stderr
    assert "'tlab share of class com.example.Entity > 90%'" in message


def test_junit_extension_passes_true_rules_and_fails_others(lab):
    project = lab.dir / "junit"
    shutil.copytree(PROJECT / "tools" / "junit", project, ignore=shutil.ignore_patterns("target"))
    # The user who ran sudo has the Maven settings, and should own what Maven fetches.
    user = pwd.getpwuid(int(os.environ.get("SUDO_UID", os.getuid())))
    os.chown(project, user.pw_uid, user.pw_gid)
    lab.start("mvn", "--batch-mode", "--quiet", "test", "-Dtest=EntityTest,FailingExample",
              f"-Dheapsnoop.path={HEAPSNOOP}", f"-Dheapsnoop.sudo={user.pw_uid != 0}",
              f"-DargLine=-Djava.io.tmpdir={project}", cwd=project, user=user.pw_uid, group=user.pw_gid,
              env={"HOME": user.pw_dir, "JAVA_HOME": str(lab.jdk().home)}).finish(1, timeout_s=600)

    problems = {case.get("name"): [problem.get("message") for problem in case if problem.tag in ("failure", "error")]
                for report in project.glob("target/surefire-reports/TEST-*.xml")
                for case in ElementTree.parse(report).iter("testcase")}
    assert problems["keepsOnlyTheLastPage"] == []
    assert problems["falseRule"][0].startswith("FAIL")
    assert problems["tooFewSamples"][0].startswith("UNDECIDED")
    assert len(list(project.glob("heapsnoop-junit-*/test.hsnp"))) == 2
