import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from support.sources import write_images

from complexcell.data.dataset import Dataset
from complexcell.data.discovery import find_source
from complexcell.data.preprocessing import Preprocessing, list_images
from complexcell.evaluation.search import Index, nearest_examples, original_pictures
from complexcell.plots.examples import plot_neighbours

PIXELS = SimpleNamespace(transform=lambda x: x)
BLIND = SimpleNamespace(transform=lambda x: np.ones((len(x), 2)))  # all of its codes tie


@pytest.fixture
def folder(tmp_path, bundle):
    """Three splits, in which each picture has two others with the same bits."""
    x = Dataset.load(bundle).x_train[:6]
    for shade, split in enumerate(["train", "test", "val"]):
        x[:, 0, 0] = shade
        write_images(tmp_path / "pictures", x, [split] * 6)
    return tmp_path / "pictures"


@pytest.mark.parametrize("is_copy", [False, True])
def test_every_image_finds_its_own_file_first(folder, is_copy):
    source, steps = find_source(folder), Preprocessing()
    originals = source.read()
    index = Index.of(steps.apply_to_dataset(originals), originals).completed(source, steps)
    files = list_images(shutil.copytree(folder, folder.with_name("copy")) if is_copy else folder)
    found = index.search(BLIND, steps.apply_to_files(files), 4, files)
    assert found["file"][found["rank"] == 1].tolist() == list_images(folder)
    assert not found.duplicated(["image", "file"]).any()


def test_both_splits_are_searched(digits):
    data = digits.select(slice(30), slice(10))
    x = np.stack([data.x_train[4], data.x_test[7]])
    found = nearest_examples(PIXELS, x, data, 3)
    assert (found["training_row"][0], found["test_row"][3], found["label"][3]) == (4, 7, 7)
    assert found["cosine"][3] == pytest.approx(1) and found["cosine"][3:].is_monotonic_decreasing
    mosaic = plot_neighbours(x, data, found).axes[1].images[0].get_array()
    assert_array_equal(mosaic[16:30, 1:15].ravel(), data.x_test[7])


def test_the_figure_shows_the_pictures_in_their_own_colours(folder):
    Image.new("RGB", (30, 30), (255, 0, 0)).save(folder / "train/0.png")
    originals, files = find_source(folder).read(), [str(folder / "train/0.png")]
    data = Preprocessing().apply_to_dataset(originals)
    found = Index.of(data, originals).search(PIXELS, data.x_train[:1], 2, files)
    pictures = original_pictures(files, originals, found)
    for axes in plot_neighbours(data.x_train[:1], data, found, pictures).axes:
        assert axes.images[0].get_array()[40, 40].tolist() == [1, 0, 0]
