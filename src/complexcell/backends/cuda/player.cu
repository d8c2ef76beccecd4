// What the host launches. One launch plays a list of calls, with a block for each row.

// Laid out as `module.CALL`.
struct Call {
    Index kernel, n_blocks, stride, offset;
    Key key;
    Argument arguments[MAX_ARGUMENTS];

    __device__ Place place(Index time) const { return {blockIdx.x, stride * time + offset, key}; }
};

extern "C" __global__ void __launch_bounds__(THREADS)
play(const Call* calls, Index n_calls, const Index* start, Index pass) {
    for (const Call* call = calls; call < calls + n_calls; call++) {
        if (blockIdx.x >= call->n_blocks) continue;
        Place at = call->place(*start + pass);
        const Argument* arguments = call->arguments;
        switch (call->kernel) { CASES }
        __syncthreads();  // the next call may read any column of the row
    }
}

// With many filters, a sweep is launched by itself, in blocks of one warp. Within `play`, every
// thread of every kernel would hold as many registers, and far fewer rows would run at once.
extern "C" __global__ void __launch_bounds__(WARP, 1)
play_wide_sweep(const Call* call, Index, const Index* start, Index pass) {
    const Argument* a = call->arguments;
    Place at = call->place(*start + pass);
    sweep_chain<16, 2>(at, a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8].number);
}

// A large product is launched by itself too, with a block for each tile.
#define TILED(kernel, work) \
    extern "C" __global__ void __launch_bounds__(THREADS) \
    tiled_##kernel(const Call* call, Index, const Index*, Index) { work(call->arguments); }

TILED(matmul, tiled_product<Reals>)
TILED(sum_selected, tiled_product<Bits>)
TILED(contrast_reals, tiled_contrast<Reals>)
TILED(contrast_bits, tiled_contrast<Bits>)

// A graph's arguments are fixed, so the time at which it starts is kept on the device.
extern "C" __global__ void set_time(Index* start, Index time) { *start = time; }
