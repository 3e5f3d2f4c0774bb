import subprocess
import sys


def test_help_lists_the_commands_without_loading_the_scientific_libraries():
    command = [sys.executable, "-X", "importtime", "-m", "blastkit", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    for name in "book lab run check fit predict charge comply assess data".split():  # noqa: SIM905
        assert f"\n  {name} " in done.stdout
    assert "numpy" not in done.stderr
