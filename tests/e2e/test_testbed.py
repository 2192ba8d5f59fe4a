"""The tests' own processes and waits hold on a busy machine, and however the tests were started."""

import sys

import pytest
from harness import wait_until


def test_the_end_of_an_earlier_line_is_no_answer(lab):
    program = lab.start("sh", "-c", r'printf ready; read word; printf "\n"; read more; echo "$word $more"')
    wait_until(lambda: program.stdout == "ready", "the first line to begin")
    assert program.ask("one\ntwo") == "one two"


def test_a_line_is_matched_only_once_it_is_whole(lab):
    program = lab.start("sh", "-c", r'printf "port 80"; read word; printf "80\nlast"')
    wait_until(lambda: program.stdout == "port 80", "the line to begin")
    with pytest.raises(TimeoutError):
        program.expect(r"^port (\d+)$", timeout_s=0)
    program.send("go")
    assert program.expect(r"^port (\d+)$")[1] == "8080"
    assert program.expect("^last$")


def test_what_a_test_starts_ignores_no_signal(lab):
    assert lab.start("grep", "^SigIgn", "/proc/self/status").finish().stdout.split() == ["SigIgn:", "0" * 16]


def test_that_holds_under_nohup_in_a_background_job(lab):
    lab.start("env", "--ignore-signal=HUP,INT,QUIT", sys.executable, "-B", "-m", "pytest", "--numprocesses", 1,
              f"{__file__}::test_what_a_test_starts_ignores_no_signal").finish()
