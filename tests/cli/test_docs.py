"""The manual leads to every public function, and its links lead somewhere."""

import re
import unittest

from harness import ROOT

PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/*.md"))]


def text_of(path):
    return path.read_text(encoding="utf-8")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", text_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Docs(unittest.TestCase):
    def test_the_index_has_every_header_and_function(self):
        rows = text_of(ROOT / "docs/library.md").split("## Index")[1].splitlines()
        for header in set(ROOT.glob("include/thalweg/*.h")) - {ROOT / "include/thalweg/thalweg.h"}:
            row = "".join(row for row in rows if f"/{header.name})" in row)
            self.assertTrue(row, header.name)
            for function in re.findall(r"^TW_API [^(]*\b(tw_\w+)\(", text_of(header), re.MULTILINE):
                self.assertIn(f"`{function}`", row)

    def test_the_map_has_every_folder(self):
        listed = re.findall(r"^\| `src/(\w+)`", text_of(ROOT / "docs/architecture.md"), re.MULTILINE)
        self.assertCountEqual(listed, [folder.name for folder in (ROOT / "src").iterdir()])

    def test_links(self):
        for page in PAGES:
            for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", text_of(page)):
                with self.subTest(page=page.name, path=path, anchor=anchor):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    self.assertTrue(not anchor or anchor in anchors(target))


if __name__ == "__main__":
    unittest.main()
