from statistics import median, quantiles

from .measures import Figures


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.1f}" if abs(value) >= 10 else f"{value:.2f}"


def _cell(values: list[float]) -> str:
    if len(values) < 2:
        return "".join(map(_number, values))
    low, middle, high = quantiles(values, method="inclusive")
    return f"{_number(middle)} ({_number(low)} to {_number(high)})"


def _ratio(values: dict[str, list[float]], profiler: str) -> str:
    """Nothing where a figure is missing, or lost in the noise."""
    ours, theirs = values.get(profiler), values.get("async-profiler")
    return f"{median(ours) / median(theirs):.2f}" if ours and theirs and min(*ours, *theirs) > 0 else ""


def table(rounds: list[Figures], profilers: list[str]) -> str:
    """A Markdown table of each profiler's median and quartiles over all rounds."""
    ours = [profiler for profiler in profilers if profiler.startswith("heapsnoop")]
    rows = [["Median (quartiles)", *profilers, *(f"{profiler} / async-profiler" for profiler in ours)]]
    for name in rounds[0]:
        values = {profiler: [value for figures in rounds for value in figures[name].get(profiler, [])]
                  for profiler in profilers}
        if any(values.values()):
            ratios = ["" if "standard error" in name else _ratio(values, profiler) for profiler in ours]
            rows.append([name, *map(_cell, values.values()), *ratios])
    rows = [list(row) for row in zip(*(column for column in zip(*rows) if any(column[1:])))]
    widths = [max(map(len, column)) for column in zip(*rows)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows)
