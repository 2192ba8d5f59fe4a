"""The benchmark of reports still works."""

import re

import bench_reports
from testbed.workloads import tight_loop


def test_it_times_each_kind_of_recording(capsys):
    bench_reports.run(rounds=1, scale=0.001, workload=tight_loop(8, 1))
    output = capsys.readouterr().out
    assert "10,000 samples from 100 stacks" in output
    for start in ("`report FILE --format html`", "`compare FILE FILE`", "5 times the stacks", "16k | jfr-converter"):
        assert re.search(rf"^\| {re.escape(start)} \|.* \d+\.\d+ \|", output, re.MULTILINE), output
