"""Networks through the program: the choice of task, the report, the model's file, and what is refused."""

import base64
import csv
import json
import math
import random
import re
import struct
import unittest

from harness import LINE, ROOT, TestCase, fit, fit_json, run

MLP = ("--model", "mlp")
DATA = ROOT / "tests/data/predict"
ACTIVATIONS = {"relu": lambda z: max(z, 0), "tanh": math.tanh, "sigmoid": lambda z: 1 / (1 + math.exp(-z))}


def table_of(targets):
    return "x,y\n" + "".join(f"{row % 7},{target}\n" for row, target in enumerate(targets))


def wave(rows, seed):
    """y is a sine of x whose sign depends on a category, so no additive model explains any of it."""
    dice = random.Random(seed)
    cells = [(dice.uniform(-3, 3), dice.choice(["up", "down"])) for _ in range(rows)]
    return "x,g,y\n" + "".join(f"{x},{g},{math.sin(x) * (1 if g == 'up' else -1)}\n" for x, g in cells)


def column(text, name):
    return [row[name] for row in csv.DictReader(text.splitlines())]


def by_the_manual(model, row):
    """A regression's prediction, or each class's probability. Every feature is a plain column."""
    own, terms = model["network"], []
    for variable in model["variables"]:
        cell, levels = row[variable["column"]], variable.get("levels")
        terms += [cell == level for level in levels[1:]] if levels else [float(cell)]
    values = [(x - c) * s for x, c, s in zip(terms, own["centres"], own["scales"], strict=True)]
    for layer in model["layers"]:
        width = layer["outputs"]
        cells = [cell for (cell,) in struct.iter_unpack("<f", base64.b64decode(layer["float32"]))]
        sums = [sum(a * b for a, b in zip([1, *values], cells[j::width], strict=True)) for j in range(width)]
        values = list(map(ACTIVATIONS[own["activation"]], sums))
    if not model["classes"]:
        return [own["target_centre"] + sums[0] / own["target_scale"]]
    odds = list(map(math.exp, sums if len(sums) > 1 else [0, *sums]))
    return [each / sum(odds) for each in odds]


class Task(TestCase):
    def task(self, targets, *words):
        return fit_json(table_of(targets), *MLP, "--epochs", "1", *words)["network"]["task"]

    def test_labels_are_classes(self):
        for targets in (["a", "b", "c"] * 3, [0.5, 2.5] * 2, [*range(10)] * 5, [1] * 90 + [2] * 8 + [3] * 2):
            self.assertEqual(self.task(targets), "classification", targets)

    def test_measurements_and_counts_are_numbers(self):
        counts = [value for value in range(8) for _ in range(2 ** (7 - value))]
        for targets in ([0.5, 1.5, 2.5] * 9, [*range(60)] * 6, [1, 4, 9, 4, 1], counts):
            self.assertEqual(self.task(targets), "regression", targets)
        self.assertEqual(self.task(list(range(20, 61)) * 6), "regression")

    def test_options_overrule_the_guess(self):
        self.assertEqual(self.task([1, 2, 3, 4, 5] * 9, "--task", "regression"), "regression")
        for words in (("--task", "classification"), ("--categorical", "y"), ("--positive", "1.5")):
            self.assertEqual(self.task([0.5, 1.5, 2.5] * 9, *words), "classification")

    def test_the_report_says_what_was_guessed_and_how_to_change_it(self):
        report = " ".join(fit(table_of([1, 2, 3, 4, 5] * 9), *MLP, "--hidden", "8,4").stdout.split())
        self.assertIn("classification, since the target is a few whole numbers; --task regression", report)
        self.assertIn("1 - 8 - 4 - 5, with relu: 77 weights and biases", report)


class Training(TestCase):
    def test_the_defaults_predict_new_rows(self):
        model = self.scratch_folder() / "model.json"
        new = wave(100, 0)
        for rows in (200, 1000):
            answer = fit_json(wave(rows, 1) + "NA,up,1\n", *MLP, "--save", model)
            self.assert_holds(answer, {"status": "trained", "rows_dropped": 1, "terms": []}, 0)
            got = column(run("predict", model, "-", table=new).stdout, "prediction")
            errors = [float(a) - float(b) for a, b in zip(got, column(new, "y"), strict=True)]
            self.assertLess(math.hypot(*errors) / 10, 0.03)

    def test_epochs_that_are_given_all_run_and_are_traced(self):
        trace = self.scratch_folder() / "trace.csv"
        answer = fit_json(wave(100, 1), *MLP, "--epochs", "6", "--batch-size", "25", "--trace", trace)
        self.assert_holds(answer, {"iterations": 24, "network": {"validation_rows": 0, "best_epoch": 6}}, 0)
        losses = [epoch["loss"] for epoch in answer["network"]["epochs"]]
        self.assertEqual(list(map(float, column(trace.read_text(), "objective"))), losses)

    def test_the_manual_lists_the_keys(self):
        manual = (
            (ROOT / "docs/networks.md").read_text(encoding="utf-8").split("# The JSON\n")[1].split("\n#")[0]
        )
        keys = re.findall(r"`(\w+)`", " ".join(re.findall(r"^\| (`.*?) \|", manual, re.MULTILINE)))
        self.assertEqual(set(keys), set(fit_json(LINE, *MLP)["network"]))

    def test_a_run_that_diverged_is_not_saved(self):
        model = self.scratch_folder() / "model.json"
        done = fit(wave(100, 1), *MLP, "--method", "sgd", "--learning-rate", "1000", "--save", model)
        self.assertEqual((done.returncode, model.exists()), (1, False))
        self.assertIn("diverged", done.stderr)

    def test_what_means_nothing_is_refused(self):
        for words, phrase in (
            ("--hidden 8,0", "256,128"),
            ("--hidden 2000000", "1,048,576"),
            ("--hidden 1000000,1000000", "GB"),
            ("--activation swish", "tanh"),
            ("--validation 1", "share"),
            ("--validation 0.01", "none of 5 rows"),
            ("--method newton", "adam, sgd or lbfgs"),
            ("--method lbfgs --batch-size 2", "batch size"),
            ("--offset x", "--offset"),
            ("--robust", "no standard errors"),
            ("--cross-validate", "--validation"),
            ("--prior laplace:1", "normal"),
            ("--prior normal:1 --noise-sd 1 --task classification", "classes"),
            ("--exclude x", "feature"),
            ("--categorical y --task regression", "category"),
        ):
            with self.subTest(words):
                self.assert_refused(fit(LINE + "0,1\n" * ("classif" in words), *MLP, *words.split()), phrase)
        self.assert_refused(fit(LINE, "--hidden", "8"), "--model mlp")
        self.assert_refused(fit("x,y\n1,2\n2,2\n", *MLP), "same value")


class Files(TestCase):
    def setUp(self):
        self.path = self.scratch_folder() / "model.json"
        fit(wave(40, 1), *MLP, "--hidden", "3", "--activation", "tanh", "--save", self.path)
        self.model = json.loads(self.path.read_text())

    def test_files_of_version_2_are_as_the_manual_says(self):
        rows = list(csv.DictReader((DATA / "new.csv").read_text().splitlines()))
        for kind in ("regression", "binary", "softmax"):
            path = DATA / f"version-2/{kind}.json"
            model = json.loads(path.read_text())
            _, *lines = csv.reader(run("predict", path, DATA / "new.csv").stdout.splitlines())
            got = [list(map(float, line[bool(model["classes"]) :])) for line in lines]
            self.assert_holds(got, [by_the_manual(model, row) for row in rows], 1e-5)

    def test_a_missing_cell_gives_no_prediction(self):
        got = column(run("predict", self.path, "-", table="g,x\nup,0.7\nup,NA\nNA,1\n").stdout, "prediction")
        self.assertEqual(list(map(bool, got)), [True, False, False])

    def test_no_activation_hides_an_overflow(self):
        self.assert_refused(run("predict", self.path, "-", table="x,g\n1e300,up\n"), "overflows")

    def test_there_are_no_intervals(self):
        self.assert_refused(run("predict", self.path, "-", "--std-errors", table="x,g\n1,up\n"), "network")

    def test_damage_is_refused(self):
        own, (first, last) = self.model["network"], self.model["layers"]
        infinite = base64.b64encode(struct.pack("<4f", 0, 0, math.inf, 0)).decode()
        for change in (
            {"layers": []},
            {"layers": [first]},
            {"layers": [{**first, "outputs": 10**6}, last]},
            {"layers": [first, {**last, "float32": "?" + last["float32"][1:]}]},
            {"layers": [first, {**last, "float32": infinite}]},
            {"network": None},
            {"network": {**own, "activation": "swish"}},
            {"network": {**own, "scales": [1]}},
            {"network": {**own, "target_scale": 0}},
            {"classes": ["a", "b", "c"]},
            {"features": []},
        ):
            with self.subTest(change):
                self.path.write_text(json.dumps({**self.model, **change}))
                self.assert_refused(run("predict", self.path, "-", table="x,g\n1,up\n"), "damaged")


if __name__ == "__main__":
    unittest.main()
