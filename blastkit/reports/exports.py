"""The shot, its zones and its receivers as GeoJSON, KML and DXF."""

import io
import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from xml.etree import ElementTree

import ezdxf
import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry
from shapely.geometry.polygon import orient

from blastkit.design.assessment import Assessment
from blastkit.design.geometry import zone_around
from blastkit.errors import InputError
from blastkit.plots.design import HAZARD_COLOURS, VERDICT_STYLES
from blastkit.site.features import STATION_POSITION
from blastkit.units import convert

_SYNTHETIC = "SYNTHETIC DATA: not for a real blast"


class _Feature(NamedTuple):
    name: str
    shape: BaseGeometry
    colour: str
    properties: dict[str, Any]


def _features(assessment: Assessment) -> Iterator[_Feature]:
    if (shot := assessment.shot) is None:
        raise InputError(
            "Zones need the shot's position. Add its easting and northing to the plan."
        )
    mark = " (synthetic)" if assessment.synthetic else ""
    for zone in assessment.zones.itertuples():
        name = f"{zone.zone}: {assessment.units.text(zone.radius_m, 'm')}"
        name += " (beyond the records: may be too small)" if zone.doubt else ""
        about = {"kind": "zone", "hazard": zone.hazard, "radius_m": zone.radius_m}
        shape = zone_around(shot, zone.radius_m)
        yield _Feature(name + mark, shape, HAZARD_COLOURS[zone.hazard], about)
    about = {"kind": "shot", "verdict": assessment.verdict}
    yield _Feature(assessment.plan.name or "Shot", shot, "#000000", about)
    worst = assessment.worst_by_receiver
    placed = assessment.receivers.table.dropna(subset=list(STATION_POSITION))
    for number, row in placed.iterrows():
        verdict = worst.get(number, "not assessed")
        colour = VERDICT_STYLES.get(verdict, {"color": "#555555"})["color"]
        point = shapely.Point(*row[list(STATION_POSITION)])
        yield _Feature(row["receiver"], point, colour, {"kind": "receiver", "verdict": verdict})


def _on_globe(assessment: Assessment) -> list[_Feature]:
    if (grid := assessment.grid) is None:
        raise InputError("GeoJSON and KML need the shot's position and its coordinate system.")
    features = list(_features(assessment))
    shapes = shapely.transform([f.shape for f in features], lambda xy: grid.lon_lat(xy).round(8))
    return [
        feature._replace(shape=orient(shape) if shape.geom_type == "Polygon" else shape)
        for feature, shape in zip(features, shapes, strict=True)
    ]


def zones_geojson(assessment: Assessment) -> str:
    """An RFC 7946 feature collection, in WGS 84 longitude and latitude."""
    features = [
        {
            "type": "Feature",
            "properties": {"name": f.name, **f.properties, "synthetic": assessment.synthetic},
            "geometry": shapely.geometry.mapping(f.shape),
        }
        for f in _on_globe(assessment)
    ]
    return json.dumps({"type": "FeatureCollection", "features": features}, allow_nan=False) + "\n"


def zones_kml(assessment: Assessment) -> str:
    """A KML 2.2 document."""

    def add(parent: ElementTree.Element, path: str, text: str | None = None) -> ElementTree.Element:
        for tag in path.split("/"):
            parent = ElementTree.SubElement(parent, tag)
        parent.text = text
        return parent

    root = ElementTree.Element("kml", xmlns="http://www.opengis.net/kml/2.2")
    document = add(root, "Document")
    add(document, "name", _SYNTHETIC if assessment.synthetic else "Blast zones")
    for name, shape, colour, properties in _on_globe(assessment):
        placemark = add(document, "Placemark")
        add(placemark, "name", name)
        add(placemark, "description", properties.get("verdict"))
        style, blue_green_red = add(placemark, "Style"), colour[5:7] + colour[3:5] + colour[1:3]
        for part, alpha in (("IconStyle", "ff"), ("LineStyle", "ff"), ("PolyStyle", "1a")):
            add(style, f"{part}/color", alpha + blue_green_red)
        # The default balloon would show the name as HTML.
        add(style, "BalloonStyle/text", "$[description]")
        polygon = shape.geom_type == "Polygon"
        points = shapely.get_coordinates(shape.exterior if polygon else shape)
        path = "Polygon/outerBoundaryIs/LinearRing" if polygon else shape.geom_type
        add(placemark, f"{path}/coordinates", " ".join(f"{x:.8f},{y:.8f}" for x, y in points))
    ElementTree.indent(root)
    return ElementTree.tostring(root, "utf-8", xml_declaration=True).decode("utf-8") + "\n"


def zones_dxf(assessment: Assessment) -> str:
    """A drawing in the plan's own coordinates, with a layer for each kind of thing."""
    unit = assessment.plan.coordinate_unit
    codes = {"m": ezdxf.units.M, "ft": ezdxf.units.FT}
    drawing = ezdxf.new("R2010", units=codes.get(unit, 0))
    space = drawing.modelspace()
    height = convert(max([100, *assessment.zones["radius_m"]]) / 80, "m", unit)
    for name, shape, colour, properties in _features(assessment):
        layer = properties.get("hazard", properties["kind"]).upper()
        if layer not in drawing.layers:
            drawing.layers.add(layer)
        style: dict[str, Any] = {"layer": layer}
        if properties["kind"] != "shot":  # which keeps the colour that shows on any background
            style["true_color"] = int(colour[1:], 16)
        polygon = shape.geom_type == "Polygon"
        points = convert(shapely.get_coordinates(shape.exterior if polygon else shape), "m", unit)
        if len(points) == 1:
            space.add_point(points[0], dxfattribs=style)
        else:
            space.add_lwpolyline(
                points[:-1] if polygon else points, close=polygon, dxfattribs=style
            )
        top = points[np.argmax(points[:, 1])]
        space.add_text(_dxf_text(name), height=height, dxfattribs=style).set_placement(top)
        if properties["kind"] == "shot":
            drawing.set_modelspace_vport(200 * height, top)
            if assessment.synthetic:
                below = top - [0, 3 * height]
                space.add_text(_SYNTHETIC, height=height, dxfattribs=style).set_placement(below)
    text = io.StringIO()
    drawing.write(text)
    return text.getvalue()


def _dxf_text(text: str) -> str:
    """Break up what CAD programs read as codes: %%c, %<field>%, \\U+0041 and ^J."""
    return re.sub(r"%(?=[%<])|\\(?=[UMum]\+)|\^", r"\g<0> ", text[:120])
