"""A Debian 12 with a real systemd and podman, booted in namespaces of its own. It sees none of this machine's processes
or networks, and forgets what is installed in it."""

import os
import signal
import subprocess

from testbed import programs
from testbed.cache import DOWNLOADS, cached
from testbed.process import wait_until

from .processes import descendant

_PACKAGES = "systemd,systemd-container,dbus,podman,runc,netavark"

# The test's cgroup may have no controllers, and root may lack CAP_SYS_RESOURCE. crun, unlike runc, needs that.
_PODMAN_SETTINGS = """
[containers]
pids_limit = 0
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
[engine]
runtime = "runc"
"""

# systemd-nspawn gets the test's cgroup as the root of a unified hierarchy, and a /run without this machine's.
_BOOT = """
umount --recursive --lazy /sys/fs/cgroup
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mount -t tmpfs run /run
LD_LIBRARY_PATH=$(echo "$0"/usr/lib/*/systemd) exec "$0/usr/bin/systemd-nspawn" --directory="$0" "$@"
"""


def _root():
    def bootstrap(path):
        subprocess.run(["unshare", "--mount", "debootstrap", "--variant=minbase", f"--include={_PACKAGES}", "bookworm",
                        path], stdout=subprocess.DEVNULL, check=True)

    return cached(DOWNLOADS / "hosts" / "bookworm", bootstrap)


def _in_cgroup(cgroup):
    return ["sh", "-ec", 'echo $$ > "$0/cgroup.procs"; exec "$@"', cgroup]


class Host:
    """It has the test's directory as /lab, /jdk, the test programs in /app, and a root for containers in /image."""

    def __init__(self, lab, cgroup, jdk):
        self._lab, self._cgroup = lab, cgroup
        root = _root()
        (settings := lab.dir / "containers.conf").write_text(_PODMAN_SETTINGS)
        (name := lab.dir / "hostname").write_text("node-1\n")
        shares = {"/etc/containers/containers.conf": settings, "/etc/hostname": name, "/image": root,
                  "/jdk": lab.jdk(jdk).home, "/app": programs.classpath(lab.jdk())}
        self._nspawn = lab.start(
            *_in_cgroup(cgroup), "unshare", "--cgroup", "--pid", "--fork", "--kill-child", "--mount-proc",
            "sh", "-ec", _BOOT, root, "--boot", "--keep-unit", "--register=no", "--console=pipe", "--volatile=overlay",
            "--private-network", "--resolv-conf=off",
            "--timezone=off", "--link-journal=no", "--machine=node-1", "--tmpfs=/var/lib/containers",
            "--capability=CAP_PERFMON,CAP_BPF", f"--bind={lab.dir}:/lab",
            *(f"--bind-ro={source}:{place}" for place, source in shares.items()),
            env={"SYSTEMD_SECCOMP": "0"})  # Only the unit's filter and podman's are under test.
        wait_until(lambda: self._nspawn.status is not None or (cgroup / "payload/init.scope").exists(), "systemd")
        assert self._nspawn.status is None, self._nspawn.stderr
        self.pid = descendant(self._nspawn.pid, "systemd")
        wait_until(lambda: self.start("systemctl", "is-active", "multi-user.target").finish(None).status == 0,
                   "the boot")

    def start(self, *command):
        return self._lab.start(*_in_cgroup(self._cgroup / "payload/init.scope"), "nsenter", f"--target={self.pid}",
                               "--all", "env", "-i", "--chdir=/lab", "PATH=/usr/sbin:/usr/bin", *command)

    def run(self, *command):
        return self.start(*command).finish().stdout

    def start_in_its_network(self, *command):
        """Starts one of this machine's programs."""
        return self._lab.start("nsenter", f"--target={self.pid}", "--net", *command)

    def kill(self):
        """Ends it before the commands that entered it, so that they reap their children. It cannot end otherwise."""
        os.kill(self.pid, signal.SIGKILL)
        self._nspawn.wait(status=None)
