// Columns of several states, drawn by Gumbel's trick: add noise to each score, and take the best.
//
// `spans` has the first unit and the end of each unit's column. A column of one unit is a bit, whose
// other state has no unit, and scores 0.

KERNEL perturb(Place at, Reals out, Reals inputs, Reals bias, Bits is_bit) {
    FOR_EACH(j, out.columns) {
        Real p = uniform(at, j), wait = is_bit(0, j) ? p / (1 - p) : -log(p);
        out(at.row, j) = inputs(at.row, j) + bias.repeated(at.row, j) - log(wait);
    }
}

KERNEL argmax(Place at, Bits out, Reals scores, Indices spans) {
    decide(at, out, [=](int j) {
        int first = spans(0, j), stop = spans(1, j), best = first;
        for (int i = first + 1; i < stop; i++)
            if (scores(at.row, i) > scores(at.row, best)) best = i;
        return best == j && (stop > first + 1 || scores(at.row, j) > 0);
    });
}

KERNEL log_sum_exp(Place at, Reals out, Reals inputs) {
    Real top = inputs(at.row, 0), total = 0;
    for (int j = 1; j < int(inputs.columns); j++) top = fmax(top, inputs(at.row, j));
    FOR_EACH(j, inputs.columns) total += exp(inputs(at.row, j) - top);
    total = block_sum(total);
    if (threadIdx.x == 0) out(at.row, 0) = top + log(total);
}

// One warp takes the chain. Its lanes share out the filters, and keep c * u in `gains`.
KERNEL sweep_categories(Place at, Bits out, Bits x, Reals u, Reals c, Reals scores, Reals weights,
                        Indices spans, Reals gains, double reverse) {
    if (threadIdx.x >= WARP) return;
    const int lane = threadIdx.x, n_filters = u.columns;
    const Index chain = at.row;
    auto move = [=](int unit, Real sign) {
        for (int j = lane; j < n_filters; j += WARP)
            gains(chain, j) += sign * c(chain, j) * weights(unit, j);
    };
    for (int j = lane; j < n_filters; j += WARP) gains(chain, j) = c(chain, j) * u(chain, j);
    for (int i = 0; lane == 0 && i < int(out.words.columns); i++) out.words(chain, i) = 0;

    for (int visited_count = 0; visited_count < int(x.columns);) {
        const int index = reverse ? x.columns - 1 - visited_count : visited_count;
        const int first = spans(0, index), stop = spans(1, index);
        visited_count += stop - first;
        int best = -1;
        for (int unit = first; unit < stop; unit++)
            if (x(chain, unit)) best = unit;
        if (best < 0 || scores(chain, best) < CERTAIN / 2) {
            if (best >= 0) move(best, -1);
            Real highest = stop == first + 1 ? 0 : -1e30f;
            best = -1;
            for (int unit = first; unit < stop; unit++) {
                Real sum = 0;
                for (int j = lane; j < n_filters; j += WARP)
                    sum += gains(chain, j) * weights(unit, j);
                Real score = scores(chain, unit) + 2 * warp_sum(sum);
                if (score > highest) highest = score, best = unit;
            }
            if (best >= 0) move(best, 1);
        }
        if (lane == 0 && best >= 0) out.words(chain, best / WARP) |= 1u << best % WARP;
    }
}
