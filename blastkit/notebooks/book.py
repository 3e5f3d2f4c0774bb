"""Build the book: execute the chapters that changed, side by side, then render the pages."""

import json
import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from time import monotonic

from filelock import FileLock
from joblib import cpu_count

from blastkit.errors import InputError
from blastkit.files import SOURCE_ROOT, write_whole
from blastkit.notebooks.cache import CachedChapter, code_digest, digest
from blastkit.notebooks.chapters import Chapter
from blastkit.notebooks.execution import Executor
from blastkit.progress import progress_bar

# Lists what a build put in its folder, so that the next replaces that and nothing else.
_MANIFEST = ".blastkit-book.json"


def build_book(
    chapters: Sequence[Chapter], profile: str, out: Path, report: Callable[[str], None]
) -> None:
    """Build the site in ``out``. Executed chapters are kept in a hidden folder beside it."""
    out = out.resolve()
    earlier = _read_manifest(out)
    cache_dir = out.with_name(f".{out.name}-cache")
    cache_dir.mkdir(parents=True, exist_ok=True)
    with FileLock(cache_dir / "lock"):
        cached = [CachedChapter(c, c.parameters(profile), cache_dir / profile) for c in chapters]
        _execute_stale(cached, report)

        sources = [path for name in ("book", "data") for path in (SOURCE_ROOT / name).rglob("*")]
        sources += [*SOURCE_ROOT.glob("_*.yml"), *(entry.notebook for entry in cached)]
        fingerprint = digest(sources, code_digest())
        if earlier["digest"] == fingerprint and all((out / n).exists() for n in earlier["files"]):
            report("The pages are up to date.")
            return
        report("Rendering the pages.")
        _move_into_place(_render(cached, cache_dir), out, fingerprint)


def _read_manifest(out: Path) -> dict:
    if (out / _MANIFEST).exists():
        return json.loads((out / _MANIFEST).read_text(encoding="utf-8"))
    if any(not path.name.startswith(".") for path in out.glob("*")):
        raise InputError(f"{out} holds files that are not a built book. Choose another --out.")
    return {"digest": None, "files": []}


def _execute_stale(cached: Sequence[CachedChapter], report: Callable[[str], None]) -> None:
    stale = [entry for entry in cached if not entry.is_current()]
    report(f"Executing {len(stale)} of {len(cached)} chapters.")
    cells = sum(len(entry.chapter.notebook().cells) for entry in stale)
    # The executor is left first, so that an error or Ctrl-C stops the other chapters at once.
    with (
        progress_bar(cells, "Cells") as bar,
        ThreadPoolExecutor(cpu_count()) as pool,
        Executor() as executor,
    ):

        def execute(entry: CachedChapter) -> str:
            started = monotonic()
            entry.store(executor.execute(entry.chapter, entry.parameters, bar.update))
            return f"  {entry.chapter.name}: {monotonic() - started:.0f} s"

        for finished in as_completed([pool.submit(execute, entry) for entry in stale]):
            bar.clear()
            report(finished.result())


def _render(cached: Sequence[CachedChapter], cache_dir: Path) -> Path:
    from blastkit.publish.site import build_site

    site = cache_dir / "site"
    shutil.rmtree(site, ignore_errors=True)
    notebooks = {entry.chapter.path.stem: entry.notebook for entry in cached}
    try:
        build_site(notebooks, cache_dir / "sphinx", site)
    except RuntimeError as error:
        raise InputError(str(error)) from error
    for entry in cached:
        write_whole(site / "results" / f"{entry.chapter.name}.json", entry.results.read_bytes())
        if entry.files.exists():
            shutil.copytree(entry.files, site / "downloads" / entry.chapter.name)
    return site


def _move_into_place(site: Path, out: Path, fingerprint: str) -> None:
    earlier = set(_read_manifest(out)["files"])
    files = sorted(p.relative_to(site).as_posix() for p in site.rglob("*") if p.is_file())
    write_whole(out / _MANIFEST, json.dumps({"digest": None, "files": sorted({*earlier, *files})}))
    for name in files:
        write_whole(out / name, (site / name).read_bytes())
    for stale in (out / name for name in earlier.difference(files)):
        if stale.resolve().is_relative_to(out):
            stale.unlink(missing_ok=True)
    write_whole(out / _MANIFEST, json.dumps({"digest": fingerprint, "files": files}))
    shutil.rmtree(site)
