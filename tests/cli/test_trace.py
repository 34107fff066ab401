"""--trace: what the file holds, and that it is written whole or not at all."""

import csv
import math
import resource
import signal
import unittest

from harness import LINE, TestCase, fit, minimize

DESCENT = [
    "x^2/2 + 5*y^2/2",
    "--start",
    "x=5,y=1",
    "--method",
    "gd",
    "--line-search",
    "exact",
    "--max-iter",
    "9",
]


class Trace(TestCase):
    def setUp(self):
        self.folder = self.scratch_folder()
        self.path = self.folder / "path.csv"

    def rows(self):
        return list(csv.DictReader(self.path.read_text(encoding="utf-8").splitlines()))

    def test_exact_descent_follows_its_closed_form(self):
        minimize(*DESCENT, "--trace", self.path)
        self.assertEqual(list(self.rows()[0]), ["iteration", "objective", "gradient_norm", "step", "x", "y"])
        self.assertEqual(len(self.rows()), 10)
        for k, row in enumerate(self.rows()):
            shrink = (2 / 3) ** k
            want = {"iteration": k, "objective": 15 * shrink**2, "gradient_norm": math.sqrt(50) * shrink}
            want |= {"x": 5 * shrink, "y": (-1) ** k * shrink} | ({"step": 1 / 3} if k > 0 else {})
            self.assert_holds({key: float(row[key]) for key in want}, want, 1e-7)

    def test_constraints_add_the_violation(self):
        minimize("x^2 + y^2", "--subject-to", "x + y == 4", "--trace", self.path)
        self.assertEqual(float(self.rows()[0]["violation"]), 4)
        self.assertAlmostEqual(float(self.rows()[-1]["violation"]), 0)

    def test_only_the_first_hundred_unknowns_get_columns(self):
        problem = "var y[1..50, 1..50]\nminimize sum(i in 1..50, j in 1..50, (y[i,j] - j)^2)"
        done = minimize("-", "--trace", self.path, table=problem)
        self.assertEqual(len(self.rows()[-1]), 104)
        self.assertAlmostEqual(float(self.rows()[-1]["y[2,50]"]), 50)
        self.assertIn("first 100 of the 2,500", done.stderr)

    def test_a_fit_has_its_terms(self):
        fit(LINE, "--method", "gd", "--learning-rate", "0.1", "--trace", self.path)
        first_step = {key: float(self.rows()[1][key]) for key in ("intercept", "x")}
        self.assert_holds(first_step, {"intercept": 0.2, "x": 0.8}, 1e-12)  # 0.1 * 2 X'y / n

    def test_a_name_cannot_run_in_a_spreadsheet(self):
        for name in ("=1+1", "@SUM(A1)", "-2+3", '+a,"b"'):
            quoted = name.replace('"', '""')
            fit(LINE.replace("x", f'"{quoted}"'), "--method", "lbfgs", "--trace", self.path)
            self.assertEqual(list(self.rows()[0])[-1], f"'{name}")

    def test_a_path_that_will_not_do_is_refused_before_the_run(self):
        model = self.folder / "model.opt"
        model.write_text("var x\nminimize x^2")
        self.assert_refused(minimize(model, "--trace", self.folder / "no/path.csv"), "no/path.csv", "No such")
        self.assert_refused(minimize(model, "--trace", self.folder), "directory")
        self.assert_refused(minimize(model, "--trace", model), "it is the input")
        self.assertEqual(list(self.folder.iterdir()), [model])

    def test_a_failure_leaves_the_old_file(self):
        def allow_small_files():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (size - 1, size - 1))

        long_descent = [*DESCENT[:-1], "30"]  # Clang's OpenMP needs a file of 1 kB for itself
        minimize(*long_descent, "--trace", self.path)
        size = self.path.stat().st_size
        self.path.write_text("old")
        self.assertEqual(minimize("x^", "--trace", self.path).returncode, 2)
        done = minimize(*long_descent, "--trace", self.path, preexec_fn=allow_small_files)
        self.assertEqual(done.returncode, 2)
        self.assertIn("cannot write", done.stderr)
        self.assertEqual((self.path.read_text(), list(self.folder.iterdir())), ("old", [self.path]))

    def test_a_link_stays_a_link_and_a_stream_is_added_to(self):
        self.path.write_text("old")
        link = self.folder / "link.csv"
        link.symlink_to(self.path)
        minimize(*DESCENT, "--trace", link)
        self.assertTrue(link.is_symlink())
        self.assertTrue(minimize(*DESCENT, "--trace", "/dev/stdout").stdout.startswith(self.path.read_text()))


if __name__ == "__main__":
    unittest.main()
