"""The Python blocks of each page run in order, in an empty folder, and its links lead somewhere.

A block that cannot run, such as one that needs the reader's own file, follows `<!-- not run -->`.
"""

import re
import sys
from pathlib import Path
from types import ModuleType

import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"(<!-- not run -->\s*)?^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def name(page):
    return str(page.relative_to(ROOT))


def examples(page):
    """Each block, after enough blank lines that a traceback gives its line in the page."""
    text = page.read_text(encoding="utf-8")
    return [
        "\n" * text.count("\n", 0, block.start(3)) + block[3]
        for block in BLOCK.finditer(text)
        if block[2] == "python" and not block[1]
    ]


def prose(page):
    return re.sub(r"`[^`\n]*\]\([^`\n]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=name)
def test_examples_run(page, tmp_path, monkeypatch):
    module = ModuleType("manual")  # Importable, so that a page's own classes can be pickled.
    monkeypatch.setitem(sys.modules, "manual", module)
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    for example in examples(page):
        exec(compile(example, str(page), "exec"), vars(module))
    plt.close("all")


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_to_files_and_headings_that_exist(page):
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
