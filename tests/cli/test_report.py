"""The report for a person."""

import unicodedata
import unittest

from harness import LINE, LONGLEY, ODDS, SEPARATED, TestCase, fit, fit_json, generate, run


def flowed(text):
    """Without the padding and the line breaks."""
    return " ".join(text.split())


def screen_width(line):
    return sum(2 if unicodedata.east_asian_width(c) == "W" else not unicodedata.combining(c) for c in line)


def table_lines(report):
    return report.split("\n\n")[1].splitlines()


class Report(TestCase):
    def assert_says(self, done, *phrases):
        for phrase in phrases:
            self.assertIn(flowed(phrase), flowed(done.stdout))

    def test_longley_shows_the_certified_values(self):
        done = run("fit", LONGLEY, "--target", "employed")
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assert_says(
            done,
            "Linear regression of employed",
            "term estimate std. error t p-value 95% from 95% to",
            "intercept -3482259 890420 -3.91",
            "gnp -0.0358192 0.0334910 -1.07",
            "16 used, none dropped",
            "Residual SD 304.854 on 9 degrees of freedom",
            "R-squared 0.995479",
            "Status converged",
        )

    def test_a_logistic_fit_names_its_class_and_deviance(self):
        done = fit(ODDS + ",yes\n", "--model", "logistic")
        self.assert_says(
            done,
            "std. error z p-value",
            "x 2.19722 1.63299 1.35",  # log(9), and the root of 1/3 + 1 + 1 + 1/3
            "Class 1 y = yes",
            "8 used, 1 dropped for a missing cell",
            "Deviance 8.997 on 6 degrees of freedom; null deviance 11.090",
            "Log-likelihood -4.499",
        )

    def test_it_says_why_there_are_no_standard_errors(self):
        options = ("--prior", "normal:2", "--no-std-errors")
        done = fit(LINE, *options)
        self.assert_says(done, "normal prior of SD 2", fit_json(LINE, *options)["std_errors_note"])
        self.assertEqual(table_lines(done.stdout)[0].split(), ["term", "estimate"])

    def test_collinear_terms_are_named(self):
        self.assert_says(fit("x,twice,y\n1,2,1\n2,4,3\n3,6,2\n4,8,5\n"), "twice collinear", "Collinear twice")

    def test_the_tables_notes_are_shown(self):
        titled = "Results of the trial\n\n" + LINE
        self.assert_says(fit(titled), "Note " + fit_json(titled)["notes"][0])

    def test_separated_classes_show_no_coefficients(self):
        done = fit(SEPARATED, "--model", "logistic")
        self.assertEqual(done.returncode, 1)
        self.assert_says(done, "no estimates", "Status no-minimum")
        self.assertRegex(done.stdout, r"Separated by .*dose")
        self.assertNotRegex(done.stdout, r"(?m)^(intercept|dose) ")
        self.assertRegex(done.stderr, r"no-minimum: .*dose.*prior")

    def test_an_unfinished_run_does_not_claim_estimates(self):
        done = fit(ODDS, "--model", "logistic", "--max-iter", "1")
        self.assertEqual(flowed(table_lines(done.stdout)[0]), "term best so far")

    def test_columns_align_under_any_names_and_locale(self):
        table = "größe,面積,e\u0301te\u0301,y\n1,0,3,2\n2,1,1,3\n3,0,4,7\n4,1,1,1\n5,0,5,8\n6,1,9,2\n"
        lines = table_lines(fit(table, env={"LC_ALL": "C"}).stdout)
        self.assertEqual([line.split()[0] for line in lines[2:]], ["größe", "面積", "e\u0301te\u0301"])
        self.assertEqual(len({screen_width(line) for line in lines}), 1)

    def test_a_long_name_does_not_widen_the_other_rows(self):
        lines = table_lines(fit(LINE.replace("x", "x" * 200)).stdout)
        self.assertEqual(lines[2], "x" * 200)
        self.assertEqual(len(lines[3]), len(lines[0]))

    def test_control_characters_are_spelled_out(self):
        done = fit(LINE.replace("x", '"a\x1b[2J\x9b\u202eb"'))
        self.assert_says(done, r"a\x1b[2J\xc2\x9b\xe2\x80\xaeb")

    def test_a_long_list_of_terms_is_cut_unless_asked_for(self):
        folder = self.scratch_folder()
        generate(folder, 600, 150)
        command = ["fit", "X.npy", "--target", "y_linear.npy"]
        self.assert_says(run(*command, cwd=folder), "139 more terms: --all-terms")
        self.assertEqual(len(table_lines(run(*command, "--all-terms", cwd=folder).stdout)), 1 + 151)


if __name__ == "__main__":
    unittest.main()
