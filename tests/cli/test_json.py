"""The JSON: its keys, its numbers and its nulls."""

import math
import unittest

from harness import LINE, ODDS, SEPARATED, TestCase, documented_keys, estimates, fit, fit_json, parse


class Json(TestCase):
    def test_the_keys_are_the_manuals_whatever_the_status(self):
        for answer in (fit_json(LINE), fit_json(SEPARATED, "--model", "logistic")):
            self.assertEqual(set(answer) | set(answer["terms"][0]), documented_keys("The JSON of a fit"))

    def test_a_linear_fit(self):
        answer = fit_json(LINE + "3,NA\n")
        standard_error = math.sqrt(10 / 3 / 10)
        t_quantile = 3.182446305284  # 97.5% on 3 degrees of freedom
        expected = {
            "rows_used": 5,
            "rows_dropped": 1,
            "residual_df": 3,
            "objective": 5,
            "deviance": 10,
            "null_deviance": 50,
            "r_squared": 0.8,
            "adjusted_r_squared": 1 - 0.2 * 4 / 3,
            "noise_sd": math.sqrt(10 / 3),
            "log_likelihood": -2.5 * (math.log(2 * math.pi * 2) + 1),
            "estimate": 2,
            "std_error": standard_error,
            "statistic": 2 / standard_error,
            "p_value": 1 - 2 / math.pi * (0.4 + math.atan(2)),  # Student's closed form for 3 degrees
            "lower": 2 - t_quantile * standard_error,
            "upper": 2 + t_quantile * standard_error,
        }
        got = answer | answer["terms"][1]
        for key, value in expected.items():
            self.assertAlmostEqual(got[key], value, places=9, msg=key)
        self.assertEqual((answer["status"], answer["model"], answer["target"]), ("converged", "linear", "y"))
        self.assertEqual(list(estimates(answer)), ["intercept", "x"])
        self.assertGreaterEqual(answer["seconds"], answer["read_seconds"] + answer["fit_seconds"])

    def test_a_logistic_fit(self):
        answer = fit_json(ODDS, "--model", "logistic")
        self.assertEqual((answer["model"], answer["positive_class"]), ("logistic", "yes"))
        self.assertAlmostEqual(estimates(answer)["x"], math.log(9))
        self.assertIsNone(answer["r_squared"])

    def test_numbers_round_trip(self):
        value = 0.1 + 0.2  # it needs all 17 digits
        self.assertEqual(estimates(fit_json(f"x,y\n1,{value!r}\n0,0\n", "--no-intercept"))["x"], value)

    def test_a_collinear_term_is_null(self):
        term = fit_json("x,twice,y\n1,2,1\n2,4,3\n3,6,2\n4,8,5\n")["terms"][2]
        self.assertEqual((term["estimate"], term["std_error"], term["collinear"]), (None, None, True))

    def test_separated_classes_have_a_last_point_but_no_estimates(self):
        answer = fit_json(SEPARATED, "--model", "logistic")
        self.assertEqual(estimates(answer), {"intercept": None, "dose": None})
        self.assertTrue(answer["terms"][1]["separates"])
        self.assertGreater(answer["last_point"][1], 0)

    def test_names_arrive_unchanged(self):
        self.assertIn("größe\x1b[0m", estimates(fit_json(LINE.replace("x", "größe\x1b[0m"))))

    def test_notes_go_to_standard_error_too_unless_quiet(self):
        titled = "Results of the trial\n\n" + LINE
        done = fit(titled, "--json")
        self.assertIn(parse(done.stdout)["notes"][0], done.stderr)
        self.assertEqual(fit(titled, "--json", "--quiet").stderr, "")


if __name__ == "__main__":
    unittest.main()
