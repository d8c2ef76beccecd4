"""The RBM trainers that a user with a GPU would otherwise choose.

Each makes the SCM's update: CD-1 with momentum and weight decay, and TF32 products. `build_*`
returns a function that makes a multiple of `UNROLL` updates, waits for the device, and returns the
visible biases, so building and compiling are not timed. Each imports its own package, so one that
is missing fails alone.
"""

import itertools
from collections.abc import Callable
from contextlib import redirect_stderr
from io import StringIO
from unittest import mock

import numpy as np

LEARNING_RATE, MOMENTUM, WEIGHT_DECAY, INITIAL_SCALE = 0.01, 0.9, 0.001, 0.01
UNROLL = 10  # updates in a CUDA graph, or in the body of `lax.scan`

Train = Callable[[int], np.ndarray]


def build_torch_graph(x: np.ndarray, n_hidden: int, batch_size: int, device: str) -> Train:
    """On the CPU, which has no graphs, the same updates run eagerly."""
    import torch

    torch.set_float32_matmul_precision("high")
    data = torch.as_tensor(x, dtype=torch.float32, device=device)
    weights = INITIAL_SCALE * torch.randn(x.shape[1], n_hidden, device=device)
    alpha, beta = (torch.zeros(size, device=device) for size in weights.shape)
    parameters = [weights, alpha, beta]
    velocities = [torch.zeros_like(parameter) for parameter in parameters]
    step_size = LEARNING_RATE / batch_size

    def run_updates() -> None:
        for indices in torch.randint(len(x), (UNROLL, batch_size), device=device):
            batch = data.index_select(0, indices)
            means = torch.addmm(beta, batch, weights).sigmoid_()
            negative = torch.addmm(alpha, means.bernoulli(), weights.T).sigmoid_().bernoulli()
            negative_means = torch.addmm(beta, negative, weights).sigmoid_()
            velocities[0].addmm_(batch.T, means, beta=MOMENTUM, alpha=step_size)
            velocities[0].addmm_(negative.T, negative_means, alpha=-step_size)
            velocities[0].add_(weights, alpha=-LEARNING_RATE * WEIGHT_DECAY)
            bias_gradients = [(batch - negative).sum(0), (means - negative_means).sum(0)]
            torch._foreach_mul_(velocities[1:], MOMENTUM)
            torch._foreach_add_(velocities[1:], bias_gradients, alpha=step_size)
            torch._foreach_add_(parameters, velocities)

    replay = run_updates
    if device == "cuda":
        run_updates()  # cuBLAS initialises outside the capture
        with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
            run_updates()
        replay = graph.replay

    def train(update_count: int) -> np.ndarray:
        for _ in range(update_count // UNROLL):
            replay()
        return alpha.cpu().numpy()

    return train


def build_jax_scan(x: np.ndarray, n_hidden: int, batch_size: int, device: str) -> Train:
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_platforms", device)
    keys = map(jax.random.key, itertools.count())
    data = jnp.asarray(x, jnp.float32)
    weights = INITIAL_SCALE * jax.random.normal(next(keys), (x.shape[1], n_hidden))
    parameters = weights, jnp.zeros(x.shape[1]), jnp.zeros(n_hidden)
    state = parameters, jax.tree.map(jnp.zeros_like, parameters)

    @jax.jit(static_argnums=3)
    def run_updates(state: tuple, data: jax.Array, key: jax.Array, update_count: int) -> tuple:
        def update(state: tuple, inputs: tuple) -> tuple[tuple, None]:
            (weights, alpha, beta), (indices, (hidden_key, visible_key)) = state[0], inputs
            means = jax.nn.sigmoid((batch := data[indices]) @ weights + beta)
            hidden = jax.random.bernoulli(hidden_key, means).astype(jnp.float32)
            visible_means = jax.nn.sigmoid(hidden @ weights.T + alpha)
            negative = jax.random.bernoulli(visible_key, visible_means).astype(jnp.float32)
            negative_means = jax.nn.sigmoid(negative @ weights + beta)
            gradients = (
                (batch.T @ means - negative.T @ negative_means) / batch_size
                - WEIGHT_DECAY * weights,
                (batch - negative).mean(0),
                (means - negative_means).mean(0),
            )
            velocities = jax.tree.map(
                lambda velocity, gradient: MOMENTUM * velocity + LEARNING_RATE * gradient,
                state[1],
                gradients,
            )
            return (jax.tree.map(jnp.add, state[0], velocities), velocities), None

        batch_key, draw_key = jax.random.split(key)
        batches = jax.random.randint(batch_key, (update_count, batch_size), 0, len(data))
        inputs = batches, jax.random.split(draw_key, (update_count, 2))
        return jax.lax.scan(update, state, inputs, unroll=UNROLL)[0]

    def train(update_count: int) -> np.ndarray:
        nonlocal state
        with jax.default_matmul_precision("tensorfloat32"):
            state = run_updates(state, data, next(keys), update_count)
        return np.asarray(state[0][1])

    return train


def build_rbms(x: np.ndarray, n_hidden: int, batch_size: int, device: str) -> Train:
    """The package's own training loop, without its checkpoint file."""
    import torch
    from rbms.bernoulli_bernoulli.classes import BBRBM
    from rbms.dataset.dataset_class import RBMDataset
    from rbms.sampler.cd import CD
    from rbms.training import pcd

    torch.set_float32_matmul_precision("high")
    ones = np.ones(len(x))
    dataset = RBMDataset(x.astype(np.float32), ones, ones, ones, "digits", "bernoulli", device)
    model = BBRBM.init_parameters(n_hidden, dataset, device, torch.float32, INITIAL_SCALE)
    optimizer = torch.optim.SGD(
        model.parameters(), LEARNING_RATE, MOMENTUM, weight_decay=WEIGHT_DECAY, maximize=True
    )

    def train(update_count: int) -> np.ndarray:
        without_files = mock.patch.multiple(pcd, save_model=mock.DEFAULT, save_sampler=mock.DEFAULT)
        with without_files, mock.patch.object(pcd.tqdm, "write"), redirect_stderr(StringIO()):
            pcd.train(
                train_dataset=dataset,
                test_dataset=dataset,
                params=model,
                sampler=CD(model, num_steps=1),
                optimizer=[optimizer],
                batch_size=batch_size,
                centered=False,
                curr_update=0,
                pre_grad_update=torch.nn.Sequential(),
                elapsed_time=0,
                checkpoints=np.array([]),
                num_updates=update_count,
                filename="",
            )
        return model.vbias.cpu().numpy()

    return train


PEERS = {"torch": build_torch_graph, "jax": build_jax_scan, "rbms": build_rbms}
