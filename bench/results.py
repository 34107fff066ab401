"""What a benchmark returns, and how it is printed."""

from collections import defaultdict

Row = tuple[str, ...]
Results = list[tuple[Row, Row]]  # a heading and a row under it


def duration(seconds: float) -> str:
    if seconds < 1e-3:
        return f"{seconds * 1e6:.0f} µs"
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.1 else f"{seconds:.3g} s"


def print_markdown(results: Results) -> None:
    tables = defaultdict(list)
    for heading, row in results:
        tables[heading].append(row)
    for heading, rows in tables.items():
        print()
        for cells in (heading, ("---",) * len(heading), *rows):
            print(f"| {' | '.join(cells)} |")
