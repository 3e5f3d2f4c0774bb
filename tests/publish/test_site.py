import re

import pytest
import yaml

from blastkit import read_table
from blastkit.files import DATA_DIR, SOURCE_ROOT
from blastkit.publish import site

PAGES = [page for page in (SOURCE_ROOT / "book").glob("*.md") if not page.name.startswith("_")]
STUDIES = {
    "flyrock_cv": "flyrock",
    "flyrock_trees": "flyrock",
    "ppv_knn": "ppv",
    "airblast_equations": "airblast",
    "rc_columns": None,
}


def test_every_page_is_in_the_contents():
    contents = yaml.safe_load((SOURCE_ROOT / "_toc.yml").read_text(encoding="utf-8"))
    listed = [
        entry["file"] for part in contents["parts"] for entry in part["chapters"] if "file" in entry
    ]
    assert sorted([contents["root"], *listed]) == sorted(page.stem for page in PAGES)


def test_every_link_to_a_chapter_names_a_real_one():
    """The build itself forgives these, since it may be given only some of the chapters."""
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    linked = set(re.findall(r"[`<]/?chapters/(\d\w+)[`>]", text))
    assert linked and linked <= {path.stem for path in (SOURCE_ROOT / "chapters").glob("*.py")}


@pytest.mark.parametrize(("chapter", "hazard"), STUDIES.items())
def test_every_column_of_a_template_is_understood(chapter, hazard):
    path = DATA_DIR / "templates" / f"{chapter}.csv"
    headers = path.read_text(encoding="utf-8").splitlines()[0].split(",")
    table = read_table(path, hazard)
    assert table.shape == (2, len(headers)) and not set(headers) & set(table)


@pytest.mark.slow
def test_a_warning_fails_the_build_and_a_missing_chapter_does_not(tmp_path, monkeypatch):
    root = tmp_path / "root"
    (root / "book" / "_static").mkdir(parents=True)
    for name in ("_config.yml", "book/_static/favicon.svg"):
        (root / name).write_bytes((SOURCE_ROOT / name).read_bytes())
    parts = [{"chapters": [{"glob": "chapters/*"}]}, {"chapters": [{"file": "other"}]}]
    files = {
        "_toc.yml": yaml.safe_dump({"format": "jb-book", "root": "index", "parts": parts}),
        "book/index.md": "# Title\n\n{doc}`A chapter <chapters/01_absent>`, {doc}`misspelt`",
        "book/other.md": "# Other",
    }
    for name, text in files.items():
        (root / name).write_text(text, encoding="utf-8")
    before = sorted(root.rglob("*"))
    monkeypatch.setattr(site, "SOURCE_ROOT", root)

    with pytest.raises(RuntimeError, match=r"index\.md:3: WARNING: .*'misspelt'") as raised:
        site.build_site({}, tmp_path / "work", tmp_path / "out")
    assert str(raised.value).count("WARNING") == 1
    assert not (tmp_path / "out").exists() and sorted(root.rglob("*")) == before
