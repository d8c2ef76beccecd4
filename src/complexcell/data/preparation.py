"""From the items of any kind to rows that a model takes, with a summary of what was read."""

from dataclasses import asdict, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from complexcell.data.data_format import DataFormat
from complexcell.data.dataset import Dataset
from complexcell.data.examples import Examples
from complexcell.data.images.ink import Ink
from complexcell.data.kinds import DOCUMENTS, IMAGES
from complexcell.data.preprocessing import Preprocessing, Threshold
from complexcell.data.source import LoadedDataset, Source
from complexcell.data.summary import Summary
from complexcell.errors import InputError
lazy from complexcell.data.documents import binarise_documents
lazy from complexcell.encoding.inputs import Table
lazy from complexcell.encoding.schema_inference import get_categorical_features


class TrainingTable(NamedTuple):
    """A matrix with all its rows together, for work that needs no test set."""

    x: Table
    weights: np.ndarray | None
    categorical_features: str | list[bool]
    data_format: DataFormat
    summary: Summary


def read_training_table(source: Source) -> TrainingTable:
    parts, data_format, frame, weights, facts = source.read_contents()
    x = frame
    if x is None:
        x = data_format.name_bits(np.concatenate([part.x for part in parts.values()]))
    summary = source.build_summary(
        {**facts, "Rows": f"{x.shape[0]:,}", "Columns": f"{x.shape[1]:,}"}
    )
    del summary.facts["Labels"]
    return TrainingTable(x, weights, get_categorical_features(frame), data_format, summary)


def prepare_examples(
    loaded: LoadedDataset,
    seed: int,
    size: int = Preprocessing.size,
    threshold: Threshold = Preprocessing.threshold,
    ink: Ink = Preprocessing.ink,
    vocabulary: int = 0,
) -> Examples:
    """Each kind of data uses the settings that it lists. This also completes the summary."""
    data, data_format, summary = loaded.data, loaded.data_format, loaded.summary
    summary.count_items(data)
    if loaded.frame is not None:
        examples = Examples.from_frame(loaded.frame, data, loaded.weights, data_format)
        summary.describe_rows(examples.data, is_table=True)
        return examples
    if loaded.kind is IMAGES:
        steps = Preprocessing(size, threshold, ink).settled(data.x_train)
        data = steps.apply_to_dataset(data, summary)
        data_format = DataFormat(
            (steps.size,) * 2, id_names=data_format.id_names, preprocessing=asdict(steps)
        )
    elif loaded.kind is DOCUMENTS:
        data, words = binarise_documents(data, vocabulary)
        data_format = DataFormat(
            (len(words),), list(words), id_names=data_format.id_names, is_documents=True
        )
    elif data.x_train.min() == data.x_train.max():
        raise InputError("Every value in the training rows is the same.")
    else:
        is_soft = data.x_train.dtype.kind == "f"
        summary.facts["Values"] = (
            "probabilities" if is_soft else " and ".join(data_format.bit_spellings)
        )
    summary.describe_rows(data)
    return Examples(data.with_test_bits(seed), replace(data_format, unit_names=data_format.names))


def build_item_table(names: Dataset) -> pd.DataFrame:
    """A line for each row of the dataset, with its file or name, or else its row in the source."""
    sizes = len(names.x_train), len(names.x_test)
    table = {
        "split": np.repeat(["train", "test"], sizes),
        "row": np.concatenate([np.arange(size) for size in sizes]),
        "name": np.concatenate([names.x_train, names.x_test]),
    }
    labels = {"label": np.concatenate([names.y_train, names.y_test])} if names.has_labels else {}
    return pd.DataFrame(table | labels)
