"""The shell's completion, which reads the program's help and its refusals."""

import subprocess
import unittest

from harness import BUILD, ROOT, THALWEG

SCRIPT = """
source "$1"; shift
COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
_thalweg; echo "${COMPREPLY[@]}"
"""


def complete(*words):
    command = ["bash", "-c", SCRIPT, "bash", ROOT / "scripts/completion.bash", BUILD / "thalweg", *words]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout.split()


@unittest.skipIf(len(THALWEG) > 1, "the shell cannot start an emulated program")
class Completion(unittest.TestCase):
    def test_commands(self):
        self.assertEqual(complete(""), ["fit", "predict", "minimize", "analyze"])

    def test_options_of_that_command(self):
        self.assertEqual(complete("fit", "--tar"), ["--target"])
        self.assertEqual(complete("minimize", "--tar"), [])

    def test_choices(self):
        self.assertEqual(complete("fit", "--model", "l"), ["linear", "logistic"])
        self.assertEqual(complete("fit", "--method", "q"), ["qr"])
        self.assertEqual(complete("minimize", "--method", "ne"), ["newton", "nelder-mead"])

    def test_anything_else_is_left_to_the_shell(self):
        for previous in ("--save", "--json", "--threads"):
            self.assertEqual(complete("fit", previous, ""), [])


if __name__ == "__main__":
    unittest.main()
