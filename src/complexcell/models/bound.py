"""A model's parameters on the host, bound to the device that computes with them."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import DTypeLike

from complexcell.backends.device import Device
from complexcell.backends.matrices import Reals
from complexcell.backends.program import Program
from complexcell.backends.state import State
from complexcell.models.base import Arrays, Harmonium, Input
from complexcell.models.layer import Layer
from complexcell.models.rows import Rows
from complexcell.models.strata import Strata

MIN_BLOCK_SIZE = 128  # rows

Quantity = Callable[[Harmonium, Program, Input], Reals | tuple[Reals, ...]]  # a model's method


@dataclass(frozen=True)
class BoundModel:
    model_class: type[Harmonium]
    arrays: Arrays
    device: Device
    layer: Layer
    strata: Strata | None = None
    # A likelihood is the small difference between a log-density and log Z. Training needs less.
    density_precision: DTypeLike = np.float64

    @property
    def filters(self) -> np.ndarray:
        return self.arrays[next(iter(self.model_class.PARAMETERS))]

    @property
    def n_units(self) -> int:
        return self.filters.shape[1]

    @property
    def n_hidden(self) -> int:
        return len(self.arrays[next(reversed(self.model_class.PARAMETERS))])

    @property
    def n_weights(self) -> int:
        return count_weights(self.arrays)

    @property
    def normalized_strata(self) -> Strata | None:
        """`strata`, if each has its frequency. That ends when the parameters change."""
        is_current = self.strata and self.strata.checksum == compute_checksum(self.arrays)
        return self.strata if is_current else None

    def load(self, precision: DTypeLike = np.float32) -> tuple[State, Harmonium]:
        state = State(self.device, precision)
        return state, self.model_class.upload(state, self.arrays, self.layer, self.strata)

    def shift_alpha(self, step: np.ndarray) -> Self:
        alpha = self.arrays["alpha"]
        return replace(self, arrays=self.arrays | {"alpha": (alpha + step).astype(alpha.dtype)})

    def confine_chains(self) -> Self:
        """Where each stratum's mass is known, chains need not move between strata."""
        strata = self.normalized_strata
        return replace(self, strata=replace(strata, is_confining=True)) if strata else self

    def evaluate(
        self,
        quantity: Quantity,
        rows: Rows,
        dtype: DTypeLike = float,
        precision: DTypeLike | None = None,
    ) -> np.ndarray:
        """Several results stand side by side. The precision is by default the parameters'."""
        state, model = self.load(precision or self.filters.dtype)
        size = self._choose_block_size(len(rows), max(len(self.filters), rows.n_units // 8))
        x = (state.bits if rows.is_binary else state.reals)("x", (size, rows.n_units))
        edges = [0]

        def write_program(p: Program) -> None:
            results = quantity(model, p, x)
            for i, result in enumerate(results if isinstance(results, tuple) else [results]):
                p.assign(state.reals(f"result {i}", result.shape), result)
                edges.append(edges[-1] + result.shape[1])

        run = state.compile(write_program)
        out = np.empty((len(rows), edges[-1]), dtype)
        for start in range(0, len(rows), size):
            state.write("x", rows.get_stored(block := slice(start, start + size)))
            run()
            for i in range(len(edges) - 1):
                state.read(f"result {i}", out[block, edges[i] : edges[i + 1]])
        return out

    def log_density(self, rows: Rows) -> np.ndarray:
        precision = self.density_precision
        return self.evaluate(self.model_class.log_density, rows, precision=precision)[:, 0]

    def hidden_means(self, rows: Rows) -> np.ndarray:
        return self.evaluate(self.model_class.hidden_means, rows, np.float32)

    def run_chains(self, initial: Rows, n_steps: int, seed: int) -> Rows:
        """The last state of a chain from each row."""
        state, model = self.load()
        size = self._choose_block_size(len(initial), self.n_units)
        chains = state.bits("chains", (size, initial.n_units))
        run = state.compile(lambda p: p.assign(chains, model.move_chains(p, chains)), seed)
        final, move_count = [], model.count_moves(n_steps)
        for block_index, start in enumerate(range(0, len(initial), size)):
            state.write("chains", initial.get_stored(slice(start, start + size)))
            run(move_count, block_index * move_count)
            final.append(state.read_words("chains"))
        return Rows(np.concatenate(final)[: len(initial)], self.layer)

    def pseudo_log_likelihood(self, rows: Rows, by_column: bool = False) -> np.ndarray:
        """log P(a column's state | the other columns), or its sum over the columns."""
        state, model = self.load(self.filters.dtype)
        layer, n_units = self.layer, self.n_units
        size = self._choose_block_size(len(rows), n_units)
        pair_count = self._choose_block_size(size * n_units, max(len(self.filters), self.n_hidden))
        x, scores = state.bits("x", (size, n_units)), state.reals("scores", (size, 1))
        # The change in log P when one unit flips.
        changes, no_bias = state.reals("changes", x.shape), state.reals("zeros", (1, n_units))

        def flip_units(p: Program) -> None:
            def compute_flipped_product(name: str, weights: Reals) -> Reals:
                flipped = state.reals(name, (pair_count, weights.shape[1]))
                p.flip(flipped, p.product(x, weights), x, weights, model.visible.spans)
                return flipped

            linear = compute_flipped_product("linear", p.transpose(model.alpha))
            total = p.add(linear, model.log_experts(p, compute_flipped_product("u", model.filters)))
            if model.strata:
                component_scores = compute_flipped_product("components", model.strata.weights)
                total = p.add(total, model.strata.compute_offsets(p, component_scores))
            p.spread(changes, total, model.log_density(p, x))

        flip = state.compile(flip_units)
        sum_terms = state.compile(lambda p: p.assign(scores, p.sum_softplus(changes, no_bias)))
        parts = []
        for start in range(0, len(rows), size):
            state.write("x", (block := rows[start : start + size]).get_stored())
            flip(-(-size * n_units // pair_count))
            if layer.is_binary and not by_column:
                sum_terms()
                parts.append(state.read("scores")[: len(block), 0])
                continue
            is_current_state = block.to_numpy() & ~layer.expand_to_units(layer.is_bit)
            logits = np.where(is_current_state, 0, state.read("changes")[: len(block)])
            terms = layer.compute_log_normalizers(logits)
            parts.append(terms if by_column else terms.sum(axis=1))
        return -np.concatenate(parts, dtype=float)

    def _choose_block_size(self, row_count: int, width: int) -> int:
        """Rows at a time, so that the last block is about as full as the others."""
        block_count = -(-row_count // max(self.device.BLOCK_ELEMENTS // width, MIN_BLOCK_SIZE))
        return -(-row_count // block_count)


def compute_checksum(arrays: Arrays) -> int:
    return zlib.crc32(b"".join(array.tobytes() for array in arrays.values()))


def count_weights(arrays: Arrays) -> int:
    return sum(array.size for array in arrays.values() if array.ndim == 2)
