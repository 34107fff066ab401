"""Tables beyond --memory: the same answers, the limit kept, and files that fail on the way."""

import gzip
import os
import random
import resource
import signal
import subprocess
import time
import unittest
from pathlib import Path

from harness import BUILD, HANG_SECONDS, LINE, THALWEG, TestCase, estimates, fit, generate, parse, run
from test_checkpoints import write_table

# Either makes the resident size that of something else.
IS_PLAIN = len(THALWEG) == 1 and "THALWEG_SANITIZE:STRING=OFF" in (BUILD / "CMakeCache.txt").read_text()


class OnDisk(TestCase):
    def setUp(self):
        self.folder = self.scratch_folder()
        self.temporary = self.scratch_folder()
        self.options = {"cwd": self.folder, "env": {**os.environ, "TMPDIR": str(self.temporary)}}

    def fit(self, *words, **options):
        return run("fit", *words, "--json", "--quiet", **{**self.options, **options})

    def start(self, *words, **options):
        command = [*THALWEG, "fit", *words]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, **pipes, **self.options, **options)

    def assert_same(self, got, want, tolerance):
        self.assertEqual((got.returncode, want.returncode), (0, 0), got.stderr + want.stderr)
        got, want = parse(got.stdout), parse(want.stdout)
        self.assertEqual((got["rows_used"], list(estimates(got))), (want["rows_used"], list(estimates(want))))
        self.assert_holds(estimates(got), estimates(want), tolerance)
        self.assert_holds(
            got, {key: want[key] for key in ("objective", "training_loss") if key in want}, 1e-6
        )


class SameAnswer(OnDisk):
    """A limit of 1K sends everything to temporary files."""

    def test_every_kind_of_fit(self):
        write_table(self.folder / "t.csv", 5000)
        with (self.folder / "t.csv").open("a") as table:
            table.write("0.5,,1.5,Bern,0.2,1,p,3\n")
        for words in [
            "--target y --features a,b,t^2,town,a:town --weights count --cluster town --cross-validate",
            "--target sold --model logistic --features a,b,town --robust --baseline town=Sion",
            "--target kind --model logistic --features a,t,town",
            "--target count --model poisson --features a,town --offset t",
            "--target y --features a,b,t,town --prior laplace:cv",
            "--target y --features a,t,town --method sgd --epochs 3",
            "--target y --features a,t,town --model mlp --hidden 4 --epochs 2 --validation 0.2",
            "--curve y~c*a+d*exp(-k*t)",
        ]:
            with self.subTest(words):
                words = ["t.csv", *words.split()]
                self.assert_same(self.fit(*words, "--memory", "1K"), self.fit(*words), 1e-5)

    def test_text_in_many_pieces(self):
        """Rows span lines, and column v shows only at the very end that its text is needed."""
        dice = random.Random(1)
        rows = [f'{dice.random():.6f},{i % 9}.5,"one\n{i % 3}",{dice.random():.6f}\n' for i in range(60000)]
        text = "u,v,note,y\n" + "".join(rows) + '0.5,?,"one\n1",0.5\n'
        (self.folder / "t.csv").write_text(text)
        (self.folder / "t.gz").write_bytes(gzip.compress(text.encode(), 1))
        (self.folder / "t.utf16").write_text(text, encoding="utf-16")
        want = self.fit("t.csv", "--target", "y")
        for source in (["t.csv"], ["t.gz"], ["-"], ["t.utf16", "--encoding", "utf-16"]):
            self.assert_same(self.fit(*source, "--target", "y", "--memory", "1K", table=text), want, 1e-9)
        done = self.fit("-", "--target", "y", "--memory", "1K", table=text.replace("?", "1.5.5"))
        self.assert_refused(done, "line 120002", "'1.5.5'")

    def test_passes_to_and_fro_have_the_same_bits_on_any_threads(self):
        generate(self.folder, 90000, 200)
        words = ["X.npy", "--target", "y_logistic.npy", "--model", "logistic"]
        alone, shared = (self.fit(*words, "--memory", "64M", "--threads", count) for count in "12")
        self.assertEqual(parse(alone.stdout)["terms"], parse(shared.stdout)["terms"])
        self.assert_same(shared, self.fit(*words), 1e-5)

    def test_sparse_rows(self):
        dice = random.Random(1)
        lines = (f"{dice.random():.3f} {1 + i % 7}:{dice.random():.3f} {8 + i % 11}:1\n" for i in range(9000))
        (self.folder / "t.svm").write_text("".join(lines))
        words = ["t.svm", "--prior", "normal:1"]
        self.assert_same(self.fit(*words, "--memory", "1K"), self.fit(*words), 1e-6)

    def test_sizes(self):
        for size in ("64M", "64m", "0.5G", "64MiB", "64 MB", "64000000", "1T"):
            self.assertEqual(fit(LINE, "--memory", size).returncode, 0, size)
        for size in ("M", "64X", "-1G", "0", "0G", "nanG", "1e30", "64Mx"):
            self.assert_refused(fit(LINE, "--memory", size), "--memory")
        self.assertIn("more than --memory", fit(LINE, "--memory", "1M", "--memory", "5").stdout)


@unittest.skipUnless(IS_PLAIN, "needs a plain build")
class Limit(OnDisk):
    MEGABYTES = 96

    def assert_within(self, *words):
        with self.start(*words, "--json", "--threads", "2", "--memory", f"{self.MEGABYTES}M") as process:
            output = process.stdout.read()
            peak = os.wait4(process.pid, 0)[2].ru_maxrss / 1024
        self.assertLess(peak, self.MEGABYTES)
        got, want = parse(output), parse(self.fit(*words).stdout)
        self.assertEqual(got["status"], "converged")
        self.assertAlmostEqual(got["objective"] / want["objective"], 1, delta=1e-9)
        return got["passes"], want["passes"]

    def test_a_wide_array_takes_fewer_passes(self):
        generate(self.folder, 60000, 512)
        on_disk, in_memory = self.assert_within("X.npy", "--target", "y_linear.npy", "--no-std-errors")
        self.assertLess(on_disk, in_memory)
        self.assert_within("X.npy", "X.npy", "--target", "x1", "--features", "x2,x3")

    def test_the_arrays_of_a_narrow_one_count_too(self):
        generate(self.folder, 4000000, 2)
        self.assert_within("X.npy", "--target", "y_logistic.npy", "--model", "logistic", "--robust")
        if "THALWEG_PICTURES:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text():
            self.assert_within("X.npy", "--target", "y_linear.npy", "--plot", "fit.png")

    def test_text(self):
        write_table(self.folder / "part.csv", 5000)
        with (self.folder / "t.csv").open("w") as table:
            table.writelines([(self.folder / "part.csv").read_text()] * 300)
        self.assert_within("t.csv", "--target", "y")


class Failures(OnDisk):
    def wait_until_mapped(self, process, name):
        while process.poll() is None:
            if name in Path(f"/proc/{process.pid}/maps").read_text():
                return
            time.sleep(0.002)

    def test_a_file_that_shrinks(self):
        generate(self.folder, 20000, 40)
        words = ["X.npy", "--target", "y_linear.npy", "--method", "sgd", "--epochs", "100000000"]
        with self.start(*words) as process:
            self.wait_until_mapped(process, "y_linear.npy")
            os.truncate(self.folder / "X.npy", 100000)
            output, message = process.communicate(timeout=HANG_SECONDS)
        self.assert_refused(
            subprocess.CompletedProcess([], process.returncode, output, message), "X.npy shrank"
        )

    def test_an_endless_device(self):
        self.assert_refused(self.fit("/dev/zero", "--target", "y"), "zeros")

    def test_no_temporary_file_outlives_a_kill(self):
        write_table(self.folder / "t.csv", 5000)
        words = ["t.csv", "--target", "y", "--memory", "1K", "--method", "sgd", "--epochs", "100000000"]
        with self.start(*words) as process:
            self.wait_until_mapped(process, str(self.temporary))
            process.kill()
        self.assertEqual((process.returncode, list(self.temporary.iterdir())), (-signal.SIGKILL, []))

    def test_a_temporary_file_that_cannot_grow(self):
        """The smaller limit stops the reading, and the larger one an array of the fit."""
        generate(self.folder, 20000, 2)
        write_table(self.folder / "t.csv", 5000)
        for size, words in [
            (1024, ["t.csv", "--target", "y"]),
            (100000, ["X.npy", "--target", "y_logistic.npy", "--model", "logistic"]),
        ]:

            def limit(size=size):
                signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
                resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

            done = self.fit(*words, "--memory", "1K", preexec_fn=limit)
            self.assert_refused(done, f"cannot write a temporary file in {self.temporary}", "TMPDIR")


if __name__ == "__main__":
    unittest.main()
