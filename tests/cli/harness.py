"""Running the program from a test. CTest names the build folder in THALWEG_BUILD."""

import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WORKED = ROOT / "tests/data/worked"
PROBLEMS = ROOT / "tests/data/minimize"
EXAMPLES = ROOT / "examples"
MANUAL = (ROOT / "docs/command-line.md").read_text(encoding="utf-8")
LONGLEY = EXAMPLES / "longley.csv"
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


def minimize(*words, **options):
    return run("minimize", *words, **options)


def minimize_json(*words, **options):
    done = minimize(*words, "--json", **options)
    assert done.stdout, done.stderr
    return parse(done.stdout)


def documented_keys(heading):
    """The names in the first column of the tables in one section of the manual."""
    section = MANUAL.split(f"# {heading}\n")[1].split("\n#")[0]
    return set(re.findall(r"`(\w+)`", " ".join(re.findall(r"^\| (`.*?) \|", section, re.MULTILINE))))


def estimates(answer):
    return {term["name"]: term["estimate"] for term in answer.get("terms", [])}


def generate(folder, rows, columns):
    subprocess.run(
        [BUILD / "bench/generate", folder, "embedding", str(rows), str(columns), "float32"], check=True
    )


class TestCase(unittest.TestCase):
    def scratch_folder(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        return Path(folder.name)

    def assert_refused(self, done, *phrases, shows_place=False):
        """Exit code 2, no output, and one line that holds the phrases. The place may take two more."""
        self.assertEqual((done.returncode, done.stdout), (2, ""), done.stderr)
        self.assertRegex(
            done.stderr, r"\Athalweg: .*\n(.*\n *\^.*\n)?\Z" if shows_place else r"\Athalweg: .*\n\Z"
        )
        for phrase in phrases:
            self.assertIn(phrase, done.stderr)

    def assert_holds(self, got, want, tolerance):
        if isinstance(want, dict):
            for key, part in want.items():
                self.assert_holds(got[key], part, tolerance)
        elif isinstance(want, list):
            for got_item, want_item in zip(got, want, strict=True):
                self.assert_holds(got_item, want_item, tolerance)
        elif isinstance(want, float | int):
            self.assertAlmostEqual(got, want, delta=tolerance * max(1, abs(want)))
        else:
            self.assertEqual(got, want)

    def assert_case(self, case, folder):
        """tests/data/README.md gives the format."""
        done = run(*case["args"], "--json", cwd=folder)
        want = {"exit": int(case["expect"].get("status", "converged") != "converged"), **case["expect"]}
        self.assertEqual(done.returncode, want.pop("exit"), done.stderr)
        for pattern in case.get("says", []):
            self.assertRegex(done.stderr, f"(?i){pattern}")
        if done.returncode == 2:
            self.assert_refused(done, shows_place=case["args"][0] == "minimize")
        else:
            answer = parse(done.stdout)
            self.assert_holds({**answer, "estimates": estimates(answer)}, want, case.get("tolerance", 1e-7))
