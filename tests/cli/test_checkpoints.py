"""A fit that is killed goes on from its checkpoint, to the very same answer."""

import contextlib
import math
import os
import random
import resource
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path

from harness import HANG_SECONDS, LINE, THALWEG, TestCase, parse
from test_mpi import ENVIRONMENT, MPIRUN, launch
from test_mpi import PROGRAM as MPI_PROGRAM

RESUMED = "went on from the checkpoint"
KILLS = 2


def write_table(path, rows):
    dice = random.Random(1)
    lines = ["a,b,t,town,y,sold,kind,count"]
    for _ in range(rows):
        a, t, town = dice.gauss(0, 1), dice.uniform(0, 4), dice.choice(["Bern", "Chur", "Sion"])
        b, y = a + dice.gauss(0, 0.1), a + 2 * math.exp(-t) + dice.gauss(0, 1)
        kind = "pqr"[min(2, int(abs(y)))]
        lines.append(f"{a:.4f},{b:.4f},{t:.4f},{town},{y:.4f},{int(y > 0.5)},{kind},{int(y * y)}")
    path.write_text("\n".join(lines) + "\n")


def children(pid):
    """The ranks of an mpirun."""
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for path in lists for child in path.read_text().split()]


class Checkpoints(TestCase):
    PROGRAM = tuple(THALWEG)

    def setUp(self):
        self.folder = self.scratch_folder()
        self.checkpoint = self.folder / "run.ckpt"
        write_table(self.folder / "t.csv", 4000)

    def fit(self, words, *more, **options):
        return launch(
            *self.PROGRAM, "fit", "t.csv", *words.split(), "--json", *more, cwd=self.folder, **options
        )

    def outcome(self, done):
        """All but the times, and the files that were written."""
        self.assertIn(done.returncode, (0, 1), done.stderr)
        answer = {key: value for key, value in parse(done.stdout).items() if "seconds" not in key}
        files = {path.name: path.read_text() for path in self.folder.glob("out.*")}
        return {**answer, "threads": None}, files


class Killing(Checkpoints):
    def size(self):
        return self.checkpoint.stat().st_size if self.checkpoint.exists() else 0

    def kill(self, words, dice, after_size):
        """At a random moment after the checkpoint has grown beyond a size."""
        command = [*self.PROGRAM, "fit", "t.csv", *words.split(), "--checkpoint", self.checkpoint]
        silent = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, cwd=self.folder, env=ENVIRONMENT, **silent) as process:
            while process.poll() is None and self.size() <= after_size:
                time.sleep(0.002)
            time.sleep(dice.uniform(0, 0.12))
            if process.poll() is None:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(dice.choice(children(process.pid) or [process.pid]), signal.SIGKILL)
            process.wait(HANG_SECONDS)

    def check(self, words):
        want = self.outcome(self.fit(words))
        dice = random.Random(words)
        for after_size in (-1, *[100] * KILLS):
            self.kill(words, dice, after_size)
        done = self.fit(words, "--checkpoint", self.checkpoint)
        self.assertEqual(self.outcome(done), want)
        self.assertIn(RESUMED, done.stderr)
        self.checkpoint.unlink()


class Kills(Killing):
    def test_textbook_method(self):
        self.check("--target sold --model logistic --features a,b,town --method gd --trace out.csv")

    def test_stochastic_descent(self):
        self.check("--target y --features a,b,town --method sgd --epochs 6000 --average")
        self.check("--target kind --model logistic --exclude y --method adam --epochs 500 --trace out.csv")

    def test_stochastic_descent_on_a_curve(self):
        self.check(
            "--curve y~c*a+d*exp(-k*t) --start c=0,d=1,k=2 --method adam --epochs 1500 --trace out.csv"
        )

    def test_network(self):
        common = "--target y --features a,t,town --model mlp --hidden 16 --save out.json --trace out.csv"
        self.check(f"{common} --epochs 600 --patience 600 --prior normal:1")
        self.check(f"{common} --epochs 300 --method lbfgs")


@unittest.skipUnless(MPI_PROGRAM.exists() and shutil.which("mpirun"), "needs Open MPI")
class Ranks(Killing):
    PROGRAM = (*MPIRUN, "--mca", "odls_base_sigkill_timeout", "0", "-n", "2", MPI_PROGRAM)

    def test_one_rank_is_killed(self):
        self.check("--target sold --model logistic --features a,b,town --method gd")
        self.check("--target y --features a,b,town --method sgd --epochs 3000")

    def test_a_cell_of_the_last_rank_counts(self):
        self.fit("--target y", "--checkpoint", self.checkpoint)
        table = self.folder / "t.csv"
        table.write_text("1".join(table.read_text().rsplit("0", 1)))
        done = self.fit("--target y", "--checkpoint", self.checkpoint)
        self.assertEqual((done.returncode, done.stderr.count("other data")), (2, 1))


class Replays(Checkpoints):
    def test_every_kind_of_fit(self):
        for words in [
            "--target y --features a,b,town --robust --cross-validate",
            "--target sold --model logistic --features a,b,town --prior normal:1",
            "--target sold --model logistic --features a,b,town --profile --test town",
            "--target kind --model logistic --features a,t,town",
            "--target count --model poisson --features a,t --method lbfgs",
            "--target y --features a,b,t,town --prior laplace:cv",
            "--target sold --model logistic --features a,b,t --prior normal:cv --folds 3",
            "--target y --features a,t --logprior=-a^2",
            "--curve y~c*a+d*exp(-k*t) --profile",
            "--loglik=-abs(y-m-c*a)",
        ]:
            with self.subTest(words):
                want = self.outcome(self.fit(words))
                first = self.fit(words, "--checkpoint", self.checkpoint)
                kept = self.checkpoint.stat()
                again = self.fit(words, "--checkpoint", self.checkpoint, "--threads", "1")
                untouched = os.path.samestat(kept, self.checkpoint.stat())  # so nothing was computed again
                self.checkpoint.unlink()
                self.assertEqual((self.outcome(first), RESUMED in first.stderr), (want, False))
                self.assertEqual(
                    (self.outcome(again), RESUMED in again.stderr, untouched), (want, True, True)
                )

    def test_runs_that_are_cut_short_add_up(self):
        words = "--target sold --model logistic --features a,b,town --method gd --max-iter 3000"
        want = self.outcome(self.fit(words))
        for seconds in ("0.000001", "0.03", "0.06"):
            self.outcome(self.fit(words, "--checkpoint", self.checkpoint, "--max-time", seconds))
        self.assertEqual(self.outcome(self.fit(words, "--checkpoint", self.checkpoint)), want)


class Refusals(Checkpoints):
    WORDS = "--target y --features a,t,town"

    def assert_kept(self, words, *phrases):
        before = self.checkpoint.read_bytes()
        self.assert_refused(self.fit(words, "--checkpoint", self.checkpoint), "run.ckpt", *phrases)
        self.assertEqual(self.checkpoint.read_bytes(), before)

    def test_other_options(self):
        self.fit(self.WORDS, "--checkpoint", self.checkpoint)
        for more in [
            "--features b",
            "--prior normal:2",
            "--seed 1",
            "--no-intercept",
            "--method qr",
            "--robust",
        ]:
            self.assert_kept(f"{self.WORDS} {more}", "other options")

    def test_one_changed_cell(self):
        table = self.folder / "t.csv"
        text = table.read_text()
        for words in (self.WORDS, f"{self.WORDS} --memory 1K"):
            table.write_text(text)
            self.fit(words, "--checkpoint", self.checkpoint)
            for old, new in [("Bern", "Chur"), ("Sion", "Sian"), ("7,", "8,"), ("0\n", "1\n")]:
                table.write_text(new.join(text.rsplit(old, 1)))
                self.assert_kept(words, "other data")
            self.checkpoint.unlink()

    def test_damage(self):
        self.fit(self.WORDS, "--checkpoint", self.checkpoint)
        good, dice = self.checkpoint.read_bytes(), random.Random(3)
        for place in [*range(0, 72, 7), *dice.sample(range(len(good)), 8), len(good) - 1]:
            for bad in (good[:place], good[:place] + bytes([good[place] ^ 64]) + good[place + 1 :]):
                self.checkpoint.write_bytes(bad)
                self.assert_kept(self.WORDS, "damaged")
        self.checkpoint.write_bytes(good + b"\n")
        self.assert_kept(self.WORDS, "damaged")

    def test_what_is_no_checkpoint(self):
        self.checkpoint.write_text(LINE * 9)
        self.assert_kept(self.WORDS, "not a checkpoint")
        for path, phrase in [
            ("t.csv", "not a checkpoint"),
            (".", "not a checkpoint"),
            ("no/c", "cannot write"),
        ]:
            self.assert_refused(self.fit(self.WORDS, "--checkpoint", path), phrase)
        self.assert_refused(self.fit(self.WORDS, "--checkpoint", "c", "--method", "gd,bfgs"), "one run")

    def test_a_full_disk_leaves_the_last_checkpoint_whole(self):
        def limit():
            signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
            resource.setrlimit(resource.RLIMIT_FSIZE, (1024, 1024))  # what Clang's OpenMP needs for itself

        done = self.fit(self.WORDS, "--checkpoint", self.checkpoint, preexec_fn=limit)
        self.assert_refused(done, "cannot write", "run.ckpt")
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()), ["run.ckpt", "t.csv"])
        self.assertEqual(self.fit(self.WORDS, "--checkpoint", self.checkpoint).returncode, 0)


if __name__ == "__main__":
    unittest.main()
