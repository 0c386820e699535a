// Ends each submission of a call but the last, and counts it as a tick, so that the host notices one that was killed.

@group(1) @binding(0) var<storage, read_write> status: Status;

@compute @workgroup_size(GROUP_SIZE)
fn main(invocation: Invocation) {
    count_tick(number_of(invocation));
}
