from statistics import median

from .measures import MEASURES, Measure
from .run import Run


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _cell(values: list[float]) -> str:
    return f"{_number(median(values))} ({_number(min(values))} to {_number(max(values))})" if values else ""


def _row(measure: Measure, runs: dict[str, list[Run]]) -> list[str]:
    values = {profiler: [value for run in its_runs if (value := measure.of(run)) is not None]
              for profiler, its_runs in runs.items()}
    ours, theirs = values.get("heapsnoop"), values.get(measure.baseline or "")
    ratio = f"{median(ours) / median(theirs):.2f} of {measure.baseline}" if ours and theirs else ""
    return [measure.name, *map(_cell, values.values()), ratio]


def table(runs: dict[str, list[Run]]) -> str:
    """A Markdown table of each profiler's median and range, and the ratio of heapsnoop's median to the baseline's."""
    rows = [["Median (range)", *runs, "heapsnoop's ratio"]]
    rows += [row for measure in MEASURES if any((row := _row(measure, runs))[1:])]
    widths = [max(map(len, column)) for column in zip(*rows)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows)
