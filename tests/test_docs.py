"""The examples in the README and the manual run, each page in an empty folder, and their links lead somewhere."""

import re
import shlex
import sys
from pathlib import Path

import pytest

from robosim_cli.app import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="([^"]+)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
WITH_EXAMPLES = [page for page in PAGES if re.search(r"^```(python|console)", page.read_text("utf-8"), re.MULTILINE)]


def exit_status(line, monkeypatch):
    monkeypatch.setattr(sys, "argv", shlex.split(line, comments=True))
    with pytest.raises(SystemExit) as ended:
        main()
    return ended.value.code


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for language, title, text in BLOCK.findall(page.read_text("utf-8")):
        if title:
            Path(title).parent.mkdir(parents=True, exist_ok=True)
            Path(title).write_text(text, "utf-8")
        elif language == "python":
            exec(compile(text, f"a block of {page.name}", "exec"), names)
        elif language == "console":
            for line in re.findall(r"^\$ (robosim .*)", text, re.MULTILINE):
                may_find_something = line.split()[1] in ("validate", "diff")
                assert exit_status(line, monkeypatch) in ((0, 1) if may_find_something else (0,)), line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text("utf-8"))):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == ["index.md"]


@pytest.mark.parametrize(
    "words",
    [
        *("Featherstone", "forward kinematics", "domain randomisation", "system identification"),
        *("reinforcement learning", "SIMD", "convex decomposition", "motion planning", "collision detection"),
    ],
)
def test_what_people_search_for_is_in_a_heading(words):
    assert any(re.search(f"^#+ .*{words}", page.read_text("utf-8"), re.MULTILINE | re.IGNORECASE) for page in PAGES)
