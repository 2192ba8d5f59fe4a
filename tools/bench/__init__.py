"""The benchmark. Workloads, profilers and measures are each a table: in cases.py, profilers.py and measures.py."""
