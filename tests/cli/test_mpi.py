"""thalweg-mpi under the real mpirun, against the plain program."""

import gzip
import math
import os
import random
import re
import shutil
import subprocess
import unittest

from harness import BUILD, HANG_SECONDS, LINE, ROOT, TestCase, estimates, generate, parse, run

PROGRAM = BUILD / "thalweg-mpi"
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--quiet"]
RANKS = (1, 2, 4)
SHARD_ROWS = (700, 0, 45, 1500, 260)  # only the last has the town "Zug"
ABOUT_THE_RUN = {"seconds", "read_seconds", "fit_seconds", "threads", "iterations", "passes", "gap", "reason"}

# Open MPI never frees some of its memory. Ours is checked where threads stand in for the ranks.
ENVIRONMENT = {**os.environ, "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0"}


def launch(*command, table="", **options):
    return subprocess.run(
        command,
        input=table,
        capture_output=True,
        encoding="utf-8",
        env=ENVIRONMENT,
        timeout=HANG_SECONDS,
        check=False,
        **options,
    )


def fit_on(ranks, *words, **options):
    return launch(*MPIRUN, "-n", str(ranks), PROGRAM, "fit", *words, **options)


def write_shards(folder):
    dice = random.Random(1)
    for number, count in enumerate(SHARD_ROWS):
        towns = ["Bern", "Chur", "Zug"] if number == len(SHARD_ROWS) - 1 else ["Bern", "Chur", "Sion"]
        lines = ["x,z,town,weight,y,sold,kind,visits"]
        for _ in range(count):
            x, z, town = dice.gauss(0, 1), dice.uniform(1, 3), dice.choice(towns)
            eta = x - z + len(town) / 2
            sold = "yes" if dice.random() < 1 / (1 + math.exp(-eta)) else "no"
            kind = "abc"[min(2, int(abs(x + dice.gauss(0, 1))))]
            visits = int(dice.expovariate(math.exp(-eta / 2)))
            gap = dice.random() < 0.02
            cells = [
                "" if gap else x,
                z,
                town,
                dice.randint(1, 3),
                eta + dice.gauss(0, 1),
                sold,
                kind,
                visits,
            ]
            lines.append(",".join(map(str, cells)))
        (folder / f"part-{number}.csv").write_text("\n".join(lines) + "\n")
    return folder / "part-*.csv"


@unittest.skipUnless(PROGRAM.exists() and shutil.which("mpirun"), "thalweg-mpi needs MPI")
class Ranks(TestCase):
    def setUp(self):
        self.folder = self.scratch_folder()
        self.shards = write_shards(self.folder)

    def assert_agrees(self, done, words):
        self.assertEqual(done.returncode, 0, done.stderr)
        got, want = parse(done.stdout), parse(run("fit", *words).stdout)
        self.assertEqual(list(got), list(want))
        self.assert_holds(got, {key: want[key] for key in want.keys() - ABOUT_THE_RUN}, 1e-9)
        return got

    def compare(self, *words, ranks=RANKS):
        for count in ranks:
            with self.subTest(words=words, ranks=count):
                answer = self.assert_agrees(fit_on(count, *words, "--json"), [*words, "--json"])
        return answer

    def test_uneven_shards_with_an_empty_one_and_a_lone_level(self):
        for target, model in (("y", "linear"), ("sold", "logistic")):
            answer = self.compare(self.shards, "--target", target, "--model", model, "--features", "x,z,town")
            self.assertIn("town[Zug]", estimates(answer))
            self.assertEqual(answer["rows_used"] + answer["rows_dropped"], sum(SHARD_ROWS))

    def test_other_models(self):
        for words in (
            "--target kind --model logistic --features x,town --cluster town",
            "--target visits --model poisson --features x:town --offset log(z) --weights weight --robust",
            "--target y --features x,z,town --prior laplace:cv",
            "--curve y~a*exp(-k*z)+b*x",
        ):
            self.compare(self.shards, *words.split(), ranks=[4])

    def test_one_file_is_cut_among_the_ranks(self):
        whole = self.folder / "whole.csv"
        whole.write_text("".join(path.read_text() for path in sorted(self.folder.glob("part-*"))))
        self.compare(whole, "--target", "y", ranks=[4])
        whole.write_bytes(gzip.compress(whole.read_bytes()))
        self.compare(whole, "--target", "y", ranks=[2])

    def test_a_sketch_of_an_array(self):
        generate(self.folder, 30000, 400)
        words = [self.folder / "X.npy", "--target", self.folder / "y_logistic.npy", "--model", "logistic"]
        answer = self.compare(*words, "--no-std-errors", ranks=[2, 4])
        self.assertIn("sketch", answer["solver"])

    def test_the_first_rank_reports_and_writes_for_all(self):
        words = ["--target", "y", "--method", "gd", "--max-iter", "3", "--trace", "trace.csv"]
        plain = run("fit", "-", *words, table=LINE + "3,9\n", cwd=self.folder)
        steps = (self.folder / "trace.csv").read_text().count("\n")
        (self.folder / "trace.csv").unlink()
        done = fit_on(2, "-", *words, table=LINE + "3,9\n", cwd=self.folder)
        self.assertEqual(done.returncode, plain.returncode, done.stderr)
        self.assertEqual(done.stdout.count("\n"), plain.stdout.count("\n"))
        self.assertEqual((self.folder / "trace.csv").read_text().count("\n"), steps)

    def test_a_saved_model_knows_the_levels_of_all_ranks(self):
        words = [self.shards, "--target", "y", "--features", "x,town", "--save", self.folder / "model.json"]
        predictions = []
        for fitted in (lambda: run("fit", *words), lambda: fit_on(4, *words)):
            self.assertEqual(fitted().returncode, 0)
            lines = run("predict", self.folder / "model.json", "-", table="x,town\n1,Zug\n2,Sion\n").stdout
            predictions.append([float(cell) for cell in re.findall(r"-?\d+\.\d{6,}", lines)])
        self.assertTrue(predictions[0])
        self.assert_holds(*predictions, 1e-9)

    def test_bad_input_on_one_rank_ends_all_with_one_message(self):
        last = self.folder / "part-4.csv"
        good = last.read_text()
        for row in ("1,2,Zug", "oops,2,Zug,1,0,no,a,0", "1,2,Zug,-1,0,no,a,0"):
            last.write_text(good + row + "\n" + good.splitlines()[1] + "\n")
            words = [self.shards, "--target", "y", "--weights", "weight"]
            self.assert_refused(fit_on(4, *words), run("fit", *words).stderr)

    def test_bad_usage_is_said_once(self):
        self.assert_refused(fit_on(2, self.shards, "--target", "y", "--colour"), "--colour")
        self.assert_refused(fit_on(2, self.shards, "--target", "y", "--save", self.folder / "no/m"), "no/m")

    def test_a_file_that_one_rank_lacks_is_named(self):
        bare = self.scratch_folder()
        command = [PROGRAM, "fit", "part-*.csv", "--target", "y"]
        done = launch(
            *MPIRUN, "-n", "1", "-wdir", self.folder, *command, ":", "-n", "1", "-wdir", bare, *command
        )
        self.assert_refused(done, "no file matches")

    def test_a_limit_on_time_stops_all(self):
        words = ["--target", "y", "--method", "sgd", "--epochs", "1000000000", "--max-time", "0.2", "--json"]
        done = fit_on(2, self.shards, *words)
        self.assertEqual((done.returncode, parse(done.stdout)["status"]), (1, "limit"), done.stderr)

    def test_across_two_network_namespaces(self):
        script = ROOT / "scripts/two-namespaces"
        probe = launch("unshare", "--map-root-user", "--net", "ip", "link", "add", "type", "veth")
        if probe.returncode != 0:
            self.skipTest(f"this machine does not allow it: {probe.stderr}")
        words = [self.shards, "--target", "sold", "--model", "logistic", "--features", "x,z,town", "--json"]
        done = launch(script, PROGRAM, "fit", *words)
        self.assert_agrees(done, words)
        self.assertRegex(done.stderr, r"\d{5} bytes crossed")


if __name__ == "__main__":
    unittest.main()
