"""--method sgd and adam, as a user meets them."""

import csv
import math
import unittest

from harness import LINE, LONGLEY, SEPARATED, TestCase, estimates, fit, fit_json, parse, run

DECAY = "t,y\n" + "".join(f"{t / 8},{3 * math.exp(-0.7 * t / 8) + 0.02 * (-1) ** t}\n" for t in range(40))


def fit_formula(*words):
    return parse(run("fit", "-", "--json", *words, table=DECAY).stdout)


class Stochastic(TestCase):
    def test_two_steps_by_hand(self):
        """From zero, row (-2, -2) has the residual 2, and then row (-1, -3) has 1.8."""
        path = self.scratch_folder() / "trace.csv"
        words = ("--learning-rate", "0.1", "--epochs", "1", "--no-shuffle", "--trace", path)
        self.assertEqual(fit(LINE, *words).returncode, 0)
        rows = list(csv.DictReader(path.read_text().splitlines()))
        points = [[float(row[key]) for key in ("iteration", "intercept", "x")] for row in rows]
        self.assert_holds(points[:3], [[0, 0, 0], [1, -0.4, 0.8], [2, -0.76, 1.16]], 1e-12)
        self.assertEqual(len(rows), 6)
        self.assertAlmostEqual(float(rows[0]["objective"]), (4 + 9 + 1 + 25 + 16) / 5)

    def test_a_trained_model_says_how_far_off_it_is_and_predicts(self):
        path = self.scratch_folder() / "model.json"
        answer = fit_json(LINE, "--method", "sgd", "--epochs", "3", "--save", path)
        self.assertEqual((answer["status"], answer["optimum"]), ("trained", None))
        self.assertAlmostEqual(answer["gap"], 1 - 5 / answer["objective"])
        self.assertIn("3 epochs were run", answer["reason"])
        done = run("predict", path, "-", table="x\n10\n")
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        terms = estimates(answer)
        prediction = next(csv.DictReader(done.stdout.splitlines()))["prediction"]
        self.assertAlmostEqual(float(prediction), terms["intercept"] + 10 * terms["x"])

    def test_a_diverged_run_fails_and_is_not_saved(self):
        path = self.scratch_folder() / "model.json"
        done = fit(LINE, "--method", "sgd", "--learning-rate", "5", "--save", path)
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stderr, "stalled: .*diverged.*--learning-rate")
        self.assertFalse(path.exists())

    def test_separated_classes_are_trained_and_said_to_have_no_minimum(self):
        answer = fit_json(SEPARATED, "--model", "logistic", "--method", "sgd", "--tol", "0.1")
        self.assertEqual((answer["status"], answer["gap"]), ("trained", None))
        self.assertRegex(answer["reason"], "no minimum.*separated by 'dose'")

    def test_longleys_columns_need_no_rescaling(self):
        words = ("fit", LONGLEY, "--target", "employed", "--json")
        best, trained = (parse(run(*words, "--method", method).stdout) for method in ("auto", "adam"))
        self.assertAlmostEqual(trained["r_squared"], best["r_squared"], delta=1e-3)

    def test_formulas_reach_the_optimum(self):
        curve = ("--curve", "y ~ a*exp(-k*t)", "--start", "a=1,k=0.1")
        for words in (
            curve,
            (*curve, "--prior", "normal:0.2"),
            (*curve, "--bounds", "k=0:0.5"),
            ("--loglik", "-log(s) - (y - m)^2/(2*s^2)", "--start", "s=5,m=-3"),
        ):
            best = fit_formula(*words)
            for method in ("sgd", "adam"):
                with self.subTest(words=words, method=method):
                    trained = fit_formula(*words, "--method", method, "--epochs", "1000")
                    self.assertEqual(trained["status"], "trained")
                    self.assert_holds(estimates(trained), estimates(best), 2e-3)
                    self.assertAlmostEqual(trained["gap"], 0, delta=1e-3)

    def test_settings_are_never_ignored(self):
        for words, phrase in (
            (("--method", "qr", "--epochs", "2"), "takes no epochs"),
            (("--method", "gd", "--batch-size", "2"), "takes no batch size"),
            (("--method", "lbfgs", "--average"), "takes no averaging"),
            (("--method", "sgd", "--line-search", "exact"), "takes no line search"),
            (("--method", "adam", "--robust"), "need the optimum"),
            (("--method", "sgd", "--logprior", "-x^2"), "--logprior"),
            (("--schedule", "steep"), "cosine"),
        ):
            with self.subTest(words):
                self.assert_refused(fit(LINE, *words), phrase)
        self.assert_refused(fit("x,y\n1e-200,1\n3e-200,2\n", "--method", "sgd"), "'x'", "change its unit")
        self.assert_refused(run("minimize", "x^2", "--method", "sgd"), "sum over rows")


if __name__ == "__main__":
    unittest.main()
