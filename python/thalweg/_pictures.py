"""The library's pictures, for a notebook or a file."""

import os
from pathlib import Path
from typing import Literal

from . import _core
from ._options import choice

FORMATS = ("svg", "png", "pdf", "html")  # as tw_picture_format


class Picture:
    """What `--plot` would draw. It shows in a notebook, with a slider if it has iterates to step through."""

    def __init__(self, figure: object) -> None:
        self._figure = figure

    def render(self, kind: Literal["svg", "png", "pdf", "html"] = "svg") -> bytes:
        return _core.render_figure(self._figure, choice("kind", kind, FORMATS))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes an SVG, PNG or PDF file, by the name's ending, whole or not at all."""
        path = Path(path)
        kind = choice("a picture's ending", path.suffix.lower().removeprefix("."), FORMATS[:3])
        draft = path.with_name(f".{path.name}.{os.getpid()}")
        try:
            draft.write_bytes(_core.render_figure(self._figure, kind))
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def _repr_html_(self) -> str:
        return self.render("html").decode()
