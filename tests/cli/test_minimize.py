"""`thalweg minimize`: its words, its JSON, its report and its warm start."""

import json
import re
import unittest

from harness import EXAMPLES, TestCase, documented_keys, minimize, minimize_json, run

CONFLICT = [
    "x^2 + y^2",
    "--subject-to",
    "x + y >= 3",
    "--subject-to",
    "x - y <= 7",
    "--bounds",
    "x=0:1,y=0:1",
]

# With limits a, b and c, the least is (3 - a)^2 + b^2 + (c - 5)^2 at x = a, y = b, z = c.
PRICED = """
var x
var y in [1, inf]
var z
var w
{goal}((x - 3)^2 + y^2 + (z - 5)^2 + w^2)
subject to cap: x <= 1
subject to pin: z == 8
subject to loose: -2 <= w <= 7
"""


def line_of(report, start):
    return re.sub(" +", " ", re.search(rf"^{re.escape(start)} .*", report, re.MULTILINE)[0])


class Words(TestCase):
    def test_a_formula_may_begin_with_minus_signs(self):
        formulas = {"-x^2 + x^4/8": -2, "-x": -3, "--x": 1, "--x^2": 1, "-2*x": -6, "-(x)": -3, "- x": -3}
        for formula, least in formulas.items():
            for words in ([formula, "--bounds", "x=1:3"], ["--bounds", "x=1:3", formula]):
                with self.subTest(words):
                    self.assertAlmostEqual(minimize_json(*words)["objective"], least)

    def test_a_formula_may_resemble_an_option(self):
        self.assertEqual(minimize_json("-h*2", "--bounds", "h=0:1")["objective"], -2)
        self.assertEqual(minimize_json("-speed", "--bounds", "speed=0:1")["objective"], -1)
        self.assertEqual(minimize("--bounds", "h=0:1", "--", "-h").returncode, 0)
        self.assertAlmostEqual(minimize_json("x", "--subject-to", "--x >= 2")["objective"], 2)

    def test_a_slip_in_an_option_is_not_a_formula(self):
        for words in (["x^2", "--jsn"], ["--jsn", "x^2"], ["--jsn"], ["x^2", "-json"]):
            with self.subTest(words):
                self.assert_refused(minimize(*words), "did you mean --json?")

    def test_a_missing_file_is_not_a_formula(self):
        folder = self.scratch_folder()
        (folder / "models").mkdir()
        for name in ("modle.opt", "a (2).OPT", "v1.txt", "my-model.mod", "models/can", "./can", "/can"):
            with self.subTest(name):
                self.assert_refused(minimize(name, cwd=folder), name, "No such file")

    def test_a_formula_with_a_point_or_a_slash_is_not_a_file(self):
        for formula, least in {"x/2": 0.5, "1.e1/x": 5, "x - 0.5": 0.5}.items():
            with self.subTest(formula):
                self.assertAlmostEqual(minimize_json(formula, "--bounds", "x=1:2")["objective"], least)

    def test_a_file_of_any_name_and_standard_input(self):
        folder = self.scratch_folder()
        (folder / "model").write_text("var x\nminimize (x - 2)^2\n")
        self.assertAlmostEqual(minimize_json("model", cwd=folder)["x"]["x"], 2)
        self.assertAlmostEqual(minimize_json("-", table="var x\nminimize (x - 3)^2")["x"]["x"], 3)

    def test_the_british_spelling(self):
        self.assertEqual(run("minimise", "x^2").returncode, 0)

    def test_an_unquoted_formula(self):
        self.assert_refused(minimize("x^2", "+", "y^2"), "quotes")

    def test_an_error_shows_its_place(self):
        done = minimize("x^2 + sqr(x)")
        self.assert_refused(done, "sqrt", shows_place=True)
        _, line, caret = done.stderr.splitlines()
        self.assertEqual(line.index("sqr"), caret.index("^"))

    def test_skipping_the_curvature_lets_a_saddle_pass(self):
        answer = minimize_json("x^2 + y^4 - 2*y^2", "--skip-curvature")
        self.assert_holds(answer, {"status": "converged", "point": "unchecked", "objective": 0}, 0)

    def test_the_methods_options_arrive(self):
        words = [
            "x^2/2",
            "--start",
            "x=1",
            "--method",
            "momentum",
            "--learning-rate",
            "0.25",
            "--max-iter",
            "2",
        ]
        self.assertEqual(
            minimize_json(*words, "--momentum", "0.5")["x"]["x"], 0.75 - 0.5 * 0.25 - 0.25 * 0.75
        )
        self.assertEqual(minimize_json(*words, "--momentum", "0")["x"]["x"], 0.75 * 0.75)
        words = ["x^2 + 9*y^2 + 99*z^4", "--start", "x=1,y=1,z=1", "--method", "lbfgs", "--max-iter", "5"]
        self.assertNotEqual(minimize_json(*words, "--memory", "1")["x"], minimize_json(*words)["x"])


class Json(TestCase):
    def test_the_keys_are_the_manuals_whatever_the_status(self):
        for words in (["x^2"], ["x"], CONFLICT):
            self.assertEqual(set(minimize_json(*words)), documented_keys("The JSON of a minimum"))

    def test_multipliers_are_of_what_is_minimised(self):
        for goal, objective in {"minimize ": 14, "maximize -": -14}.items():
            answer = minimize_json("-", table=PRICED.format(goal=goal))
            want = {
                "objective": objective,
                "optimum": "global",
                "conflicts": None,
                "bounds": {"y": {"value": 1, "multiplier": -2, "active": True}},
                "constraints": {
                    "cap": {"value": 0, "multiplier": 4, "active": True},
                    "pin": {"value": 0, "multiplier": -6, "active": True},
                    "loose": {"value": 0, "multiplier": 0, "active": False},
                },
            }
            self.assert_holds(answer, want, 1e-7)
            self.assertEqual(list(answer["bounds"]), ["y"])

    def test_conflicts_are_named(self):
        answer = minimize_json(*CONFLICT)
        want = {"constraints": ["c1"], "bounds": ["x", "y"], "global": True}
        self.assertEqual(
            (answer["status"], answer["optimum"], answer["conflicts"]), ("infeasible", None, want)
        )

    def test_numbers_round_trip_and_stay_floats(self):
        for value in (0.1 + 0.2, 5e-324, 1.7976931348623157e308, -3.0, 2.0**70, 123456789012345680.0):
            got = minimize_json("x", "--bounds", f"x={value!r}:{value!r}")["x"]["x"]
            self.assertEqual((got, type(got)), (value, float))


class Report(TestCase):
    def test_each_multiplier_is_put_in_words(self):
        for goal, better, worse in (("minimize ", "falls", "rises"), ("maximize -", "rises", "falls")):
            report = minimize("-", table=PRICED.format(goal=goal)).stdout
            self.assertIn(
                f">= 1 yes -2.00000 objective {better} 2.00 per unit of slack", line_of(report, "y")
            )
            self.assertIn(
                f"<= 0 yes 4.00000 objective {better} 4.00 per unit of slack", line_of(report, "cap")
            )
            self.assertIn(f"objective {worse} 6.00 per unit added on the right", line_of(report, "pin"))
            self.assertIn("in [-2, 7] no 0 2.00 to spare", line_of(report, "loose"))
            self.assertEqual(line_of(report, "Point"), f"Point a {goal[:3]}imum")
            self.assertIn("converged: ", line_of(report, "Status"))

    def test_a_conflict_is_marked(self):
        done = minimize(*CONFLICT)
        self.assertEqual(done.returncode, 1)
        self.assertIn("in conflict; missed by 1", line_of(done.stdout, "c1"))
        self.assertNotIn("conflict", line_of(done.stdout, "c2"))
        self.assertRegex(done.stderr, r"\Athalweg: infeasible: .*\n\Z")

    def test_a_long_list_keeps_its_start_and_its_costliest(self):
        problem = "var x[1..500] in [0, inf]\nminimize sum(i in 1..500, i*x[i])"
        report = minimize("-", table=problem).stdout
        self.assertEqual(
            re.findall(r"^x\[(\d+)\]", report, re.MULTILINE), [*"12345678", *map(str, range(500, 492, -1))]
        )
        self.assertIn("484 more", report)
        self.assertEqual(minimize("-", "--list-all", table=problem).stdout.count("\nx["), 500)


class WarmStart(TestCase):
    def saved(self, answer):
        path = self.scratch_folder() / "earlier.json"
        path.write_text(answer if isinstance(answer, str) else json.dumps(answer))
        return path

    def test_it_saves_iterations(self):
        nearby = [EXAMPLES / "vehicle.opt", "--set", "most_sprint=9.9"]
        cold = minimize_json(*nearby)
        warm = minimize_json(*nearby, "--warm-start", self.saved(minimize_json(nearby[0])))
        self.assert_holds(warm, {"status": "converged", "x": cold["x"]}, 1e-5)
        self.assertLessEqual(2 * warm["iterations"], cold["iterations"])

    def test_names_are_matched_and_others_keep_their_start(self):
        earlier = self.saved({"x": {"gone": 5, "b": -2, "a": None}})
        answer = minimize_json("(a^2 - 1)^2 + (b^2 - 4)^2", "--start", "a=-1,b=2", "--warm-start", earlier)
        self.assert_holds(answer["x"], {"a": -1, "b": -2}, 1e-9)

    def test_a_file_that_will_not_do(self):
        self.assert_refused(minimize("x^2", "--warm-start", "none.json"), "none.json", "No such file")
        self.assert_refused(minimize("x^2", "--warm-start", self.saved("x = 1")), "--json", "line 1")
        for other in ({"x": {"y": 1}}, [1], {"x": [1]}):
            self.assert_refused(minimize("x^2", "--warm-start", self.saved(other)), "none of this problem's")


if __name__ == "__main__":
    unittest.main()
