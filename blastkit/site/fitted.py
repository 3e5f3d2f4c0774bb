"""Everything that a fit finds, which is also the format of ``site.json``."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from blastkit.errors import InputError
from blastkit.files import write_whole
from blastkit.site.law import PowerLaw
from blastkit.site.predictor import Predictor

FORMAT, VERSION = "blastkit site model", 1
MAX_BYTES = 5_000_000
RECORDED_STATIONS, NEW_LOCATIONS, NEW_BLASTS = "recorded stations", "new locations", "new blasts"


@dataclass(frozen=True)
class Score:
    """Held-out scores of one model in one situation, at 95% and in natural logs."""

    model: str
    split: str
    readings: int
    rmse_log: float
    coverage: float
    coverage_low: float
    coverage_high: float
    pinball: float


@dataclass(frozen=True)
class Fitted:
    """A fitted site model. The manual's page on site models describes each field."""

    hazard: Literal["ppv", "airblast", "flyrock"]
    target: Literal["ppv_mm_s", "pvs_mm_s", "aop_db", "flyrock_m"]
    source: str
    synthetic: bool
    data_hash: str
    readings: int
    blasts: int
    crs: str | None
    frequency_band_hz: tuple[float, float] | None
    longest_throw_m: float | None
    notes: list[str]
    scores: list[Score]
    ranges: dict[str, tuple[float, float]]
    bearings_deg: list[float]
    station_positions: dict[str, tuple[float, float, float]]
    law: PowerLaw
    predictor: Predictor
    fallback: Predictor | None
    flyrock_records: dict[str, list[float | None]] | None


@dataclass(frozen=True)
class _Header:
    format: str
    version: int


def save(fitted: Fitted, path: str | Path) -> None:
    """Write the file whole, with one top-level field to a line."""
    fields = {"format": FORMAT, "version": VERSION, **vars(fitted)}
    lines = (b'"%s": %s' % (name.encode(), msgspec.json.encode(v)) for name, v in fields.items())
    content = b"{\n" + b",\n".join(lines) + b"\n}\n"
    if len(content) > MAX_BYTES:
        raise InputError("The model would take more than 5 MB. Shorten the stations' names.")
    write_whole(path, content)


def is_site_model(path: Path) -> bool:
    """Whether a file says that it is a site model, of any version and in any state."""
    with path.open("rb") as stream:
        return FORMAT.encode() in stream.read(MAX_BYTES)


def load(path: str | Path) -> Fitted:
    """Read a file of numbers and text, checking every field's type."""
    path, remedy = Path(path), "Make one with `blastkit fit`."
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path.name} is over 5 MB, so it is not a site model. {remedy}")
    content = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
    try:
        header = msgspec.json.decode(content, type=_Header)
        if header.format == FORMAT and header.version == VERSION:
            return msgspec.json.decode(content, type=Fitted)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path.name} is not a whole site model ({error}). {remedy}") from error
    if header.format != FORMAT:
        raise InputError(f"{path.name} is not a site model. {remedy}")
    raise InputError(
        f"{path.name} has format version {header.version}, and this blastkit reads version "
        f"{VERSION}. Upgrade blastkit, or fit the model again."
    )
