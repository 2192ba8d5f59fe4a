"""The daemon with many JVMs, for a long time."""
