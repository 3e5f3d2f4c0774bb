import hashlib
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from blastkit import InputError
from blastkit.data import field

CONTENT = b"Distance (m),PPV (mm/s)\n100,5\n"
FILE = field.FieldFile(
    "shots.csv", "MIT", "owner/repo", "abc123", "a/shots.csv", hashlib.sha256(CONTENT).hexdigest()
)


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A loopback mirror with one file, whose path it returns, and an empty data folder."""
    path = tmp_path / "mirror" / "owner" / "repo" / "abc123" / "a" / "shots.csv"
    path.parent.mkdir(parents=True)
    path.write_bytes(CONTENT)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "mirror")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("BLASTKIT_DATA_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("BLASTKIT_DATA_DIR", str(tmp_path / "data"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        shots = field.FieldSet("Shots", "ppv", FILE, "one reading", "a test")
        monkeypatch.setattr(field, "FIELD_SETS", {"shots": shots})
        yield path
        server.shutdown()


def test_fetch_downloads_once_and_gives_credit(served, cli):
    assert "shots,absent" in cli("data", "list").stdout
    done = cli("data", "fetch")
    assert (done.exit_code, FILE.path.read_bytes()) == (0, CONTENT)
    assert "Credit: a test" in done.stderr
    served.unlink()
    assert cli("data", "fetch", "shots").exit_code == 0
    assert "shots,present" in cli("data", "list").stdout


def test_a_download_with_another_hash_is_not_kept(served, cli):
    served.write_bytes(b"something else")
    done = cli("data", "fetch")
    assert done.exit_code == 2 and "SHA256" in done.stderr
    assert list(field.data_folder().iterdir()) == []


def test_a_failed_download_says_where_to_put_the_file(served):
    with pytest.raises(InputError, match=r"could not be fetched.*shots\.csv"):
        field.fetch(replace(FILE, commit="gone"))


def test_a_users_file_of_the_same_name_is_never_overwritten(served):
    FILE.path.parent.mkdir()
    FILE.path.write_bytes(b"mine")
    with pytest.raises(InputError, match="not the published file"):
        field.fetch(FILE)
    assert FILE.path.read_bytes() == b"mine"


def test_reading_an_absent_set_downloads_nothing(served, cli):
    with pytest.raises(InputError, match="blastkit data fetch"):
        field.find_set("shots").read()
    assert cli("data", "fetch", "nonesuch").exit_code == 2
    assert not field.data_folder().exists()


def test_the_fragmentation_blasts_are_bundled():
    study = field.FIELD_SETS["fragmentation"].study()
    assert (len(study), study.table["site"].nunique(), study.synthetic) == (97, 10, False)


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("akdaglar_ppv", 88),
        ("brazil_ppv", 158),
        ("brazil_airblast", 158),
        ("granite_flyrock", 262),
        ("rc_columns", 447),
        ("seismograph_log", 128),
    ],
)
def test_each_pinned_file_reads_whole(field_file, monkeypatch, name, rows):
    found = field.FIELD_SETS[name]
    monkeypatch.setenv("BLASTKIT_DATA_DIR", str(field_file(found.file.name).parent))
    assert len(found.read().table) == rows
