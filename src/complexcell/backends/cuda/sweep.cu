// The complex-cell model's exact Gibbs sweep, by one warp for each chain.
//
// Pixel i comes on if logit(uniform) < alpha_i + (1 - 2 x_i) squares_i + 2 (c * u).weights_i. Only
// the last term depends on the pixels before it. For that sum, the lanes share out the filters.
// The rest is a margin, which they work out for 32 pixels at once.

// A lane keeps its first N filters in registers. It keeps any others' c * u in `spill`.
// Few pixels flip, so the sums of AHEAD of them are taken together, and again after one that does.
template <int N, int AHEAD>
__device__ void sweep_chain(Place at, Bits out, Bits x, Reals u, Reals c, Reals squares,
                            Reals weights, Reals alpha, Reals spill, bool reverse) {
    const int lane = threadIdx.x, n_pixels = x.columns, n_filters = u.columns;
    const Index chain = at.row;
    auto mine = [=](Reals matrix, Index row, int slot) {
        int j = lane + WARP * slot;
        return j < n_filters ? matrix(row, j) : Real(0);
    };
    // The pixel at each position of the scan. In reverse, the padding of the last word comes first.
    const int scan_length = reverse ? (n_pixels + WARP - 1) / WARP * WARP : n_pixels;
    auto get_pixel = [=](int position) { return reverse ? scan_length - 1 - position : position; };
    auto within = [=](int position) {
        return unsigned(get_pixel(position)) < unsigned(n_pixels) ? get_pixel(position) : 0;
    };
    auto reorder = [=](unsigned word) { return reverse ? __brev(word) : word; };

    Real scales[N], gains[N], coming[AHEAD][N], present[AHEAD][N];
#pragma unroll
    for (int slot = 0; slot < N; slot++) {
        scales[slot] = mine(c, chain, slot);
        gains[slot] = scales[slot] * mine(u, chain, slot);
#pragma unroll
        for (int k = 0; k < AHEAD; k++) coming[k][slot] = mine(weights, within(k), slot);
    }
    for (int j = lane + WARP * N; j < n_filters; j += WARP)
        spill(chain, j) = c(chain, j) * u(chain, j);

    for (int first = 0; first < scan_length; first += WARP) {
        unsigned word = reorder(x.words(chain, get_pixel(first) / WARP));
        Real margin = 1e30f;  // a pixel past the last stays off
        if (int i = get_pixel(first + lane); i < n_pixels) {
            Real p = uniform(at, i), sign = 1 - 2 * x(chain, i);
            margin = (log(p / (1 - p)) - alpha.repeated(chain, i) - sign * squares(chain, i)) / 2;
        }

        for (int i = first; i < first + WARP && i < scan_length; i += AHEAD) {
#pragma unroll
            for (int n = 0; n < AHEAD * N; n++) {  // the next ones arrive while these are drawn
                present[n / N][n % N] = coming[n / N][n % N];
                coming[n / N][n % N] = mine(weights, within(i + AHEAD + n / N), n % N);
            }
            // A bit for each pixel that is still to be drawn, whose margin is with that lane.
            for (unsigned open = ((1u << AHEAD) - 1) << (i - first); open;) {
                Real sums[AHEAD] = {}, own = 0;
                for (int j = lane + WARP * N; j < n_filters; j += WARP)
#pragma unroll
                    for (int k = 0; k < AHEAD; k++)
                        sums[k] += spill(chain, j) * weights(within(i + k), j);
#pragma unroll
                for (int k = 0; k < AHEAD; k++) {
#pragma unroll
                    for (int slot = 0; slot < N; slot++) sums[k] += gains[slot] * present[k][slot];
                    Real sum = warp_sum(sums[k]);
                    own = lane % AHEAD == k ? sum : own;
                }
                unsigned flips = (__ballot_sync(ALL_LANES, margin < own) ^ word) & open;
                unsigned bit = flips & -flips;
                word ^= bit;
                open &= ~(2 * bit - 1);  // with no flip, none is left
                Real sign = word & bit ? 1 : -1;
#pragma unroll
                for (int k = 0; k < AHEAD; k++) {
                    if (bit != 1u << (i - first + k)) continue;
#pragma unroll
                    for (int slot = 0; slot < N; slot++)
                        gains[slot] += sign * scales[slot] * present[k][slot];
                    for (int j = lane + WARP * N; j < n_filters; j += WARP)
                        spill(chain, j) += sign * c(chain, j) * weights(within(i + k), j);
                }
            }
        }
        if (lane == 0) out.words(chain, get_pixel(first) / WARP) = reorder(word);
    }
}

KERNEL sweep(Place at, Bits out, Bits x, Reals u, Reals c, Reals squares, Reals weights,
             Reals alpha, Reals spill, double reverse) {
    if (threadIdx.x >= WARP) return;
    sweep_chain<FEW_FILTERS / WARP, 4>(at, out, x, u, c, squares, weights, alpha, spill, reverse);
}
