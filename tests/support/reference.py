"""Independent answers: the paper's equations in plain NumPy, sharing no code with the library."""

import itertools

import numpy as np
from scipy.special import expit, logsumexp


def all_states(n):
    return np.array(list(itertools.product((0, 1), repeat=n)), float)


def state_numbers(x):
    """Each row's place in `all_states`."""
    return x.astype(int) @ (1 << np.arange(x.shape[1]))[::-1]


def random_parameters(model, n_pixels, n_hidden, n_filters, seed=0, scale=1.0):
    rng = np.random.default_rng(seed)
    if model == "scm":
        shapes = {"W": (n_hidden, n_pixels), "alpha": n_pixels, "beta": n_hidden}
    else:
        shapes = {"J": (n_filters, n_pixels), "V": (n_filters, n_hidden)}
        shapes |= {"alpha": n_pixels, "gamma": n_hidden}
    return {name: rng.normal(0, scale, shape) for name, shape in shapes.items()}


def minus_energy(p, x, h):
    """Equations 2 and 9, for every pair of a row of `x` and a row of `h`."""
    if "W" in p:
        bias, coupling = p["beta"], np.einsum("hk,ki,xi->xh", h, p["W"], x)
    else:
        bias = p["gamma"]
        coupling = np.einsum(
            "hk,jk,ji,xi,jl,xl->xh", h, p["V"], p["J"], x, p["J"], x, optimize=True
        )
    return (x @ p["alpha"])[:, None] + h @ bias + coupling


def hidden_states(p):
    return all_states(len(p["beta"] if "W" in p else p["gamma"]))


def log_unnormalised(p, x):
    return logsumexp(minus_energy(p, x, hidden_states(p)), axis=1)


def pixel_distribution(p):
    log_p = log_unnormalised(p, all_states(len(p["alpha"])))
    return np.exp(log_p - logsumexp(log_p))


def numerical_gradient(function, p, step=1e-5):
    gradient = {name: np.zeros_like(array) for name, array in p.items()}
    for name, array in p.items():
        for index in np.ndindex(array.shape):
            nudge = np.zeros_like(array)
            nudge[index] = step
            up, down = function(p | {name: array + nudge}), function(p | {name: array - nudge})
            gradient[name][index] = (up - down) / (2 * step)
    return gradient


def hidden_means(p, x):
    if "W" in p:
        return expit(p["beta"] + x @ p["W"].T)
    return expit(p["gamma"] + (x @ p["J"].T) ** 2 @ p["V"])


def resample_pixels(p, x, h, thresholds, together=False):
    """One visit to every pixel. `together` is the mistake of not updating u on the way."""
    if "W" in p:
        return (thresholds < expit(p["alpha"] + h @ p["W"])).astype(x.dtype)
    x, u, c = x.copy(), x @ p["J"].T, h @ p["V"].T
    squares = c @ p["J"] ** 2
    for i, weights in enumerate(np.ascontiguousarray(p["J"].T)):
        logit = p["alpha"][i] + 2 * (c * u) @ weights + (1 - 2 * x[:, i]) * squares[:, i]
        new = thresholds[:, i] < expit(logit)
        if not together:
            u += np.outer(new - x[:, i], weights)
        x[:, i] = new
    return x


def statistics(p, x):
    m = hidden_means(p, x)
    if "W" in p:
        return {"W": m.T @ x, "alpha": x.sum(0), "beta": m.sum(0)}
    u = x @ p["J"].T
    return {
        "J": (2 * (m @ p["V"].T) * u).T @ x,
        "V": (u**2).T @ m,
        "alpha": x.sum(0),
        "gamma": m.sum(0),
    }


def philox(counter, key):
    """Philox4x32-10 on arrays of whole numbers."""
    a, b, c, d = (np.asarray(word, np.uint64) for word in counter)
    low, high = key % 2**32, key // 2**32
    for _ in range(10):
        (upper_a, lower_a), (upper_c, lower_c) = (
            divmod(word * np.uint64(factor), np.uint64(2**32))
            for word, factor in ((a, 0xD2511F53), (c, 0xCD9E8D57))
        )
        a, b, c, d = upper_c ^ b ^ np.uint64(low), lower_c, upper_a ^ d ^ np.uint64(high), lower_a
        low, high = (low + 0x9E3779B9) % 2**32, (high + 0xBB67AE85) % 2**32
    return a, b, c, d


def uniforms(key, time, shape):
    """The numbers that `Noise` promises."""
    rows, columns = np.indices(shape)
    words = np.choose(rows % 4, philox((columns, rows // 4, time % 2**32, time >> 32), key))
    return (words % 2**23 + 0.5) / 2**23
