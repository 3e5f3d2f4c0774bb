"""``python -m blastkit``."""

from blastkit.cli import main

if __name__ == "__main__":
    main()
