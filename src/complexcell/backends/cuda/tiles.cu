// Large products. A block takes a tile of the result, and each of its threads a square of 4 x 4.
//
// CuPy cannot capture cuBLAS in a graph, and cuBLAS can read neither bits nor padded rows.

constexpr int DEPTH = 32;  // of the slices of the two factors that a block holds at a time
constexpr int ACROSS = TILE_COLUMNS / 4;  // threads
constexpr int N_LEFT = TILE_ROWS * DEPTH / THREADS, N_RIGHT = ACROSS * DEPTH / THREADS;

struct alignas(16) Four {
    Real at[4];
};

struct Tile {
    int top, left, down, across;  // where it is, and the thread's square in it
    Four sums[4] = {};

    __device__ Tile(Reals out) : down(threadIdx.x / ACROSS), across(threadIdx.x % ACROSS) {
        int n_across = (out.columns + TILE_COLUMNS - 1) / TILE_COLUMNS;
        top = blockIdx.x / n_across * TILE_ROWS;
        left = blockIdx.x % n_across * TILE_COLUMNS;
    }

    // sums += weight a b, where a may be transposed.
    template <bool IS_TURNED, typename Left>
    __device__ __forceinline__ void add(Left a, Reals b, Real weight) {
        __shared__ Four lefts[DEPTH][TILE_ROWS / 4 + 1], rights[DEPTH][ACROSS];
        const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
        const int n_rows = a.rows, n_columns = a.columns, depth = b.rows;
        const int column = left + 4 * across;
        Real next_left[N_LEFT];
        Four next_right[N_RIGHT];

        // Each slice is fetched while the one before it is multiplied.
        for (int k = 0; k < depth + DEPTH; k += DEPTH) {
#pragma unroll
            for (int s = 0; s < N_LEFT; s++) {
                int i = (IS_TURNED ? k : top) + N_LEFT * warp + s, j = (IS_TURNED ? top : k) + lane;
                next_left[s] = i < n_rows && j < n_columns ? a(i, j) : 0;
            }
#pragma unroll
            for (int s = 0; s < N_RIGHT; s++) {
                int i = k + N_RIGHT * down + s;
                next_right[s] = i < depth && column < b.columns ? (Four&)b(i, column) : Four{};
            }
            if (k) {
#pragma unroll
                for (int step = 0; step < DEPTH; step++) add(lefts[step][down], rights[step][across]);
            }
            __syncthreads();
#pragma unroll
            for (int s = 0; s < N_LEFT; s++) {
                int i = IS_TURNED ? lane : N_LEFT * warp + s, j = IS_TURNED ? N_LEFT * warp + s : lane;
                lefts[j][i / 4].at[i % 4] = weight * next_left[s];
            }
#pragma unroll
            for (int s = 0; s < N_RIGHT; s++) rights[N_RIGHT * down + s][across] = next_right[s];
            __syncthreads();
        }
    }

    __device__ __forceinline__ void add(Four a, Four b) {
#pragma unroll
        for (int i = 0; i < 16; i++) sums[i / 4].at[i % 4] += a.at[i / 4] * b.at[i % 4];
    }

    __device__ __forceinline__ void store(Reals out) {
#pragma unroll
        for (int i = 0; i < 16; i++) {
            int row = top + 4 * down + i / 4, column = left + 4 * across + i % 4;
            if (row < out.rows && column < out.columns) out(row, column) = sums[i / 4].at[i % 4];
        }
    }
};

template <typename Left>
__device__ __forceinline__ void tiled_product(const Argument* a) {
    Tile tile(a[0]);
    tile.add<false>(Left(a[1]), a[2], 1);
    tile.store(a[0]);
}

template <typename Left>
__device__ __forceinline__ void tiled_contrast(const Argument* a) {
    Tile tile(a[0]);
    tile.add<true>(Left(a[1]), a[2], Real(1) / a[1].rows);
    tile.add<true>(Left(a[3]), a[4], Real(-1) / a[3].rows);
    tile.store(a[0]);
}
