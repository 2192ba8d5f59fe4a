"""Writes pages, and reads their figures."""

import re

import pytest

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
