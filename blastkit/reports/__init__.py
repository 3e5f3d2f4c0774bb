"""What an engineer hands in: the report, the map and the zones."""

from pathlib import Path

from blastkit.data.writer import to_csv
from blastkit.design.assessment import Assessment
from blastkit.files import write_whole
from blastkit.plots.design import themed_image, zone_map
from blastkit.reports.document import report_html
from blastkit.reports.exports import zones_dxf, zones_geojson, zones_kml

__all__ = ["report_html", "write_outputs", "zones_dxf", "zones_geojson", "zones_kml"]


def write_outputs(assessment: Assessment, folder: str | Path) -> list[Path]:
    """Write the report, verdicts, map and zone files, and return their paths.

    DXF needs the shot's position; GeoJSON and KML also its coordinate system. Where one cannot be
    written, a file of that name is removed, so that an earlier shot's zones cannot be mistaken
    for this one's.
    """
    map_png = themed_image(lambda: zone_map(assessment))
    placed, on_globe = assessment.shot is not None, assessment.grid is not None
    contents: dict[str, str | bytes | None] = {
        "report.html": report_html(assessment, map_png),
        "verdicts.csv": to_csv(assessment.table()),
        "map.png": map_png,
        "zones.geojson": zones_geojson(assessment) if on_globe else None,
        "zones.kml": zones_kml(assessment) if on_globe else None,
        "zones.dxf": zones_dxf(assessment) if placed else None,
    }
    for name, content in contents.items():
        if content is None:
            Path(folder, name).unlink(missing_ok=True)
        else:
            write_whole(Path(folder, name), content)
    return [Path(folder, name) for name, content in contents.items() if content is not None]
