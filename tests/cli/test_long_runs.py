"""Ctrl-C, --max-time and the progress bar. A test waits for a sign from the program, and times nothing."""

import contextlib
import csv
import os
import pty
import select
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path
from subprocess import PIPE

from harness import HANG_SECONDS, LINE, ODDS, THALWEG, TestCase, generate, parse

# A deliberately slow way to fit: some 10^12 operations on one thread.
SLOW_FIT = [
    "fit", "X.npy", "--target", "y_logistic.npy", "--model", "logistic", "--method", "qr", "--threads", "1",
    "--json",
]  # fmt: skip
# Some 10^12 tiny steps.
SLOW_SEARCH = [
    "minimize", "-", "--method", "gd", "--learning-rate", "1e-9", "--max-iter", "2e9", "--json",
    "--trace", "path.csv",
]  # fmt: skip
WIDE_BOWL = "var x[1..100000] = 1\nminimize sum(i in 1..100000, cosh(x[i]))\n"
FIT_FROM_PIPE = ["fit", "-", "--target", "y", "--json"]
ERASE_LINE = "\r\x1b[K"
BAR = r"\[[#.]{24}\] +\d+%"
PAST_FIRST_DRAW_SECONDS = 0.7  # the bar waits half a second
MORE_THAN_A_PIPE_HOLDS = "x,y\n" + "1,2\n2,3\n3,5\n" * 400_000


class Terminal:
    def __init__(self):
        self.screen, self.device = pty.openpty()
        self.shown = ""

    def read(self):
        """Waits for more output. False once the program has ended."""
        assert select.select([self.screen], [], [], HANG_SECONDS)[0], "the program hangs"
        with contextlib.suppress(OSError):
            self.shown += os.read(self.screen, 4096).decode()
            return True
        return False

    def read_to_end(self):
        while self.read():
            pass
        os.close(self.screen)
        return self.shown


class LongRuns(TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = folder.name
        generate(cls.folder, 30_000, 1500)

    def start(self, *words, stderr=PIPE, term="xterm"):
        process = subprocess.Popen(
            [*THALWEG, *words],
            cwd=self.folder,
            env={**os.environ, "TERM": term},
            stdin=PIPE,
            stdout=PIPE,
            stderr=stderr,
            encoding="utf-8",
        )
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def start_on_terminal(self, *words, **options):
        terminal = Terminal()
        process = self.start(*words, stderr=terminal.device, **options)
        os.close(terminal.device)
        return process, terminal

    def begin_reading(self, process):
        """Returns once the program is surely reading."""
        process.stdin.write(MORE_THAN_A_PIPE_HOLDS)
        process.stdin.flush()

    def test_ctrl_c_during_a_fit_gives_the_best_point(self):
        process, terminal = self.start_on_terminal(*SLOW_FIT)
        terminal.read()
        self.assertRegex(terminal.shown, BAR)
        process.send_signal(signal.SIGINT)
        answer = parse(process.communicate(timeout=HANG_SECONDS)[0])
        self.assertEqual(
            (process.returncode, answer["status"], len(answer["terms"])), (130, "interrupted", 1501)
        )
        self.assertIsInstance(answer["terms"][0]["estimate"], float)
        self.assertIn(f"{ERASE_LINE}thalweg: interrupted: {answer['reason']}", terminal.read_to_end())

    def test_ctrl_c_during_a_search_gives_the_best_point_and_its_trace(self):
        process, terminal = self.start_on_terminal(*SLOW_SEARCH)
        process.stdin.write(WIDE_BOWL)
        process.stdin.close()
        terminal.read()
        self.assertRegex(terminal.shown, r"iteration [\d,]+  objective \d")
        trace = Path(self.folder, "path.csv")
        self.assertFalse(trace.exists())
        process.send_signal(signal.SIGINT)
        answer = parse(process.stdout.read())
        self.assertEqual((process.wait(HANG_SECONDS), answer["status"]), (130, "interrupted"))
        rows = list(csv.DictReader(trace.read_text().splitlines()))
        self.assertEqual(len(rows), answer["iterations"] + 1)
        self.assertEqual(float(rows[-1]["x[1]"]), answer["x"]["x[1]"])
        self.assertIn(f"thalweg: interrupted: {answer['reason']}", terminal.read_to_end())
        trace.unlink()

    def test_max_time_ends_a_search(self):
        process = self.start(*SLOW_SEARCH[:-2], "--max-time", "0.1")
        answer = parse(process.communicate(WIDE_BOWL, timeout=HANG_SECONDS)[0])
        self.assertEqual((process.returncode, answer["status"], len(answer["x"])), (1, "limit", 100_000))

    def test_a_second_ctrl_c_ends_the_program(self):
        process, terminal = self.start_on_terminal(*SLOW_FIT)
        terminal.read()
        for _ in range(HANG_SECONDS):  # nobody reads its long answer, so it cannot end by itself
            process.send_signal(signal.SIGINT)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.3)
                break
        self.assertEqual(process.returncode, 130)
        self.assertTrue(terminal.read_to_end().endswith("thalweg: interrupted\r\n"))

    def test_ctrl_c_while_reading_ends_at_once(self):
        process = self.start(*FIT_FROM_PIPE)
        self.begin_reading(process)
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(HANG_SECONDS), 130)
        self.assertEqual(process.communicate(), ("", "thalweg: interrupted\n"))

    def test_max_time_gives_the_best_point_and_no_bar_in_a_pipe(self):
        process = self.start(*SLOW_FIT, "--max-time", str(PAST_FIRST_DRAW_SECONDS))
        output, messages = process.communicate(timeout=HANG_SECONDS)
        answer = parse(output)
        self.assertEqual((process.returncode, answer["status"], len(answer["terms"])), (1, "limit", 1501))
        self.assertEqual(messages, f"thalweg: limit: {answer['reason']}\n")

    def test_max_time_counts_the_reading(self):
        process = self.start(*FIT_FROM_PIPE, "--model", "logistic", "--max-time", "0.2")
        process.stdin.write(ODDS + "0,no\n" * 100_000)
        process.stdin.flush()
        time.sleep(0.3)
        self.assertEqual(parse(process.communicate(timeout=HANG_SECONDS)[0])["status"], "limit")

    def test_slow_reading_shows_a_bar_that_is_then_erased(self):
        process, terminal = self.start_on_terminal(*FIT_FROM_PIPE)
        self.begin_reading(process)
        time.sleep(PAST_FIRST_DRAW_SECONDS)
        process.communicate(LINE.removeprefix("x,y\n"), timeout=HANG_SECONDS)
        shown = terminal.read_to_end()
        self.assertRegex(shown, f"(?i){BAR}.*(read|pars)")
        self.assertTrue(shown.endswith(ERASE_LINE))

    def test_no_bar_when_quiet_or_on_a_dumb_terminal(self):
        for words, term in ((["--quiet"], "xterm"), ([], "dumb")):
            with self.subTest(term):
                limit = ["--max-time", str(PAST_FIRST_DRAW_SECONDS)]
                process, terminal = self.start_on_terminal(*SLOW_FIT, *limit, *words, term=term)
                process.communicate(timeout=HANG_SECONDS)
                self.assertRegex(terminal.read_to_end(), r"\Athalweg: limit: [^\r]*\r\n\Z")


if __name__ == "__main__":
    unittest.main()
