"""Commands on recordings from tests/synthetic."""

import math
import shlex
from pathlib import Path

from testbed.cache import HEAPSNOOP, PROJECT

from .costs import HEADINGS, Command, execute, markdown, measure

_GENERATOR = PROJECT / "build" / "synthetic_recording"
_SAMPLES = 10_000_000
_STACKS = 100_000

_USUAL = [
    "report FILE",
    "report FILE --by method",
    "report FILE --view peak",
    "report FILE --view leaks",
    "report FILE --view gc --by stack --format json",
    "report FILE --view lifetimes --by stack --format json",
    "report FILE --view lifetimes --format collapsed",
    "report FILE --view alloc --format pprof",
    "report FILE --format trace",
    "report FILE --format jfr",
    "report FILE --format html",
    "compare FILE FILE",
    "check FILE 'live bytes < 100GiB' 'promoted share < 50%'",
]

# What is unusual, the generator's traits, the number of stacks, and the command that suffers most.
_EXTREMES: list[tuple[str, list[str], int, str]] = [
    ("100 more frames in each stack", ["deep"], _STACKS, "report FILE --view lifetimes --by stack --format json"),
    ("A collection every 100 samples", ["collections"], _STACKS, "report FILE --format html"),
    ("One sample in 50 stays in a cache", ["cache"], _STACKS, "report FILE --format html"),
    ("A thread for every 50 samples", ["threads"], _STACKS, "report FILE --by thread --format trace"),
    ("50 times the classes and frames", ["classes"], _STACKS, "report FILE --format html"),
    ("5 times the stacks", [], 5 * _STACKS, "report FILE --format html"),
]


def _generate(file: Path, samples: float, stacks: float, traits: list[str]) -> None:
    if not _GENERATOR.exists():
        raise LookupError(f"{_GENERATOR} is missing; run tools/build")
    execute([_GENERATOR, file, math.ceil(samples), math.ceil(stacks), *traits], file.parent)


def _command(line: str, file: Path) -> Command:
    return [HEAPSNOOP, *(file if word == "FILE" else word for word in shlex.split(line))]


def growth(directory: Path, rounds: int, scale: float) -> str:
    """The small recording has a tenth of the samples and of the stacks, so that all of the input shrinks."""
    large, small = directory / "large.hsnp", directory / "small.hsnp"
    _generate(large, _SAMPLES * scale, _STACKS * scale, [])
    _generate(small, _SAMPLES * scale / 10, _STACKS * scale / 10, [])
    costs = measure([_command(line, file) for line in _USUAL for file in (large, small)], directory, rounds)
    rows = [[f"`{line}`", *whole.cells(), f"{tenth.elapsed_s:.3g}", f"{whole.elapsed_s / tenth.elapsed_s:.1f}"]
            for line, whole, tenth in zip(_USUAL, costs[0::2], costs[1::2])]
    samples = math.ceil(_SAMPLES * scale)
    return (f"{samples:,} samples from {math.ceil(_STACKS * scale):,} stacks, in "
            f"{large.stat().st_size / samples:.1f} bytes a sample.\n\n"
            + markdown(["Command", *HEADINGS, "A tenth of both, s", "Ratio"], rows))


def extremes(directory: Path, rounds: int, scale: float) -> str:
    file = directory / "extreme.hsnp"
    rows = []
    for name, traits, stacks, line in _EXTREMES:
        _generate(file, _SAMPLES * scale, stacks * scale, traits)
        (cost,) = measure([_command(line, file)], directory, rounds)
        rows.append([name, f"`{line}`", *cost.cells()])
    return markdown(["Recording", "Command", *HEADINGS], rows)
