"""Install packages from conda-forge: ``install.py PREFIX DOWNLOADS SPEC...``."""

import asyncio
import sys
from pathlib import Path


async def install(prefix: Path, downloads: Path, specs: list[str]) -> None:
    """Solve an environment and link it into ``prefix``."""
    import rattler  # a dependency on Linux x86-64 only

    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]))
