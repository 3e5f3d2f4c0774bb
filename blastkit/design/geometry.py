"""Where a shot lies: distances and zones from its outline, and its place on the globe."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyproj
import shapely
from shapely.geometry.base import BaseGeometry

from blastkit.errors import InputError
from blastkit.laws.scaling import bearing_deg
from blastkit.units import convert

_QUARTER_SEGMENTS = 32
_MAX_SHOT_SIZE_M = 3_000
_MAX_SCALE_ERROR = 0.003
_MAX_NORTH_ERROR_DEG = 10
_AREA_MARGIN_DEG = 1


def footprint(outline_m: np.ndarray) -> BaseGeometry:
    """A point, line or polygon; points that do not run round a shape give their convex hull."""
    if (size_m := np.hypot(*np.ptp(outline_m, axis=0))) > _MAX_SHOT_SIZE_M:
        raise InputError(f"The plan's corners lie {size_m:,.0f} m apart. Check its coordinates.")
    if len(np.unique(outline_m, axis=0)) > 2 and (polygon := shapely.Polygon(outline_m)).is_valid:
        return polygon
    return shapely.MultiPoint(outline_m).convex_hull


def paths_to(shot: BaseGeometry, places_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Horizontal distance and bearing from the nearest point of a shot to each place."""
    lines = shapely.shortest_line(shot, shapely.points(places_m))
    start, end = shapely.get_coordinates(lines).reshape(-1, 2, 2).transpose(1, 2, 0)
    return np.hypot(*(end - start)), bearing_deg(*(end - start))


def zone_around(shot: BaseGeometry, radius_m: float) -> BaseGeometry:
    """Everything within a distance of a shot. Its straight edges stay outside the true arc."""
    # At a corner, one edge can span up to one and a half of the usual steps.
    half_step = 1.5 * np.pi / (4 * _QUARTER_SEGMENTS)
    return shot.buffer(radius_m / np.cos(half_step), quad_segs=_QUARTER_SEGMENTS)


@dataclass(frozen=True)
class Grid:
    """A projected coordinate system. Positions are held in metres, whatever its own unit."""

    crs: pyproj.CRS

    @classmethod
    def named(cls, text: str) -> "Grid":
        """The system with a code such as "EPSG:32723"."""
        try:
            crs = pyproj.CRS.from_user_input(text).to_2d()
        except pyproj.exceptions.CRSError:
            raise InputError(
                f"{text!r} is not a coordinate system. Give its code, such as EPSG:32723 for "
                "UTM zone 23 south."
            ) from None
        if not crs.is_projected:
            raise InputError(
                f"{crs.name} is not a projected system. Give positions as eastings and northings, "
                "such as UTM, and name that system."
            )
        return cls(crs)

    @property
    def title(self) -> str:
        """Its name and code."""
        code = self.crs.to_authority()
        return f"{self.crs.name} ({':'.join(code)})" if code else self.crs.name

    @property
    def unit(self) -> str:
        """ "ft" for any kind of foot, else "m"."""
        return "ft" if "foot" in self.crs.axis_info[0].unit_name.casefold() else "m"

    def lon_lat(self, points_m: np.ndarray) -> np.ndarray:
        """WGS 84 longitude and latitude of each point."""
        # Undoes the reader's own conversion, so that survey feet come back as they were typed.
        points = convert(points_m, "m", self.unit)
        to_globe = pyproj.Transformer.from_crs(self.crs, "EPSG:4326", always_xy=True)
        return np.column_stack(to_globe.transform(*points.T))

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
