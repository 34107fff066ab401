"""thalweg analyze, on worked cases and on functions whose answers are in the textbooks."""

import json
import math
import unittest

from harness import EXAMPLES, ROOT, TestCase, parse, run

STRICT, CONVEX, NOT = "strictly-convex", "convex", "non-convex"

# formula, options, convexity, coercive, minimum_exists, and the kinds if the list must be complete
TEXTBOOK = [
    ("100*(y - x^2)^2 + (1 - x)^2", "", NOT, "yes", "yes", "minimum"),
    ("(x^2 + y - 11)^2 + (x + y^2 - 7)^2", "", NOT, "yes", "yes", "minimum " * 4 + "saddle " * 4 + "maximum"),
    ("x^4 + y^2 - x*y", "", NOT, "yes", "yes", "minimum minimum saddle"),
    ("x^3 + y^3 - 3*x*y", "", NOT, "no", "no", "minimum saddle"),
    ("x^3", "", NOT, "no", "no", "degenerate"),
    ("x^4 + x^3 + x^2", "", STRICT, "yes", "yes", "minimum"),
    ("x^4 - 4*x^3 + 6*x^2", "", STRICT, "yes", "yes", "minimum"),
    ("x^4 + x^2*y^2 + y^4", "", STRICT, "yes", "yes", "degenerate"),
    ("x^2 + 2*cos(x)", "", STRICT, "yes", "yes", "degenerate"),
    ("(x - y)^2 + x", "", CONVEX, "no", "no", ""),
    ("(3*x + 3*y - 1)^2", "", CONVEX, "no", "yes", None),
    ("x^2 + (x*y - 1)^2", "", NOT, "no", "no", None),
    ("(y - x^2)*(y - 2*x^2)", "", NOT, "no", "no", None),
    ("log(exp(x) + exp(y) + 1)", "", STRICT, "no", "no", ""),
    ("log(1 + x^2 + y^2)", "", NOT, "yes", "yes", "minimum"),
    ("x*exp(-x^2 - y^2)", "", NOT, "no", "yes", "minimum maximum"),
    ("exp(-x^2)", "", NOT, "no", "no", "maximum"),
    ("log(1 + exp(-2*w - b)) + log(1 + exp(w + b))", "", STRICT, "no", "no", None),
    ("x*log(x)", "", STRICT, "yes", "yes", "minimum"),
    ("x + 1/x", "", NOT, "no", "no", "maximum minimum"),
    ("x + 1/x", "--bounds x=0:inf", STRICT, "yes", "yes", "minimum"),
    ("1/(x - 1)", "--bounds x=0:3", NOT, None, "no", ""),
    ("-log(1 - x^2 - y^2)", "", STRICT, None, "yes", "minimum"),
    ("abs(x) + abs(y)", "", CONVEX, "yes", "yes", None),
    ("abs(x)^1.5", "", STRICT, "yes", "yes", None),
    ("sin(x) + cos(y)", "", NOT, "no", "yes", None),
    ("x^2", "--bounds x=0:1", STRICT, None, "yes", "minimum"),
    ("x^2 - y^2", "--bounds y=1:1", STRICT, "yes", "yes", "minimum"),
    ("x*y", "--subject-to x^2+y^2==1", NOT, None, "yes", "minimum minimum maximum maximum"),
    ("x*y", "--subject-to x+y==10", NOT, "no", "no", "maximum"),
    ("x^2 + y^2", "--subject-to x*y==1", STRICT, "yes", "yes", "minimum minimum"),
    ("x + y + z", "--subject-to x^2+y^2==2,x+z==1", CONVEX, None, "yes", "minimum maximum"),
    ("x + y", "--subject-to x+y>=2,x^2+y^2<=1", CONVEX, None, "no", ""),
    ("x + y", "--subject-to x^2+y^2<=1,x+1.1*y>=1.48", CONVEX, None, "yes", ""),
    ("x", "--bounds x=0:inf,y=0:inf --subject-to x*y>=1", CONVEX, "no", "no", ""),
]


def analyze(*words, **options):
    done = run("analyze", *words, "--json", **options)
    assert done.returncode == 0, done.stderr
    return parse(done.stdout)


def matches(want, got):
    """tests/data/README.md gives the format."""
    if isinstance(want, dict):
        if "one_of" in want:
            return got in want["one_of"]
        return all(matches(part, got[key]) for key, part in want.items())
    if isinstance(want, list):
        if want and isinstance(want[0], dict):
            return len(want) == len(got) and all(any(matches(item, other) for other in got) for item in want)
        return len(want) == len(got) and all(map(matches, want, got))
    return abs(got - want) <= 1e-12 if isinstance(want, float | int) else got == want


class Analyze(TestCase):
    def test_worked_cases(self):
        cases = json.loads((ROOT / "tests/data/analyze/verdicts.json").read_text(encoding="utf-8"))
        self.assertTrue(cases)
        for case in cases:
            with self.subTest(case["name"]):
                answer = analyze(*case["args"][1:])
                self.assertTrue(matches(case["expect"], answer), answer)

    def test_textbook_functions(self):
        for formula, options, *verdicts, kinds in TEXTBOOK:
            with self.subTest(f"{formula} {options}"):
                answer = analyze(formula, *options.split())
                self.assertEqual(
                    [answer[key] for key in ("convexity", "coercive", "minimum_exists")], verdicts
                )
                if kinds is not None:
                    self.assertTrue(answer["complete"])
                    self.assertEqual([point["kind"] for point in answer["critical_points"]], kinds.split())

    def test_uniqueness(self):
        verdicts = {"x^4 - 4*x^2 + x": "yes", "x^4 + y^4 - 4*x*y": "no", "(x - y)^2": "no", "exp(x)": None}
        for formula, verdict in verdicts.items():
            self.assertEqual(analyze(formula)["minimum_unique"], verdict, formula)

    def test_a_witness_finds_a_narrow_bump(self):
        def f(x):
            return x**2 + 1e-6 * math.exp(-1e12 * (x - 0.123456) ** 2)

        witness = analyze("x^2 + 1e-6*exp(-1e12*(x - 0.123456)^2)", "--bounds", "x=-1:1")["witness"]
        a, b, alpha = witness["a"]["x"], witness["b"]["x"], witness["alpha"]
        self.assertGreater(f(alpha * a + (1 - alpha) * b), alpha * f(a) + (1 - alpha) * f(b))

    def test_rastrigins_function_has_21_critical_values_of_each_unknown(self):
        answer = analyze("sum(i in 1..2, x[i]^2 - 10*cos(2*pi*x[i]))", "--bounds", "x=-5.12:5.12")
        kinds = [point["kind"] for point in answer["critical_points"]]
        self.assertEqual([kinds.count(kind) for kind in ("minimum", "maximum", "saddle")], [121, 100, 220])
        self.assertTrue(answer["complete"])

    def test_a_curve_of_critical_points_is_not_complete(self):
        answer = analyze("(x^2 + y^2 - 1)^2", "--bounds", "x=-2:2,y=-2:2")
        self.assertFalse(answer["complete"])
        self.assertEqual({point["kind"] for point in answer["critical_points"]}, {"degenerate", "maximum"})

    def test_the_can_has_its_textbook_shape_and_multiplier(self):
        answer = analyze(EXAMPLES / "can.opt")
        radius = (500 / math.pi) ** (1 / 3)
        want = {"x": {"r": radius, "h": 2 * radius}, "multipliers": {"holds": -2 / radius}, "kind": "minimum"}
        self.assert_holds(answer, {"minimum_exists": "yes", "critical_points": [want]}, 1e-12)

    def test_a_maximum_is_the_minimum_of_the_negated_objective(self):
        answer = analyze("maximize 3 - (x - 1)^2", "--at", "x=2")
        at = {"objective": 2, "gradient": [-2], "eigenvalues": [-2]}
        self.assert_holds(answer, {"convexity": STRICT, "critical_points": [{"objective": 3}], "at": at}, 0)

    def test_a_point_within_rounding_of_a_critical_one(self):
        at = analyze("sin(x) + z^2 + z*y + y^2", "--at", "x=pi/2, y=0", "--at", "z=0")["at"]
        self.assert_holds(at, {"kind": "saddle", "eigenvalues": [-1, 1, 3]}, 1e-15)

    def test_a_kink_has_no_gradient(self):
        at = analyze("abs(x)", "--at", "x=0")["at"]
        self.assertEqual((at["gradient"], at["kind"]), ([None], "unchecked"))

    def test_a_large_problem_is_judged_as_written(self):
        answer = analyze("var x[1..300000] in [0, 1]\nminimize sum(i in 1..300000, exp(x[i]))")
        self.assert_holds(answer, {"convexity": CONVEX, "coercive": None, "complete": False}, 0)

    def test_bad_points(self):
        phrases = {
            "x=1": "a value for y",
            "x=1,z=2": 'no unknown "z"',
            "x=1,y=q": '"y=q"',
            "x=9,y=0": "x = 9",
        }
        for point, phrase in phrases.items():
            self.assert_refused(run("analyze", "x*y", "--bounds", "x=0:2", "--at", point), phrase)

    def test_the_manual_shows_the_report_and_names_every_key(self):
        manual = (ROOT / "docs/analyze.md").read_text(encoding="utf-8")
        self.assertIn(run("analyze", "x^3 - 3*x + y^2").stdout, manual)
        for key in analyze("x^2"):
            self.assertIn(f"`{key}`", manual)


if __name__ == "__main__":
    unittest.main()
