"""What work is worth a GPU, or several threads. The library and the workflow ask the same rules.

Work is counted in multiply-adds. None of these rules uses the clock, so a rerun chooses alike.
"""

import math

# These are cautious estimates, since no GPU has been timed.
GPU_WORK = 30_000_000  # in a step. Much below it, a GPU's latency outlasts the CPU's whole step
GPU_JOB_WORK = 10**11  # in all the steps, to repay the seconds that starting a GPU takes
FULL_GPU_WORK = 200_000_000  # in a step that keeps a whole card busy
SEATS_PER_GPU = 4  # smaller jobs share a card

THREAD_WORK = 1_000_000  # for each thread, between two waits for the others
MAX_THREADS = 16

BATCH_SIZE = 64  # of the auto recipe
MAX_GPU_BATCH, BATCHES_PER_EPOCH = 1024, 64  # an H100 then has four chains a multiprocessor


def auto_batch_size(n_rows: int, on_gpu: bool) -> int:
    """A card works on all of a batch's rows at once, so it takes as many as the data can spare."""
    n_usual = min(n_rows // BATCHES_PER_EPOCH, MAX_GPU_BATCH) // BATCH_SIZE
    return BATCH_SIZE * max(n_usual * on_gpu, 1)


def wants_gpu(backend: str, work: int, n_steps: float = math.inf) -> bool:
    is_worth_it = work >= GPU_WORK and work * n_steps >= GPU_JOB_WORK
    return backend == "cupy" or (backend == "auto" and is_worth_it)


def gpu_seats(work: int) -> int:
    """How much of a card a job takes."""
    return SEATS_PER_GPU if work >= FULL_GPU_WORK else 1


def useful_threads(work: int) -> int:
    return min(max(work // THREAD_WORK, 1), MAX_THREADS)
