"""Results as text for a terminal and as HTML for a notebook."""

import contextlib
import html
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ._pictures import Picture

MOST_ROWS = 100


def _spell(cell: object) -> str:
    if isinstance(cell, float):
        return "" if math.isnan(cell) else f"{cell:.6g}"
    return "" if cell is None else str(cell)


@dataclass(frozen=True)
class Grid:
    """A table whose first column names its rows. None and NaN show as blanks."""

    rows: Sequence[Sequence[object]]
    header: Sequence[str] = ()

    def _cells(self) -> Iterator[list[str]]:
        for row in self.rows[:MOST_ROWS]:
            yield [_spell(cell) for cell in row]
        if len(self.rows) > MOST_ROWS:
            yield [f"({len(self.rows) - MOST_ROWS:,} more)"] + [""] * (len(self.rows[0]) - 1)

    def text(self) -> str:
        lines = [list(self.header), *self._cells()] if self.header else list(self._cells())
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        align = str.rjust if self.header else str.ljust
        return "\n".join(
            "  ".join([name.ljust(widths[0]), *map(align, cells, widths[1:])]).rstrip()
            for name, *cells in lines
        )

    def html(self) -> str:
        def line(tag: str, cells: Sequence[str]) -> str:
            return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        head = f"<thead>{line('th', self.header)}</thead>" if self.header else ""
        return f"<table>{head}<tbody>{''.join(line('td', cells) for cells in self._cells())}</tbody></table>"


@dataclass(frozen=True, repr=False)
class Summary:
    """Sentences and tables, which show as text when printed and as HTML in a notebook."""

    parts: Sequence[str | Grid]

    def __repr__(self) -> str:
        return "\n\n".join(part if isinstance(part, str) else part.text() for part in self.parts)

    def _repr_html_(self) -> str:
        return "".join(
            f"<p>{html.escape(part)}</p>" if isinstance(part, str) else part.html() for part in self.parts
        )


class Shown:
    """A result that shows as text, and in a notebook as tables with its picture."""

    summary: Callable[..., Summary]
    plot: Callable[..., Picture]

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        page = self.summary()._repr_html_()
        with contextlib.suppress(Exception):  # plot() tells why, if it is asked
            page += self.plot()._repr_html_()
        return page
