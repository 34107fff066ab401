"""Each option reaches the fit. The expected values are closed forms."""

import os
import struct
import unittest

from harness import LINE, ODDS, TestCase, estimates, fit, fit_json, generate, parse, run

NAMED = 'a,b,"c, d",e\\f,y\n1,0,3,1,2\n2,1,1,4,3\n3,0,4,2,7\n4,1,1,8,1\n5,0,5,5,8\n6,1,9,7,2\n7,1,2,1,8\n'


def names(answer):
    return [term["name"] for term in answer["terms"]][1:]


def save_vector(path, values):
    header = repr({"descr": "<f8", "fortran_order": False, "shape": (len(values),)}).ljust(117) + "\n"
    path.write_bytes(
        b"\x93NUMPY\x01\x00\x76\x00" + header.encode() + struct.pack(f"<{len(values)}d", *values)
    )


class Columns(TestCase):
    def test_lists_split_at_commas_and_may_repeat(self):
        self.assertEqual(names(fit_json(NAMED, "--features", "a, b")), ["a", "b"])
        self.assertEqual(names(fit_json(NAMED, "--features", "a", "--features=b")), ["a", "b"])
        self.assertEqual(names(fit_json(NAMED, "--exclude", "a", "--exclude", "b")), ["c, d", "e\\f"])

    def test_a_backslash_puts_a_comma_in_a_name(self):
        self.assertEqual(names(fit_json(NAMED, "--features", r"c\, d,e\f")), ["c, d", "e\\f"])
        self.assertEqual(names(fit_json(NAMED, "--features", r"e\\f")), ["e\\f"])

    def test_categorical_levels_keep_their_spelling(self):
        table = "code,y\n007,1\n007,2\n010,4\n010,5\n"
        self.assertAlmostEqual(estimates(fit_json(table, "--categorical", "code"))["code[010]"], 3)

    def test_weights_come_from_a_column_or_a_file(self):
        path = self.scratch_folder() / "w.npy"
        save_vector(path, [1, 2, 1])
        from_column = fit_json("x,w,y\n1,1,0\n1,2,4\n1,1,8.4\n", "--weights", "w", "--no-intercept")
        from_file = fit_json("x,y\n1,0\n1,4\n1,8.4\n", "--weights", path, "--no-intercept")
        for answer in (from_column, from_file):
            self.assertEqual(list(estimates(answer)), ["x"])
            self.assertAlmostEqual(estimates(answer)["x"], (0 + 2 * 4 + 8.4) / 4)

    def test_a_column_wins_over_a_file_of_its_name(self):
        done = run("fit", "-", "--target", "y.npy", "--json", table=LINE.replace("y", "y.npy"))
        self.assertAlmostEqual(estimates(parse(done.stdout))["x"], 2)

    def test_a_target_file_may_have_any_bytes_in_its_name(self):
        path = self.scratch_folder() / os.fsdecode(b"pr\xe9vu.npy")
        save_vector(path, [1, 3, 5.5])
        done = run("fit", "-", "--target", path, "--json", table="x\n0\n1\n2\n")
        self.assertTrue(parse(done.stdout)["target"].endswith(r"pr\xe9vu.npy"))

    def test_a_table_may_follow_two_dashes(self):
        folder = self.scratch_folder()
        (folder / "-x.csv").write_text(LINE)
        done = run("fit", "--target", "y", "--json", "--", "-x.csv", cwd=folder)
        self.assertEqual(parse(done.stdout)["rows_used"], 5)


class Reading(TestCase):
    def test_a_separator_by_name_or_as_itself(self):
        for word, separator in {"tab": "\t", r"\t": "\t", "space": "  ", "semicolon": ";", "~": "~"}.items():
            with self.subTest(word):
                self.assertAlmostEqual(
                    estimates(fit_json(LINE.replace(",", separator), "--separator", word))["x"], 2
                )

    def test_the_decimal_mark_settles_an_ambiguous_number(self):
        table = "x;y\n0;1,000\n1;2,000\n2;3,000\n"
        self.assertAlmostEqual(estimates(fit_json(table, "--decimal", "comma"))["x"], 1)
        self.assertAlmostEqual(estimates(fit_json(table, "--decimal", "point"))["x"], 1000)

    def test_the_date_order_settles_an_ambiguous_date(self):
        table = "x,y\n01/01/2024,0\n02/01/2024,1\n02/01/2024,3\n"  # a day apart, or 31 days
        daily, monthly = (estimates(fit_json(table, "--date-order", order))["x"] for order in ("dmy", "mdy"))
        self.assertAlmostEqual(daily / monthly, 31)

    def test_a_first_row_of_numbers_is_a_header_or_not(self):
        table = "10,20\n1,2\n2,3\n3,5\n"
        for words, rows in ((["--header", "--target", "20"], 3), (["--no-header", "--target", "x2"], 4)):
            self.assertEqual(parse(run("fit", "-", "--json", *words, table=table).stdout)["rows_used"], rows)


class Solving(TestCase):
    def test_a_prior_shrinks_the_slope(self):
        answer = fit_json(LINE, "--prior", "normal:0.5", "--noise-sd", "2")
        self.assertAlmostEqual(estimates(answer)["x"], 20 / (10 + (2 / 0.5) ** 2))

    def test_each_method_is_its_own_solver(self):
        answers = [fit_json(LINE, "--method", method) for method in ("normal", "qr", "lbfgs")]
        self.assertEqual(len({answer["solver"] for answer in answers}), 3)
        for answer in answers:
            self.assertAlmostEqual(estimates(answer)["x"], 2, places=4)

    def test_the_last_word_on_standard_errors_holds(self):
        self.assertIsNone(fit_json(LINE, "--std-errors", "--no-std-errors")["terms"][1]["std_error"])
        self.assertIsNotNone(fit_json(LINE, "--no-std-errors", "--std-errors")["terms"][1]["std_error"])

    def test_an_iteration_limit_gives_the_best_point_and_its_reason(self):
        done = fit(ODDS, "--model", "logistic", "--max-iter", "1", "--json")
        answer = parse(done.stdout)
        self.assertEqual((done.returncode, answer["status"], answer["iterations"]), (1, "limit", 1))
        self.assertIn(answer["reason"], done.stderr)
        self.assertLess(answer["deviance"], answer["null_deviance"])

    def test_kernels_can_be_forced(self):
        self.assertEqual(fit_json(LINE, "--kernels", "baseline")["kernels"], "baseline")

    def fit_generated(self, folder, *words):
        return parse(run("fit", "X.npy", "--target", "y_linear.npy", "--json", *words, cwd=folder).stdout)

    def test_a_loose_tolerance_stops_sooner(self):
        folder = self.scratch_folder()
        generate(folder, 2000, 40)
        loose, tight = (
            self.fit_generated(folder, "--method", "lbfgs", "--tol", gap) for gap in ("0.01", "1e-9")
        )
        self.assertLess(loose["iterations"], tight["iterations"])

    def test_threads_do_not_change_the_answer(self):
        folder = self.scratch_folder()
        generate(folder, 50000, 40)
        one, three = (self.fit_generated(folder, "--seed", "7", "--threads", count) for count in "13")
        self.assertEqual((one["threads"], three["threads"]), (1, 3))
        self.assertEqual(one["terms"], three["terms"])


if __name__ == "__main__":
    unittest.main()
