// The operations that `Program` states, but for the sweep.

// Products

template <typename Left>
__device__ void product(Place at, Reals out, Left left, Reals right) {
    FOR_EACH(j, out.columns) {
        Real total = 0;
#pragma unroll 8  // so that the loads overlap
        for (int k = 0; k < int(right.rows); k++) total += left(at.row, k) * right(k, j);
        out(at.row, j) = total;
    }
}

KERNEL matmul(Place at, Reals out, Reals left, Reals right) { product(at, out, left, right); }

KERNEL sum_selected(Place at, Reals out, Bits left, Reals right) { product(at, out, left, right); }

template <typename Left>
__device__ Real mean_product(Left left, int i, Reals right, int j) {
    Real total = 0;
#pragma unroll 8
    for (int k = 0; k < int(right.rows); k++) total += left(k, i) * right(k, j);
    return total / right.rows;
}

template <typename Left>
__device__ void contrast(Place at, Reals out, Left a, Reals b, Left c, Reals d) {
    FOR_EACH(j, out.columns)
        out(at.row, j) = mean_product(a, at.row, b, j) - mean_product(c, at.row, d, j);
}

KERNEL contrast_reals(Place at, Reals out, Reals a, Reals b, Reals c, Reals d) {
    contrast(at, out, a, b, c, d);
}

KERNEL contrast_bits(Place at, Reals out, Bits a, Reals b, Bits c, Reals d) {
    contrast(at, out, a, b, c, d);
}

// The result has one row, so here a block takes a column.
template <typename Values>
__device__ void contrast_means(int column, Reals out, Values plus, Values minus) {
    Real added = 0, taken = 0;
    FOR_EACH(k, plus.rows) added += plus(k, column);
    FOR_EACH(k, minus.rows) taken += minus(k, column);
    Real difference = block_sum(added / plus.rows - taken / minus.rows);
    if (threadIdx.x == 0) out(0, column) = difference;
}

KERNEL contrast_mean_reals(Place at, Reals out, Reals plus, Reals minus) {
    contrast_means(at.row, out, plus, minus);
}

KERNEL contrast_mean_bits(Place at, Reals out, Bits plus, Bits minus) {
    contrast_means(at.row, out, plus, minus);
}

KERNEL dot(Place at, Reals out, Bits x, Reals values) {
    Real total = 0;
    FOR_EACH(j, x.columns) total += x(at.row, j) * values(at.row, j);
    total = block_sum(total);
    if (threadIdx.x == 0) out(at.row, 0) = total;
}

// Element by element

KERNEL transpose(Place at, Reals out, Reals matrix) {
    FOR_EACH(j, out.columns) out(at.row, j) = matrix(j, at.row);
}

KERNEL multiply(Place at, Reals out, Reals left, Reals right, double factor) {
    FOR_EACH(j, out.columns) out(at.row, j) = left(at.row, j) * right(at.row, j) * Real(factor);
}

KERNEL add(Place at, Reals out, Reals left, Reals right, double factor) {
    FOR_EACH(j, out.columns)
        out(at.row, j) = left(at.row, j) + right.repeated(at.row, j) * Real(factor);
}

KERNEL absolute(Place at, Reals out, Reals matrix) {
    FOR_EACH(j, out.columns) out(at.row, j) = fabs(matrix(at.row, j));
}

KERNEL blend(Place at, Reals out, Reals matrix, Reals base, Reals shares, double base_weight,
             double ahead) {
    Index step = at.time + Index(ahead);
    Real share = shares(0, step < shares.columns ? step : shares.columns - 1);
    Real rest = Real(base_weight) * (1 - share);
    FOR_EACH(j, out.columns) out(at.row, j) = share * matrix(at.row, j) + rest * base(at.row, j);
}

// Logistic units

KERNEL logistic(Place at, Reals out, Reals inputs, Reals bias) {
    FOR_EACH(j, out.columns) out(at.row, j) = sigmoid(inputs(at.row, j) + bias.repeated(at.row, j));
}

KERNEL sum_softplus(Place at, Reals out, Reals inputs, Reals bias) {
    Real total = 0;
    FOR_EACH(j, inputs.columns) {
        Real a = inputs(at.row, j) + bias.repeated(at.row, j);
        total += (a > 0 ? a : 0) + log1p(exp(-fabs(a)));
    }
    total = block_sum(total);
    if (threadIdx.x == 0) out(at.row, 0) = total;
}

// A warp votes on each word, so the last word keeps all its lanes, even past the last column.
template <typename IsOn>
__device__ void decide(Place at, Bits out, IsOn is_on) {
    FOR_EACH(j, (out.columns + WARP - 1) / WARP * WARP) {
        unsigned word = __ballot_sync(ALL_LANES, j < out.columns && is_on(j));
        if (j % WARP == 0) out.words(at.row, j / WARP) = word;
    }
}

template <typename Means>
__device__ void draw(Place at, Bits out, Means mean) {
    decide(at, out, [=](int j) { return uniform(at, j) < mean(j); });
}

KERNEL clamp(Place at, Reals out, Bits x, Bits known, Reals bias) {
    FOR_EACH(j, out.columns)
        out(at.row, j) = bias(0, j) + known(at.row, j) * (2 * x(at.row, j) - 1) * CERTAIN;
}

KERNEL bernoulli(Place at, Bits out, Reals means) {
    draw(at, out, [=](int j) { return means(at.row, j); });
}

KERNEL draw_logistic(Place at, Bits out, Reals inputs, Reals bias) {
    draw(at, out, [=](int j) { return sigmoid(inputs(at.row, j) + bias.repeated(at.row, j)); });
}

KERNEL accept(Place at, Words out, Words current, Words proposal, Reals log_ratios) {
    bool is_accepted = log(uniform(at, 0)) < log_ratios(at.row, 0);
    FOR_EACH(j, out.columns) out(at.row, j) = is_accepted ? proposal(at.row, j) : current(at.row, j);
}

// Moving values

KERNEL copy(Place at, Words out, Words matrix) {
    FOR_EACH(j, out.columns) out(at.row, j) = matrix(at.row, j);
}

KERNEL take(Place at, Words out, Words data, Indices batches) {
    Index source = batches(at.time % batches.rows, at.row);
    FOR_EACH(j, out.columns) out(at.row, j) = data(source, j);
}

// Here a block takes one of `rows`, and gives way to any later one that has the same place.
KERNEL put(Place at, Words data, Indices batches, Words rows) {
    Index batch = at.time % batches.rows, target = batches(batch, at.row);
    Real n_later = 0;
    FOR_EACH(k, rows.rows) n_later += k > at.row && batches(batch, k) == target;
    if (block_sum(n_later) == 0) FOR_EACH(j, rows.columns) data(target, j) = rows(at.row, j);
}

KERNEL tally(Place at, Reals counts, Bits x) {
    FOR_EACH(j, counts.columns) counts(at.row, j) += x(at.row, j);
}

KERNEL flip(Place at, Reals out, Reals u, Bits x, Reals weights, Indices spans) {
    Index pair = (at.time * out.rows + at.row) % (x.rows * x.columns);
    Index source = pair / x.columns, pixel = pair % x.columns, old = pixel;
    for (int unit = spans(0, pixel); unit < int(spans(1, pixel)); unit++)
        if (x(source, unit)) old = unit;
    Real comes_on = 1 - x(source, pixel), was_on = x(source, old);
    FOR_EACH(j, out.columns)
        out(at.row, j) = u(source, j) + (comes_on * weights(pixel, j) - was_on * weights(old, j));
}

KERNEL spread(Place at, Reals out, Reals values, Reals own) {
    Index pair = at.time * values.rows + at.row, target = pair / out.columns;
    if (threadIdx.x == 0 && target < out.rows)
        out(target, pair % out.columns) = values(at.row, 0) - own(target, 0);
}

// Learning

KERNEL momentum_step(Place at, Reals parameter, Reals velocity, Reals gradient, double first_rate,
                     double slope, double decay, double momentum) {
    Real rate = first_rate + slope * at.time;
    FOR_EACH(j, parameter.columns) {
        Real force = gradient(at.row, j) - Real(decay) * parameter(at.row, j);
        Real step = Real(momentum) * velocity(at.row, j) + rate * force;
        velocity(at.row, j) = step;
        parameter(at.row, j) += step;
    }
}

// 1 - memory^n. Most cards are slow at doubles, and this form needs none to be accurate.
__device__ Real share_filled(double memory, Real n) { return -expm1(n * log1p(Real(memory - 1))); }

KERNEL adam_step(Place at, Reals parameter, Reals means, Reals squares, Reals gradient,
                 double first_rate, double slope, double decay, double memory,
                 double square_memory, double least, double age) {
    Real n_steps = age + at.time + 1, rate = first_rate + slope * at.time;
    rate *= sqrt(share_filled(square_memory, n_steps)) / share_filled(memory, n_steps);
    FOR_EACH(j, parameter.columns) {
        Real force = gradient(at.row, j) - Real(decay) * parameter(at.row, j);
        Real mean = Real(memory) * means(at.row, j) + Real(1 - memory) * force;
        Real square = Real(square_memory) * squares(at.row, j)
            + Real(1 - square_memory) * (force * force + Real(least * least));
        means(at.row, j) = mean;
        squares(at.row, j) = square;
        parameter(at.row, j) += rate * mean / sqrt(square);
    }
}
