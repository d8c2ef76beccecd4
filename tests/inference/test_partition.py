from unittest.mock import Mock

import numpy as np
import pytest
from scipy.special import logsumexp
from sklearn.exceptions import ConvergenceWarning
from support import reference
from support.programs import bind_model

from complexcell import SimpleCellModel, load
from complexcell.backends.cpu import Cpu
from complexcell.inference import partition
from complexcell.inference.annealing import Annealer
from complexcell.models.mixture import Mixture
from complexcell.models.rows import Rows


def compute_log_z(p):
    return logsumexp(reference.log_unnormalised(p, reference.all_states(len(p["alpha"]))))


@pytest.mark.parametrize(("n_pixels", "n_hidden"), [(3, 6), (11, 4)])
def test_small_models_are_enumerated(Model, name, n_pixels, n_hidden):
    p = reference.random_parameters(name, n_pixels, n_hidden, 5)
    log_z = Model.from_arrays(**p).log_partition(np.eye(n_pixels))
    assert (log_z.value, log_z.stderr) == (pytest.approx(compute_log_z(p)), 0)


def test_an_scm_needs_only_few_hidden_units():
    alpha = np.linspace(-2, 2, 300)
    model = SimpleCellModel.from_arrays(W=np.zeros((3, 300)), alpha=alpha, beta=np.zeros(3))
    expected = np.logaddexp(0, alpha).sum() + 3 * np.log(2)
    assert model.log_partition(np.eye(300))[:2] == (pytest.approx(expected), 0)


def test_ais_is_right_within_its_stated_error(Model, name, backend):
    errors = []
    for seed in range(12):
        p = reference.random_parameters(name, 8, 4, 4, seed=seed, scale=0.6)
        model = Model.from_arrays(**p).set_params(backend=backend, random_state=seed)
        log_z = model.log_partition(model.sample(200), method="ais", n_temperatures=30)
        assert 0 < log_z.stderr < 0.1
        errors.append((log_z.value - compute_log_z(p)) / log_z.stderr)
    assert np.abs(errors).max() < 3.5
    assert 0.5 < np.sqrt(np.mean(np.square(errors))) < 1.6


@pytest.mark.filterwarnings("ignore:log Z is unreliable")
def test_ais_makes_the_same_draws_on_both_devices(any_cupy, Model, name, configure_inference):
    configure_inference(search_chains=4, reverse_rows=4)  # a step takes the host build milliseconds
    model = Model.from_arrays(**reference.random_parameters(name, 5, 3, 3, scale=0.1))
    options = {"method": "ais", "n_temperatures": 1, "n_chains": 9, "random_state": 0}
    gpu, cpu = (
        model.set_params(backend=b).log_partition(np.eye(5), **options) for b in ("cupy", "numpy")
    )
    assert gpu.value == pytest.approx(cpu.value, abs=1e-5), "one other draw would move it by more"
    assert gpu.reverse == pytest.approx(cpu.reverse, abs=1e-5)


def test_few_effective_samples_are_reported(Model, name):
    model = Model.from_arrays(**reference.random_parameters(name, 60, 30, 30))
    with pytest.warns(ConvergenceWarning, match="unreliable"):
        assert not model.log_partition(np.eye(60), n_temperatures=2, random_state=0).is_reliable


def test_the_two_estimates_lie_on_either_side(Model, name, configure_inference):
    configure_inference(search_chains=4)
    p = reference.random_parameters(name, 10, 6, 6, scale=3 if name == "scm" else 0.3)
    model, rows = Model.from_arrays(**p), Model.from_arrays(**p).sample(50, random_state=0)
    options = {"method": "ais", "n_temperatures": 2, "n_chains": 2}
    with pytest.warns(ConvergenceWarning):
        runs = [
            model.log_partition(model.sample(100, 0, seed), random_state=seed, **options)
            for seed in range(60)
        ]
    assert np.mean([z.value for z in runs]) < compute_log_z(p) < np.mean([z.reverse for z in runs])
    converged = model.log_partition(rows, method="ais", random_state=0)
    assert converged.is_reliable and converged.reverse == pytest.approx(compute_log_z(p), abs=0.1)


def test_a_mode_that_the_base_lacks_shows_in_reverse(monkeypatch):
    """Nearly all the mass is on one row, which no chain from the uniform distribution finds."""
    p = {"W": np.full((1, 60), 20.0), "alpha": np.zeros(60), "beta": np.array([-1140.0])}
    rows, model = np.r_[np.ones((8, 60)), np.zeros((8, 60))], SimpleCellModel.from_arrays(**p)
    truth = model.log_partition(rows).value
    with pytest.warns(ConvergenceWarning, match="in reverse"):  # half the rows have almost no mass
        annealed = model.log_partition(
            np.tile(rows, (9, 1)), method="ais", n_temperatures=100, random_state=0
        )
    assert annealed.value == pytest.approx(truth, abs=0.3), "the rows show the base where it is"

    monkeypatch.setattr(partition, "add_spurious_components", lambda model, mixture, *_: mixture)
    uniform = Mixture.from_logits(bind_model(p, Cpu()).layer, np.zeros((1, 60)))
    log_z = partition.estimate_log_partition(
        bind_model(p, Cpu()), uniform, Rows.from_array(rows), np.random.default_rng(0), 192, 200
    )
    assert (
        log_z.value < truth - 10
        and log_z.n_effective > 100
        and "in reverse" in log_z.warning_message
    )


def test_more_temperatures_are_spent_until_the_estimates_agree(monkeypatch, configure_inference):
    configure_inference(temperature_counts=(1, 1, 600, 700))
    lengths, reverse = [], Annealer.run_reverse
    monkeypatch.setattr(Annealer, "run_reverse", lambda *a: (lengths.append(a[2]), reverse(*a))[1])
    model = SimpleCellModel.from_arrays(
        **reference.random_parameters("scm", 150, 60, 0, scale=0.35)
    )
    bounds = model.set_params(random_state=0).likelihood_bounds(model.sample(np.eye(150), 50))
    assert bounds.is_reliable and bounds.lower < bounds.upper
    assert lengths == [10, 6000]


@pytest.mark.parametrize("coupling", [0.5, 8.0], ids=["mixing", "stuck"])
def test_annealing_from_a_mixture_is_unbiased(coupling):
    p = {
        "W": np.full((1, 14), coupling),
        "alpha": np.full(14, -coupling / 2),
        "beta": np.array([1 - 7 * coupling]),
    }
    model, rng = bind_model(p, Cpu()), np.random.default_rng(0)
    logits = np.repeat([[-3.0], [-2], [0], [3]], 14, axis=1)
    annealer = Annealer.from_mixture(model, Mixture.from_logits(model.layer, logits), rng)
    few = [annealer.run_forward(np.arange(4), 20, rng).log_z for _ in range(400)]
    resampled = [annealer.run_population(8, 20, rng).log_z for _ in range(200)]
    for estimates in (few, resampled):
        assert logsumexp(estimates, b=1 / len(estimates)) == pytest.approx(
            compute_log_z(p), abs=0.1
        )
    rows = Rows.from_array(SimpleCellModel.from_arrays(**p).sample(4000, random_state=0))
    assert -logsumexp(annealer.run_reverse(rows, 40, rng), b=1 / 4000) == pytest.approx(
        compute_log_z(p), abs=0.05
    )


def test_likelihoods_sum_to_one(Model, name):
    model = Model.from_arrays(**reference.random_parameters(name, 7, 3, 4))
    assert logsumexp(model.log_likelihood(reference.all_states(7))) == pytest.approx(0, abs=1e-9)


def test_log_z_is_kept_until_the_parameters_change(Model, monkeypatch, tmp_path):
    x = np.eye(6)
    model = Model(3, n_updates=5, random_state=0).fit(x)
    monkeypatch.setattr(partition, "compute_exact", sums := Mock(wraps=partition.compute_exact))
    first = model.log_likelihood(x)
    model.save(tmp_path / "model")
    assert load(tmp_path / "model").log_likelihood(x[:1]) == first[:1] and sums.call_count == 1
    for change in (lambda: model.partial_fit(x), lambda: model.alpha_.fill(1)):
        change()
        assert logsumexp(model.log_likelihood(reference.all_states(6))) == pytest.approx(
            0, abs=1e-9
        )


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:log Z is unreliable")  # its chains mix very slowly
def test_published_log_likelihood(test_data, backend):
    """Salakhutdinov and Murray (2008) report -86.34, with log Z = 451.28."""
    arrays = dict(np.load(test_data / "rbm-cd25-500/model.npz"))
    x = arrays.pop("x_test")
    model = SimpleCellModel.from_arrays(**arrays).set_params(backend=backend, random_state=0)
    log_likelihood = (
        -model.free_energy(x).mean() - model.log_partition(x, n_temperatures=1000).value
    )
    assert log_likelihood == pytest.approx(-86.34, abs=0.5)


def test_log_z_depends_on_no_rows_and_on_no_earlier_call(Model, name):
    p, x = reference.random_parameters(name, 24, 21, 5, scale=0.1), np.eye(24)
    first, second = Model.from_arrays(**p), Model.from_arrays(**p)
    second.log_partition(1 - x), second.likelihood_bounds(1 - x), second.log_likelihood(1 - x)
    assert first.log_likelihood(x).tolist() == second.log_likelihood(x).tolist()
