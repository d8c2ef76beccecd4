"""A program is a list of operations. Writing one computes nothing: a device runs it later.

A run makes many passes through the list. Whatever varies from pass to pass, such as the batch,
the rates and the random numbers, is a function of the pass's number, `time`.
"""

from typing import Any, NamedTuple

from complexcell.backends.matrices import Bits, Indices, Matrix, Reals
from complexcell.backends.operations import Operation


class Schedule(NamedTuple):
    """The rate is `first + slope * time`."""

    first: float
    slope: float


class Statistic(NamedTuple):
    """The mean over the rows of `left`, or of its outer product with `right`."""

    left: Reals | Bits
    right: Reals | None = None


class Program:
    def __init__(self) -> None:
        self.operations: list[Operation] = []
        self._known: dict[tuple, Matrix] = {}  # results whose inputs have not changed since

    # Algebra

    def product(self, left: Reals | Bits, right: Reals) -> Reals:
        if isinstance(left, Bits):
            return self._new("sum_selected", "reals[r,n] <- bits[r,k] reals[k,n]", left, right)
        return self._new("matmul", "reals[r,n] <- reals[r,k] reals[k,n]", left, right)

    def dot(self, x: Bits, values: Reals) -> Reals:
        """Of each row with its own values."""
        signature = "reals[r,1] <- bits[r,n] reals[r,n]"
        return self._new("dot", signature, x, values, numbers=x.shape[1:])

    def transpose(self, matrix: Reals) -> Reals:
        return self._new("transpose", "reals[r,n] <- reals[n,r]", matrix)

    def multiply(self, left: Reals, right: Reals, factor: float = 1) -> Reals:
        """Element by element."""
        signature = "reals[r,n] <- reals[r,n] reals[r,n]"
        return self._new("multiply", signature, left, right, numbers=(float(factor),))

    def add(self, left: Reals, right: Reals, factor: float = 1) -> Reals:
        """left + factor * right"""
        signature = "reals[r,n] <- reals[r,n] reals[r?,n]"
        return self._new("add", signature, left, right, numbers=(float(factor),))

    def absolute(self, matrix: Reals) -> Reals:
        return self._new("absolute", "reals[r,n] <- reals[r,n]", matrix)

    def blend(self, matrix: Reals, base: Reals | None, shares: Reals, ahead: int = 0) -> Reals:
        """share * matrix + (1 - share) * base, with the share at column `time + ahead`.

        No `base` is one of zeros. Past the end of `shares`, its last value holds.
        """
        signature = "reals[r,n] <- reals[r,n] reals[r,n] reals[1,t]"
        numbers = float(base is not None), ahead, shares.shape[1]
        return self._new(
            "blend", signature, matrix, base or matrix, shares, numbers=numbers, is_timed=True
        )

    # Logistic units

    def logistic(self, inputs: Reals, bias: Reals) -> Reals:
        """s(inputs + bias)"""
        signature = "reals[r,n] <- reals[r,n] reals[r?,n]"
        return self._new("logistic", signature, inputs, bias, numbers=inputs.shape[1:])

    def sum_softplus(self, inputs: Reals, bias: Reals) -> Reals:
        """The sum over each row of log(1 + exp(inputs + bias))."""
        signature = "reals[r,1] <- reals[r,n] reals[r?,n]"
        return self._new("sum_softplus", signature, inputs, bias, numbers=inputs.shape[1:])

    # Draws. A uniform number is a pure function of the key, the draws before it and its place:
    # (row, column) takes word `row % 4` of Philox's counter (column, row // 4, draws before).

    def bernoulli(self, means: Reals) -> Bits:
        signature = "bits[r,n] <- reals[r,n]"
        return self._new("bernoulli", signature, means, numbers=means.shape[1:], is_random=True)

    def draw_logistic(self, inputs: Reals, bias: Reals) -> Bits:
        """`bernoulli(logistic(inputs, bias))`, in one step."""
        signature, numbers = "bits[r,n] <- reals[r,n] reals[r?,n]", inputs.shape[1:]
        return self._new("draw_logistic", signature, inputs, bias, numbers=numbers, is_random=True)

    def sweep(
        self,
        x: Bits,
        u: Reals,
        c: Reals,
        squares: Reals,
        weights: Reals,
        alpha: Reals,
        reverse: bool = False,
    ) -> Bits:
        """Resample each bit in turn under P(x) ~ exp(alpha.x + c.u^2), from the last if `reverse`.

        u = x weights, and squares = c (weights^2)^T.
        """
        signature = "bits[r,n] <- bits[r,n] reals[r,k] reals[r,k] reals[r,n] reals[n,k] reals[r?,n]"
        inputs = x, u, c, squares, weights, alpha
        return self._new("sweep", signature, *inputs, numbers=(int(reverse),), is_random=True)

    def accept(self, current: Bits, proposal: Bits, log_ratios: Reals) -> Bits:
        """Metropolis's test: each row is `proposal` with probability min(1, exp(log_ratio))."""
        signature = "bits[r,n] <- bits[r,n] bits[r,n] reals[r,1]"
        return self._new("accept", signature, current, proposal, log_ratios, is_random=True)

    # Columns of several states. `spans` has the first unit and the end of each unit's column.

    def perturb(self, inputs: Reals, bias: Reals, is_bit: Bits) -> Reals:
        """inputs + bias + noise, which is Gumbel's, or for a bit logistic."""
        signature, numbers = "reals[r,n] <- reals[r,n] reals[r?,n] bits[1,n]", inputs.shape[1:]
        return self._new(
            "perturb", signature, inputs, bias, is_bit, numbers=numbers, is_random=True
        )

    def argmax(self, scores: Reals, spans: Indices) -> Bits:
        """In each column, the unit of the highest score. A bit is on if its score is positive."""
        return self._new("argmax", "bits[r,n] <- reals[r,n] indices[t,n]", scores, spans)

    def sweep_categories(
        self,
        x: Bits,
        u: Reals,
        c: Reals,
        scores: Reals,
        weights: Reals,
        spans: Indices,
        reverse: bool = False,
    ) -> Bits:
        """`sweep`, column by column, where `scores` is `perturb(squares, alpha)`."""
        signature = (
            "bits[r,n] <- bits[r,n] reals[r,k] reals[r,k] reals[r,n] reals[n,k] indices[t,n]"
        )
        inputs = x, u, c, scores, weights, spans
        return self._new("sweep_categories", signature, *inputs, numbers=(int(reverse),))

    def log_sum_exp(self, inputs: Reals) -> Reals:
        """Over each row."""
        return self._new(
            "log_sum_exp", "reals[r,1] <- reals[r,n]", inputs, numbers=inputs.shape[1:]
        )

    def clamp(self, bias: Reals, x: Bits, known: Bits) -> Reals:
        """A bias for each row, which holds the known units as they are in x."""
        signature = "reals[r,n] <- bits[r,n] bits[r,n] reals[1,n]"
        return self._new("clamp", signature, x, known, bias, numbers=x.shape[1:])

    # Moving values

    def take[M: (Reals, Bits)](self, data: M, batches: Indices) -> M:
        """The rows of `data` that are listed in row `time % len(batches)` of `batches`."""
        kind = type(data).__name__.lower()
        return self._new(
            "take", f"{kind}[r,n] <- {kind}[m,n] indices[t,r]", data, batches, is_timed=True
        )

    def put(self, data: Bits, batches: Indices, rows: Bits) -> None:
        """The reverse of `take`. Of a row that is listed twice, the later stands."""
        self._change(
            "put", "bits[m,n] <- indices[t,k] bits[k,n]", data, batches, rows, is_timed=True
        )

    def assign[M: (Reals, Bits)](self, target: M, value: M) -> None:
        kind = type(target).__name__.lower()
        self._change("copy", f"{kind}[r,n] <- {kind}[r,n]", target, value)

    def tally(self, counts: Reals, x: Bits) -> None:
        """counts += x"""
        self._change("tally", "reals[r,n] <- bits[r,n]", counts, x, numbers=x.shape[1:])

    # Flipping single pixels. The pairs of a row and a pixel are numbered row by row, and a pass
    # works on r of them, from `time * r` on. The numbers wrap around.

    def flip(self, target: Reals, u: Reals, x: Bits, weights: Reals, spans: Indices) -> None:
        """For each pair, u = x weights with that unit flipped, and the rest of its column off."""
        signature = "reals[r,n] <- reals[m,n] bits[m,d] reals[d,n] indices[t,d]"
        self._change(
            "flip", signature, target, u, x, weights, spans, numbers=target.shape[:1], is_timed=True
        )

    def spread(self, target: Reals, values: Reals, own: Reals) -> None:
        """target[row, pixel] = values[pair] - own[row], for the pairs that do not wrap around."""
        signature, numbers = (
            "reals[m,d] <- reals[r,1] reals[m,1]",
            (target.shape[1], values.shape[0]),
        )
        self._change("spread", signature, target, values, own, numbers=numbers, is_timed=True)

    # Learning

    def contrast(self, plus: Statistic, minus: Statistic) -> Reals:
        """One statistic less another, which may have another number of rows."""
        kind = type(plus.left).__name__.lower()
        if plus.right is None or minus.right is None:
            signature = f"reals[1,n] <- {kind}[k,n] {kind}[m,n]"
            numbers = plus.left.shape[1:]
            return self._new(
                f"contrast_mean_{kind}", signature, plus.left, minus.left, numbers=numbers
            )
        signature = f"reals[r,n] <- {kind}[k,r] reals[k,n] {kind}[m,r] reals[m,n]"
        return self._new(
            f"contrast_{kind}", signature, plus.left, plus.right, minus.left, minus.right
        )

    def momentum_step(
        self,
        parameter: Reals,
        velocity: Reals,
        gradient: Reals,
        rate: Schedule,
        decay: float,
        momentum: float,
    ) -> None:
        """velocity = momentum * velocity + rate * (gradient - decay * parameter)
        parameter += velocity
        """
        signature = "reals[r,n] reals[r,n] <- reals[r,n]"
        numbers = tuple(map(float, (*rate, decay, momentum)))
        self._change(
            "momentum_step",
            signature,
            parameter,
            velocity,
            gradient,
            numbers=numbers,
            is_timed=True,
        )

    def adam_step(
        self,
        parameter: Reals,
        moments: tuple[Reals, Reals],
        gradient: Reals,
        rate: Schedule,
        decay: float,
        memories: tuple[float, float],
        floor: float,
        age: int,
    ) -> None:
        """Kingma and Ba's step up g = gradient - decay * parameter, after `age + time` others.

        The moments are running means of g and of g^2 + floor^2, which keep these shares.
        """
        signature = "reals[r,n] reals[r,n] reals[r,n] <- reals[r,n]"
        numbers = tuple(map(float, (*rate, decay, *memories, floor, age)))
        self._change(
            "adam_step", signature, parameter, *moments, gradient, numbers=numbers, is_timed=True
        )

    def _new(self, kernel: str, signature: str, *inputs: Matrix, **options: Any) -> Any:
        """The result of a kernel. Unless it is random, asking again costs nothing."""
        key = kernel, options.get("numbers"), *inputs
        if key not in self._known or options.get("is_random"):
            self.operations.append(Operation.checked(kernel, signature, (None, *inputs), **options))
            self._known[key] = self.operations[-1].matrices[0]
        return self._known[key]

    def _change(self, kernel: str, signature: str, *matrices: Matrix, **options: Any) -> None:
        operation = Operation.checked(kernel, signature, matrices, **options)
        self.operations.append(operation)
        changed = set(matrices[: operation.n_written])
        self._known = {k: v for k, v in self._known.items() if changed.isdisjoint((*k, v))}
