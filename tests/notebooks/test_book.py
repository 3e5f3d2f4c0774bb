import json
import shutil

import pytest

from blastkit import InputError
from blastkit.files import DATA_DIR, write_whole
from blastkit.notebooks import cache
from blastkit.notebooks.book import build_book
from blastkit.notebooks.chapters import all_chapters
from blastkit.publish import site

pytestmark = pytest.mark.slow


@pytest.fixture
def build(tmp_path, monkeypatch):
    """Build with a one-line renderer; returns the names of the chapters that were executed."""

    def render(notebooks, _, out):
        for stem in ("index", *notebooks):
            write_whole(out / f"{stem}.html", stem)

    monkeypatch.setattr(site, "build_site", render)

    def run(chapters, profile="quick"):
        said = []
        build_book(chapters, profile, tmp_path / "html", said.append)
        return sorted(line.split(":")[0].strip() for line in said if line.startswith("  "))

    return run


def test_only_what_changed_runs_again(build, small_chapter, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "DATA_DIR", shutil.copytree(DATA_DIR, tmp_path / "data"))
    reads_data = "from blastkit.files import DATA_DIR\n(DATA_DIR / 'sungun_blasts.csv').read_text()"
    chapters = [small_chapter("01_a"), small_chapter("02_b", reads_data)]
    assert build(chapters) == ["a", "b"]
    assert json.loads((tmp_path / "html" / "results" / "a.json").read_text())["size"] == 2
    assert build(chapters) == []
    small_chapter("01_a", "edited = True")
    assert build(chapters) == ["a"]
    (tmp_path / "data" / "sungun_blasts.csv").write_text("changed")
    assert build(chapters) == ["b"]
    assert build(chapters[:1], "full") == ["a"]
    monkeypatch.setattr(cache, "code_digest", lambda: "other code")
    assert build(chapters[:1], "full") == ["a"]


def test_a_build_replaces_only_its_own_files_and_only_if_it_succeeds(
    build, small_chapter, tmp_path
):
    out = tmp_path / "html"
    write_whole(out / "thesis.docx", "mine")
    with pytest.raises(InputError, match="not a built book"):
        build([small_chapter("01_a")])
    (out / "thesis.docx").unlink()
    build([small_chapter("01_a")])
    write_whole(out / "CNAME", "mine")
    with pytest.raises(InputError, match="b stopped with ZeroDivisionError"):
        build([small_chapter("02_b", "1 / 0")])
    assert (out / "01_a.html").exists()
    build([small_chapter("02_b")])
    assert {p.name for p in out.glob("[!.]*")} == {"index.html", "02_b.html", "results", "CNAME"}


@pytest.mark.parametrize("chapter", all_chapters(), ids=lambda chapter: chapter.name)
def test_every_chapter_of_the_real_book_leaves_results(book_results, chapter):
    results = book_results(chapter.name)
    assert results["data"]["rows"] > 0 and isinstance(results["data"]["synthetic"], bool)
    assert results["scores"]
    assert all({"model", "split", "metric", "value"} <= set(row) for row in results["scores"])


@pytest.mark.parametrize("chapter", all_chapters(), ids=lambda chapter: chapter.name)
def test_no_page_shows_a_warning_or_a_path_of_this_machine(quick_book, chapter):
    page = (quick_book / "chapters" / f"{chapter.path.stem}.html").read_text(encoding="utf-8")
    assert "output stderr" not in page
    assert "site-packages" not in page and str(DATA_DIR) not in page
