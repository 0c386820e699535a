//! Work on all cores. A browser's worker has no threads, and does all of it itself.

#[cfg(not(target_arch = "wasm32"))]
pub(crate) fn map<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Send + Sync) -> Vec<U> {
    use rayon::prelude::*;
    items.par_iter().map(work).collect()
}

/// Starts work that the caller would otherwise do later.
#[cfg(not(target_arch = "wasm32"))]
pub(crate) fn help(work: impl FnOnce() + Send + 'static) {
    rayon::spawn_fifo(work);
}

#[cfg(target_arch = "wasm32")]
pub(crate) fn map<T, U>(items: &[T], work: impl Fn(&T) -> U) -> Vec<U> {
    items.iter().map(work).collect()
}

#[cfg(target_arch = "wasm32")]
pub(crate) fn help(_: impl FnOnce()) {}
