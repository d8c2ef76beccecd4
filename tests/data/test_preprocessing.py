"""Images stay readable, and bits stay as they are."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageDraw
from scipy import ndimage
from support.sources import read, write_images

from complexcell.data.dataset import Dataset
from complexcell.data.preprocessing import Preprocessing


def overlap(ours, theirs):
    return (ours & theirs).sum(axis=1) / (ours | theirs).sum(axis=1)


@pytest.mark.parametrize(
    ("paper", "ink", "shading"),
    [(180, 25, 0), (110, 20, 0), (190, 40, 50), (255, 215, 0), (70, 220, 0)],
)
def test_the_paper_is_removed(tmp_path, raw, paper, ink, shading):
    rng = np.random.default_rng(0)

    def enlarged(x):
        return Image.fromarray(x).resize((75, 100))

    def photograph(x):
        levels = paper + (ink - paper) * (np.asarray(enlarged(x)) / 255)
        levels += np.linspace(-shading, shading, 75) + rng.normal(
            0, 3 * (paper < 255), levels.shape
        )
        return Image.fromarray(levels.clip(0, 255).astype(np.uint8))

    write_images(tmp_path, raw.x_test, [""] * 40, photograph, ".jpg")
    clean = Preprocessing().apply(np.array([enlarged(x) for x in raw.x_test]))
    found = read(tmp_path)
    rows = [int(name.removesuffix(".jpg")) for name in found.names]
    assert overlap(found.x, clean[rows]).min() > 0.7


def test_an_object_that_fills_its_black_frame_is_not_taken_for_paper():
    coat = np.full((14, 14), 120, np.uint8)
    coat[:, 0], coat[3:6, 3:6] = 0, 10
    assert_array_equal(Preprocessing().apply(coat)[0], coat.ravel() > 50)


@pytest.mark.parametrize("width", [1, 3, 8, 24])
def test_a_thin_pen_leaves_a_closed_ring(width):
    page = Image.new("L", (400, 400), 255)
    ImageDraw.Draw(page).ellipse((100, 60, 300, 340), outline=0, width=width)
    bits = Preprocessing().apply(np.asarray(page)).reshape(14, 14)
    assert ndimage.label(bits, np.ones((3, 3)))[1] == 1
    assert ndimage.label(1 - bits)[1] == 2 and bits.sum() < 60


@pytest.fixture(scope="module")
def spins():
    """A third are nearly all up, a third nearly all down, and a third disordered."""
    shares = np.resize([0.97, 0.03, 0.5], 60)[:, None, None]
    return (np.random.default_rng(0).random((60, 12, 12)) < shares).astype(np.uint8)


@pytest.mark.parametrize("on", [1, 255, 1.0])
def test_binary_arrays_are_left_as_they_are(tmp_path, spins, on):
    np.savez(tmp_path / "spins.npz", x=spins * on, y=np.arange(60) % 3)
    found = read(tmp_path / "spins.npz")
    assert_array_equal(found.x, spins.reshape(60, -1)[found.names])
    assert found.source.count_columns("auto", 2000) == 144


def test_pictures_without_paper_are_not_inverted_one_by_one(tmp_path, spins):
    write_images(tmp_path, spins[1:] * 255, [""] * 59)
    found = read(tmp_path, size=12)
    assert found.x.sum() == spins[1:].sum()
    assert_array_equal(found.steps.apply(tmp_path), spins[1:].reshape(59, -1))
    assert_array_equal(Preprocessing(12).apply(spins), spins.reshape(60, -1))


def test_solid_images_are_judged_without_their_padding(tmp_path, refused):
    rng = np.random.default_rng(0)
    blocks = rng.random((10, 4, 7)) < 0.5
    scenes = np.kron(blocks, np.ones((2, 2))) * 60 + rng.integers(60, 190, (10, 1, 1))
    np.save(tmp_path / "scenes.npy", scenes)
    with refused("and 10 become solid.*otsu"):
        read(tmp_path / "scenes.npy", ink="light")
    found = read(tmp_path / "scenes.npy", ink="light", threshold="otsu")
    assert_array_equal(found.x.reshape(10, 14, 14)[:, 3:11:2, ::2], blocks[found.names])


def test_random_bits_train_on_the_levels_and_test_on_one_draw(tmp_path, raw):
    raw.save(tmp_path / "digits.npz")
    found, again = (read(tmp_path / "digits.npz", size=28, threshold="random") for _ in range(2))
    levels = raw.x_test.reshape(40, -1)[found.names[120:]] / 255
    assert_allclose(found.x_train, raw.x_train.reshape(120, -1)[found.names[:120]] / 255, 1e-6)
    assert_array_equal(found.x_test, again.x_test)
    assert found.x_test.dtype == np.uint8 and not found.x_test[levels == 0].any()
    faint = (levels > 0.1) & (levels < 0.4)
    assert found.x_test[faint].mean() == pytest.approx(levels[faint].mean(), abs=0.05)
    data = Dataset(found.x_train, found.y_train, found.x_test, found.y_test)
    assert data.validation().x_test.dtype == np.uint8


def test_columns_of_784_by_1_are_images(tmp_path, raw):
    np.savez(tmp_path / "columns.npz", x=raw.x_test.reshape(-1, 784, 1) / 255, y=raw.y_test)
    found = read(tmp_path / "columns.npz")
    assert_array_equal(found.x, Preprocessing().apply(raw.x_test)[found.names])


@pytest.mark.parametrize(
    "change",
    [
        lambda x: np.pad(x, 18),
        lambda x: np.pad(x, [(6, 6), (18, 18)]),
        lambda x: np.dstack([x] * 3),
        lambda x: x[..., None],
    ],
)
def test_one_image_gives_one_row(raw, change):
    image = change(raw.x_test[0])
    assert_array_equal(Preprocessing().apply(image), Preprocessing().apply(image[None]))


def test_a_rotated_tiff_is_turned_upright(tmp_path, raw):
    upright = Image.fromarray(np.pad(raw.x_test[2], [(10, 10), (0, 0)]))
    upright.save(tmp_path / "a.png")
    upright.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "b.tif", tiffinfo={274: 6})
    assert_array_equal(*Preprocessing().apply(tmp_path))
