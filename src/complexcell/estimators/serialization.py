"""The model file: an NPZ of the parameters, and a JSON text named `metadata`. No pickle."""

import json
from typing import Any

import numpy as np

from complexcell.errors import InputError
from complexcell.files import StrPath, load_arrays, save_arrays
lazy from complexcell.encoding.serialization import Json

FORMAT_VERSION = 4

Metadata = dict[str, Any]  # JSON, whose keys docs/python.md lists


def write_model(path: StrPath, arrays: dict[str, np.ndarray], metadata: Metadata) -> None:
    save_arrays(path, **arrays, metadata=json.dumps({"format_version": FORMAT_VERSION, **metadata}))


def read_model(path: StrPath) -> tuple[dict[str, np.ndarray], Metadata]:
    """In the present format, whichever it was written in."""
    arrays = load_arrays(path)
    try:
        metadata = json.loads(str(arrays.pop("metadata")))
        version = metadata["format_version"]
    except KeyError, TypeError, ValueError:
        raise InputError(
            f"{path} has no model metadata. To use plain arrays, pass them to `from_arrays`."
        ) from None
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this complexcell reads up to "
            f"{FORMAT_VERSION}. Upgrade complexcell."
        )
    if version < 2:  # it knew one recipe, and kept no counts of pixels and no log Z
        metadata["params"]["recipe"] = "paper"
        metadata |= dict.fromkeys(("settings", "n_rows", "log_partition"))
    if version < 3:  # it knew only complete rows of bits, and its mixture had no shares
        metadata |= dict.fromkeys(("dtypes", "columns", "reading"))
        if "pixel_counts" in arrays:
            arrays["pixel_totals"] = np.full(len(arrays["pixel_counts"]), metadata["n_rows"], float)
        if (fields := arrays.pop("landmarks", None)) is not None:
            arrays |= {
                "mixture_fields": fields,
                "mixture_shares": np.ones(len(fields)) / len(fields),
            }
    if "reading" in metadata:  # it had column types of its own, and no dialect
        reading = metadata.pop("reading")
        metadata["data_format"] = reading and _migrate_reading(reading)
    return arrays, metadata


def _migrate_reading(reading: dict[str, Json]) -> dict[str, Json]:
    names, columns = reading["names"], reading["each"] or []
    default_spellings = (
        ["False", "True"] if reading["dtype"] == "bool" else [str(reading["off"]), "1"]
    )
    notations = [
        {
            "decimal_marks": ".," if column["kind"] == "category" else "," * column["has_comma"],
            "spellings": column["spellings"],
        }
        for column in columns
    ]
    has_header = bool(names) and names[0] != "0"
    return {
        "shape": reading["shape"],
        "names": names,
        "unit_names": reading["units"],
        "array_dtype": reading["dtype"],
        "bit_spellings": reading["words"] or default_spellings,
        "notations": notations,
        "missing_markers": reading["missing"],
        "dialect": {"has_header": has_header, "is_transposed": True}
        if reading["transpose"]
        else None,
        "column_indices": reading["places"],
        "file_width": reading["width"],
        "id_names": reading["ids"],
        "preprocessing": reading["steps"],
        "is_documents": reading["is_documents"],
    }
