import os
import re
import select
import signal
import termios
from pathlib import Path

import pytest
from harness import HEAPSNOOP, MIB, assert_covers, assert_estimate, site_row, wait_until
from harness.processes import suspend
from harness.terminal import PROMPT, Terminal

ODD = r"\x1b]0title\x07\x1bc\n" + "\"'\\" + r"\u202e\x00漢字😀"


def open_top(terminal, jvm, *options, env=()):
    terminal.run(*env, "heapsnoop", "top", jvm.pid, "--every", "100ms", *options)
    terminal.expect("SITE AND CLASS")


def top_pid(terminal):
    shell = terminal.show("pane_pid")
    return int(Path(f"/proc/{shell}/task/{shell}/children").read_text())


def modes(terminal):
    descriptor = os.open(terminal.show("pane_tty"), os.O_RDONLY | os.O_NOCTTY)
    try:
        return termios.tcgetattr(descriptor), [terminal.show(flag) for flag in ("alternate_on", "cursor_flag",
                                                                                "wrap_flag")]
    finally:
        os.close(descriptor)


def save(terminal, name):
    terminal.type("s")
    terminal.expect(r"Save as: heapsnoop-[\d-]+\.hsnp")
    terminal.press("C-u")
    terminal.type(name + "\n")


def test_keys_lead_from_the_table_to_the_stack_and_a_recording(lab):
    jvm = lab.jvm("Leaky", flags=["-Xmx2g", "-Xmn1500m"])
    terminal = Terminal(lab)
    open_top(terminal, jvm)
    jvm.ask("leak 100")
    jvm.ask("churn 400")
    terminal.expect("Nothing counts as live until a collection")

    terminal.type("c")
    terminal.expect(r"Pause the JVM for a full collection\?")
    terminal.type("y")
    terminal.expect("last: full.*forced by heapsnoop")
    live = terminal.expect(r"^> +([\d.]+) MiB (?:±|-\d+% \+)\d+% .* Leaky\.leak\(Leaky\.java:\d+\)  byte\[\]")
    assert_estimate(float(live[1]) * MIB, 100 * MIB)
    assert "\x1b[36m" in terminal.screen("-e")

    terminal.type("a")
    terminal.expect(r"\*ALLOC.*\n>.* MiB/s  Leaky\.churn")
    terminal.type("/LEAKY.LEAK\n")
    terminal.expect(r"with LEAKY.LEAK\n>.*Leaky\.leak.*\n\n")
    terminal.press("Enter")
    terminal.expect(r"Stack 1 of \d+: .* live, .* allocated\n"
                    r"  at Leaky\.leak.*\n  at Leaky\.run(.*\n)+  at Leaky\.main")

    save(terminal, "first.hsnp")
    terminal.expect("Saved first.hsnp")
    first = (lab.dir / "first.hsnp").read_bytes()
    jvm.ask("leak 100")
    save(terminal, "first.hsnp")
    terminal.expect("it exists already")
    jvm.kill()
    terminal.expect("The JVM was killed by SIGKILL")
    save(terminal, "second.hsnp")
    terminal.type("q")
    terminal.expect(f"Recording: first.hsnp\nRecording: second.hsnp\n{PROMPT}")

    assert (lab.dir / "first.hsnp").read_bytes() == first
    for name, leaked, ending in ("first.hsnp", 100, "interrupted"), ("second.hsnp", 200, "signalled"):
        report = lab.report(lab.dir / name, "--view", "alloc")
        assert_covers(site_row(report, "Leaky.leak")["bytes"], leaked * MIB)
        assert_covers(site_row(report, "Leaky.churn")["bytes"], 400 * MIB)
        assert report["ending"]["kind"] == ending


def test_odd_names_stay_text_at_every_size(lab):
    jvm = lab.jvm("OddNames")
    terminal = Terminal(lab, columns=250)
    title = terminal.show("pane_title")
    open_top(terminal, jvm, env=["env", "NO_COLOR=1", "TMPDIR=missing"])
    jvm.ask("keep")
    jvm.ask("gc")
    terminal.expect("^>.* MiB .*" + re.escape(f"Class{ODD}.method{ODD}(File{ODD}:"))
    assert "\x1b" not in terminal.screen("-e")
    terminal.expect("cannot keep events in missing .* set TMPDIR")
    terminal.type("l")

    terminal.resize(40, 8)
    terminal.expect(r"^ +\*LIVE SITE AND CLASS\n> +[\d.]+ MiB \.\..*漢字😀:\d+ \.\..*漢字😀\n(.*\n)*q quit")
    terminal.resize(2, 1)
    terminal.expect(r"\Aq\n\Z")
    terminal.resize(80, 24)
    terminal.expect(r"^Heap .*\n(.*\n)+ +\*LIVE +GROWTH +ALLOC  SITE AND CLASS\n>")
    terminal.press("Enter")
    terminal.expect(r"^  at \.\..*漢字😀:\d+\)$")
    assert terminal.show("pane_title") == title


def test_the_terminal_is_restored_on_every_way_out(lab):
    jvm = lab.jvm("Idle")
    # Unlike bash, dash does not repair the terminal's modes.
    terminal = Terminal(lab, shell=["dash", "-i"])
    terminal.run("ulimit", "-c", "0")
    before = modes(terminal)

    def assert_restored(status):
        wait_until(lambda: modes(terminal) == before, "the terminal's modes")
        terminal.type("echo status $?\n")
        terminal.expect(rf"status {status}\n{PROMPT}\s*\Z")
        terminal.run("clear")

    for key, status in ("q", 0), ("C-c", 0), ("C-\\", 128 + signal.SIGQUIT), ("C-z", 128 + signal.SIGTSTP):
        open_top(terminal, jvm)
        assert modes(terminal) != before
        terminal.press(key)
        assert_restored(status)
    terminal.run("bg")
    assert_restored(0)
    terminal.run("fg")
    terminal.expect("q quit")
    os.kill(top_pid(terminal), signal.SIGTERM)
    assert_restored(0)

    open_top(terminal, jvm)
    os.kill(top_pid(terminal), signal.SIGABRT)
    assert_restored(128 + signal.SIGABRT)

    open_top(terminal, jvm)
    suspend(jvm.pid)
    terminal.type("cy")
    terminal.expect("Collecting")
    terminal.press("C-c")
    terminal.expect("gave up waiting for the JVM")
    assert_restored(128 + signal.SIGINT)


def test_it_ends_with_its_terminal(lab):
    terminal = Terminal(lab)
    open_top(terminal, lab.jvm("Idle"))
    top = os.pidfd_open(top_pid(terminal))
    terminal.tmux("kill-pane")
    assert select.select([top], [], [], 30)[0]
    os.close(top)


@pytest.mark.parametrize("order, first", [("growth", "leak"), ("alloc", "churn")])
def test_piped_it_prints_plain_tables(lab, order, first):
    jvm = lab.jvm("Leaky", flags=["-Xmx1g"])
    top = lab.start(HEAPSNOOP, "top", jvm.pid, "--sort", order, "--every", "100ms", "--top", "1")
    top.expect("SITE AND CLASS")
    for _ in range(10):
        for command in "leak 16", "churn 64", "gc":
            jvm.ask(command)
    top.signal(signal.SIGINT)
    tables = top.wait().stdout.strip().split("\n\n")
    assert len(tables) > 1 and "\x1b" not in top.stdout
    figure = r"\+[\d.]+ .iB/s" if order == "growth" else "-"
    assert re.search(rf"SITE AND CLASS\n.* {figure} +[\d.]+ .iB/s  Leaky\.{first}\(.*\Z", tables[-1]), tables[-1]
