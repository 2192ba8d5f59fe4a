"""Boots Debian's own kernels under QEMU, with no network and no need for KVM."""

import lzma
import shutil
import subprocess
import tempfile
from pathlib import Path

from testbed import debian, programs
from testbed.cache import DOWNLOADS, HEAPSNOOP, cached

# The package that depends on the latest kernel of a series, and its suite if that is not this machine's.
_SERIES = {"5.10": ("linux-image-amd64", "bullseye"), "6.1": ("linux-image-amd64",),
           "6.12": ("linux-image-6.12-amd64",)}

# In the order in which they load. A kernel may have one built in, or not have it at all.
_MODULES = ["virtio_ring", "virtio", "virtio_pci_legacy_dev", "virtio_pci_modern_dev", "virtio_pci", "netfs", "fscache",
            "9pnet", "9pnet_virtio", "9p", "brd"]

_INIT = """#!/busybox sh
/busybox mkdir -p /tmp /proc /sys /dev
/busybox mount -t proc proc /proc
/busybox mount -t sysfs sys /sys
/busybox mount -t cgroup2 cgroup /sys/fs/cgroup
/busybox mount -t securityfs security /sys/kernel/security
/busybox mount -t devtmpfs dev /dev
/busybox mount -t tmpfs tmp /tmp
{run} -ex /script
echo "the script ended with status $?"
/busybox poweroff -f
"""

_RUN_WITH_SHARES = """for module in /modules/*; do /busybox insmod $module; done
/busybox mkdir -p /usr /etc /jdk /app /lab
for share in usr etc jdk app; do /busybox mount -t 9p -o ro,trans=virtio,cache=loose,msize=512000 $share /$share; done
/busybox mount -t 9p -o trans=virtio,msize=512000 lab /lab
/busybox ln -s usr/bin usr/lib usr/lib64 /
cd /lab
PATH=/usr/bin /usr/bin/sh"""


def _output(*command, **options):
    return subprocess.run(command, stdout=subprocess.PIPE, check=True, **options).stdout


def debian_kernel(package, suite=None, architecture=None):
    """A directory with the image and the modules of the kernel that a package depends on. Nothing is installed."""
    def download(directory):
        archive = debian.archive(suite, architecture)
        with tempfile.TemporaryDirectory() as scratch:
            archive.extract([archive.dependency(package, "linux-image-")], Path(scratch))
            (directory / "modules").mkdir(parents=True)
            shutil.copy(next(Path(scratch).glob("boot/vmlinuz-*")), directory / "vmlinuz")
            for rank, name in enumerate(_MODULES):
                for module in Path(scratch).rglob(f"{name}.ko*"):
                    with (lzma.open if module.suffix == ".xz" else open)(module, "rb") as file:
                        (directory / "modules" / f"{rank:02}-{name}.ko").write_bytes(file.read())

    return cached(DOWNLOADS / f"{package}-{suite or 'stable'}", download)


def _unpacked(kernel):
    """The ELF file inside an image that is compressed with xz. An emulated CPU takes seconds to unpack it."""
    def unpack(directory):
        image = (kernel / "vmlinuz").read_bytes()
        # The boot protocol's header gives the setup's sectors, and the payload's offset behind them.
        start = (image[0x1f1] + 1) * 512 + int.from_bytes(image[0x248:0x24c], "little")
        directory.mkdir()
        (directory / "vmlinux").write_bytes(lzma.LZMADecompressor().decompress(image[start:]))

    return cached(kernel / "unpacked", unpack) / "vmlinux"


def initramfs(lab, kernel, files):
    """It has the kernel's /modules, and programs with the given names. Each is a path to copy, or a script's text."""
    root = Path(tempfile.mkdtemp(dir=lab.dir))
    shutil.copytree(kernel / "modules", root / "modules")
    for name, source in files.items():
        (root / name).write_bytes(source.read_bytes() if isinstance(source, Path) else source.encode())
        (root / name).chmod(0o755)
    names = "\n".join(str(path.relative_to(root)) for path in sorted(root.rglob("*")))
    archive = root.with_suffix(".cpio")
    archive.write_bytes(_output("busybox", "cpio", "-o", "-H", "newc", input=names.encode(), cwd=root))
    return archive


def _boot(lab, kernel, run, script, *qemu_options):
    files = {"busybox": Path("/bin/busybox"), "heapsnoop": HEAPSNOOP, "script": script, "init": _INIT.format(run=run)}
    qemu = lab.start(
        "qemu-system-x86_64", "-accel", "tcg", "-nic", "none", "-nodefaults", "-no-reboot", "-display", "none",
        "-serial", "stdio", "-initrd", initramfs(lab, kernel, files),
        # On a busy host the timer can miss the moment in which the kernel tests it.
        "-append", "console=ttyS0 quiet panic=-1 mitigations=off cryptomgr.notests no_timer_check", *qemu_options)
    console = qemu.wait(timeout_s=900).stdout
    assert "the script ended with status 0" in console, console[-4000:]
    return console


def run_in_bare_guest(lab, series, script):
    """Runs shell commands, which must all succeed, with only /heapsnoop and busybox. Returns the console's text."""
    kernel = debian_kernel(*_SERIES[series])
    return _boot(lab, kernel, "/busybox sh", script, "-kernel", _unpacked(kernel), "-m", "256M")


def run_in_guest(lab, series, jdk, script):
    """Runs shell commands, which must all succeed, in the test's directory. They see /heapsnoop, /jdk and /app."""
    read_only = {"usr": "/usr", "etc": "/etc", "jdk": lab.jdk(jdk).home, "app": programs.classpath(lab.jdk())}
    shares = [f"path={path},mount_tag={tag},readonly=on" for tag, path in read_only.items()]
    shares.append(f"path={lab.dir},mount_tag=lab")
    kernel = debian_kernel(*_SERIES[series])
    _boot(lab, kernel, _RUN_WITH_SHARES, script, "-kernel", kernel / "vmlinuz", "-smp", "2", "-m", "1G",
          *(word for share in shares for word in ("-virtfs", f"local,security_model=none,multidevs=remap,{share}")))
