"""Unpacks Debian's packages of any suite and CPU, from the mirror that this machine uses. Nothing is installed."""

import functools
import re
import subprocess
import tempfile
from pathlib import Path

_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def _output(*command: str | Path, cwd: Path | None = None) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, cwd=cwd).stdout


class Archive:
    """The packages of one suite and architecture, by default this machine's, with lists of its own."""

    def __init__(self, suite: str | None, architecture: str | None) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        scratch = Path(self._scratch.name)
        (scratch / "lists" / "partial").mkdir(parents=True)
        settings = {"Dir::State::lists": scratch / "lists", "Dir::State::status": "/dev/null", "Dir::Cache": scratch,
                    "Dir::Cache::pkgcache": "pkgcache.bin", "APT::Sandbox::User": "root", "Acquire::Languages": "none"}
        if suite:
            mirror = _output("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian").split()[0]
            (scratch / "sources.list").write_text(f"deb [signed-by={_KEYRING} target=Packages] {mirror} {suite} main\n")
            settings |= {"Dir::Etc::sourcelist": scratch / "sources.list", "Dir::Etc::sourceparts": "-"}
        if architecture:
            settings |= {"APT::Architecture": architecture, "APT::Architectures": architecture}
        self._options = ["--quiet", *(f"-o{key}={value}" for key, value in settings.items())]
        _output("apt-get", *self._options, "update")

    def dependency(self, package: str, prefix: str) -> str:
        """The first package with that prefix that `package` depends on."""
        return str(re.findall(rf"Depends: ({prefix}\S+)", _output("apt-cache", *self._options, "depends", package))[0])

    def extract(self, packages: list[str], root: Path) -> None:
        """Without their dependencies. Each package's fields are left in `root`/control."""
        (root / "control").mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as scratch:
            _output("apt-get", *self._options, "download", *packages, cwd=Path(scratch))
            for file in Path(scratch).glob("*.deb"):
                _output("dpkg-deb", "--extract", file, root)
                (root / "control" / file.name.partition("_")[0]).write_text(_output("dpkg-deb", "--field", file))


@functools.cache
def archive(suite: str | None = None, architecture: str | None = None) -> Archive:
    return Archive(suite, architecture)
