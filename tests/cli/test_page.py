"""--report, as a browser shows it."""

import unittest

from browser import END_KEY, HOME_KEY, RIGHT_KEY, Browser
from harness import EXAMPLES, LINE, TestCase, run

TEXT = "document.body.innerText"
CELLS = "[...document.querySelectorAll('td')].map(cell => cell.textContent)"
SEGMENTS = "[...document.querySelectorAll('.track path')].filter(path => path.getClientRects().length)"
MARKER = "document.querySelector('.track circle[r=\"45\"]').getBoundingClientRect()"


class Page(TestCase):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def open_report(self, *words, table="", code=0):
        path = self.scratch_folder() / "report.html"
        done = run(*words, "--report", path, table=table)
        self.assertEqual(done.returncode, code, done.stderr)
        self.assertNotIn("<dl>", done.stdout)
        self.browser.open(path)
        self.assertEqual(self.browser.console(), [])
        self.assertEqual(self.browser.requests(), [path.as_uri()])
        self.assertGreater(self.browser.evaluate("document.querySelector('figure svg').clientHeight"), 200)
        return self.browser.evaluate(TEXT)

    def test_it_has_the_problem_the_verdict_the_evidence_and_the_tables(self):
        text = self.open_report("minimize", EXAMPLES / "can.opt", "--json")
        for phrase in (
            "subject to holds: lid*h == volume",
            "converged: the KKT conditions hold",
            "gradient norm",
        ):
            self.assertIn(phrase, text)
        self.assertIn("5.41926", self.browser.evaluate(CELLS))
        self.assertIn("non-convex", self.open_report("analyze", "x^3 - 3*x + y^2"))
        self.assertIn("saddle", self.browser.evaluate(CELLS))
        self.assertIn("no-minimum", self.open_report("minimize", "x + y", code=1))

    def test_the_slider_moves_the_path(self):
        """The first exact step goes from (5, 1) to (10/3, -2/3): to the left and down, as far each way."""
        self.open_report(
            "minimize", "x^2/2 + 5*y^2/2", "--start", "x=5,y=1", "--method", "gd", "--line-search", "exact"
        )
        whole = self.browser.evaluate(f"{SEGMENTS}.length")
        self.browser.press("input", HOME_KEY)
        start, at_start = self.browser.evaluate(MARKER), self.browser.evaluate(f"{SEGMENTS}.length")
        self.assertIn("iteration 0 (5, 1)", self.browser.evaluate(TEXT))
        self.browser.press("input", RIGHT_KEY)
        moved = self.browser.evaluate(MARKER)
        self.assertIn("iteration 1 (3.33333, \N{MINUS SIGN}0.666667)", self.browser.evaluate(TEXT))
        self.assertEqual(self.browser.evaluate(f"{SEGMENTS}.length"), at_start + 3)  # one for each line
        self.assertGreater(moved["y"] - start["y"], 50)
        self.assertAlmostEqual(start["x"] - moved["x"], moved["y"] - start["y"], delta=1)
        self.browser.press("input", END_KEY)
        self.assertEqual(self.browser.evaluate(f"{SEGMENTS}.length"), whole)
        self.assertGreater(whole, 20)
        self.assertEqual(self.browser.console(), [])

    def test_names_and_formulas_stay_text(self):
        for name in ("<script>", "</table><b>&amp;<!--", "温度 שלום"):
            text = self.open_report(
                "fit", "-", "--target", "y", "--method", "gd,bfgs", table=LINE.replace("x", name)
            )
            self.assertIn(name, self.browser.evaluate(CELLS))
            self.assertIn("Status", text)
            formula = f"(`{name}` - 1)^2"
            self.assertIn(f"minimize '{formula}'", self.open_report("minimize", formula))
            self.assertIn(name, self.browser.evaluate(CELLS))
            self.assertEqual(self.browser.evaluate("document.querySelectorAll('script, b').length"), 1)


if __name__ == "__main__":
    unittest.main()
