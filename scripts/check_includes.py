"""Checks that includes run one way: a folder of src/ sees only itself and the folders before it, and
the programs see only the public headers and their own folder."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LAYERS = [
    "base", "kernels", "linalg", "interval", "problem", "expr", "lang", "solve", "stochastic", "interior",
    "sqp", "check", "minimize", "prove", "global", "table", "rows", "fit", "curve", "prior", "terms",
    "network", "io", "predict", "infer", "model", "canvas", "plot",
]  # fmt: skip
CLIENTS = ["include", "cli", "python", "ampl", "examples", "bench"]
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def sources(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix in (".c", ".h", ".cpp"))


def resolve(source: Path, name: str) -> Path | None:
    """The private header that an include names; None for a public or a system header."""
    candidates = ((folder / name).resolve() for folder in (source.parent, ROOT / "src"))
    return next((path for path in candidates if path.is_file()), None)


def violations(folder: Path, visible: list[Path]) -> Iterator[str]:
    for source in sources(folder):
        for number, line in enumerate(source.read_text(encoding="utf-8").splitlines(), 1):
            include = INCLUDE.match(line)
            header = resolve(source, include[1]) if include else None
            if header and not any(header.is_relative_to(allowed) for allowed in visible):
                yield f"{source.relative_to(ROOT)}:{number}: may not include {header.relative_to(ROOT)}"


def all_violations() -> Iterator[str]:
    layers = [ROOT / "src" / name for name in LAYERS]
    for stray in sorted(set((ROOT / "src").iterdir()) - set(layers)):
        yield f"{stray.relative_to(ROOT)}: give it a place in LAYERS"
    for position, layer in enumerate(layers):
        yield from violations(layer, layers[: position + 1])
    for name in CLIENTS:
        yield from violations(ROOT / name, [ROOT / name])


if __name__ == "__main__":
    sys.exit("\n".join(all_violations()) or None)
