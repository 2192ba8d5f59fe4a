"""Writes pages, and reads their figures."""

import re
from pathlib import Path

import pytest

from .lab import Lab

# How a page spells the names of the program OddNames.
ODD = "\\x1b]0title\\x07\\x1bc\\n\"'\\\\u202e\\x00漢字😀"


def size_of(text):
    number, unit = re.search(r"([\d.]+) (B|KiB|MiB|GiB)", text).groups()
    return float(number) * 1024 ** "BKMG".index(unit[0])


def shown(amount):
    """The page rounds to three digits."""
    return pytest.approx(amount, rel=0.005)


def page_of(lab, recording, *options):
    path = lab.dir / "report.html"
    lab.heapsnoop("report", recording, "-o", path, "--force", *options)
    return path


def own_page(lab: Lab, name: str, *options: str) -> Path:
    """Of `lab.recording`, beside the page that the lab's tests share."""
    lab.heapsnoop("report", lab.recording, "-o", name, "--force", *options)
    return lab.dir / name


def ends_of(interval: str) -> list[float]:
    return [size_of(end) for end in interval.split(" to ")]
