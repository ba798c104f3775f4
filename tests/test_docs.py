"""Every link between the manual's pages, and every mention of one in the code, leads somewhere."""

import re
from collections import Counter
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
FENCED = re.compile(r"^ *```.*?^ *```", re.DOTALL | re.MULTILINE)


def prose(page):
    return FENCED.sub("", page.read_text())


def links(page):
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    return [target for target in targets if not re.match(r"\w+:", target)]


@cache
def anchors(page):
    """The names that GitHub gives a page's headings."""
    headings = re.findall(r"^#+ (.+)", prose(page).lower(), re.MULTILINE)
    names = Counter(re.sub(r"\]\(.*?\)|[^\w -]", "", each).replace(" ", "-") for each in headings)
    return {f"{name}-{n}" if n else name for name, count in names.items() for n in range(count)}


def resolves(target, page):
    path, _, anchor = target.partition("#")
    found = page.parent / path if path else page
    return found.exists() and (not anchor or anchor in anchors(found))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_and_anchors_resolve(page):
    assert [target for target in links(page) if not resolves(target, page)] == []


def test_every_page_and_picture_is_linked_to():
    linked = {
        (page.parent / path).resolve()
        for page in PAGES
        for target in links(page)
        if (path := target.partition("#")[0])
    }
    assert {file.resolve() for file in ROOT.glob("docs/**/*.*")} - linked == set()


def test_the_pages_that_messages_and_comments_name_exist():
    folders = ("shared", "edge_agent", "services", "deploy", "tests", "benchmarks")
    files = [file for folder in folders for file in (ROOT / folder).rglob("*") if file.is_file()]
    named = {
        target.decode()
        for file in files
        if file.suffix != ".pyc"
        for target in re.findall(rb"docs/[\w-]+\.md(?:#[\w-]+)?", file.read_bytes())
    }
    assert named
    assert [target for target in named if not resolves(target, ROOT / "README.md")] == []
