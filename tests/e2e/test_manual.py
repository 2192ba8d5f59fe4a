"""The commands, settings and links of README.md and docs/ work as they are written.

A command is a line of an indented or `sh` block, a line after `$ ` in any other block, or a whole call within a
sentence. Each is run here, is listed in RUN_ELSEWHERE, or ends in `# not run`.
"""

import os
import re
import shlex
import shutil
import signal
import tomllib

import pytest
from harness import HEAPSNOOP, Lab
from harness.daemon import daemon_options, marked_jvm, start_daemon, write_config
from harness.profiles import read_pyroscope
from harness.receivers import fetch, wait_for_window
from testbed import viewers
from testbed.cache import PROJECT

PAGES = {path.name: path for path in [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]}
FENCED = re.compile(r"^```(\w*)\n(.*?)^```\n", re.MULTILINE | re.DOTALL)

# These tests take the same steps, with paths and durations of their own.
RUN_ELSEWHERE = {
    r"tools/demo$": "test_tools.test_demo_shows_the_leak_first",
    r"sudo cmake --install ": "test_shipping.test_an_installation",
    r"(sudo )?systemctl (enable|reload) |sudo cp /usr/share/doc/|echo 'HEAPSNOOP_OPTIONS": "test_hosts.test_the_unit",
    r".*spring.shop": "test_incident.test_from_a_pid_to_the_guilty_line_without_naming_a_package",
    r"sudo bpftrace ": "test_probes.test_the_line_from_the_manual_traces_that_jvm_alone",
    r".*--jitdump|sudo perf (record -k|inject) ": "test_perf.test_perf_names_the_hot_method_from_the_jitdump",
    r"sudo (heapsnoop perf-map|perf record) ": "test_perf.test_perf_names_the_hot_method_from_the_perf_map",
}
# tools/test runs the first of these. The README says that the others are not run.
SCRIPTS = r"tools/(build|lint|e2e|test|fuzz|benchmark[\w-]*|coverage|leak-corpus|soak)(?= |$)"
# Only these are ever started from the text of a page.
RUN_HERE = r"(sudo )?heapsnoop |source <\(heapsnoop |go tool pprof |jfr "


def commands(page):
    """In the page's order."""
    text = FENCED.sub(lambda block: "\n" + "".join(
        f"    {line.removeprefix('$ ')}\n" for line in block[2].splitlines()
        if block[1] in ("sh", "bash") or line.startswith("$ ")), PAGES[page].read_text()).replace("\\\n", "")
    call = r"(?:sudo \w|heapsnoop \S+ |source |systemctl |mvn |kubectl |docker |go tool \S+ |tools/[\w-]+ )[^`\n]*"
    found = []
    for block, inline in re.findall(rf"(?<=\n\n)((?:    .*\n)+)|`({call})`", text):
        found += [line.strip() for line in block.splitlines()] or [inline.replace(r"\|", "|")]
    return [re.sub(r" +# .*", "", command) for command in found if not command.endswith("# not run")]


def run_here(page):
    return [command for command in commands(page)
            if re.match(RUN_HERE, command) and not any(re.match(pattern, command) for pattern in RUN_ELSEWHERE)]


def test_every_command_is_run_or_marked():
    used = set()
    for page in PAGES:
        for command in set(commands(page)) - set(run_here(page)):
            if script := re.match(SCRIPTS, command):
                assert os.access(PROJECT / script[0], os.X_OK), f"{page}: {command}"
                continue
            patterns = {pattern for pattern in RUN_ELSEWHERE if re.match(pattern, command)}
            assert patterns, f"{page}: nothing runs `{command}`. Add `# not run`, or fence what is no command."
            used |= patterns
    assert used == RUN_ELSEWHERE.keys()
    for module, test in (name.split(".") for name in RUN_ELSEWHERE.values()):
        assert f"def {test}(" in (PROJECT / "tests" / "e2e" / f"{module}.py").read_text()


@pytest.fixture(scope="module")
def recording():
    """Stands for each file that a page reads and has not written."""
    with Lab() as lab:
        jvm = lab.jvm("Leaky", flags=["-Xmx128m", "-Xmn8m"])
        recorder = lab.record(jvm, "--gc", "--off-heap")
        jvm.ask("leak 16")
        yield recorder.stop()


class Reader:
    """Types a page's commands into bash. Pids, files and addresses become the lab's own, and times become short."""

    def __init__(self, lab, recording):
        self.lab, self.recording, self.daemon = lab, recording, None
        self.jvm = marked_jvm(lab, "Ticking", "backlog", flags=["-Xmx512m", "-Xmn4m"])
        (lab.dir / "heapsnoop").symlink_to(HEAPSNOOP)

    def served(self):
        if not self.daemon:
            self.daemon = start_daemon(self.lab, window="100ms")
            self.daemon.wait_until_tracing(self.jvm)
        return self.daemon

    def adapted(self, command):
        lab = self.lab
        for pattern, replacement in [
            (r"^sudo ", lambda _: ""),
            (r"(?<=[ /])(PID|\d{4,5})(?=[ /]|$)", lambda _: str(self.jvm.pid)),
            (r"\bCOMMAND\b", lambda _: "record"),
            (r"\bFILE\b", lambda _: "any.hsnp"),
            (r"(-d|--every|--from) \d\w+", lambda found: f"{found[1]} 200ms"),
            (r"^heapsnoop (top \d+|stream \d+|why \d+$)(?!.* -d )", lambda found: f"{found[0]} -d 200ms"),
            (r"^heapsnoop why .*|--why", lambda found: f"{found[0]} --max-pause 60s"),
            (r"--class com.example.Session", lambda _: "--class java.lang.String"),
            (r"-- java (.*)-jar \S+", lambda found: f"-- {shlex.join(lab.java('Leaky', flags=found[1].split()))}"
                                                    " <<< 'leak 8'"),
            (r"--config \S+", lambda _: ""),
            (r"^heapsnoop daemon.*", lambda found: f"exec {found[0]} --config {write_config(lab)} "
                                                   + shlex.join(daemon_options(lab))),
            (r"^heapsnoop recordings", lambda found: f"{found[0]} --dir {lab.dir / 'store'}"),
            (r"http://[^/]+", lambda _: f"http://{self.served().address}"),
            (r"^go tool pprof", lambda _: str(viewers.pprof())),
            (r"^jfr", lambda _: str(lab.jdk(21).tool("jfr"))),
        ]:
            command = re.sub(pattern, replacement, command)
        return command

    def run(self, written):
        command = self.adapted(written)
        if re.search(r"heapsnoop daemon\b", command):
            assert re.fullmatch(r"exec [^|&;]*", command) and command.count("--match") == 1, "it could trace any JVM"
        if target := re.search(r"heapsnoop (?:record|top|stream|why|memory|doctor) (?!--help)(.*)", command):
            assert re.match(rf"{self.jvm.pid}\b|.* -- ", target[1]), "name the JVM by a pid, before the options"
        for is_output, name in re.findall(r"(-o )?(\S+\.hsnp)", command):
            if is_output:
                (self.lab.dir / name).unlink(missing_ok=True)
            elif not (self.lab.dir / name).exists():
                shutil.copy(self.recording, self.lab.dir / name)
        shell = self.lab.start("bash", "-o", "pipefail", "-c", command,
                               env={"HOME": str(self.lab.dir), "PATH": f"{self.lab.dir}:{os.environ['PATH']}"})
        if "heapsnoop daemon" in command and "--dry-run" not in command:
            shell.expect(rf"^recording process {self.jvm.pid} ", "stderr")
            shell.signal(signal.SIGTERM)
        if "heapsnoop check" in command:  # The rules are about another program, so any verdict will do.
            assert re.match("PASS|FAIL|UNDECIDED", shell.finish(None).stdout), written
        else:
            shell.finish()


@pytest.mark.parametrize("page", [page for page in PAGES if run_here(page)])
def test_the_commands_work(lab, recording, page):
    reader = Reader(lab, recording)
    for command in run_here(page):
        reader.run(command)
    assert reader.jvm.status is None


def test_the_settings_are_accepted(lab, receiver):
    blocks = [text for page in PAGES.values() for kind, text in FENCED.findall(page.read_text()) if kind == "toml"]
    assert blocks
    (secret := lab.dir / "secret").write_text("word")
    for text in blocks:
        text = re.sub(r'(?m)^url = ".*"', f'url = "{receiver(read_pyroscope).url}"', text)
        (lab.dir / "page.toml").write_text(re.sub(r'_file = ".*"', f'_file = "{secret}"', text))
        lab.heapsnoop("daemon", "--dry-run", "--config", "page.toml", *daemon_options(lab))


def test_every_setting_and_metric_is_named(lab, receiver):
    text = PAGES["daemon-config.md"].read_text() + PAGES["exporters.md"].read_text()
    sample = re.sub(r"(?m)^# (\w+ = |\[)", r"\1", (PROJECT / "tools" / "deploy" / "heapsnoop.toml").read_text())
    for name, value in tomllib.loads(sample).items():
        for key in [name, *(value if isinstance(value, dict) else ())]:
            assert re.search(rf"[`\[]{key}\b", text), key

    jvm = marked_jvm(lab, "Leaky")
    daemon = start_daemon(lab, receiver(read_pyroscope).start().table("pyroscope"), window="100ms", off_heap=True)
    daemon.wait_until_tracing(jvm)
    fetch(daemon.address, "/metrics")
    jvm.ask("leak 8")
    jvm.ask("gc")
    wait_for_window(daemon, jvm)
    served = set(re.findall(r"^# TYPE (\w+)", fetch(daemon.address, "/metrics").decode(), re.MULTILINE))
    named = {prefix + name for prefix, names in re.findall(r"^\| `(\w+_)` \|(.*?)\|", text, re.MULTILINE)
             for name in re.findall(r"`(\w+)`", names)}
    assert "heapsnoop_site_live_bytes" in served and served <= named


def anchors(path):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", path.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    broken = []
    for page in [*PAGES.values(), PROJECT / "CHANGELOG.md"]:
        for file, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", FENCED.sub("", page.read_text())):
            target = page.parent / file if file else page
            if not target.exists() or anchor and anchor not in anchors(target):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert broken == []
