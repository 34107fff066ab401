"""Judging a fit: each figure against R's, and the cases that have none."""

import json
import math
import unittest

from harness import LINE, LONGLEY, ODDS, ROOT, TestCase, fit, fit_json, parse, run

DATA = ROOT / "tests/data/inference"
TRIAL = (DATA / "trial.csv").read_text(encoding="utf-8")


def curve_json(table, *words):
    done = run("fit", "-", "--json", *words, table=table)
    assert done.stdout, done.stderr
    return parse(done.stdout)


def csv(**columns):
    rows = zip(*columns.values(), strict=True)
    return "".join(",".join(map(str, row)) + "\n" for row in (columns, *rows))


def std_errors(answer):
    return [term["std_error"] for term in answer["terms"]]


class AgainstR(TestCase):
    def test_every_case(self):
        for case in json.loads((DATA / "cases.json").read_text(encoding="utf-8")):
            with self.subTest(" ".join(case["args"]), call=case["call"]):
                self.assert_case(case, DATA)


class Sandwich(TestCase):
    def test_a_row_without_a_cluster_is_dropped(self):
        x, y = [0, 1, 2, 3, 5, 8, 13], [0, 2, 1, 4, 3, 9, 11]
        for groups in ("aabbccc", "1122333"):
            whole = csv(x=x, y=y, h="uvuvuvu", g=groups)
            for model in (["--target", "y", "--features", "x,h,x:h"], ["--curve", "y ~ a + x*exp(b)"]):
                want, got = (curve_json(whole + row, *model, "--cluster", "g") for row in ("", "4,50,w,\n"))
                self.assertEqual((got["rows_used"], got["rows_dropped"]), (7, 1))
                self.assert_holds(got["terms"], want["terms"], 1e-7)

    def test_a_shift_of_a_column_changes_no_slope_s_error(self):
        steps = [0, 1, 2, 3, 5, 8, 13, 21]
        y = [0, 1, 0, 0, 1, 0, 1, 1]
        for options in (["--robust"], ["--cluster", "g"], ["--model", "logistic", "--robust"]):
            near, far = (
                std_errors(
                    fit_json(
                        csv(x=[shift + s * 2**28 for s in steps], g="aabbccdd", y=y),
                        *options,
                        "--features",
                        "x",
                    )
                )[1]
                for shift in (0, 3 * 2**59)
            )
            self.assertAlmostEqual(far / near, 1, delta=1e-5, msg=options)

    def test_equal_residuals_give_the_usual_errors_however_ill_conditioned(self):
        """With residuals of 1 and -1, HC1 is the usual covariance."""
        x = [10 + k // 2 / 8 for k in range(24)]
        table = csv(y=[(-1) ** k for k in range(24)], **{f"x{p}": [v**p for v in x] for p in range(1, 6)})
        for usual, robust in zip(
            std_errors(fit_json(table)), std_errors(fit_json(table, "--robust")), strict=True
        ):
            self.assertAlmostEqual(robust / usual, 1, delta=1e-6)

    def test_a_collinear_term_changes_nothing(self):
        for option in (["--robust"], ["--cluster", "site"]):
            plain = std_errors(fit_json(TRIAL, "--features", "x,g", *option))
            padded = std_errors(fit_json(TRIAL, "--features", "x,2*x,g", *option))
            self.assertIsNone(padded.pop(2))
            self.assert_holds(padded, plain, 1e-12)

    def test_the_clusters_are_no_feature_and_are_counted(self):
        answer = fit_json(csv(x=range(6), g="aabbcc", y=[1, 3, 2, 5, 4, 9]), "--cluster", "g")
        self.assertEqual((len(answer["terms"]), answer["clusters"], answer["t_df"]), (2, 3, 2))

    def test_too_few_clusters_give_no_joint_test(self):
        answer = fit_json(TRIAL, "--features", "x,z,t,years", "--cluster", "g", "--test", "x,z,t")
        self.assertIsNone(answer["test"])
        self.assertIn("too few clusters", answer["inference_note"])

    def test_one_cluster_is_refused(self):
        self.assert_refused(fit(csv(x=range(4), g="aaaa", y=[1, 3, 2, 5]), "--cluster", "g"), "two clusters")


class Profiles(TestCase):
    # Nearly a line, so that a * (1 - exp(-k x)) fits as well for any large a.
    RISE = csv(x=range(1, 9), y=[1.3, 1.7, 3.4, 3.6, 5.1, 5.4, 6.9, 7.1])

    def test_an_end_that_does_not_exist_is_infinite(self):
        words = ("--curve", "y ~ a*(1 - exp(-k*x))", "--profile")
        a = curve_json(self.RISE, *words)["terms"][0]
        self.assertEqual((a["no_lower"], a["upper"], a["no_upper"]), (False, None, True))
        self.assertRegex(run("fit", "-", *words, table=self.RISE).stdout, r"(?m)^a .* inf$")

    def test_a_bound_ends_an_interval(self):
        slope = curve_json(LINE, "--curve", "y ~ a + b*x", "--bounds", "b=1:inf", "--profile")["terms"][1]
        self.assertEqual(slope["lower"], 1)
        self.assertAlmostEqual(slope["upper"], fit_json(LINE)["terms"][1]["upper"])

    def test_a_lone_parameter_near_the_edge_of_its_domain(self):
        """For one success in eight, the ends are where the deviance has risen by 1.96 squared."""
        table = csv(y=[1] + [0] * 7)
        term = curve_json(table, "--loglik", "y*log(p) + (1 - y)*log(1 - p)", "--profile")["terms"][0]
        for p in (term["lower"], term["upper"]):
            rise = 2 * (math.log(1 / 8 / p) + 7 * math.log(7 / 8 / (1 - p)))
            self.assertAlmostEqual(rise, 3.841458820694, places=5)


class Tests(TestCase):
    def test_a_collinear_term_comes_back_when_its_twin_is_left_out(self):
        answer = fit_json(TRIAL, "--features", "x,2*x", "--test", "x")
        self.assertIsNone(answer["test"])
        self.assertIn("nothing to test", answer["inference_note"])

    def test_one_term_s_f_is_its_t_squared(self):
        for name in ("gnp", "intercept"):
            answer = parse(run("fit", LONGLEY, "--target", "employed", "--test", name, "--json").stdout)
            term = next(term for term in answer["terms"] if term["name"] == name)
            self.assertAlmostEqual(answer["test"]["statistic"], term["statistic"] ** 2, places=6)

    def test_mistakes_are_named(self):
        self.assert_refused(fit(LINE, "--test", "z"), "'z'", "no such")
        self.assert_refused(fit(LINE, "--test", "x=one"), "number")
        bounded = ("--curve", "y ~ a + b*x", "--bounds", "b=1:5", "--test", "b")
        self.assert_refused(run("fit", "-", *bounded, table=LINE), "bounds 1:5")


class HeldOut(TestCase):
    def test_a_level_that_a_fold_lacks_counts_as_the_baseline(self):
        """Left out in turn, the rows are predicted as 3, 1, 7, 5 and 2."""
        answer = fit_json(csv(g="aabbc", y=[1, 3, 5, 7, 4]), "--cross-validate")
        self.assert_holds(answer["held_out"], {"folds": 5, "rmse": 2}, 1e-12)

    def test_a_fold_that_does_not_converge_gives_no_number(self):
        done = fit(ODDS, "--model", "logistic", "--cross-validate", "--json")
        self.assertEqual((done.returncode, parse(done.stdout)["held_out"]), (0, None))
        self.assertRegex(done.stderr, "without fold .* separat")

    def test_a_chosen_scale_is_chosen_again_without_each_fold(self):
        """Leaving out one row at a time at both levels makes the folds independent of the seed."""
        x, y = [0, 1, 2, 3, 4, 5, 6], [0.3, -0.4, 1.9, 0.2, 2.5, 1.1, 2.2]
        prior = ("--prior", "normal:cv", "--noise-sd", "1")
        squares = 0
        for k in range(7):
            rest = fit_json(csv(x=x[:k] + x[k + 1 :], y=y[:k] + y[k + 1 :]), *prior)["terms"]
            squares += (y[k] - rest[0]["estimate"] - rest[1]["estimate"] * x[k]) ** 2
        self.assertAlmostEqual(
            fit_json(csv(x=x, y=y), *prior, "--cross-validate")["held_out"]["deviance"], squares / 7
        )

    def test_a_count_of_rows_is_dealt_over_the_folds(self):
        """Every fold gets the same share of each row, so its refit has the odds 1/3 and 3 of the whole."""
        table = csv(x=[0, 0, 1, 1], y=[0, 1, 0, 1], n=[12, 4, 4, 12])
        right, wrong = -2 * math.log(3 / 4), -2 * math.log(1 / 4)
        expected = {
            "deviance": (3 * right + wrong) / 4,
            "std_error": (wrong - right) * math.sqrt(3 / 16 / 31),
        }
        for model in ("--target y --model logistic", "--loglik y*(a+b*x)-log(1+exp(a+b*x))"):
            answer = curve_json(table, *model.split(), "--weights", "n", "--cross-validate")
            self.assert_holds(answer["held_out"], expected, 1e-7)

    def test_the_seed_alone_decides_the_folds(self):
        def held_out(*words):
            return fit_json(TRIAL, "--features", "x,g", "--cross-validate", *words)["held_out"]

        self.assertEqual(held_out("--threads", "1"), held_out("--threads", "3"))
        self.assertNotEqual(held_out(), held_out("--seed", "1"))

    def test_refits_stop_at_the_time_limit(self):
        rows = range(100_000)
        table = csv(x=[k % 97 for k in rows], y=[k % 89 for k in rows])
        done = fit(table, "--cross-validate", "--folds", "100000", "--max-time", "1", "--json")
        answer = parse(done.stdout)
        self.assertEqual((done.returncode, answer["status"], answer["held_out"]), (1, "limit", None))


class Saving(TestCase):
    def test_only_a_converged_fit_replaces_a_model(self):
        model = self.scratch_folder() / "model.json"
        self.assertEqual(fit(ODDS, "--model", "logistic", "--save", model).returncode, 0)
        saved = model.read_bytes()
        done = fit(ODDS, "--model", "logistic", "--save", model, "--max-iter", "1")
        self.assertEqual((done.returncode, model.read_bytes()), (1, saved))
        self.assertIn("not written", done.stderr)

    def test_a_file_that_cannot_be_written_is_found_before_the_fit(self):
        self.assert_refused(fit(LINE, "--save", self.scratch_folder() / "none/model.json"), "none/model.json")


class Combinations(TestCase):
    def test_those_that_mean_nothing_are_refused_before_the_table_is_read(self):
        for words in (
            "--target y --trials n",
            "--target y --start a=1",
            "--target y --folds 5",
            "--target y --profile --robust",
            "--target y --test x --prior normal:1",
            "--target y --robust --prior normal:1",
            "--target y --profile --no-std-errors",
            "--target y --prior normal:1 --logprior -x^2",
            "--curve y~a*x --model linear",
            "--curve y~a*x --features x",
            "--loglik -(y-m)^2 --prior laplace:cv",
        ):
            done = run("fit", "absent.csv", *words.split())
            self.assert_refused(done, "--")
            self.assertNotIn("absent.csv", done.stderr, words)

    def test_a_list_is_not_split_inside_brackets_or_backquotes(self):
        table = 'x,"a,b","c (d",y\n1,2,0,1\n2,1,1,3\n3,5,0,2\n4,3,7,5\n5,4,1,4\n'
        answer = fit_json(table, "--features", "max(x, 2), `a,b`,c (d")
        self.assertEqual([term["name"] for term in answer["terms"][1:]], ["max(x, 2)", "a,b", "c (d"])

    def test_only_a_convex_model_s_optimum_is_global(self):
        self.assertEqual(fit_json(LINE, "--prior", "laplace:1")["optimum"], "global")
        self.assertEqual(curve_json(LINE, "--curve", "y ~ a + b*x")["optimum"], "local")
        self.assertIsNone(fit_json(ODDS, "--model", "logistic", "--max-iter", "1")["optimum"])


class Spelling(TestCase):
    def test_a_feature_is_tested_however_it_is_spelled(self):
        table = csv(y=[k * k % 11 for k in range(18)], x=range(18), g="abc" * 6, h="uv" * 9)
        features = ["--features", "x,x^2,g,h,g:h,h:x^2"]
        for listed, other in (("g:h", "H : `g`"), ("x^2", "x ^ 2"), ("h:x^2", "x^ 2:h")):
            want, got = (fit_json(table, *features, "--test", text)["test"] for text in (listed, other))
            for key in ("statistic", "df", "p_value"):
                self.assertEqual(got[key], want[key])
        for text in ("g:x", "g:h:x", "x^3"):
            self.assert_refused(fit(table, *features, "--test", text), "no such feature")


class Counts(TestCase):
    def test_a_scale_is_chosen_as_for_the_rows_that_the_counts_stand_for(self):
        """Every fold gets a quarter of each count, so its held-out deviance is near the fit's own."""
        table = csv(x=[0, 0, 1, 1], y=[0, 1, 0, 1], n=[300, 100, 100, 300])
        entropy = -(math.log(1 / 4) + 3 * math.log(3 / 4)) / 4
        for prior in ("laplace:cv", "normal:cv"):
            answer = fit_json(table, "--model", "logistic", "--weights", "n", "--prior", prior)
            self.assertAlmostEqual(answer["terms"][1]["estimate"], math.log(9), delta=0.05)
            self.assertAlmostEqual(min(step["score"] for step in answer["path"]), 2 * entropy, delta=1e-3)


if __name__ == "__main__":
    unittest.main()
