"""How predict reads a table: by the model's columns, and a piece at a time."""

import array
import csv
import gzip
import unittest

from harness import LINE, TestCase, fit, run


def npy(rows, columns, cells, order=False):
    header = repr({"descr": "<f8", "fortran_order": order, "shape": (rows, columns)}).ljust(117) + "\n"
    return b"\x93NUMPY\x01\x00\x76\x00" + header.encode() + array.array("d", cells).tobytes()


class Tables(TestCase):
    def setUp(self):
        self.model = self.scratch_folder() / "model.json"

    def learn(self, table, *words):
        done = fit(table, "--save", self.model, *words)
        self.assertEqual(done.returncode, 0, done.stderr)

    def learn_means(self, *cells, words=()):
        """A column g, in which the first cell predicts 0, the next 1, and so on."""
        self.learn(
            "g,y\n" + "".join(f"{cell},{y + d}\n" for y, cell in enumerate(cells) for d in (-1, 1)), *words
        )

    def predict(self, table, *words):
        path = self.model.with_name("table")
        path.write_bytes(table if isinstance(table, bytes) else table.encode())
        return run("predict", self.model, path, *words)

    def assert_predicts(self, table, want, *words):
        done = self.predict(table, *words)
        self.assertEqual(done.returncode, 0, done.stderr)
        cells = [row[0] for row in csv.reader(done.stdout.splitlines())]
        got = [round(float(cell), 6) if cell else None for cell in cells[1:]]
        self.assertEqual((cells[0], len(got)), ("prediction", len(want)))
        self.assertTrue(got == want, f"{got[:8]} is not {want[:8]}, or a later row differs")

    def test_columns_match_by_name(self):
        self.learn(LINE)
        self.assert_predicts("note,X,other\nfine,3,oops\n", [7])
        self.assert_predicts("x\n", [])
        self.assert_refused(self.predict("w,y\n1,2\n"), "no column 'x'")
        self.assert_refused(self.predict("x,y\nlow,1\nhigh,2\n"), "line 2", "'low' is not a number")

    def test_every_row_is_kept(self):
        self.learn(LINE)
        self.assert_predicts("x,w\n,\n1,\nNA,5\n,\n2,1\n,\n", [None, 3, None, None, 5, None])
        self.assert_predicts('x\n1\n\n2\n""\n', [3, None, 5, None])
        self.assert_predicts("x,w\n,1\n", [None])
        self.assert_predicts("x,w\n1,1\n1,1\n1,1\n1,2\n4,5\n", [3, 3, 3, 3, 9])

    def test_levels_are_read_as_text(self):
        self.learn_means("01", "1", "2", words=("--categorical", "g"))
        self.assert_predicts("g\n1\n01\n2.0\n", [1, 0, 2])
        self.assert_refused(self.predict("g\n1\n02\n"), "row 2", "'g'", "'02'")
        self.assert_predicts("g\n1\n02\n", [1, None], "--skip-unseen")
        self.learn_means("Average", "Good", "AA", "Aa")
        self.assert_predicts("g,w\nGOOD,1\nAa,2\nAverage,3\n", [1, 3, 0])
        self.assert_refused(self.predict("g\naa\n"), "'aa'")

    def test_units_are_the_fits(self):
        self.learn_means("30/01/2024", "31/01/2024")
        self.assert_predicts("g\n01/02/2024\n", [2])
        self.assert_predicts("g\n2024-02-02\n", [3])
        self.assert_refused(self.predict("g\n20240202\n"), "not a date")
        self.learn_means("10%", "20%")
        self.assert_predicts("g\n40%\n", [3])
        self.assert_refused(self.predict("g\n40\n"), "unit")
        self.learn_means("1 kg", "2 kg")
        self.assert_predicts("g\n4kg\n", [3])
        self.assert_refused(self.predict("g\n4 lb\n"), "unit")

    def test_formulas_keep_their_meaning(self):
        self.learn("x,y\n1,0\n1,2\n2,1\n2,3\n", "--features", "log(x)*pi")
        self.assert_predicts("pi,x\n9,4\n9,\n", [3, None])
        self.assert_refused(self.predict("x\n1\n0\n"), "row 2", "log(x)")

    def test_collinear_terms_count_as_zero(self):
        self.learn("x,w,y\n-2,-4,-2\n-1,-2,-3\n0,0,1\n1,2,5\n2,4,4\n")
        self.assert_predicts("x,w\n3,6\n", [7])
        done = self.predict("x,w\n0,0\n", "--std-errors")
        self.assertAlmostEqual(float(done.stdout.split(",")[-1]), (10 / 3 / 5) ** 0.5)
        self.assertIn("collinear", done.stderr)

    def test_text_of_several_pieces(self):
        self.learn(LINE)
        count = 40_000
        text = "Title\n\nnote,x\r\n" + "".join(f'"é{i},\r\n{"." * 200}\n1,1",{i}\r\n' for i in range(count))
        want = [1 + 2 * i for i in range(count)]
        packed = gzip.compress(text[:999].encode()) + gzip.compress(text[999:].encode(), 1)
        self.assert_predicts(text + "Total,5\n", want)
        self.assert_predicts(packed, want)
        self.assert_predicts(text.encode("utf-16"), want, "--encoding", "utf-16")
        self.assertIn(f"line {3 * count + 4}", self.predict(text + "a,1,2\n").stderr)
        self.assertIn("truncated", self.predict(packed[:-9]).stderr)

    def test_offsets_from_a_file(self):
        offsets = self.model.with_name("offsets.npy")
        offsets.write_bytes(npy(4, 1, [5, 5, 7, 7]))
        self.learn("x1,y\n0,5\n0,7\n1,9\n1,11\n", "--offset", offsets)
        self.assert_refused(self.predict(npy(1, 1, [3])), "offsets.npy")
        offsets.write_bytes(npy(1, 1, [10]))
        self.assert_predicts(npy(1, 1, [3]), [17], "--offset", offsets)

    def test_arrays(self):
        self.learn("x2,y\n0,0\n0,2\n1,2\n1,4\n")
        self.assert_predicts(npy(2, 2, [9, 1, 9, float("nan")]), [3, None])
        self.assert_refused(self.predict(npy(2, 2, [9, 1, 9, float("inf")])), "row 2", "infinite")
        self.assert_predicts(gzip.compress(npy(2, 2, [9, 9, 1, 2], order=True)), [3, 5])
        rows = 20_000
        self.learn("x2,x32,y\n0,0,0\n0,0,2\n1,0,2\n1,0,4\n", "--features=x2")
        whole = npy(rows, 32, (i // 32 for i in range(32 * rows)))
        self.assert_predicts(gzip.compress(whole, 1), [1 + 2 * i for i in range(rows)])
        self.assertIn("truncated", self.predict(gzip.compress(whole[:-8], 1)).stderr)


if __name__ == "__main__":
    unittest.main()
