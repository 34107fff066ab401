"""LIBSVM files on the command line."""

import unittest
from math import log

from harness import TestCase, parse, run

# The odds of +1 are 1/3 where x2 is 0, and 3 where it is 1.
ODDS = "-1\n-1\n-1\n+1\n-1 2:1\n+1 2:1\n+1 2:1\n+1 2:1\n"


class Libsvm(TestCase):
    def test_the_file_holds_its_target(self):
        answer = parse(run("fit", "-", "--model", "logistic", "--json", table=ODDS).stdout)
        self.assertEqual((answer["target"], answer["positive_class"]), ("label", "1"))
        intercept, empty, slope = (term["estimate"] for term in answer["terms"])
        self.assertIsNone(empty)
        self.assertAlmostEqual(intercept, -log(3))
        self.assertAlmostEqual(slope, log(9))

    def test_any_other_table_needs_one(self):
        self.assert_refused(run("fit", "-", table="x,y\n1,2\n2,3\n"), "--target")

    def test_a_saved_model_predicts_lines_with_other_indices(self):
        model = self.scratch_folder() / "model.json"
        run("fit", "-", "--model", "logistic", "--save", model, table=ODDS)
        done = run("predict", model, "-", table="2:1 900:5\n0 7:1\n")
        rows = [line.split(",") for line in done.stdout.splitlines()[1:]]
        self.assertEqual([row[0] for row in rows], ["1", "-1"], done.stderr)
        for row, chance in zip(rows, (0.75, 0.25), strict=True):
            self.assertAlmostEqual(float(row[2]), chance)

    def test_indices_that_may_be_shifted_are_refused(self):
        model = self.scratch_folder() / "model.json"
        run("fit", "-", "--save", model, table="1 1:1\n2 1:2\n4 1:3\n")
        self.assert_refused(run("predict", model, "-", table="1 0:1\n"), "has the index 0")
        self.assertEqual(run("predict", model, "-", table="1 1:1\n").stderr, "")


if __name__ == "__main__":
    unittest.main()
