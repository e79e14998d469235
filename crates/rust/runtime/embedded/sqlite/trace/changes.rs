//! Learns from SQLite's preupdate hook which rows a statement changes.

use std::cell::RefCell;
use std::ffi::{c_char, c_int};
use std::ptr::null_mut;

use crate::sqlite::library::{
    Callback, Context, Db, FLOAT, INTEGER, OK, Value, real, string, value_bytes,
};
use crate::sqlite::sql::events::hash;
use crate::sqlite::sql::plan::Action;
use crate::sqlite::sql::schema::{Key, Table};

const DELETE: c_int = 9;
const INSERT: c_int = 18;

type Hook = unsafe extern "C" fn(Context, Db, c_int, *const c_char, *const c_char, i64, i64);

thread_local! {
    /// What the hook has reported during the call of SQLite that this thread is in.
    static REPORTED: RefCell<Vec<Reported>> = const { RefCell::new(Vec::new()) };
}

/// The change of one row.
pub struct Reported {
    pub database: String,
    pub table: String,
    pub action: Action,
    /// Whether the statement itself made the change, and not a trigger or a foreign key.
    pub is_direct: bool,
    rowids: [i64; 2],
    /// A hash of each column before the change and after it, where those may be needed.
    values: [Vec<u64>; 2],
}

impl Reported {
    /// The row's key before the change and after it.
    pub fn keys(&self, table: &Table) -> [u64; 2] {
        let Key::Columns(positions) = &table.key else {
            return self.rowids.map(|rowid| rowid as u64);
        };
        let key =
            |values: &Vec<u64>| key_of(positions.iter().filter_map(|at| values.get(*at).copied()));
        self.values.each_ref().map(key)
    }

    /// The positions of the columns to which an indirect update has given another value.
    pub fn changed_columns(&self) -> impl Iterator<Item = usize> + '_ {
        let [old, new] = &self.values;
        (0..old.len()).filter(move |at| old.get(*at) != new.get(*at))
    }
}

/// The key of a row without a rowid, from the hashes of the columns of its primary key.
pub fn key_of(columns: impl Iterator<Item = u64>) -> u64 {
    hash(columns.flat_map(u64::to_le_bytes))
}

/// Whether this SQLite was compiled with the hook.
pub fn has_hook() -> bool {
    real::preupdate_count::find().is_some()
}

/// Makes a call during which our hook stands before the subject's `own`, and returns the changes.
/// SQLite compiles a statement differently while it has a hook, so ours is set only while one runs.
pub unsafe fn during(
    db: Db,
    own: (Callback, Context),
    call: impl FnOnce() -> c_int,
) -> (c_int, Vec<Reported>) {
    // Another thread that shares the connection must not see a pointer to this stack.
    let mutex = real::db_mutex(db);
    if !mutex.is_null() {
        real::mutex_enter(mutex);
    }
    real::preupdate_hook(
        db,
        report as Hook as Callback,
        (&raw const own).cast_mut().cast(),
    );
    let code = call();
    real::preupdate_hook(db, own.0, own.1);
    if !mutex.is_null() {
        real::mutex_leave(mutex);
    }
    (code, REPORTED.try_with(RefCell::take).unwrap_or_default())
}

unsafe extern "C" fn report(
    own: Context,
    db: Db,
    operation: c_int,
    database: *const c_char,
    table: *const c_char,
    old_rowid: i64,
    new_rowid: i64,
) {
    let action = match operation {
        DELETE => Action::Delete,
        INSERT => Action::Insert,
        _ => Action::Update,
    };
    let is_direct = real::preupdate_depth(db) == 0;
    let mut values = [Vec::new(), Vec::new()];
    // A table without rowids reports 0 for both.
    if [old_rowid, new_rowid] == [0, 0] || action == Action::Update && !is_direct {
        if action != Action::Insert {
            values[0] = hashes(db, real::preupdate_old);
        }
        if action != Action::Delete {
            values[1] = hashes(db, real::preupdate_new);
        }
    }
    let reported = Reported {
        database: string(database).into(),
        table: string(table).into(),
        rowids: [old_rowid, new_rowid],
        action,
        is_direct,
        values,
    };
    let _ = REPORTED.try_with(|all| all.borrow_mut().push(reported));
    let (callback, context) = *own.cast::<(Callback, Context)>();
    if let Some(hook) = std::mem::transmute::<Callback, Option<Hook>>(callback) {
        hook(
            context, db, operation, database, table, old_rowid, new_rowid,
        );
    }
}

/// Hashes each column of the row as the text or the bytes that SQL's `hex` would see.
unsafe fn hashes(db: Db, column: unsafe fn(Db, c_int, *mut Value) -> c_int) -> Vec<u64> {
    let hash_at = |position| {
        let mut value = null_mut();
        if column(db, position, &mut value) != OK || value.is_null() {
            return 0;
        }
        let is_whole = || real::value_double(value) == real::value_int64(value) as f64;
        if real::value_type(value) == INTEGER || real::value_type(value) == FLOAT && is_whole() {
            return hash(real::value_int64(value).to_string().bytes());
        }
        // Reading a value as bytes may convert it, and this one may be about to be stored.
        let copy = real::value_dup(value);
        let hashed = if copy.is_null() {
            0
        } else {
            hash(value_bytes(copy).iter().copied())
        };
        real::value_free(copy);
        hashed
    };
    (0..real::preupdate_count(db)).map(hash_at).collect()
}
