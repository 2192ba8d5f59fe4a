"""A lab whose processes run in an emulated aarch64 machine, on Debian's arm64 kernel and JDK."""

import json
import os
import shlex
import signal
from dataclasses import dataclass
from pathlib import Path

from testbed import debian, jdks, programs
from testbed.cache import DOWNLOADS, HEAPSNOOP, PROJECT, cached
from testbed.debian_unstable import RUNTIME
from testbed.process import TIMEOUT_S, Process, wait_until

from .guests import debian_kernel, initramfs
from .lab import Lab, Recorder
from .observing import wait_for_report

HEAPSNOOP_AARCH64 = Path(os.environ.get("HEAPSNOOP_AARCH64") or PROJECT / "build" / "aarch64" / "heapsnoop").resolve()

_PATIENCE = 5  # times as long as on the host
_JDK_SUITES = {17: None, 21: "trixie", 25: "trixie"}

# The shared directories have the same paths as on the host. Each line from the console is a command.
_INIT = """#!/busybox sh
set -e
/busybox mkdir -p /bin /tmp /proc /sys /dev /debian
/busybox --install -s /bin
mount -t proc proc /proc; mount -t sysfs sys /sys; mount -t cgroup2 cgroup /sys/fs/cgroup
mount -t devtmpfs dev /dev; mount -t tmpfs tmp /tmp
for module in /modules/*; do insmod $module; done
share() {{ mkdir -p "$3"; mount -t 9p -o "trans=virtio,msize=512000,$2" $1 "$3"; }}
{shares}
ln -s debian/usr debian/etc /
if [ -d /debian/lib ]; then ln -s debian/lib /; else ln -s usr/lib /; fi
set +e
echo booted
while read -r command; do eval "$command"; done
"""


@dataclass(frozen=True)
class Machine:
    jdk: int
    kernel: str = "linux-image-arm64"
    kernel_suite: str | None = None
    cpu: str = "neoverse-n1"
    flags: tuple[str, ...] = ()  # for each JVM


def _root(jdk):
    def extract(root):
        packages = [f"openjdk-{jdk}-jre-headless", "busybox-static", *RUNTIME]
        debian.archive(_JDK_SUITES[jdk], "arm64").extract(packages, root)

    return cached(DOWNLOADS / f"arm64-jdk-{jdk}", extract)


class GuestProcess(Process):
    """Its files are in the test's directory. Its pid is the guest's, and means nothing to the host."""

    def __init__(self, command, log_prefix, lab, env):
        self.command = [str(word) for word in command]
        self._lab, self._console = lab, lab.console
        self._stdout, self._stderr, self._status, pid, script = (
            log_prefix.with_suffix(suffix) for suffix in (".out", ".err", ".status", ".pid", ".sh"))
        for path in (self._stdout, self._stderr, self._status, pid):
            path.touch()
        self._input = f"/tmp/{log_prefix.name}"
        words = shlex.join(["env", *(f"{name}={value}" for name, value in env.items()), *self.command])
        script.write_text(f"""cd {log_prefix.parent}
            (exec sh -c 'echo $$ > {pid}; exec "$@" >> {self._stdout} 2>> {self._stderr}' sh {words} < {self._input})
            echo $? > {self._status}""")
        # The second setsid forks. With `&` the command would ignore SIGINT.
        lab.console.send(f"mkfifo {self._input}; sleep 1d > {self._input} & echo $! > {self._input}.writer; "
                         f"setsid setsid sh {script} < /dev/null")
        self.pid = int(wait_until(lambda: self._line_in(pid), f"{self} to start"))

    def _line_in(self, path):
        assert self._console.status is None, f"the guest has gone down:\n{self._console.stdout[-4000:]}"
        text = path.read_text()
        return text if text.endswith("\n") else None

    @property
    def status(self):
        status = self._line_in(self._status)
        return None if status is None else int(status) if int(status) <= 128 else 128 - int(status)

    def expect(self, pattern, stream="stdout", start=0, timeout_s=TIMEOUT_S):
        return super().expect(pattern, stream, start, _PATIENCE * timeout_s)

    def send(self, line):
        self._console.send(f"echo {shlex.quote(line)} 1<> {self._input}")

    def signal(self, number):
        self._console.send(f"kill -{int(number)} {self.pid}")

    def wait(self, status=0, timeout_s=TIMEOUT_S):
        wait_until(lambda: self.status is not None, f"{self} to end", _PATIENCE * timeout_s)
        if status not in (None, self.status):
            raise RuntimeError(f"{self} ended with status {self.status}, not {status}:\n{self.stderr}")
        return self

    def finish(self, status=0, timeout_s=TIMEOUT_S):
        self._console.send(f"kill $(cat {self._input}.writer)")
        return self.wait(status, timeout_s)

    def kill(self):
        if self._console.status is None and self.status is None:
            self.signal(signal.SIGKILL)
        return self


class GuestRecorder(GuestProcess, Recorder):
    def stop(self):
        """Waits until it reads no more stacks. Under emulation it can be further behind than it makes up at its end."""
        first_seen_ns = {}

        def has_caught_up(report):
            counts, time_ns = json.dumps(report["quality"]), report["recording"]["duration_ns"]
            return time_ns - first_seen_ns.setdefault(counts, time_ns) > 2e9

        wait_for_report(self._lab, self, has_caught_up, "--top", "1", timeout_s=_PATIENCE * TIMEOUT_S)
        return super().stop()


class Aarch64Lab(Lab):
    """Runs the tests that know a JVM only through the lab. Recordings are read by the host's own heapsnoop."""

    def __init__(self, machine):
        assert HEAPSNOOP_AARCH64.exists(), f"{HEAPSNOOP_AARCH64} is missing; run tools/build --arch aarch64"
        super().__init__()
        self.machine = machine
        self.console = None

    def boot(self):
        kernel, root = debian_kernel(self.machine.kernel, self.machine.kernel_suite, "arm64"), _root(self.machine.jdk)
        read_only = "ro,cache=loose"
        shares = [(root, "/debian", read_only), (PROJECT, PROJECT, read_only), (DOWNLOADS, DOWNLOADS, read_only),
                  (HEAPSNOOP_AARCH64.parent, "/product", read_only), (self.dir, self.dir, "cache=none")]
        mounts = "\n".join(f"share s{tag} {options} {shlex.quote(str(place))}"
                           for tag, (_, place, options) in enumerate(shares))
        archive = initramfs(self, kernel, {"busybox": next(root.glob("**/bin/busybox")),
                                           "init": _INIT.format(shares=mounts)})
        self.console = self.on_host(
            "qemu-system-aarch64", "-M", "virt", "-cpu", self.machine.cpu, "-accel", "tcg", "-smp", 2, "-m", "2G",
            "-nic", "none", "-nodefaults", "-no-reboot", "-display", "none", "-serial", "stdio",
            "-kernel", kernel / "vmlinuz", "-initrd", archive,
            "-append", "console=ttyAMA0 quiet panic=-1 mitigations=off cryptomgr.notests",
            *(word for tag, (path, _, options) in enumerate(shares) for word in (
                "-virtfs", f"local,security_model=none,multidevs=remap,path={path},mount_tag=s{tag}"
                           f"{',readonly=on' if options == read_only else ''}")))
        self.console.expect("^booted", timeout_s=_PATIENCE * TIMEOUT_S)

    def on_host(self, *command):
        return super().start(*command)

    def java(self, main, *arguments, jdk=None, collector="g1", flags=(), jars=()):
        """A library from tests/programs among the arguments is replaced by its build for aarch64."""
        version = self.machine.jdk
        assert jdk in (None, version)
        words = [programs.native_library(programs.UPCALLS.with_stem(word.stem.removeprefix("lib")), "aarch64")
                 if isinstance(word, Path) and word.suffix == ".so" else word for word in arguments]
        gc_flags = jdks.collectors(version)[collector] if collector else []
        classpath = ":".join([programs.classpath(self.jdk(version)), *map(str, jars)])
        return [str(word) for word in (f"/usr/lib/jvm/java-{version}-openjdk-arm64/bin/java", *gc_flags,
                                       *self.machine.flags, *flags, "-cp", classpath, main, *words)]

    def start(self, *command, kind=Process, env=None):
        words = [f"/product/{HEAPSNOOP_AARCH64.name}" if word == HEAPSNOOP else word for word in command]
        process = (GuestRecorder if kind is Recorder else GuestProcess)(
            words, self.dir / f"process-{len(self._processes)}", self, env or {})
        self._processes.append(process)
        return process

    def heapsnoop(self, command, *arguments, status=0):
        if command in ("report", "check", "compare"):
            return self.on_host(HEAPSNOOP, command, *arguments).finish(status)
        patience = ["--max-pause", "10m"] if command == "why" and "--max-pause" not in arguments else []
        return super().heapsnoop(command, *arguments, *patience, status=status)
