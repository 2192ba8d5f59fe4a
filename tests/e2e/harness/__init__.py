"""Runs heapsnoop on real JVMs. docs/development.md shows how to write a test with it."""

from .lab import HEAPSNOOP, Lab
from .matrix import each_collector, each_jdk
from .process import Process, wait_until
from .statistics import GIB, KIB, MIB, assert_estimate

__all__ = ["GIB", "HEAPSNOOP", "KIB", "Lab", "MIB", "Process", "assert_estimate", "each_collector", "each_jdk",
           "wait_until"]
