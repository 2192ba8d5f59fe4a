"""Measures `heapsnoop why --tree` on heaps of small objects, beside the heap dump and the histogram of jcmd."""
