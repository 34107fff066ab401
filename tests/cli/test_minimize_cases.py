"""The worked cases, the traps, the large problems in small sizes, and the examples."""

import json
import math
import unittest

from harness import EXAMPLES, PROBLEMS, TestCase, minimize_json


def cases_in(name):
    cases = json.loads((PROBLEMS / name).read_text(encoding="utf-8"))
    assert cases
    return cases


class Cases(TestCase):
    def test_worked_cases(self):
        for case in cases_in("worked.json"):
            with self.subTest(case["name"]):
                self.assert_case(case, PROBLEMS)

    def test_traps(self):
        for case in cases_in("traps.json"):
            with self.subTest(case["name"]):
                answer = minimize_json("-", table=case["problem"])
                self.assertEqual(answer["status"], case["status"], answer["reason"])
                want = {key: case[key] for key in ("objective", "x") if case.get(key) is not None}
                self.assert_holds(answer, want, case["tolerance"])

    def test_sparse_problems_have_the_same_bits_on_any_number_of_threads(self):
        for name, size in {"catenary": 2000, "chained": 5000, "heating": 40, "torsion": 60}.items():
            with self.subTest(name):
                one, three = (
                    minimize_json(PROBLEMS / f"files/{name}.opt", "--set", f"n={size}", "--threads", threads)
                    for threads in "13"
                )
                self.assertEqual(one["status"], "converged", one["reason"])
                self.assertTrue(one | {"seconds": 0} == three | {"seconds": 0})

    def test_every_example_converges(self):
        files = sorted(EXAMPLES.glob("*.opt"))
        self.assertTrue(files)
        for file in files:
            with self.subTest(file.name):
                self.assertEqual(minimize_json(file)["status"], "converged")

    def test_the_free_chain_is_a_catenary(self):
        width = 0.2296402150776116  # of the catenary of length 2 over a span of 1
        self.assertAlmostEqual(2 * width * math.sinh(0.5 / width), 2)
        answer = minimize_json(EXAMPLES / "chain.opt", "--set", "floor=-9")
        self.assertAlmostEqual(answer["x"]["y[50]"], width * (1 - math.cosh(0.5 / width)), delta=1e-3)

    def test_the_vehicles_multipliers_predict_the_price_of_its_demands(self):
        base = minimize_json(EXAMPLES / "vehicle.opt")
        for constraint, setting in {"sprint_s": "most_sprint=10.001", "room_m3": "least_room=4.201"}.items():
            with self.subTest(constraint):
                change = (
                    minimize_json(EXAMPLES / "vehicle.opt", "--set", setting)["objective"] - base["objective"]
                )
                self.assertAlmostEqual(
                    change / 0.001 / base["constraints"][constraint]["multiplier"], -1, places=2
                )


if __name__ == "__main__":
    unittest.main()
