"""Generated tables, which exist only while they are in use."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from measure import GB, log

CELL_BYTES = {"float32": 4, "float64": 8, "csv": 8}
WORKING_MEMORY = 3 * GB  # beside the table, which must stay in the page cache
SPARE_DISK = 1 * GB


@dataclass(frozen=True)
class Table:
    family: str
    rows: int
    columns: int
    form: str = "float32"

    def __str__(self) -> str:
        return f"`{self.family}`, {self.rows:,} × {self.columns:,}, {self.form}"

    @property
    def size(self) -> int:
        return self.rows * self.columns * CELL_BYTES[self.form]


def memory_figure(name: str) -> int:
    """A line of /proc/meminfo, in bytes."""
    return 1024 * int(re.findall(rf"{name}: *(\d+) kB", Path("/proc/meminfo").read_text())[0])


def shortage(table: Table, build: Path) -> str | None:
    """Why this machine cannot race on the table, if it cannot."""
    for what, needed, free in (
        ("memory", table.size + WORKING_MEMORY, memory_figure("MemAvailable")),
        ("disk", table.size + SPARE_DISK, shutil.disk_usage(build).free),
    ):
        if needed > free:
            return f"it needs {needed / GB:.1f} GB of {what}, and {free / GB:.1f} GB is free"
    return None


@contextmanager
def generated(table: Table, build: Path) -> Iterator[Path]:
    """The folder that holds the table's files. It is in the build folder, since /tmp may be memory."""
    log(f"Generating {table}")
    with tempfile.TemporaryDirectory(prefix="tables.", dir=build) as folder:
        shape = [table.family, str(table.rows), str(table.columns), table.form]
        subprocess.run([build / "bench/generate", folder, *shape], check=True)
        for path in Path(folder).iterdir():
            with path.open("rb") as file:
                os.fsync(file.fileno())  # or the writing would compete with the first runs
        yield Path(folder)
