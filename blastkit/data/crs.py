"""Coordinate systems: whether one suits a shot, and the way to and from the globe."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyproj

from blastkit.errors import InputError
from blastkit.vocabulary.units import convert

WGS84 = "EPSG:4326"
_MAX_SCALE_ERROR = 0.003
_MAX_NORTH_ERROR_DEG = 10
_AREA_MARGIN_DEG = 1


def parse_crs(text: str | pyproj.CRS) -> pyproj.CRS:
    """Any coordinate system, from its code."""
    try:
        return pyproj.CRS.from_user_input(text).to_2d()
    except pyproj.exceptions.CRSError:
        raise InputError(
            f"{text!r} is not a coordinate system. Give its code, such as EPSG:32723 for "
            "UTM zone 23 south."
        ) from None


@dataclass(frozen=True)
class CoordinateSystem:
    """A projected coordinate system. Positions are held in metres, whatever its own unit."""

    crs: pyproj.CRS

    @classmethod
    def named(cls, text: str) -> "CoordinateSystem":
        """The system with a code such as "EPSG:32723"."""
        if not (crs := parse_crs(text)).is_projected:
            raise InputError(
                f"{crs.name} is not a projected system. Name the system of the eastings and "
                "northings, such as UTM. Latitudes and longitudes need none."
            )
        return cls(crs)

    @classmethod
    def utm(cls, lon_deg: float, lat_deg: float) -> "CoordinateSystem":
        """The WGS 84 UTM zone of a place.

        >>> CoordinateSystem.utm(-43.4, -20.1).title
        'WGS 84 / UTM zone 23S (EPSG:32723)'
        """
        zone = int((lon_deg + 180) % 360 // 6) + 1
        return cls.named(f"EPSG:{(32600 if lat_deg >= 0 else 32700) + zone}")

    @property
    def title(self) -> str:
        """Its name and code."""
        code = self.crs.to_authority()
        return f"{self.crs.name} ({':'.join(code)})" if code else self.crs.name

    @property
    def unit(self) -> str:
        """The unit of its axes: "ft" for any kind of foot, else "m"."""
        return "ft" if "foot" in self.crs.axis_info[0].unit_name.casefold() else "m"

    def lon_lat(self, points_m: np.ndarray) -> np.ndarray:
        """WGS 84 longitude and latitude of each point."""
        # Undoes the reader's own conversion, so that survey feet come back as they were typed.
        points = convert(points_m, "m", self.unit)
        to_globe = pyproj.Transformer.from_crs(self.crs, WGS84, always_xy=True)
        return np.column_stack(to_globe.transform(*points.T))

    def project(self, points: np.ndarray, source: str = WGS84) -> np.ndarray:
        """Easting and northing in metres of points in another system."""
        to_grid = pyproj.Transformer.from_crs(parse_crs(source), self.crs, always_xy=True)
        return convert(np.column_stack(to_grid.transform(*points.T)), self.unit, "m")

    def has_datum_shift(self, position_m: Any) -> bool:
        """Whether a shift to WGS 84 is known here. Without one, places may be 100 m off."""
        lon, lat = self.lon_lat(np.array([position_m]))[0]
        # PROJ 9.4 finds nothing in an area of no size.
        here = pyproj.transformer.AreaOfInterest(lon, lat, min(lon + 1e-4, 180), lat + 1e-4)
        with warnings.catch_warnings(action="ignore"):  # that a finer grid could be downloaded
            known = pyproj.transformer.TransformerGroup(
                self.crs, WGS84, area_of_interest=here, allow_ballpark=False
            )
        return bool(known.transformers)

    def check(self, position_m: Any, file_units: set[str]) -> None:
        """Refuse a system in which distances or directions at the shot would come out wrong."""
        if wrong := file_units - {self.unit}:
            raise InputError(
                f"{self.title} is in {self.unit}, but positions are given in {min(wrong)}. "
                "Correct the headers' unit or the coordinate system."
            )
        step_m = 100
        steps = np.array([[0, 0], [0, step_m], [step_m, 0]])
        lon, lat = self.lon_lat(np.asarray(position_m) + steps).T
        if not (np.isfinite(lon).all() and self._covers(lon[0], lat[0])):
            raise InputError(
                f"The shot lies outside the area of {self.title}. Check the coordinate system, "
                "and that easting and northing are not swapped."
            )
        azimuths_deg, _, lengths_m = pyproj.Geod(ellps="WGS84").inv(
            lon[[0, 0]], lat[[0, 0]], lon[1:], lat[1:]
        )
        if (error := np.abs(lengths_m / step_m - 1).max()) > _MAX_SCALE_ERROR:
            raise InputError(
                f"{self.title} distorts distances at the shot by {error:.1%}. Use a local "
                "system, such as UTM."
            )
        if np.abs(azimuths_deg - [0, 90]).max() > _MAX_NORTH_ERROR_DEG:
            raise InputError(
                f"The axes of {self.title} do not point east and north at the shot, so bearings "
                "would be wrong. Use a system such as UTM."
            )

    def _covers(self, lon: float, lat: float) -> bool:
        if (area := self.crs.area_of_use) is None:
            return True
        margin = _AREA_MARGIN_DEG
        width = (area.east - area.west) % 360 or 360
        inside_lon = (lon - area.west + margin) % 360 <= width + 2 * margin
        return inside_lon and area.south - margin <= lat <= area.north + margin
