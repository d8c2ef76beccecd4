"""A flat folder of pictures, with no labels, through the targets that need none."""

import numpy as np
import pandas as pd
import pytest
from support.sources import write_images
from support.workflows import Workflow

from complexcell.data.dataset import Dataset

pytestmark = pytest.mark.slow


@pytest.mark.longest
def test_search_and_density_on_grey_levels(tmp_path, bundle):
    write_images(tmp_path, 255 - Dataset.load(bundle).x_train[:300], ["drawings"] * 300)
    small = {"n_hidden": 12, "n_updates": 1000, "n_finetune_updates": 0}
    data = {"source": "drawings", "per_class": "all", "threshold": "random"}
    config = {"data": data, "scm": small, "ccm": small, "query": {"source": "drawings"}}
    workflow = Workflow(tmp_path)
    assert "Inverted images: 300" in workflow.run("query", "density", config=config)

    first = pd.read_csv(workflow.results / "query/neighbours.csv").query("rank == 1")
    assert len(first) == 300 and (first["image"] == first["file"]).all()
    scores = pd.read_csv(workflow.results / "tables/density.csv", index_col="method")
    assert (scores["log_likelihood"].drop("independent") > scores["upper"]["independent"] + 2).all()
    assert np.load(workflow.results / "density/samples_scm.npy").shape == (200, 14, 14)
    assert (workflow.results / "figures/density_samples.png").exists()
