"""What the survey needs to know of a case. Every method runs in the folder that holds the case's files."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

Size = Literal["tiny", "usual", "tenfold"]
SIZES: tuple[Size, ...] = ("tiny", "usual", "tenfold")
Figures = list[float]  # what two answers are compared by: the objective first, if there is one
Answer = Callable[[], Figures]  # is called once the clock has stopped
Attempt = Callable[[float], Answer]  # does the timed work, to a tolerance

ITERATIVE = (1e-3, 1e-4, 1e-6, 1e-9, 1e-13)
DIRECT = (0.0,)


@dataclass(frozen=True)
class Peer:
    name: str
    solve: Callable[..., Any]
    tolerances: tuple[float, ...] = ITERATIVE


@dataclass
class Case(ABC):
    """The front is what is timed: the whole `command`, the `C` call within it, or a call from `Python`.

    Beside a command, the peer reads the files too.
    """

    name: str
    front: Literal["command", "C", "Python"] = field(default="C", kw_only=True)
    peers: tuple[Peer, ...] = field(default=(), kw_only=True)
    growth: float = field(default=10, kw_only=True)  # of the job, from usual to tenfold
    accuracy: float = field(default=1e-6, kw_only=True)

    @abstractmethod
    def write(self, size: Size, build: Path) -> str:
        """Writes the files, and returns their size in words."""

    @abstractmethod
    def words(self, size: Size) -> list[str]:
        """The command line."""

    @abstractmethod
    def figures(self, output: bytes) -> Figures:
        """From the command's standard output."""

    @abstractmethod
    def call(self, thalweg: Any, size: Size) -> Attempt | None:
        """The same job through the Python package, if it has one."""

    @abstractmethod
    def attempt(self, peer: Peer, size: Size) -> Attempt:
        """The same job by a peer."""

    def bytes_to_read(self) -> int:
        """Reading these once is a limit on the speed; 0 if no limit is known."""
        return 0


def spelled(options: dict[str, Any]) -> list[str]:
    """Keywords of the Python package as options of the command."""
    words = []
    for key, value in options.items():
        name = key.replace("_", "-").removesuffix("-search" if key == "global_search" else "")
        if isinstance(value, bool):
            words.append(f"--{name}" if value else f"--no-{name}")
        else:
            words.append(f"--{name}={','.join(map(str, value)) if isinstance(value, list) else value}")
    return words
