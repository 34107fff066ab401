"""--plot: the files, and what is refused. The figures' contents are tested in C."""

import struct
import subprocess
import unittest
import zlib
from xml.etree import ElementTree

from harness import BUILD, EXAMPLES, LINE, TestCase, fit, minimize, minimize_json, run

VALLEY = ["100*(y - x^2)^2 + (1 - x)^2", "--start", "x=-1.2,y=1"]

# Each with its exit code.
AWKWARD = [
    (0, "minimize", "x^2 + y^2"),
    (0, "minimize", "0*x + 0*y", "--skip-curvature"),
    (0, "minimize", "x^2 + y^2", "--bounds", "x=1:1,y=2:2"),
    (0, "minimize", "x*log(x) + y*log(y)", "--start", "x=3,y=0.01"),
    (0, "minimize", "1e-300*((x*1e150 - 1)^2 + (y/1e150 - 1)^2)", "--start", "x=3e-150,y=2e150"),
    (0, "minimize", "(`温度` - 1)^2 + (`שלום` - 2)^2 + 0*`<b>&amp;`", "--bounds", "`<b>&amp;`=0:0"),
    (0, "minimize", EXAMPLES / "chain.opt"),
    (0, "minimize", "x*sin(x)", "--bounds", "x=0:20", "--global"),
    (1, "minimize", "x^4 + y^4", "--start", "x=2,y=1", "--learning-rate", "0.3"),
    (1, "minimize", "x^3", "--start", "x=-1", "--method", "newton"),
    (1, "minimize", "x + y + z"),
    (1, "minimize", "x^2", "--subject-to", "x >= 1", "--subject-to", "x <= 0"),
    (0, "analyze", "tan(x)", "--bounds", "x=-5:5"),
    (0, "analyze", "1/(x*y)", "--at", "x=1,y=1"),
    (0, "analyze", "x*y*z"),
]


class Pictures(TestCase):
    def test_the_formats_are_one_drawing(self):
        folder = self.scratch_folder()
        for name in ("a.svg", "a.PNG", "a.pdf"):
            done = minimize(*VALLEY, "--plot", folder / name)
            self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertEqual(sorted(path.name for path in folder.iterdir()), ["a.PNG", "a.pdf", "a.svg"])
        width, height = map(int, ElementTree.parse(folder / "a.svg").getroot().get("viewBox").split()[2:])
        png = (folder / "a.PNG").read_bytes()
        self.assertEqual((png[1:4], struct.unpack(">II", png[16:24])), (b"PNG", (2 * width, 2 * height)))
        self.assertEqual(zlib.crc32(png[37:-16]).to_bytes(4, "big"), png[-16:-12])
        rows = zlib.decompress(png[41:-16])
        self.assertEqual((len(rows), rows[:4]), (2 * height * (1 + 6 * width), b"\0\xff\xff\xff"))
        self.assertRegex((folder / "a.pdf").read_bytes(), rb"(?s)\A%PDF-.*%%EOF\n\Z")

    def test_a_picture_does_not_change_the_answer(self):
        drawn = minimize_json(*VALLEY, "--plot", self.scratch_folder() / "a.svg")
        self.assertEqual({**drawn, "seconds": 0}, {**minimize_json(*VALLEY), "seconds": 0})

    def test_awkward_problems_give_small_whole_files(self):
        path = self.scratch_folder() / "a.svg"
        for code, *words in AWKWARD:
            with self.subTest(words):
                done = run(*words, "--plot", path)
                self.assertEqual(done.returncode, code, done.stderr)
                self.assertNotIn("Pango", done.stderr)
                self.assertGreater(len(list(ElementTree.parse(path).iter())), 50)
                self.assertLess(path.stat().st_size, 1e6)
                path.unlink()

    def test_a_long_run_is_thinned(self):
        path = self.scratch_folder() / "a.html"
        words = ["--learning-rate", "1e-5", "--max-iter", "200000", "--report", path]
        self.assertEqual(minimize_json(*VALLEY, *words)["iterations"], 200000)
        self.assertIn("data-step='200000'", path.read_text(encoding="utf-8"))
        self.assertLess(path.stat().st_size, 1e6)

    def test_a_bad_file_is_refused_before_the_input_is_read(self):
        folder = self.scratch_folder()
        (folder / "taken.svg").mkdir()
        for option, name, phrase in [
            ("--plot", "a.jpg", ".svg, .png or .pdf"),
            ("--plot", "a.html", "--report"),
            ("--plot", "absent/a.svg", "cannot write"),
            ("--plot", "taken.svg", "cannot write"),
            ("--report", "a.svg", ".html"),
            ("--report", "absent/a.html", "cannot write"),
        ]:
            for words in (["minimize", "x +"], ["analyze", "x +"], ["fit", "absent.csv", "--target", "y"]):
                self.assert_refused(run(*words, option, name, cwd=folder), phrase)

    def test_bad_input_leaves_an_old_picture_alone(self):
        path = self.scratch_folder() / "a.svg"
        path.write_text("old")
        self.assert_refused(fit(LINE, "--features", "absent", "--plot", path), "absent")
        self.assertEqual([each.read_text() for each in path.parent.iterdir()], ["old"])

    def test_only_the_canvas_needs_cairo(self):
        for name in ("thalweg", "libthalweg.so"):
            needs = subprocess.run(["ldd", BUILD / name], capture_output=True, encoding="utf-8", check=True)
            self.assertNotRegex(needs.stdout, "cairo|pango|glib")


if __name__ == "__main__":
    unittest.main()
