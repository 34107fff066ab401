"""Running the program from a test. CTest names the build folder in THALWEG_BUILD."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WORKED = ROOT / "tests/data/worked"
LONGLEY = ROOT / "examples/longley.csv"
BUILD = Path(os.environ["THALWEG_BUILD"]).resolve()
THALWEG = [*os.environ.get("THALWEG_EMULATOR", "").split(), BUILD / "thalweg"]
HANG_SECONDS = 300  # only so that a hang fails

# y = 1 + 2x, plus residuals (1, -2, 0, 2, -1) that are orthogonal to both terms. So RSS = 10.
LINE = "x,y\n-2,-2\n-1,-3\n0,1\n1,5\n2,4\n"

# The odds of "yes" are 1/3 where x is 0, and 3 where it is 1.
ODDS = "x,y\n0,no\n0,no\n0,no\n0,yes\n1,no\n1,yes\n1,yes\n1,yes\n"

SEPARATED = "dose,y\n1,0\n2,0\n3,0\n4,1\n5,1\n6,1\n"


def run(*words, table="", stdout=subprocess.PIPE, **options):
    """`table` is the standard input."""
    return subprocess.run(
        [*THALWEG, *words],
        input=table,
        stdout=stdout,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        timeout=HANG_SECONDS,
        check=False,
        **options,
    )


def fit(table, *words, **options):
    return run("fit", "-", "--target", "y", *words, table=table, **options)


def parse(output):
    """Unlike json.loads, refuses NaN and Infinity."""

    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(output, parse_constant=refuse)


def fit_json(table, *words):
    done = fit(table, "--json", *words)
    assert done.stdout, done.stderr
    return parse(done.stdout)


def estimates(answer):
    return {term["name"]: term["estimate"] for term in answer["terms"]}


def generate(folder, rows, columns):
    subprocess.run(
        [BUILD / "bench/generate", folder, "embedding", str(rows), str(columns), "float32"], check=True
    )


class TestCase(unittest.TestCase):
    def scratch_folder(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        return Path(folder.name)

    def assert_refused(self, done, *phrases):
        """Exit code 2, no output, and one line that holds the phrases."""
        self.assertEqual((done.returncode, done.stdout), (2, ""), done.stderr)
        self.assertRegex(done.stderr, r"\Athalweg: .*\n\Z")
        for phrase in phrases:
            self.assertIn(phrase, done.stderr)
