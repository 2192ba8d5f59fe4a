import contextlib
import os
import re
import shlex
import signal
import time
import zipfile

import pytest
from harness import HEAPSNOOP, MIB, assert_covers, site_row
from harness.processes import suspend, wait_for_signals_taken
from harness.terminal import PROMPT, Terminal
from testbed.cache import PROJECT


def helps(lab):
    """Each command's help, by its name."""
    names = re.findall(r"^  ([a-z-]+) ", lab.heapsnoop("--help").stdout.split("Commands:")[1], re.MULTILINE)
    assert {"record", "report", "top", "stream"} <= set(names)
    return {name: lab.heapsnoop(name, "--help").stdout for name in names}


def options_in(help_text):
    return re.findall(r"^  (?:-\w,)?(--[a-z-]+)", help_text, re.MULTILINE)


def test_help_leads_with_examples(lab):
    for name, text in helps(lab).items():
        assert re.match(rf".+\n\nExamples:\n  .*heapsnoop {name}\b", text), text


def test_the_manual_and_completion_have_every_option(lab):
    (lab.dir / "heapsnoop.1").write_text(lab.heapsnoop("manual").stdout)
    shown = lab.start("man", "--warnings=w", "-l", "heapsnoop.1", env={"MANWIDTH": "80", "LC_ALL": "C.UTF-8"}).finish()
    assert shown.stderr == ""
    sections = dict(re.findall(r"^   heapsnoop (\S+)(.*\n(?:(?: {4}.*)?\n)+)", shown.stdout, re.MULTILINE))
    for name, text in helps(lab).items():
        offered = re.findall(r"^--\S+", lab.heapsnoop("completion", "--", name, "--").stdout, re.MULTILINE)
        assert offered == options_in(text)
        for option in set(offered) - {"--help"}:
            assert re.search(rf"^ +(-\w, )?{option}\b", sections[name], re.MULTILINE), (name, option)


def test_the_reference_has_every_command(lab):
    table = (PROJECT / "docs" / "reference.md").read_text().split("\n## ")[1]
    first_cells = "".join(re.findall(r"^\|[^|]*", table, re.MULTILINE))
    assert set(re.findall(r"`([a-z-]+)`", first_cells)) == helps(lab).keys()


@pytest.mark.parametrize("shell, setup", [
    (["bash", "--norc"], "source <(heapsnoop completion bash)"),
    (["zsh", "-f"], "autoload compinit; compinit -u; source <(heapsnoop completion zsh)"),
    (["fish", "-N", "-C", f"function fish_prompt; echo '{PROMPT} '; end; set fish_autosuggestion_enabled 0"],
     "heapsnoop completion fish | source"),
], ids=["bash", "zsh", "fish"])
def test_shells_complete_commands_options_choices_files_and_pids(lab, shell, setup):
    jvm = lab.jvm("Idle")
    (lab.dir / "my run.hsnp").touch()
    terminal = Terminal(lab, shell)
    terminal.type(f"{setup}; echo is' 'ready\n")
    terminal.expect(rf"^is ready\n(.*\n)*{PROMPT}")
    for typed, completed in [("str", "stream"), ("report --vi", "report --view"),
                             ("report --view gar", "report --view garbage"),
                             ("report --by=thr", "report --by=thread"),
                             ("report --by site my", r"report --by site my\ run.hsnp"),
                             ("record --gc -o my", r"record --gc -o my\ run.hsnp"),
                             ("record -- heapsn", "record -- heapsnoop")]:
        terminal.type(f"heapsnoop {typed}\t")
        terminal.expect(re.escape(f"{PROMPT} heapsnoop {completed}") + "$")
        terminal.press("C-u")
    terminal.type(f"heapsnoop top {str(jvm.pid)[:-1]}\t\t")
    terminal.expect(rf"\b{jvm.pid}\b")


def test_progress_and_colour_are_for_terminals_only(lab):
    jvm = lab.jvm("Leaky")
    terminal = Terminal(lab)
    terminal.run("heapsnoop", "record", jvm.pid, "-o", "shown.hsnp")
    terminal.expect("^recording process")
    jvm.ask("churn 100")
    terminal.expect(r"^[\d.]+ m?s: \d{3} samples, [\d.]+ MiB allocated, \d+ collections?\. Ctrl-C stops\.$")
    terminal.press("C-c")
    terminal.expect("^Recording: shown.hsnp")
    assert "Ctrl-C stops" not in terminal.screen("-S", "-")
    assert lab.heapsnoop("record", jvm.pid, "-d", "300ms", "-o", "piped.hsnp").stderr == \
        f"recording process {jvm.pid} into piped.hsnp\n"

    terminal.type("clear; heapsnoop first; NO_COLOR=1 heapsnoop second\n")
    terminal.expect("no command 'second'")
    first, second = terminal.screen("-e").splitlines()[:2]
    assert "\x1b[" in first and second.startswith("heapsnoop: ") and "\x1b" not in second
    assert "\x1b" not in lab.heapsnoop("first", status=2).stderr


def test_a_jar_names_its_jvm(lab):
    command = lab.java("Idle")
    jar = f"{lab.dir.name}.jar"
    with zipfile.ZipFile(lab.dir / jar, "w") as archive:
        classes = " ".join(f"{path}/" for path in command[command.index("-cp") + 1].split(":"))
        archive.writestr("META-INF/MANIFEST.MF", f"Main-Class: Idle\nClass-Path: {classes}\n")
    jvm = lab.start(command[0], "-jar", jar)
    jvm.expect("^ready$")
    assert lab.heapsnoop("top", jar, "-d", "10ms").stdout.startswith(f"{jvm.pid} {jar}")
    assert f'"pid":{jvm.pid},' in lab.heapsnoop("stream", lab.dir.name, "-d", "10ms").stdout


@pytest.mark.parametrize("command", ["--help", "manual", "completion bash", "ps", "top {pid} --every 100ms"])
def test_a_closed_pipe_is_quiet(lab, command):
    words = command.format(pid=lab.jvm("Idle").pid) if "{pid}" in command else command
    script = f'exec 3> >(true); wait $!; exec "$0" {words} >&3'
    assert lab.start("bash", "-c", script, HEAPSNOOP).finish(128 + signal.SIGPIPE).stderr == ""


@pytest.mark.parametrize("launched", [False, True])
def test_a_second_signal_gives_up_on_a_stuck_jvm_and_keeps_the_recording(lab, launched):
    if launched:
        jvm = recorder = lab.record(lab.java("Leaky"), "--gc")
        jvm.expect("^ready$")
    else:
        jvm = lab.jvm("Leaky")
        recorder = lab.record(jvm, "--gc")
    jvm.ask("churn 200")
    pid = int(recorder.expect(r"process (\d+)", "stderr")[1])
    java = os.pidfd_open(pid)
    try:
        suspend(pid)
        recorder.signal(signal.SIGINT)
        wait_for_signals_taken(recorder.pid)
        time.sleep(1)  # A signal that follows at once is taken for an echo of the first.
        assert recorder.status is None
        recorder.signal(signal.SIGINT)
        recorder.wait(128 + signal.SIGINT, timeout_s=20)
    finally:
        with contextlib.suppress(ProcessLookupError):
            signal.pidfd_send_signal(java, signal.SIGKILL)
        os.close(java)
    report = lab.report(recorder.path, "--view", "alloc")
    assert_covers(site_row(report, "Leaky.churn")["bytes"], 200 * MIB)
    assert report["ending"]["kind"] == "interrupted"


def test_a_jvm_that_cannot_be_recorded_leaves_the_name_to_the_next(lab):
    obstructed = shlex.join(["sh", "-c", 'mkdir /tmp/perf-$$.map; exec "$@"', "sh", *lab.java("Idle")])
    script = "; ".join(f"{jvm} </dev/null & wait; rm -r /tmp/perf-$!.map"
                       for jvm in (obstructed, shlex.join(lab.java("Leaky"))))
    run = lab.heapsnoop("record", "--perf-map", "-o", "run.hsnp", "--", "sh", "-c", script)
    assert "cannot write its symbols" in run.stderr
    assert [path.name for path in lab.dir.glob("*.hsnp")] == ["run.hsnp"]
    assert lab.report(lab.dir / "run.hsnp")["jvm"]["main"] == "Leaky"
