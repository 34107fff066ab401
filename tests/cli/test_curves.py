"""NIST's certified curves, from both of its starts and from none. tests/data/README.md names the source."""

import json
import unittest

from harness import ROOT, TestCase, parse, run

NIST = ROOT / "tests/data/nist"
CASES = json.loads((NIST / "curves.json").read_text(encoding="utf-8"))


def by_size(numbers):
    """Some curves are the same with parameters swapped or negated."""
    return sorted(map(abs, numbers))


class CertifiedCurves(TestCase):
    def assert_certified(self, case, *words):
        done = run("fit", NIST / f"{case['name']}.csv", "--curve", case["curve"], *words, "--json")
        self.assertEqual(done.returncode, 0, done.stderr)
        terms = parse(done.stdout)["terms"]
        # Lanczos1's residuals are only a thousand times the rounding of its data to doubles.
        shares = {
            "estimate": 10.0 ** -case["digits"],
            "std_error": 1e-2 if case["name"] == "Lanczos1" else 1e-6,
        }
        for key, share in shares.items():
            found = by_size(term[key] for term in terms)
            for got, want in zip(found, by_size(case[f"{key}s"].values()), strict=True):
                self.assertAlmostEqual(got, want, delta=want * share)

    def test_from_each_start(self):
        for case in CASES:
            for start in case["starts"]:
                with self.subTest(case["name"], start=start):
                    self.assert_certified(case, "--start", start)

    def test_without_a_start(self):
        for case in CASES:
            with self.subTest(case["name"]):
                self.assert_certified(case)


if __name__ == "__main__":
    unittest.main()
