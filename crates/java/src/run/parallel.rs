//! Spreads work over threads that each keep their own JVMs.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use lab_producer::Error;

/// Calls `work` for each item on so many threads, and returns the results in the items' order.
/// Each thread gets its own state from `start`. After an error, no further item is begun.
pub fn map<State, Item: Sync, Output: Send>(
    threads: usize,
    items: &[Item],
    start: impl Fn() -> State + Sync,
    work: impl Fn(&mut State, &Item) -> Result<Output, Error> + Sync,
) -> Result<Vec<Output>, Error> {
    let next = AtomicUsize::new(0);
    let parts = rayon::broadcast(|thread| {
        let (mut state, mut done) = (start(), Vec::new());
        while thread.index() < threads {
            let position = next.fetch_add(1, Relaxed);
            let Some(item) = items.get(position) else {
                break;
            };
            let output = work(&mut state, item).inspect_err(|_| next.store(items.len(), Relaxed));
            done.push((position, output?));
        }
        Ok(done)
    });
    let mut outputs = Vec::new();
    for part in parts {
        outputs.extend(part?);
    }
    outputs.sort_by_key(|(position, _)| *position);
    Ok(outputs.into_iter().map(|(_, output)| output).collect())
}
