"""Finding image files, and reading one."""

import os
import re
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from complexcell.errors import InputError

FORMATS = ("AVIF", "BMP", "GIF", "JPEG", "JPEG2000", "PCX", "PNG", "PPM", "TGA", "TIFF", "WEBP")
MAX_PIXELS = 80_000_000
_SUFFIXES = {suffix for suffix, name in Image.registered_extensions().items() if name in FORMATS}
_LITTER = ("thumbs.db", "desktop.ini")


def list_visible(directory: Path) -> list[Path]:
    """What a folder holds, without the litter of file managers, and with 2 before 10."""

    def order(name: str) -> tuple[list[str | int], str]:
        parts = re.split(r"(\d+)", name.casefold())
        return [int(part) if i % 2 else part for i, part in enumerate(parts)], name

    names = [entry.name for entry in os.scandir(directory)]
    kept = [n for n in names if not n.startswith((".", "__MACOSX")) and n.lower() not in _LITTER]
    return [directory / name for name in sorted(kept, key=order)]


def is_image(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


def find_files(path: Path, above: tuple[Path, ...] = ()) -> list[Path]:
    """The file itself, or every file below the folder."""
    if not path.is_dir():
        return [path]
    if (real := path.resolve()) in above:  # a link that leads back up
        return []
    return [file for child in list_visible(path) for file in find_files(child, (*above, real))]


def read_image(path: str) -> np.ndarray:
    """Grey levels at the file's depth, upright, with an alpha channel if it has transparency."""
    with open_image(path) as image:
        if image.mode[0] not in "IF":  # Pillow's conversion would clip deeper levels
            return np.asarray(image.convert("LA" if image.has_transparency_data else "L"))
        return np.asarray(image)


def open_image(path: str) -> Image.Image:
    """The picture, loaded and upright."""
    try:
        # Given a path, Pillow maps an uncompressed TIFF into memory, and then turns it wrongly.
        with Path(path).open("rb") as file:
            image = Image.open(file, formats=[name for name in FORMATS if name in Image.OPEN])
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            if image.format == "TIFF" and getattr(image, "is_animated", False):
                raise ValueError("it has several pages, so save each as a file of its own")
            image.draft(None, (512, 512))  # a large JPEG decodes far faster at a reduced size
            ImageOps.exif_transpose(image, in_place=True)
            return image.convert("RGB") if image.mode == "LAB" else image
    except Image.DecompressionBombError:
        raise InputError(f"{path} has more than {MAX_PIXELS:,} pixels.") from None
    except Image.UnidentifiedImageError:
        raise InputError(f"{path} cannot be read as an image: it is empty or damaged.") from None
    except (OSError, SyntaxError, ValueError) as error:
        raise InputError(f"{path} cannot be read as an image: {error}.") from None
