"""`minimize --global`, and what a plain `minimize` proves by convexity."""

import re
import unittest

from harness import ROOT, TestCase, minimize, minimize_json

PROBLEMS = ROOT / "bench/problems"
MANUAL = (ROOT / "docs/global.md").read_text(encoding="utf-8")
WAVES = "x^2/(50 + abs(x)) + sin(3*x)"  # intervals cannot tell that a quotient of infinities grows
PUBLISHED = {
    "six-hump-camel": -1.0316284534898774, "branin": 0.3978873577297384, "goldstein-price": 3,
    "shifted-rastrigin": 0, "shubert": -186.7309088310239, "shekel-10": -10.536409816692046,
    "needle": -4.42000000116, "two-quartic-walls": -5.508013271595, "hs71-global": 17.0140172891563,
    "haverly": -400, "concave-quadratic": -15, "ackley": 0, "hs100": 680.630057374402,
}  # fmt: skip


class Global(TestCase):
    def test_published_minima_are_proven(self):
        for name, least in PUBLISHED.items():
            with self.subTest(name):
                answer = minimize_json(PROBLEMS / f"{name}.opt", "--global", "--threads", "1")
                self.assert_holds(answer, {"optimum": "global", "objective": least}, 1e-9)
                self.assert_holds(answer["lower_bound"], least, 1e-6)
                self.assertLess(answer["lower_bound"], least)

    def test_only_convexity_makes_a_plain_answer_global(self):
        self.assertEqual(minimize_json("exp(x) + x^2")["optimum"], "global")
        self.assertEqual(minimize_json("x^4 - x^2 + x/9", "--start", "x=1")["optimum"], "local")
        self.assertIn("convex", minimize("exp(x) + x^2").stdout)

    def test_the_added_keys_are_the_manuals(self):
        added = set(minimize_json("x^2", "--global")) - set(minimize_json("x^2"))
        self.assertEqual(
            added, set(re.findall(r"^\| `(\w+)` \|", MANUAL.split("## The JSON")[1], re.MULTILINE))
        )

    def test_without_bounds_the_minima_are_listed(self):
        answer = minimize_json(WAVES, "--global")
        self.assertEqual((answer["status"], answer["optimum"]), ("converged", "local"))
        self.assertGreater(len(answer["minima"]), 5)
        self.assertAlmostEqual(answer["minima"][0]["objective"], answer["objective"])
        self.assertRegex(minimize(WAVES, "--global").stdout, r"Minima +Objective +Hits +x\n")

    def test_a_limit_leaves_the_gap(self):
        done = minimize(PROBLEMS / "heat-exchangers.opt", "--global", "--max-boxes", "20")
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stdout, r"no feasible point is below \d.*a gap of")

    def test_options_that_do_not_go_together_are_refused(self):
        self.assert_refused(minimize("x^2", "--global", "--method", "gd"), "its own methods")
        self.assert_refused(
            minimize("x^2", "--global", "--trace", self.scratch_folder() / "t.csv"), "--trace"
        )
        self.assert_refused(minimize("x^2", "--max-boxes", "9"), "--global")


if __name__ == "__main__":
    unittest.main()
