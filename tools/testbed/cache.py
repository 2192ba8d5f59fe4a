import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
HEAPSNOOP = Path(os.environ.get("HEAPSNOOP") or PROJECT / "build" / "heapsnoop").resolve()
DOWNLOADS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "heapsnoop"
BUILT = PROJECT / "build" / "testbed"


def cached(directory: Path, fill: Callable[[Path], object]) -> Path:
    """Returns the directory, after `fill` has made it once. Concurrent and interrupted runs never see half of one."""
    if directory.exists():
        return directory
    directory.parent.mkdir(parents=True, exist_ok=True)
    with open(directory.parent / ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not directory.exists():
            partial = directory.with_name(directory.name + ".partial")
            shutil.rmtree(partial, ignore_errors=True)
            fill(partial)
            partial.rename(directory)
    return directory


def built(name: str, sources: Iterable[Path], build: Callable[[Path], object]) -> Path:
    """Returns a directory that `build` has filled since any of the sources last changed."""
    digest = hashlib.sha256()
    for source in sources:
        digest.update(source.read_bytes())

    def fill(directory: Path) -> None:
        directory.mkdir()
        build(directory)

    return cached(BUILT / f"{name}-{digest.hexdigest()[:12]}", fill)
