"""The help, and refusals of a bad command line."""

import re
import unittest
from pathlib import Path

from harness import LINE, MANUAL, ODDS, ROOT, TestCase, fit, run

BAD_VALUES = {
    "--model": ["curve", "Linear", ""],
    "--method": ["svd"],
    "--line-search": ["armijo"],
    "--learning-rate": ["0", "-1"],
    "--momentum": ["1"],
    "--memory": ["0"],
    "--trace": [""],
    "--kernels": ["sse"],
    "--prior": [
        "normal",
        "normal:",
        "normal:0",
        "normal:-1",
        "normal:nan",
        "normal:1x",
        "laplace:0",
        "laplace:aic",
        "1",
    ],
    "--noise-sd": ["0", "inf", "1,5"],
    "--max-iter": ["0", "-1", "2.5", "1e99", "ten"],
    "--max-time": ["0", "5s", "nan"],
    "--tol": ["0", "1", "-1e-3"],
    "--seed": ["-1", "1.5", "18446744073709551616", ""],
    "--threads": ["0", "2x"],
    "--features": ["", "x,", "x,,z"],
    "--weights": [""],
    "--separator": ["", "||", "a", '"', "§"],
    "--decimal": [";", "dot"],
    "--date-order": ["ymd"],
}


def options_in(text):
    return set(re.findall(r"(?:^  |`)(--[a-z-]+)", text, re.MULTILINE))


class Help(TestCase):
    def test_the_program_lists_its_commands(self):
        done = run("--help")
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertRegex(done.stdout, r"\n  fit .*\n  predict .*\n  minimize .*\n  analyze ")

    def test_no_words_give_the_usage_as_an_error(self):
        done = run()
        self.assertEqual((done.returncode, done.stdout), (2, ""))
        self.assertIn("Usage:", done.stderr)

    def test_the_version_is_the_headers(self):
        version = re.search(r'TW_VERSION "(.*)"', (ROOT / "include/thalweg/common.h").read_text())[1]
        self.assertEqual(run("--version").stdout, f"thalweg {version}\n")
        self.assertEqual(run("fit", "--version").stdout, f"thalweg {version}\n")

    def test_the_help_and_the_manual_have_the_same_options(self):
        helps = [run(command, "--help") for command in ("fit", "minimize")]
        for done in helps:
            self.assertEqual(done.returncode, 0)
            self.assertIn("Examples:", done.stdout)
        self.assertEqual(options_in("".join(done.stdout for done in helps)), options_in(MANUAL))


class Refusals(TestCase):
    def test_a_bad_value_is_quoted_with_its_option(self):
        for option, values in BAD_VALUES.items():
            for value in values:
                with self.subTest(option=option, value=value):
                    self.assert_refused(fit(LINE, option, value), f"{option} must be", f'"{value}"')

    def test_a_slip_in_an_option_gets_a_suggestion(self):
        for typed, meant in {"--taget": "--target", "--treads=2": "--threads", "-json": "--json"}.items():
            with self.subTest(typed):
                self.assert_refused(fit(LINE, typed), f"did you mean {meant}?")

    def test_an_unknown_option_points_to_the_help(self):
        self.assert_refused(fit(LINE, "--zebra"), "--zebra", "--help")

    def test_an_ambiguous_prefix_is_not_guessed(self):
        self.assert_refused(fit(LINE, "--max", "3"), "--max")

    def test_a_missing_value(self):
        self.assert_refused(fit(LINE, "--weights"), "--weights needs a value")
        self.assert_refused(fit(LINE, "--weights", "--json"), "--weights needs a value")

    def test_a_value_for_a_flag(self):
        self.assert_refused(fit(LINE, "--json=yes"), "--json takes no value")

    def test_missing_and_extra_words(self):
        self.assert_refused(run("fit", "--target", "y"), "TABLE")
        self.assert_refused(run("fit", "-", table=LINE), "--target")
        self.assert_refused(fit(LINE, "--features", "x", "z"), '"z"', "commas")
        self.assert_refused(run("houses.csv"), "houses.csv", "thalweg fit")

    def test_a_noise_sd_that_would_do_nothing(self):
        self.assert_refused(fit(LINE, "--noise-sd", "2"), "--noise-sd", "--prior")
        self.assert_refused(
            fit(ODDS, "--model", "logistic", "--prior", "normal:1", "--noise-sd", "2"), "linear"
        )

    def test_a_message_cannot_drive_the_terminal(self):
        self.assert_refused(run("fit", "a\x1b[2J\nb.csv", "--target", "y"), r"a\x1b[2J\x0ab.csv")

    def test_a_failed_write_is_an_error(self):
        for words in ([], ["--json"], ["--help"]):
            with self.subTest(words), Path("/dev/full").open("w") as full:
                done = fit(LINE, *words, stdout=full)
                self.assertEqual(done.returncode, 2)
                self.assertIn("cannot write to standard output", done.stderr)


if __name__ == "__main__":
    unittest.main()
