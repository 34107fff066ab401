"""The worked cases. tests/data/README.md gives their format."""

import json
import unittest

from harness import WORKED, TestCase


class WorkedCases(TestCase):
    def test_tables(self):
        self.assert_cases("tables.json")

    def test_stochastic_descent(self):
        self.assert_cases("stochastic.json")

    def assert_cases(self, name):
        cases = json.loads((WORKED / name).read_text(encoding="utf-8"))
        self.assertTrue(cases)
        for case in cases:
            with self.subTest(case["name"]):
                self.assert_case(case, WORKED)


if __name__ == "__main__":
    unittest.main()
