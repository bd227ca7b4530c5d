"""GeoJSON (RFC 7946): a feature for each record, with no geometry where there is no position."""

from pathlib import Path

import msgspec

from cottonscout.exports.job import Job


def write(job: Job, path: Path) -> int:
    catalogue, written = job.log.catalogue(), 0
    with path.open("wb") as stream:
        stream.write(b'{"type":"FeatureCollection","features":[')
        for record in job.records():
            # Map programs make a column of each property, so these stay flat.
            properties = record.to_dict() | {"weak_evidence": catalogue.is_weak(record)}
            properties |= {f"p_{name}": share for name, share in record.answer.probabilities.items()}
            del properties["probabilities"], properties["stages_ms"]
            point = [properties.pop("longitude"), properties.pop("latitude")]
            geometry = {"type": "Point", "coordinates": point} if record.position else None
            feature = {"type": "Feature", "id": record.id, "geometry": geometry, "properties": properties}
            stream.write((b",\n" if written else b"\n") + msgspec.json.encode(feature))
            written += 1
        stream.write(b"\n]}\n")
    return written
