import os
from pathlib import Path

import numpy as np
import pandas as pd
from job import logged

from complexcell import load
from complexcell.data.dataset import Dataset
from complexcell.data.discovery import find_source
from complexcell.data.preprocessing import Preprocessing, list_images
from complexcell.evaluation.search import Index, original_pictures
from complexcell.files import save_arrays, save_table

with logged(snakemake):
    inputs, params = snakemake.input, snakemake.params
    data, originals = Dataset.load(inputs.dataset), Dataset.load(inputs.draw)
    model = load(inputs.model).set_params(backend="numpy", code=params.code)
    if params.code == "slow":
        model.fit_code(data.x_train)
    steps, index = Preprocessing.load(inputs.steps), Index.of(data, originals)
    if "file" in index.table:
        source = find_source(Path(params.data["source"]), labels=params.data["labels"])
        index = index.completed(source, steps)

    files = list_images(params.source)
    x = steps.apply_to_files(files)
    names = np.array([os.path.relpath(path, f"{params.source}/..") for path in files])
    neighbours = index.search(model, x, params.n_neighbours, files)
    codes = pd.DataFrame(model.transform(x), names).add_prefix("code")
    pictures = original_pictures(files, originals, neighbours)
    save_arrays(snakemake.output.pixels, x=x, pictures=pictures)
    save_table(snakemake.output.codes, codes.reset_index(names="image"))
    save_table(snakemake.output.neighbours, neighbours.assign(image=names[neighbours["image"]]))
