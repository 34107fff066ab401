"""NIST's certified curves, from both of its starts and from none. tests/data/README.md names the source."""

import json
import unittest

from harness import ROOT, TestCase, estimates, parse, run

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


class Limits(TestCase):
    """Where the rows bend the wrong way for a curve, its best fit is the straight line that it tends to."""

    def status(self, curve, bend, *words):
        rows = "".join(f"{t},{2 * t + bend * t * t + 0.01 * (-1) ** t}\n" for t in range(1, 9))
        return parse(run("fit", "-", "--curve", curve, "--json", *words, table="t,y\n" + rows).stdout)[
            "status"
        ]

    def test_a_valley_to_infinity_has_no_minimum(self):
        for curve in ("y ~ a*t/(b + t)", "y ~ a*tanh(b*t)", "y ~ a*log(1 + b*t)"):
            with self.subTest(curve):
                limits = ("--start", "a=1,b=0.1", "--bounds", "b=0:")
                self.assertEqual(self.status(curve, 0.01, *limits), "no-minimum")
                self.assertEqual(self.status(curve, -0.05, *limits), "converged")

    def test_no_far_end_is_called_converged(self):
        for curve in (
            "y ~ a*t/(b^2 + t)",
            "y ~ a*t^b/(c^b + t^b)",
            "y ~ a*log(t + b) + c",
            "y ~ a*tanh(b*t)",
        ):
            for bend in (0.01, 0.1):
                with self.subTest(curve, bend=bend):
                    self.assertIn(self.status(curve, bend), ("no-minimum", "stalled"))

    def test_a_likelihood_whose_tails_thin_for_ever_has_no_maximum(self):
        """Evenly spread rows have lighter tails than any Student or Lomax distribution."""
        rows = "y\n" + "".join(f"{k / 8}\n" for k in range(1, 41))
        student = "lgamma((v + 1)/2) - lgamma(v/2) - log(v)/2 - log(s) - (v + 1)/2*log(1 + ((y - m)/s)^2/v)"
        for density in (student, "log(a/s) - (a + 1)*log(1 + y/s)"):
            with self.subTest(density):
                answer = parse(run("fit", "-", "--loglik", density, "--json", table=rows).stdout)
                self.assertEqual(answer["status"], "no-minimum")

    def test_spare_parameters_are_no_such_valley(self):
        self.assertEqual(self.status("y ~ a*b*t + c*t^2", 0.1), "converged")


class Names(TestCase):
    TABLE = "y,wt,t,Wr.Hnd,dose (mg)\n1,0,0,0,0\n3,1,1,1,1\n5,2,2,2,2\n8,3,3,3,3\n"

    def fit_curve(self, curve, *words):
        return run("fit", "-", "--curve", curve, "--json", *words, table=self.TABLE)

    def test_a_column_in_another_case_is_no_parameter(self):
        self.assert_refused(self.fit_curve("y ~ a + b*WT"), "'WT'", "'wt'")
        self.assert_refused(run("fit", "-", "--loglik", "-(y - b*Wt)^2", table=self.TABLE), "'Wt'", "'wt'")

    def test_one_letter_or_a_start_or_a_bound_makes_a_parameter(self):
        for name, *words in (["T"], ["WT", "--start", "WT=1"], ["WT", "--bounds", "WT=0:9"]):
            done = self.fit_curve(f"y ~ a + {name}*t", "--test", "a", *words)
            self.assert_holds(estimates(parse(done.stdout)), {"a": 0.8, name: 2.3}, 1e-9)
            self.assertEqual(done.stderr, "")

    def test_a_name_that_needs_backquotes_is_shown_with_them(self):
        for name in ("Wr.Hnd", "dose (mg)"):
            self.assert_refused(self.fit_curve(f"y ~ a + b*{name}"), f"as `{name}`", shows_place=True)
            self.assertNotIn("backquotes", self.fit_curve(f"y ~ a + b*`{name}` +").stderr)

    def test_a_power_of_an_unknown_e_gets_a_note(self):
        self.assertIn("exp(x)", self.fit_curve("y ~ a*e^t").stderr)
        self.assertIn("exp(x)", run("minimize", "(e ** x - 2)^2", "--start", "e=2,x=2").stderr)
        for words in (["(e^x - 2)^2", "--set", "e=3"], ["(e - 1)^2 + size^2"]):
            self.assertEqual(run("minimize", *words).stderr, "")


if __name__ == "__main__":
    unittest.main()
