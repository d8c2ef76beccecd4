"""Writing data as users have it, and loaded it as the workflow does."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
from PIL import Image

from complexcell.data.discovery import find_source
from complexcell.data.preparation import prepare_examples
from complexcell.data.preprocessing import Preprocessing
from workflow.support.data_config import TABLE_KEYS

DEFAULTS = {"size": "auto", "threshold": 50, "ink": "auto", "vocabulary": 2000}


def read(path, kind="auto", labels="auto", per_class="auto", **settings):
    options = {key: settings.pop(key) for key in TABLE_KEYS if key in settings}
    source = find_source(path, kind, labels, **options)
    loaded = source.draw(per_class)
    examples = prepare_examples(loaded, 0, **source.resolve_settings(DEFAULTS | settings))
    data = examples.data
    return SimpleNamespace(
        **data._asdict(),
        x=np.r_[data.x_train, data.x_test],
        y=np.r_[data.y_train, data.y_test],
        names=np.r_[loaded.names.x_train, loaded.names.x_test],
        source=source,
        data_format=examples.data_format,
        examples=examples,
        steps=Preprocessing(**examples.data_format.preprocessing or {}),
        facts=loaded.summary.facts,
        warnings=" ".join(loaded.summary.warnings),
    )


def format_rows(result, rows):
    """Rows of the model, as the text that a file would get."""
    texts = result.data_format.build_codec(result.examples.schema).format(rows)
    return pd.DataFrame(texts, columns=result.data_format.titles).fillna("")


def frame(x, y):
    table = pd.DataFrame(x.reshape(len(x), -1)).add_prefix("pixel")
    return pd.concat([pd.Series(y, name="label"), table], axis=1)


def write_images(folder, x, y, convert=Image.fromarray, suffix=".png"):
    for number, (image, label) in enumerate(zip(x, y, strict=True)):
        (folder / str(label)).mkdir(parents=True, exist_ok=True)
        convert(image).save(folder / str(label) / f"{number}{suffix}")
