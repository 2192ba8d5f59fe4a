"""Installs and packages the build that the executable under test is in. The .deb goes only into a root of its own."""

import gzip
import platform
import re
import signal
import subprocess
import tarfile
from pathlib import Path

import pytest
from harness import HEAPSNOOP
from harness.releases import package
from harness.targets import assert_unharmed
from testbed.cache import DOWNLOADS, PROJECT, cached

BUILD = HEAPSNOOP.parent
OTHER_CPU, = {"x86_64", "aarch64"} - {platform.machine()}
COMMON_FILES = {"bin/heapsnoop", "lib/systemd/system/heapsnoop.service", "share/man/man1/heapsnoop.1.gz",
                "share/bash-completion/completions/heapsnoop", "share/fish/vendor_completions.d/heapsnoop.fish",
                "share/doc/heapsnoop/THIRD-PARTY-NOTICES", "share/doc/heapsnoop/examples/heapsnoop.toml"}
# The words before a command that run it in the test's directory `root`.
IN_ROOT = ["unshare", "--mount", "sh", "-ec", """
mkdir -p root/proc root/sys; mount -t proc proc root/proc; mount --bind -o ro /sys root/sys
exec /usr/sbin/chroot root "$@"
""", "sh"]


def output(*command, **options):
    return subprocess.check_output(command, text=True, **options)


def files_in(directory):
    return {str(path.relative_to(directory)) for path in directory.rglob("*") if path.is_file()}


def install(lab):
    lab.start("cmake", "--install", BUILD, "--prefix", "/usr/local", env={"DESTDIR": str(lab.dir)}).finish()
    return lab.dir / "usr/local"


def assert_finds_a_leak(lab, *heapsnoop):
    """The main job, with an empty environment."""
    jvm = lab.jvm("Leaky")
    recorder = lab.start("env", "-i", *heapsnoop, "record", jvm.pid, "--gc", "-o", "leak.hsnp")
    recorder.expect(r"^recording\b", "stderr")
    jvm.ask("leak 64")
    recorder.signal(signal.SIGINT)
    recorder.finish()
    report = lab.start("env", "-i", *heapsnoop, "report", "leak.hsnp").finish().stdout
    assert re.search(r"^ *(9\d|100)% .* Leaky\.leak\(Leaky\.java:\d+\)", report, re.M)
    assert_unharmed(jvm)


def test_an_installation(lab):
    prefix = install(lab)
    assert files_in(prefix) == COMMON_FILES | {"share/doc/heapsnoop/LICENSE", "share/zsh/site-functions/_heapsnoop"}
    assert gzip.decompress((prefix / "share/man/man1/heapsnoop.1.gz").read_bytes()).startswith(b".TH HEAPSNOOP")
    assert (prefix / "share/zsh/site-functions/_heapsnoop").read_text().startswith("#compdef heapsnoop")
    assert_finds_a_leak(lab, prefix / "bin/heapsnoop")


def test_the_tarball(lab):
    with tarfile.open(package(lab, "TGZ", "heapsnoop-*-linux-*.tar.gz")) as archive:
        archive.extractall(lab.dir / "unpacked")
    directory, = (lab.dir / "unpacked").iterdir()
    assert files_in(directory) == {"heapsnoop", "LICENSE", "THIRD-PARTY-NOTICES"}
    assert "NEEDED" not in output("readelf", "--dynamic", directory / "heapsnoop")
    assert_finds_a_leak(lab, directory / "heapsnoop")


def test_the_deb(lab):
    output("dpkg-deb", "--extract", package(lab, "DEB", "*.deb"), lab.dir / "root")
    debian_files = {"share/doc/heapsnoop/copyright", "share/doc/heapsnoop/changelog.gz",
                    "share/lintian/overrides/heapsnoop", "share/zsh/vendor-completions/_heapsnoop"}
    assert files_in(lab.dir / "root") == {f"usr/{name}" for name in COMMON_FILES | debian_files}
    assert all(path.stat().st_mode & 0o777 in (0o644, 0o755) for path in (lab.dir / "root").rglob("*"))
    assert_finds_a_leak(lab, lab.dir / "root/usr/bin/heapsnoop")


@pytest.mark.full
def test_lintian_has_no_complaint(lab):
    lintian = lab.start("lintian", "--allow-root", "--fail-on", "error,warning", package(lab, "DEB", "*.deb"))
    assert lintian.finish(status=None).stdout == ""
    assert lintian.status == 0


@pytest.mark.full
def test_the_deb_in_a_bare_debian(lab):
    bare = cached(DOWNLOADS / "debian" / "bookworm",
                  lambda path: output("unshare", "--mount", "debootstrap", "--variant=minbase", "bookworm", path))
    root = lab.dir / "root"
    output("cp", "--archive", bare, root)
    package(lab, "DEB", "*.deb").rename(root / "heapsnoop.deb")
    # The package's scripts take this for a running systemd, in which the daemon is disabled.
    (root / "run/systemd/system").mkdir(parents=True)
    (root / "usr/bin/systemctl").write_text('#!/bin/sh\necho "$@" >> /systemctl.log\n')
    (root / "usr/bin/systemctl").chmod(0o755)

    lab.start(*IN_ROOT, "dpkg", "--install", "heapsnoop.deb").finish()
    requests = set((root / "systemctl.log").read_text().split())
    assert "try-restart" in requests and not requests & {"start", "restart", "enable", "preset"}
    assert not list((root / "etc").rglob("heapsnoop*"))
    assert_finds_a_leak(lab, *IN_ROOT, "heapsnoop")

    lab.start(*IN_ROOT, "dpkg", "--purge", "heapsnoop").finish()
    assert "stop" in (root / "systemctl.log").read_text().split()
    assert list(root.rglob("*heapsnoop*")) == [root / "heapsnoop.deb"]


@pytest.mark.full
def test_the_image(lab):
    (lab.dir / "context").mkdir()
    tarball = package(lab, "TGZ", "*.tar.gz")
    with tarfile.open(lab.dir / "context" / f"heapsnoop-0-linux-{OTHER_CPU}.tar.gz", "w:gz") as other:
        other.add(PROJECT / "README.md", "heapsnoop-0/README.md")
    tarball.rename(lab.dir / "context" / tarball.name)
    buildah = ["buildah", "--root", lab.dir / "images", "--runroot", lab.dir / "run", "--storage-driver", "vfs"]
    lab.start(*buildah, "build", "--pull-never", "--isolation", "chroot", "--file", PROJECT / "tools/deploy/Dockerfile",
              f"--build-arg=CPU={platform.machine()}", "--output", "root", "context").finish()
    assert files_in(lab.dir / "root") == {"heapsnoop", "LICENSE", "THIRD-PARTY-NOTICES"}
    assert_finds_a_leak(lab, *IN_ROOT, "/heapsnoop")


def test_systemd_accepts_the_unit(lab):
    prefix = install(lab)
    unit = prefix / "lib/systemd/system/heapsnoop.service"
    script = 'mount --bind "$0/bin" /usr/local/bin; MANPATH=$0/share/man exec systemd-analyze verify "$1"'
    verify = lab.start("unshare", "--mount", "sh", "-ec", script, prefix, unit).finish()
    assert "heapsnoop" not in verify.stderr


def test_the_deployment_files_name_this_version(lab):
    version = lab.heapsnoop("--version").stdout.split()[-1]
    for name in ("Dockerfile", "daemonset.yaml"):
        assert set(re.findall(r"heapsnoop:(\d\S*)", (PROJECT / "tools/deploy" / name).read_text())) == {version}


def test_the_notices_cover_what_is_linked_and_included():
    notices = output(PROJECT / "tools/notices", BUILD)
    link_line = output("ninja", "-C", BUILD, "-t", "commands", "-s", "heapsnoop")
    libraries = {*re.findall(r" -l(?::lib)?([^\s.]+)", link_line), "c", "stdc++", "gcc"}
    assert "bpf" in libraries
    used = {output("g++", f"-print-file-name=lib{name}.a").strip() for name in libraries}
    used |= set(re.findall(r" (/usr/\S+\.a)\b", link_line))
    for target in output("ninja", "-C", BUILD, "-t", "deps").split("\n\n"):
        if target.startswith(("userspace/", "jvmti-map/")):
            used |= set(re.findall(r"^ +(/usr/(?:include|lib)/\S+)$", target, re.M))
    owners = output("dpkg-query", "--search", *{Path(path).resolve() for path in used})
    packages = set(re.findall(r"^([^: ]+)", owners, re.M))
    assert "libcli11-dev" in packages
    assert packages <= set(re.findall(r"^Debian package: (\S+) \S+$", notices, re.M))

    for name in ("d3-array", "d3-sankey", "d3-shape", "uplot"):
        assert re.search(rf"^{name} [\d.]+\n\n.*(Copyright|License)", notices, re.M)
    for words in ("Boost Software License - Version 1.0", "GNU LESSER GENERAL PUBLIC LICENSE", "To relink"):
        assert words in notices
