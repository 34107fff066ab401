"""No accident damages a file that was there: not a full disk, a closed stream, a kill or a clash of names."""

import os
import resource
import signal
import subprocess
import unittest

from arrays import npy
from harness import BUILD, HANG_SECONDS, LINE, LONGLEY, THALWEG, TestCase, fit, minimize, run

HAS_PICTURES = any(BUILD.glob("libthalweg-cairo*"))
OUTPUTS = {"--save": "m.json", "--trace": "t.csv"} | (
    {"--plot": "p.png", "--report": "r.html"} if HAS_PICTURES else {}
)
ALL_OUTPUTS = [word for pair in OUTPUTS.items() for word in pair]
LONG_DESCENT = ["--method", "gd", "--line-search", "exact", "--max-iter", "30"]
LARGEST_FILE = 1024  # Clang's OpenMP needs a file of this size for itself
MANY_ROWS = "x,y\n" + "1,2\n" * 5_000_000  # more than a pipe holds, and than predict reads at once


class Outputs(TestCase):
    def setUp(self):
        self.folder = self.scratch_folder()
        self.model = self.scratch_folder() / "line.json"
        fit(LINE, "--save", self.model)
        for name in OUTPUTS.values():
            (self.folder / name).write_text("old")
        self.before = self.contents()

    def contents(self):
        return {path.name: path.read_bytes() for path in self.folder.iterdir()}

    def test_a_full_disk(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (LARGEST_FILE, LARGEST_FILE))

        longley = ["fit", LONGLEY, "--target", "employed"]
        commands = [[*longley, option, name] for option, name in OUTPUTS.items() if option != "--trace"]
        commands += [[*longley, *LONG_DESCENT, "--trace", "t.csv"]]
        commands += [["predict", self.model, "-", "--output", "t.csv"]]
        for words in commands:
            with self.subTest(words[-2]):
                done = run(*words, table=MANY_ROWS[:4000], cwd=self.folder, preexec_fn=limit)
                self.assertEqual(done.returncode, 2)
                self.assertRegex(done.stderr, f"{words[-1]}.*File too large")
                self.assertEqual(self.contents(), self.before)

    def test_a_full_device_fails_only_its_own_output(self):
        done = fit(LINE, "--trace", "/dev/full", "--save", "m.json", cwd=self.folder)
        self.assertEqual(done.returncode, 2)
        self.assertIn("cannot write /dev/full", done.stderr)
        self.assertEqual((self.folder / "m.json").read_text(), self.model.read_text())

    def test_a_closed_pipe_comes_after_the_files(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        self.assertEqual(fit(LINE, *ALL_OUTPUTS, cwd=self.folder, stdout=writer).returncode, -signal.SIGPIPE)
        self.assertNotIn(b"old", self.contents().values())
        self.assertEqual((self.folder / "m.json").read_text(), self.model.read_text())

    def test_no_message_lands_in_a_file_when_standard_error_is_closed(self):
        table = "A title\n\nx,z\n2,0\n2,1\n"
        self.assertIn("note", run("predict", self.model, "-", table=table).stderr)
        words = ["predict", self.model, "-", "--output", "t.csv"]
        run(*words, table=table, cwd=self.folder, preexec_fn=lambda: os.close(2))
        self.assertEqual((self.folder / "t.csv").read_text(), "prediction\n5.0\n5.0\n")

    def test_a_kill(self):
        fitting = ["fit", "-", "--target", "y", *ALL_OUTPUTS]
        for words in (fitting, ["predict", self.model, "-", "--output", "t.csv"]):
            with (
                self.subTest(words[0]),
                subprocess.Popen([*THALWEG, *words], stdin=subprocess.PIPE, cwd=self.folder) as process,
            ):
                process.stdin.write(MANY_ROWS.encode())
                process.stdin.flush()
                process.kill()
                self.assertEqual(process.wait(HANG_SECONDS), -signal.SIGKILL)
                self.assertLessEqual(self.before.items(), self.contents().items())

    def test_an_output_replaces_no_input_and_no_other_output(self):
        (self.folder / "y.npy").write_bytes(npy([1, 2, 3, 5, 4]))
        (self.folder / "link").symlink_to("m.json")
        before = self.contents()
        for words, phrase in [
            (["--save", "new", "--trace", "./new"], "two outputs"),
            (["--save", "m.json", "--trace", "link"], "two outputs"),
            (["--checkpoint", "new", "--save", "new"], "the checkpoint"),
            (["--checkpoint", "new", "--trace", self.folder / "new"], "the checkpoint"),
            (["--weights", "y.npy", "--save", "y.npy"], "the input"),
        ]:
            with self.subTest(words):
                self.assert_refused(fit(LINE, *words, cwd=self.folder), phrase)
        done = minimize("x^2", "--warm-start", "m.json", "--trace", "m.json", cwd=self.folder)
        self.assert_refused(done, "the input")
        self.assertEqual(self.contents(), before)


if __name__ == "__main__":
    unittest.main()
