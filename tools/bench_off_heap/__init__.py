"""The benchmark of --off-heap."""
