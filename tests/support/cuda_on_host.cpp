// Enough of CUDA to run the real kernels on a CPU. A block's threads are coroutines, which hand
// over at every barrier. A failed bounds check, or a barrier that a thread misses, is a fault.
// Launches take blocks, warps and lanes forwards and backwards in turn, so that a race shows.
#include <functional>
#include <math.h>
#include <setjmp.h>
#include <string.h>
#include <ucontext.h>
#include <utility>

enum Stop { DONE, AT_WARP_BARRIER, AT_BLOCK_BARRIER, FAULT };
constexpr int MAX_THREADS = 256;
static struct { unsigned x; } threadIdx, blockIdx;
static std::function<void()> body;
static jmp_buf scheduler;  // unlike swapcontext, a jump makes no system call
static struct Thread {
    jmp_buf place;
    char stack[1 << 15];
    Stop stop;
    int n_exchanges;
    double mail[2];  // alternate exchanges use alternate slots, so one hand-over is enough
} threads[MAX_THREADS];

static void hand_over(Stop stop) {
    threads[threadIdx.x].stop = stop;
    if (!_setjmp(threads[threadIdx.x].place)) _longjmp(scheduler, 1);
}

static void start_thread() {
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack = {threads[threadIdx.x].stack, 0, sizeof threads[0].stack};
    makecontext(&context, [] { for (;; body()) hand_over(DONE); }, 0);
    if (!_setjmp(scheduler)) setcontext(&context);
}

static Stop resume(int thread) {
    threadIdx.x = thread;
    if (!_setjmp(scheduler)) _longjmp(threads[thread].place, 1);
    return threads[threadIdx.x].stop;
}

static int exchange(double value) {
    int slot = threads[threadIdx.x].n_exchanges++ % 2;
    threads[threadIdx.x].mail[slot] = value;
    hand_over(AT_WARP_BARRIER);
    return slot;
}

static void __syncthreads() { hand_over(AT_BLOCK_BARRIER); }

template <typename T>
static T __shfl_xor_sync(unsigned, T value, int gap) {
    int slot = exchange(value);
    return threads[threadIdx.x ^ gap].mail[slot];
}

static unsigned __ballot_sync(unsigned, bool vote) {
    int slot = exchange(vote);
    unsigned flags = 0;
    for (unsigned lane = 0; lane < 32; lane++)
        flags |= unsigned(threads[threadIdx.x / 32 * 32 + lane].mail[slot]) << lane;
    return flags;
}

static unsigned __brev(unsigned word) {
    unsigned reversed = 0;
    for (int bit = 0; bit < 32; bit++) reversed |= (word >> bit & 1) << (31 - bit);
    return reversed;
}

#define assert(condition) if (!(condition)) hand_over(FAULT)
#define __device__
#define __forceinline__
#define __global__
#define __launch_bounds__(...)
#define __shared__ static
#include "module.cu"

static bool is_backwards, are_started;

// Runs each of n parts until it stops. They must all stop in the same way.
template <typename Run>
static Stop together(int n, Run run) {
    Stop first = run(is_backwards ? n - 1 : 0);
    for (int i = 1; i < n && first != FAULT; i++)
        if (run(is_backwards ? n - 1 - i : i) != first) return FAULT;
    return first;
}

static Stop run_block(int n_threads) {
    int n_lanes = n_threads < 32 ? n_threads : 32;
    auto run_warp = [=](int warp) {
        auto run_lane = [=](int lane) { return resume(32 * warp + lane); };
        for (;;)
            if (Stop stop = together(n_lanes, run_lane); stop != AT_WARP_BARRIER) return stop;
    };
    for (;;)
        if (Stop stop = together(n_threads / n_lanes, run_warp); stop != AT_BLOCK_BARRIER)
            return stop;
}

// Arguments arrive as the driver gets them: as the addresses of their bytes.
template <typename... Types, size_t... i>
static void call(void (*kernel)(Types...), void** arguments, std::index_sequence<i...>) {
    kernel(*static_cast<Types*>(arguments[i])...);
}

template <typename... Types>
static bool launch(void (*kernel)(Types...), int n_blocks, int n_threads, void** arguments,
                   int* sizes, int n_arguments) {
    int expected[] = {sizeof(Types)...};
    if (n_arguments != sizeof...(Types) || memcmp(sizes, expected, sizeof expected)) return false;
    if (n_blocks < 1 || n_threads > MAX_THREADS) return false;
    for (threadIdx.x = 0; !are_started && threadIdx.x < MAX_THREADS; threadIdx.x++) start_thread();
    body = [=] { call(kernel, arguments, std::index_sequence_for<Types...>()); };
    is_backwards ^= n_threads > 1;
    auto run = [=](int block) { return blockIdx.x = block, run_block(n_threads); };
    return are_started = together(n_blocks, run) == DONE;  // a fault leaves threads half way
}

#define EXPORT(name) \
    extern "C" int launch_##name(int n_blocks, int n_threads, void** values, int* sizes, int n) { \
        return launch(name, n_blocks, n_threads, values, sizes, n); \
    }
EXPORT(play)
EXPORT(play_wide_sweep)
EXPORT(set_time)
EXPORT(tiled_matmul)
EXPORT(tiled_sum_selected)
EXPORT(tiled_contrast_reals)
EXPORT(tiled_contrast_bits)
