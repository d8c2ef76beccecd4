"""Folders of images. Subfolders name the splits and the classes, if there are any."""

from collections import defaultdict
from itertools import takewhile
from pathlib import Path

import numpy as np

from complexcell.data.data_format import DataFormat
from complexcell.data.images.files import is_image
from complexcell.data.kinds import IMAGES
from complexcell.data.options import LABEL_KEYWORDS, ReaderOptions
from complexcell.data.source import Contents, Items, Source
from complexcell.data.splits import find_split, name_splits
from complexcell.data.summary import WARNING_FRACTION
from complexcell.errors import InputError

Ancestors = dict[
    Path, tuple[str, ...]
]  # for each image, the directories above it that may be classes


def open_image_directory(path: Path, files: list[Path], options: ReaderOptions) -> Source:
    if options.labels not in LABEL_KEYWORDS:
        raise InputError(
            f"data.labels is {options.labels}, but {path} is a folder of images. Use auto, none, "
            "first (the outer folders are the classes) or last (the inner ones are)."
        )
    ancestors = {file: file.parts[len(path.parts) : -1] for file in files if is_image(file)}
    splits = name_splits(_by_split(_without_wrappers(ancestors)), path)
    labels = {name: _classes(_without_wrappers(part), options) for name, part in splits.items()}
    has_labels, warnings = any(labels["training"]), []
    for name in [name for name in splits if has_labels and not any(labels[name])]:
        warnings.append(f"The {name} images have no classes, and are left out.")
        del splits[name], labels[name]
    held_out = {label for name in splits if name != "training" for label in labels[name]}
    if has_labels and held_out and held_out.isdisjoint(labels["training"]):
        warnings.append("The splits share no class, so they are joined and split anew.")
        splits = {"training": {file: () for part in splits.values() for file in part}}
        labels = {"training": [label for part in labels.values() for label in part]}

    def read_contents() -> Contents:
        parts = {
            name: Items(
                np.array(list(map(str, part)), object),
                np.array(labels[name], object),
                np.array([name_below(path, file) for file in part], object),
            )
            for name, part in splits.items()
        }
        return Contents(parts, DataFormat(()))

    used = dict.fromkeys(file for part in splits.values() for file in part)
    skipped = [file for file in files if file not in used]
    if (n_others := len(files) - len(ancestors)) > max(2, WARNING_FRACTION * len(files)):
        warnings.append(f"{n_others:,} files are no images of a known format, and are left out.")
    return Source(
        path,
        list(used),
        options.check_kind(IMAGES, path),
        "the folders' names" if has_labels else "",
        len(splits["training"]),
        read_contents,
        skipped=skipped,
        warnings=warnings,
    )


def name_below(directory: Path, file: Path) -> str:
    return "/".join(file.parts[len(directory.parts) :])


def _without_wrappers(ancestors: Ancestors) -> Ancestors:
    """Folders that hold every image say nothing."""
    pairs = zip(min(ancestors.values()), max(ancestors.values()), strict=False)
    n_shared = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
    return {file: folders[n_shared:] for file, folders in ancestors.items()}


def _by_split(ancestors: Ancestors) -> dict[str, Ancestors]:
    """The splits stand above the classes, or below them."""
    for depth in (0, 1):
        groups = defaultdict[str, Ancestors](dict)
        for file, folders in ancestors.items():
            name = folders[depth] if len(folders) > depth else ""
            groups[name][file] = folders[:depth] + folders[depth + 1 :]
        splits = {name: part for name, part in groups.items() if find_split(name)}
        # A class of vehicles may be called "train", but then the other classes give it away.
        if len(set(map(find_split, splits))) > 1 and len(groups) <= len(splits) + 1:
            return splits
    return {"all": ancestors}


def _classes(ancestors: Ancestors, options: ReaderOptions) -> list[str]:
    leaves = set(ancestors.values())
    if options.labels == "none" or leaves == {()}:
        return [""] * len(ancestors)
    if () in leaves:
        loose = next(file for file, folders in ancestors.items() if not folders)
        raise InputError(
            f"{loose} has no class. Put each class's images in a subfolder, or set data.labels "
            "to none."
        )
    if options.labels == "last":
        return ["/".join(folders) for folders in ancestors.values()]
    if options.labels == "auto" and len({folders[0] for folders in leaves}) < len(leaves):
        file, folders = max(ancestors.items(), key=lambda item: len(item[1]))
        raise InputError(
            f"The images are in nested folders, such as {file.parent}. Set data.labels to first if "
            f"the classes are the outer folders ({folders[0]}), to last if they are the inner ones "
            f"({'/'.join(folders)}), or to none."
        )
    return [folders[0] for folders in ancestors.values()]
