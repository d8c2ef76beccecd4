"""The calls that draw a fitted model."""

import subprocess
import sys

import matplotlib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array

from complexcell import ComplexCellModel, SimpleCellModel
from complexcell.energy_model import IdentityModel
from complexcell.gabor import quadrature_pair
from complexcell.plots import plot_filters, plot_probe, plot_training

BITS = np.random.default_rng(0).random((60, 64)) < 0.5
PAIR = quadrature_pair(8, np.radians(40), 0.25, 1.5).T


def complex_cell():
    return ComplexCellModel.from_arrays(J=PAIR, V=[[1], [1]], alpha=np.zeros(64), gamma=[-3])


def test_filters_are_drawn_and_the_users_settings_kept():
    with matplotlib.rc_context({"font.size": 31}):
        figure = plot_filters(complex_cell())
        assert matplotlib.rcParams["font.size"] == 31
    assert_allclose(figure.axes[0].images[0].get_array()[1:9, 10:18].ravel(), PAIR[1], atol=1e-6)
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_data_that_is_no_image(refused):
    model = SimpleCellModel.from_arrays(W=[[0, 3, 1]], alpha=[0, 0, 0], beta=[0])
    for names, line in ((None, "x1, x2"), (["a", "$b^$", "c"], "$b^$, c")):
        assert plot_filters(model, names).axes[0].texts[0].get_text() == f"+  {line}"
    with refused("2 items"):
        plot_filters(model, ["a", "b"])
    with refused("needs square images"):
        plot_probe(model, BITS[:, :3])
    with refused("no training curve"):
        plot_training(model)


@pytest.mark.parametrize("held_out", [None, BITS[:20]])
def test_the_training_curve(held_out):
    model = SimpleCellModel(4, recipe="paper", n_updates=50).fit(BITS, X_val=held_out)
    lines = [line for line in plot_training(model).axes[0].lines if len(line.get_ydata())]
    assert len(lines) == 1 + (held_out is not None)
    assert list(lines[-1].get_ydata()) == [record["train"] for record in model.history_]


def test_the_probe_finds_a_complex_cell(refused):
    for X, threshold in ((csr_array(BITS), None), (255 * BITS, 50)):
        axes = plot_probe(complex_cell().set_params(threshold=threshold), X).axes
        assert_allclose(axes[3].collections[0].get_offsets(), [[40, 0.25]])
        assert_allclose(axes[5].collections[0].get_offsets(), [[0, 1]], atol=0.02)
    with refused("X has 9 columns"):
        plot_probe(complex_cell(), BITS[:, :9])


@pytest.mark.filterwarnings("error")
def test_identities_from_a_data_frame():
    X = pd.DataFrame(BITS - 0.5).add_prefix("pixel")
    model = IdentityModel(3, tol=1, random_state=0).fit(X)
    assert plot_filters(model).axes[0].images[0].get_array().count() == 6 * 64
    assert list(plot_training(model).axes[0].lines[0].get_ydata()) == model.history_
    assert len(plot_probe(model, X).axes[0].collections[0].get_offsets()) == 3


def test_the_package_loads_nothing_heavy():
    check = "import sys, complexcell.plots; sys.exit('numpy' in sys.modules)"
    subprocess.run(
        [sys.executable, "-c", f"import sys; sys.path = {sys.path}; {check}"], check=True
    )
