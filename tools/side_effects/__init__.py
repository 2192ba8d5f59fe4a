"""Measures what heapsnoop does to a JVM apart from the cost of a sample. Each experiment is in experiments.py."""
