// Counts a tick for a share that ends no step, and for each submission of a call but the last, so that the host notices
// one that was killed.

@group(1) @binding(0) var<storage, read_write> status: Status;

@compute @workgroup_size(GROUP_SIZE)
fn main(invocation: Invocation) {
    count_tick(number_of(invocation));
}
