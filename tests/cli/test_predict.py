"""Predictions against statsmodels, and the model's file. tests/data/predict/reference.py has each call."""

import csv
import json
import unittest

from arrays import npy
from harness import LINE, ROOT, TestCase, fit, run

DATA = ROOT / "tests/data/predict"
CASES = json.loads((DATA / "expected.json").read_text(encoding="utf-8"))
OPTIONS = {
    "std_error": ["--std-errors"],
    "confidence_lower": ["--interval", "confidence", "--level", "0.9"],
    "prediction_lower": ["--interval", "prediction"],
}


def columns(output):
    def value(cell):
        try:
            return float(cell)
        except ValueError:
            return cell

    return {
        name: list(map(value, cells)) for name, *cells in zip(*csv.reader(output.splitlines()), strict=True)
    }


class References(TestCase):
    def assert_predicts(self, model, want):
        words = [word for name in want for word in OPTIONS.get(name, [])]
        done = run("predict", model, DATA / "new.csv", *words)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(set(columns(done.stdout)), set(want))
        self.assert_holds(columns(done.stdout), want, 1e-7)

    def test_new_fits(self):
        model = self.scratch_folder() / "model.json"
        for name, case in CASES.items():
            with self.subTest(name):
                done = run("fit", DATA / "train.csv", *case["fit"].split(), "--save", model)
                self.assertEqual(done.returncode, 0, done.stderr)
                self.assert_predicts(model, case["columns"])

    def test_files_of_version_1(self):
        for name, case in CASES.items():
            with self.subTest(name):
                self.assert_predicts(DATA / f"version-1/{name}.json", case["columns"])

    def test_a_transformed_target_is_named(self):
        self.assertIn("of log(y)", run("predict", DATA / "version-1/linear.json", DATA / "new.csv").stderr)


class Files(TestCase):
    def setUp(self):
        self.model = self.scratch_folder() / "model.json"

    def predict_from(self, text, *words):
        self.model.write_text(text, encoding="utf-8")
        return run("predict", self.model, DATA / "new.csv", *words)

    def test_other_layouts_of_the_json(self):
        saved = DATA / "version-1/linear.json"
        want = run("predict", saved, DATA / "new.csv", "--std-errors").stdout
        for layout in ({"indent": "\t", "sort_keys": True}, {"separators": (",", ":")}):
            text = json.dumps(json.loads(saved.read_text(encoding="utf-8")), **layout)
            self.assertEqual(self.predict_from(text, "--std-errors").stdout, want)

    def test_a_wider_table_without_names_is_refused(self):
        rows = [[i, i * i % 7, 3 * i - i * i % 7] for i in range(9)]

        def saved(width):
            path = self.model.with_name(f"{width}.npy")
            path.write_bytes(npy([[*row, 1][:width] for row in rows]))
            return path

        run("fit", saved(3), "--target=x3", "--save", self.model)
        for width in (2, 3):
            means = run("predict", self.model, saved(width)).stdout.split()[1:]
            self.assertEqual([round(float(mean), 9) for mean in means], [row[2] for row in rows])
        self.assert_refused(run("predict", self.model, saved(4)), "4 columns without names", "had 3")
        self.assert_refused(
            run("predict", self.model, "-", "--quiet", table="7,1,2,3\n8,4,5,6\n"), "without names"
        )
        named = run("predict", self.model, "-", table="id,x1,x2,z\n7,1,2,3\n")
        self.assertAlmostEqual(float(named.stdout.split()[1]), 1)
        table = "y,x1,x2\n" + "".join(f"{y},{a},{b}\n" for a, b, y in rows)
        run("fit", "-", "--target=y", "--save", self.model, table=table)
        self.assert_refused(run("predict", self.model, saved(3)), "had 2")

    def test_any_name_survives_any_escaping(self):
        levels = ["a\\b", 'say "x"', "tab\there", "é/€", "😀"]
        table = "g;y\n" + "".join(
            '"{}";{}\n'.format(level.replace('"', '""'), 10 * k + i)
            for k, level in enumerate(levels)
            for i in (0, 2)
        )
        run("fit", "-", "--target=y", "--save", self.model, table=table)
        model = json.loads(self.model.read_text(encoding="utf-8"))
        self.assertEqual(model["variables"][0]["levels"], sorted(levels))
        self.model.write_text(
            json.dumps({"more": [{"a": [[], {}]}], **model}).replace("/", "\\/"), encoding="utf-8"
        )
        means = run("predict", self.model, "-", table=table).stdout.split()[1::2]
        self.assertEqual([round(float(mean), 9) for mean in means], [1, 11, 21, 31, 41])

    def test_faulty_json_is_refused_with_its_line(self):
        text = (DATA / "version-1/linear.json").read_text(encoding="utf-8")
        for value in (
            "[1,]",
            "[1}",
            '{"a"}',
            "[1 2]",
            '"\\ud800"',
            '"\\u0000"',
            '"\\x"',
            "1e999",
            "nul",
            "[" * 99,
        ):
            self.assert_refused(self.predict_from(text.replace("{", f'{{\n"more": {value},', 1)), "line 2")
        self.assert_refused(self.predict_from(text.replace("{", '{"offset": null,', 1)), "damaged")
        self.assert_refused(self.predict_from(text + "{}"), "damaged")

    def test_damage_is_refused(self):
        text = (DATA / "version-1/linear.json").read_text(encoding="utf-8")
        model = json.loads(text)
        self.assert_refused(self.predict_from(json.dumps({**model, "version": 3})), "version 3", "newer")
        self.assert_refused(self.predict_from('{"status": "converged"}'), "no model")
        self.assert_refused(self.predict_from(LINE), "no model")
        for cut in range(0, len(text) - 2, 211):
            self.assert_refused(self.predict_from(text[:cut]), "damaged")
        changes = {
            "terms": model["terms"][::-1],
            "features": model["features"][1:],
            "variables": model["variables"][1:],
            "covariance": model["covariance"][:-1],
            "classes": ["a", "b"],
            "model": "curve",
            "status": "fine",
            "offset": "g",
            "noise_sd": -1,
        }
        for key, value in changes.items():
            with self.subTest(key):
                self.assert_refused(
                    self.predict_from(json.dumps({**model, key: value}), "--std-errors"), "damaged"
                )

    def test_a_fit_that_did_not_converge_stays_marked(self):
        model = json.loads((DATA / "version-1/curve.json").read_text(encoding="utf-8"))
        done = self.predict_from(json.dumps({**model, "status": "limit", "reason": "out of time"}), "--quiet")
        self.assertEqual((done.returncode, len(done.stdout.splitlines())), (1, 5))
        self.assertIn("limit: out of time", done.stderr)

    def test_intervals_that_do_not_exist(self):
        fit(LINE, "--no-std-errors", "--save", self.model)
        self.assert_refused(run("predict", self.model, "-", "--std-errors", table=LINE), "no covariance")
        done = run("predict", DATA / "version-1/poisson.json", DATA / "new.csv", "--interval", "prediction")
        self.assert_refused(done, "--interval confidence")

    def test_output_is_whole_or_absent(self):
        fit(LINE, "--save", self.model)
        output = self.model.with_name("out.csv")
        self.assertEqual(run("predict", self.model, "-", "--output", output, table="x\n2\n").stdout, "")
        self.assert_refused(
            run("predict", self.model, "-", "--output", output, table="x\n3\nfour\n"), "line 3"
        )
        self.assert_refused(run("predict", self.model, output, "--output", output), "it is the input")
        self.assertEqual(output.read_text(encoding="utf-8"), "prediction\n5.0\n")
        self.assertEqual(len(list(output.parent.iterdir())), 2)

    def test_classes_do_not_run_as_formulas(self):
        cells = {"=1+1": "'=1+1", "-1": "-1", "@a,b": "'@a,b", "a;+b": "a;'+b", "-1+2": "'-1+2"}
        rows = [f'g{i},"{label}"' for i, own in enumerate(cells) for label in (*cells, own)]
        fit("\n".join(["g,y", *rows]), "--model", "logistic", "--categorical", "y", "--save", self.model)
        done = run("predict", self.model, "-", table="g\ng0\ng1\ng2\ng3\ng4\n")
        self.assertEqual([row[0] for row in csv.reader(done.stdout.splitlines())][1:], list(cells.values()))


if __name__ == "__main__":
    unittest.main()
