"""Lists of methods, line searches and learning rates."""

import unittest

from harness import LINE, TestCase, estimates, fit, fit_json, minimize, minimize_json

BOWL = ["x^2/2 + 5*y^2/2", "--start", "x=5,y=1"]


def labels(answer):
    return [run["label"] for run in answer["runs"]]


class Comparisons(TestCase):
    def test_each_run_is_what_it_would_be_alone(self):
        methods = ["gd", "newton", "nelder-mead"]
        answer = minimize_json(*BOWL, "--method", ",".join(methods))
        self.assertEqual(labels(answer), methods)
        for method, run in zip(methods, answer["runs"], strict=True):
            alone = minimize_json(*BOWL, "--method", method)
            self.assertNotIn("runs", alone)
            for key in ("status", "objective", "iterations", "evaluations"):
                self.assertEqual(run[key], alone[key])

    def test_the_answer_is_the_best_runs(self):
        """Fixed steps are stable below 2/5."""
        done = minimize(*BOWL, "--learning-rate", "0.45,0.001,0.2", "--max-iter", "300")
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertRegex(done.stdout, r"Run +Status +Objective +Iterations +Evaluations +Seconds\n")
        self.assertRegex(
            done.stdout, r"rate 0.45 +stalled .*\nrate 0.001 +limit .* 300 .*\nrate 0.2 +converged"
        )
        self.assertRegex(done.stdout, r"Answer below +from rate 0.2\n")
        self.assertEqual(minimize(*BOWL, "--learning-rate", "0.45,0.5").returncode, 1)

    def test_under_maximize_the_best_is_the_highest(self):
        answer = minimize_json(
            "maximize -(x - 1)^2", "--learning-rate", "0.001,0.01,0.002", "--max-iter", "5"
        )
        self.assertEqual(answer["objective"], answer["runs"][1]["objective"])

    def test_a_setting_goes_to_the_methods_that_take_it(self):
        answer = minimize_json(*BOWL, "--method", "gd,random", "--line-search", "exact,wolfe")
        self.assertEqual(labels(answer), ["gd, exact line search", "gd, wolfe line search", "random"])
        self.assert_refused(minimize(*BOWL, "--method", "gd,newton", "--memory", "3"), "memory")

    def test_batch_against_stochastic_descent(self):
        answer = fit_json(
            LINE, "--method", "sgd,gd", "--learning-rate", "0.05", "--batch-size", "1", "--epochs", "4"
        )
        self.assertEqual([run["status"] for run in answer["runs"]], ["trained", "converged"])
        self.assertEqual(answer["runs"][0]["iterations"], 4 * 5)
        self.assert_holds(estimates(answer), {"intercept": 1, "x": 2}, 1e-9)

    def test_the_network_with_the_least_loss_is_the_answer(self):
        network = [LINE, "--model", "mlp", "--hidden", "4", "--epochs", "30"]
        for share, key in (("0", "loss"), ("0.4", "validation_loss")):
            answer = fit_json(*network, "--learning-rate", "1e-9,0.02,1e-8", "--validation", share)
            losses = [run["objective"] for run in answer["runs"]]
            self.assertEqual(answer["network"][key], min(losses))
        answer = fit_json(*network, "--method", "adam,lbfgs", "--learning-rate", "1e-9")
        self.assertEqual(labels(answer), ["adam, rate 1e-09", "lbfgs"])
        self.assertEqual(answer["network"], fit_json(*network, "--method", "lbfgs")["network"])

    def test_refusals(self):
        trace = self.scratch_folder() / "trace.csv"
        self.assert_refused(
            minimize(*BOWL, "--method", "gd,newton", "--trace", trace), "--trace follows one run"
        )
        self.assert_refused(minimize(*BOWL, "--method", "gd,"), "--method must be")
        self.assert_refused(minimize(*BOWL, "--learning-rate", "0.1,-1"), "--learning-rate must be")
        self.assert_refused(minimize(*BOWL, "--learning-rate", "1,2,3,4,5,6,7,8,9"), "at most 8")
        self.assert_refused(fit(LINE, "--method", "gd,cg,bfgs", "--learning-rate", "1,2,3"), "more than 8")
        self.assert_refused(minimize(*BOWL, "--method", "auto,gd", "--global"), "method")


if __name__ == "__main__":
    unittest.main()
