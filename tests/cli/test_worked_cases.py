"""The worked cases. tests/data/README.md gives their format."""

import json
import unittest

from harness import WORKED, TestCase, estimates, parse, run


class WorkedCases(TestCase):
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

    def check(self, case):
        done = run(*case["args"], "--json", cwd=WORKED)
        want = {"exit": 0, **case["expect"]}
        self.assertEqual(done.returncode, want.pop("exit"), done.stderr)
        for pattern in case.get("says", []):
            self.assertRegex(done.stderr, f"(?i){pattern}")
        if done.returncode == 2:
            self.assert_refused(done)
        else:
            answer = parse(done.stdout)
            self.assert_holds({**answer, "estimates": estimates(answer)}, want, case.get("tolerance", 1e-7))

    def test_every_case(self):
        cases = json.loads((WORKED / "tables.json").read_text(encoding="utf-8"))
        self.assertTrue(cases)
        for case in cases:
            with self.subTest(case["name"]):
                self.check(case)


if __name__ == "__main__":
    unittest.main()
