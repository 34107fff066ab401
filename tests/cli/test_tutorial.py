"""The tutorial's commands run, and draw the pictures that it shows."""

import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import BUILD, HANG_SECONDS, ROOT


class Tutorial(unittest.TestCase):
    def test_commands_draw_what_is_shown(self):
        shown = set(
            re.findall(r"\]\(tutorial/(.*?)\)", (ROOT / "docs/tutorial.md").read_text(encoding="utf-8"))
        )
        with tempfile.TemporaryDirectory() as folder:
            command = [ROOT / "scripts/run-tutorial", BUILD / "thalweg", folder]
            done = subprocess.run(
                command, capture_output=True, encoding="utf-8", timeout=HANG_SECONDS, check=False
            )
            self.assertEqual(done.returncode, 0, done.stderr)
            self.assertEqual({path.name for path in Path(folder).iterdir()}, shown)
        self.assertEqual({path.name for path in (ROOT / "docs/tutorial").iterdir()}, shown)


if __name__ == "__main__":
    unittest.main()
