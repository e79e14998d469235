//! Asks SQLite which rows a statement reads.

use std::ffi::c_int;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::callbacks;
use super::changes::key_of;
use super::query::{Bound, for_each_row};
use crate::sqlite::library::Db;
use crate::sqlite::sql::events::{Seen, hash};
use crate::sqlite::sql::plan::{Plan, gap};

const BUSY: c_int = 5;
const LOCKED: c_int = 6;
/// How many rows the queries of one process may find, which bounds the time that they take.
const MAX_ROWS: usize = 500_000;

static FOUND: AtomicUsize = AtomicUsize::new(0);

/// The rows behind each row of a statement's result, or why they are not known.
pub unsafe fn seen_by(
    db: Db,
    plan: &Plan,
    parameters: impl FnOnce() -> Vec<Bound>,
) -> Result<Vec<Seen>, &'static str> {
    let Some(query) = &plan.query else {
        return Ok(Vec::new());
    };
    let room = MAX_ROWS.saturating_sub(FOUND.load(Relaxed));
    if callbacks::defines_any(&plan.functions) {
        return Err(gap::OWN_CODE);
    } else if room == 0 {
        return Err(gap::TOO_MANY);
    }
    let (mut seen, mut result_row) = (Vec::new(), 0);
    let outcome = for_each_row(db, query, &parameters(), |row| {
        let list = std::str::from_utf8(row.last()).unwrap_or_default();
        seen.extend(list.split(',').filter_map(|item| parse(item, result_row)));
        result_row += 1;
        seen.len().max(result_row as usize) <= room
    });
    let found = seen.len().max(result_row as usize);
    FOUND.fetch_add(found, Relaxed);
    match outcome {
        Ok(()) if found > room => Err(gap::TOO_MANY),
        Ok(()) => Ok(seen),
        Err(BUSY | LOCKED) => Err(gap::LOCKED),
        Err(_) => Err(gap::QUERY_FAILED),
    }
}

/// Reads an item of the list that [`Plan::query`] gives.
fn parse(item: &str, result_row: u32) -> Option<Seen> {
    let (access, key) = item.split_once(':')?;
    let unhexed = |column: &str| {
        let byte = |at| u8::from_str_radix(column.get(at..at + 2)?, 16).ok();
        hash((0..column.len()).step_by(2).filter_map(byte))
    };
    let key = match key.strip_prefix('.') {
        Some(columns) => key_of(columns.split('.').map(unhexed)),
        None => key.parse::<i64>().ok()? as u64,
    };
    let access = access.parse().ok()?;
    Some(Seen {
        result_row,
        access,
        key,
    })
}
