"""What the tests and the benchmark run heapsnoop on: JDKs, libraries from Maven Central, and our Java programs."""
