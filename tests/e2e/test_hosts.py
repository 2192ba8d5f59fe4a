"""The .deb under a real systemd, and the image under a real podman, as the docs install and upgrade them."""

import errno
import json
import platform
import re
import shlex
import shutil
import tarfile
import time
from urllib.parse import quote

import pytest
import seccomp
from harness import MIB, assert_estimate, wait_until
from harness.containers import java
from harness.hosts import Host
from harness.receivers import prometheus_command
from harness.releases import old_version, package
from harness.targets import assert_unharmed
from testbed import debian
from testbed.cache import DOWNLOADS, PROJECT, cached

pytestmark = pytest.mark.full

DOCKERFILE = PROJECT / "tools/deploy/Dockerfile"
PROMETHEUS = "127.0.0.1:9090"


@pytest.fixture
def host(lab, cgroup):
    host = Host(lab, cgroup, 21)
    host.start_in_its_network(*prometheus_command(lab, PROMETHEUS, "127.0.0.1:9747"))
    yield host
    (lab.dir / "journal").write_text(host.run("journalctl"))
    host.kill()


def contained_jvm(host):
    """It runs as another user, with no capabilities and a read-only root."""
    jvm = host.start("podman", "run", "--interactive", "--name=shop", "--user=1000:1000", "--cap-drop=ALL",
                     "--read-only", "--network=none", "--volume=/jdk:/jdk:ro", "--volume=/app:/app:ro",
                     "--rootfs", "/image:O", *java("Leaky"))
    jvm.expect("^ready$")
    return jvm


def inspect(host, container, field):
    return host.run("podman", "container", "inspect", "--format={{.%s}}" % field, container).strip()


def query(host, expression):
    url = f"http://{PROMETHEUS}/api/v1/query?query={quote(expression)}"
    client = host.start_in_its_network("busybox", "wget", "-Y", "off", "-qO-", url).finish(None)
    time.sleep(0.2)
    return client.status == 0 and json.loads(client.stdout)["data"]["result"]


def assert_prometheus_sees_a_leak(host, jvm, since_s=0):
    """Of a tracing that began after that time. Returns when it did."""
    container = inspect(host, "shop", "Id")
    labels = f'service_name="Leaky", host="node-1", container="{container}"'
    began = f"heapsnoop_jvm_trace_start_time_seconds{{{labels}}} > {since_s}"
    (tracing,) = wait_until(lambda: query(host, began), "the tracing")
    jvm.ask("leak 64")
    jvm.ask("gc")
    # The survivors reach their full resolution over some seconds.
    window = f"heapsnoop_jvm_window_end_time_seconds{{{labels}}} > {time.time() + 8}"
    leak = f'heapsnoop_site_live_bytes{{site=~"Leaky.leak.*", class="byte[]"}} and on (pid) {window}'
    (site,) = wait_until(lambda: query(host, leak), "the leak")
    assert_estimate(float(site["value"][1]), 64 * MIB, bias=0.05)
    return float(tracing["value"][1])


def assert_survived_an_upgrade(host, jvm, *heapsnoop):
    pid = inspect(host, "shop", "State.Pid")
    assert len(set(re.findall(r"libheapsnoop\S*\.so", host.run("cat", f"/proc/{pid}/maps")))) == 2
    before, after = json.loads(host.run(*heapsnoop, "recordings", "--format=json"))
    assert (before["ending"], after["ending"]) == ("interrupted", "recording")
    assert "Leaky.leak" in host.run(*heapsnoop, "report", before["path"])
    assert_unharmed(jvm)


def test_the_unit(lab, host):
    new = package(lab, "DEB", "*.deb").name
    host.run("dpkg-deb", "--raw-extract", new, "earlier")
    shutil.copy(old_version(lab), lab.dir / "earlier/usr/bin/heapsnoop")
    host.run("sed", "-i", "s/^Version:.*/Version: 0.0.1/", "earlier/DEBIAN/control")
    host.run("dpkg-deb", "-Znone", "--build", "earlier", "earlier.deb")
    jvm = contained_jvm(host)

    def state():
        return host.start("systemctl", "is-active", "heapsnoop").finish(None).stdout.strip()

    host.run("dpkg", "--install", "earlier.deb")
    assert state() == "inactive"
    host.run("systemctl", "enable", "--now", "heapsnoop")
    began_s = assert_prometheus_sees_a_leak(host, jvm)

    host.run("sh", "-ec", """
        sed 's/^window = .*/window = "1s"/' /usr/share/doc/heapsnoop/examples/heapsnoop.toml > /etc/heapsnoop.toml
        echo 'HEAPSNOOP_OPTIONS=--config /etc/heapsnoop.toml' > /etc/default/heapsnoop""")
    host.run("dpkg", "--install", new)
    assert_prometheus_sees_a_leak(host, jvm, began_s)
    assert_survived_an_upgrade(host, jvm, "heapsnoop")

    host.run("sed", "-i", 's/^why_at_percent = 0/why_at_percent = 30/; s/"2s"/"60s"/', "/etc/heapsnoop.toml")
    host.run("systemctl", "reload", "heapsnoop")
    log = host.start("journalctl", "--follow", "--lines=all", "--output=cat", "--unit=heapsnoop")
    log.expect("^reloaded")
    jvm.ask("gc")
    assert log.expect(r"^(no search|paused process)")[1] == "paused process"
    assert host.run("systemctl", "show", "--value", "--property=NRestarts", "heapsnoop") == "0\n"

    host.run("dpkg", "--purge", "heapsnoop")
    assert state() == "inactive"
    assert host.run("find", "/etc/systemd", "-name", "heapsnoop*") == ""
    assert len(host.run("find", "/var/lib/heapsnoop", "-name", "*.hsnp").split()) == 2
    assert_unharmed(jvm)


def documented(verb):
    """The Dockerfile's own command, for podman."""
    comments = re.sub(r"\\\n#", "", DOCKERFILE.read_text())
    return ["podman", *shlex.split(re.search(rf"docker ({verb} .*)", comments)[1])]


def test_the_image(lab, host):
    (packages := lab.dir / "build/packages").mkdir(parents=True)
    (lab.dir / "tools/deploy").mkdir(parents=True)
    shutil.copy(DOCKERFILE, lab.dir / "tools/deploy")
    with tarfile.open(earlier := packages / f"heapsnoop-0.0.1-linux-{platform.machine()}.tar.gz", "w") as archive:
        archive.add(old_version(lab), "heapsnoop-0.0.1/heapsnoop")
    jvm = contained_jvm(host)
    build = [*documented("build"), f"--build-arg=CPU={platform.machine()}"]
    host.run(*build)
    host.run(*documented("run"))
    assert "Seccomp:\t2\n" in host.run("cat", f"/proc/{inspect(host, 'heapsnoop', 'State.Pid')}/status")
    began_s = assert_prometheus_sees_a_leak(host, jvm)

    earlier.unlink()
    shutil.move(package(lab, "TGZ", "*.tar.gz"), packages)
    host.run(*build)
    host.run("podman", "stop", "--time=100", "heapsnoop")
    assert inspect(host, "heapsnoop", "State.ExitCode") == "0"
    host.run("podman", "rm", "heapsnoop")
    host.run(*documented("run"))
    assert_prometheus_sees_a_leak(host, jvm, began_s)
    assert_survived_an_upgrade(host, jvm, "podman", "exec", "heapsnoop", "/heapsnoop")


def test_a_later_seccomp_profile_allows_uprobes(lab, host):
    """Kernels without links for many uprobes need perf_event_open, for which Debian 13's profile asks for more."""
    package = cached(DOWNLOADS / "debian" / "containers-common-trixie",
                     lambda root: debian.archive("trixie").extract(["golang-github-containers-common"], root))
    shutil.copy(package / "usr/share/containers/seccomp.json", lab.dir)
    call = f"syscall({seccomp.resolve_syscall(seccomp.Arch.NATIVE, 'perf_event_open')}, 0, 0, -1, -1, 0); print $! + 0"

    def error_with(options):
        return int(host.run("podman", "run", "--rm", *options, "--security-opt=seccomp=/lab/seccomp.json",
                            "--rootfs", "/image:O", "/usr/bin/perl", "-e", call))

    capabilities = [word for word in documented("run") if word.startswith("--cap-")] + ["--network=host"]
    assert error_with(capabilities) == errno.EFAULT  # the kernel's own answer
    assert error_with([word for word in capabilities if "PERFMON" not in word]) == errno.ENOSYS
