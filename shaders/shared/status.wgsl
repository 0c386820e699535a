// What the host reads back after each call. Needs the binding `status`.

struct Status {
    // Proves that the submission ran to its end: some systems report a killed one as finished.
    ticks_done: atomic<u32>,
    // For each run, the first step at which a loss or a weight was wild. It starts as the largest u32.
    diverged_at: array<atomic<u32>>,
}

fn mark_diverged(run: u32) {
    atomicMin(&status.diverged_at[run], this_step());
}

fn count_tick(number: u32) {
    if number == 0u {
        atomicAdd(&status.ticks_done, 1u);
    }
}
