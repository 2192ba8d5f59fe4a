"""Reads JSON reports."""


def method_name(frame):
    """As in collapsed stacks: "app.Cache.put", or "[truncated]"."""
    return f"{frame['class']}.{frame['method']}" if frame["class"] else frame["method"]


def site_row(report, method, allocated_class="byte[]"):
    """The one row of a report by site in which the method allocates that class; None if there is none."""
    rows = [row for row in report["rows"] if (method_name(row["site"]), row["class"]) == (method, allocated_class)]
    assert len(rows) <= 1, rows
    return rows[0] if rows else None
