"""Several files read as one table give the answer of one file."""

import gzip
import random
import unittest

from arrays import npy
from harness import TestCase, estimates, parse, run

HEADER = ["x", "size", "day", "town", "y"]


def sample(count):
    """Early rows lack the level 'west', the label '3+', and any day above 12, which settles the dates."""
    draw = random.Random(1)
    rows = []
    for i in range(count):
        late = i >= count // 2
        x = round(draw.gauss(0, 1), 4)
        size = draw.choice(["01", "2", "3+"][: 2 + late])
        day = f"{draw.randint(1, 28 if late else 12):02}/{draw.randint(1, 12):02}/2024"
        town = draw.choice(["North", "North", "NORTH", "south", "west"][: 4 + late])
        rows.append(["" if i % 97 == 5 else str(x), size, day, town, f"{x + draw.gauss(0, 1):.4f}"])
    return rows


def text(rows, header=HEADER, order=range(5), separator=","):
    lines = [header, *rows] if header else rows
    return "".join(separator.join(line[j] for j in order) + "\n" for line in lines)


class Shards(TestCase):
    def setUp(self):
        self.folder = self.scratch_folder()

    def write(self, **files):
        for name, content in files.items():
            path = self.folder / name.replace("_", ".")
            path.write_bytes(content.encode() if isinstance(content, str) else content)

    def call(self, *words, **options):
        return run(*words, cwd=self.folder, **options)

    def fit(self, *words, **options):
        done = self.call("fit", *words, "--json", **options)
        self.assertEqual(done.returncode, 0, done.stderr)
        return parse(done.stdout)

    def assert_same(self, got, want):
        self.assertEqual(list(estimates(got)), list(estimates(want)))
        self.assert_holds(got, {key: want[key] for key in ("rows_used", "rows_dropped", "terms")}, 1e-9)


class Text(Shards):
    def test_kinds_and_levels_are_those_of_one_file(self):
        rows = sample(600)
        self.write(
            whole_csv=text(rows),
            p0_csv=text([]),
            p1_csv=text(rows[:1]),
            p2_csv=text(rows[1:250], order=[4, 2, 0, 1, 3], separator="\t"),
            p3_csv="",
            p4_csv=gzip.compress(text(rows[250:400]).encode()),
            p5_csv=text(rows[400:], header=None),
        )
        want = self.fit("whole.csv", "--target", "y", "--save", "model.json")
        self.assertLessEqual({"size[2]", "size[3+]", "town[west]", "day"}, set(estimates(want)))
        self.assertNotIn("town[NORTH]", estimates(want))
        names = [f"p{k}.csv" for k in range(6)]
        for operands in (names, ["p?.csv"], [",".join(names)], ["p[0-4].csv", "-"]):
            self.assert_same(self.fit(*operands, "--target", "y", table=text(rows[400:])), want)

    def test_a_column_that_one_shard_leaves_empty(self):
        self.write(a_csv="x,k,y\n1,,2\n2,,3\n", b_csv="x,k,y\n1,u,1\n2,v,5\n3,u,3\n4,v,8\n5,u,4\n")
        answer = self.fit("a.csv", "b.csv", "--target", "y")
        self.assertEqual((answer["rows_dropped"], list(estimates(answer))), (2, ["intercept", "x", "k[v]"]))

    def test_each_shard_may_have_a_title_and_totals(self):
        rows = [f"{i},{i * i % 7},{3 * i + i % 3}\n" for i in range(1, 25)]
        sums = ",".join(str(sum(int(row.split(",")[j]) for row in rows[:12])) for j in range(3))
        self.write(
            whole_csv="a,b,y\n" + "".join(rows),
            p1_csv="a,b,y\n" + "".join(rows[:12]) + sums + "\n",
            p2_csv="Second half\n\na,b,y\n" + "".join(rows[12:]) + "Total,1,2\n",
        )
        self.assert_same(self.fit("p?.csv", "--target", "y"), self.fit("whole.csv", "--target", "y"))
        notes = self.call("fit", "p?.csv", "--target", "y", "--json").stderr
        self.assertRegex(notes, r"p1\.csv: The last row was skipped")
        self.assertRegex(notes, r"p2\.csv: Line 1 \('Second half'\)")

    def test_errors_name_the_file_and_the_line(self):
        good = "x,y\n" + "".join(f"{i / 7:.3f},{i % 5}\n" for i in range(40))
        for content, phrases in [
            ("x,y\n1.5,2\n\n2.5,3\nslip,4\n", ["b.csv, line 5", "'slip'"]),
            ("x,y\n1.5,2\n2.5,1\n3.5,2\n2.5\n4.5,1\n", ["b.csv, line 5", "1 cell"]),
            ("x,z\n1.5,2\n", ["b.csv has no column 'y'", "a.csv"]),
            ("x,y,z\n1.5,2,3\n", ["a.csv has no column 'z'", "b.csv"]),
            ("1.5,2,3\n2.5,2,3\n", ["b.csv has 3 columns and no header"]),
            (npy([1.0]), ["b.csv", "one format"]),
            (gzip.compress(good.encode())[:-9], ["b.csv", "truncated"]),
        ]:
            self.write(a_csv=good, b_csv=content)
            self.assert_refused(self.call("fit", "a.csv", "b.csv", "--target", "y"), *phrases)
        self.assert_refused(self.call("fit", "q*.csv", "--target", "y"), "no file matches q*.csv")
        self.assert_refused(self.call("fit", "?.csv", "--target", "y", "--save", "b.csv"), "is the input")
        self.write(a_csv="x,y\n", b_csv="")
        self.assert_refused(self.call("fit", "?.csv", "--target", "y"), "no rows")

    def test_predict(self):
        rows = sample(300)
        self.write(whole_csv=text(rows), p1_csv=text(rows[:200]), p2_csv="", p3_csv=text([]))
        self.write(p4_csv=text(rows[200:], order=[3, 2, 1, 0]))
        self.fit("whole.csv", "--target", "y", "--save", "m.json")
        want = self.call("predict", "m.json", "whole.csv").stdout
        self.assertEqual(want.count("\n"), 301)
        self.assertEqual(self.call("predict", "m.json", "p?.csv").stdout, want)


class Arrays(Shards):
    def setUp(self):
        super().setUp()
        draw = random.Random(2)
        self.x = [[draw.randint(-99, 99) for _ in range(3)] for _ in range(90)]
        self.y = [sum(row) + draw.gauss(0, 1) for row in self.x]
        self.write(X_npy=npy(self.x), y_npy=npy(self.y))
        self.write(X1_npy=npy(self.x[:50], "f"), X2_npy=npy([]), X3_npy=npy(self.x[50:], "f"))
        self.write(y1_npy=npy(self.y[:50]), y2_npy=npy([]), y3_npy=npy(self.y[50:]))

    def test_any_mix_of_types_and_orders(self):
        want = self.fit("X.npy", "--target", "y.npy", "--save", "m.json")
        predictions = self.call("predict", "m.json", "X.npy").stdout
        for first, last in [("f", "f"), ("h", "h"), ("f", "q")]:
            self.write(X1_npy=gzip.compress(npy(self.x[:50], first)), X3_npy=npy(self.x[50:], last, True))
            for target in ("y?.npy", "y1.npy,y2.npy,y3.npy", "y.npy"):
                self.assert_same(self.fit("X?.npy", "--target", target), want)
            got = self.call("predict", "m.json", "X?.npy").stdout
            self.assert_holds(
                [float(cell) for cell in got.split()[1:]],
                [float(cell) for cell in predictions.split()[1:]],
                1e-12,
            )

    def test_errors_name_the_file(self):
        def refused(*phrases):
            self.assert_refused(self.call("fit", "X?.npy", "--target", "y?.npy"), *phrases)

        self.assert_refused(self.call("fit", "X?.npy", "--target", "y1.npy", "y3.npy"), "y3.npy", "quotes")
        self.x[57][1] = float("nan")
        self.write(X3_npy=npy(self.x[50:]))
        refused("X3.npy: row 8 ", "'x2'")
        self.write(y1_npy=npy(self.y[:40]), y3_npy=npy(self.y[40:]))
        refused("y1.npy has 40 values", "X1.npy has 50 rows")
        self.write(X3_npy=npy(self.x[50:])[:-8])
        refused("X3.npy is truncated")
        self.write(X3_npy=npy([[1, 2]]))
        refused("X3.npy has 2 columns", "X1.npy has 3")


if __name__ == "__main__":
    unittest.main()
