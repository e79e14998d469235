//! What is known of each open connection: its databases, its schema and its statements.

use std::collections::{BTreeMap, HashMap};
use std::ffi::{CString, c_int, c_void};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};

use super::log::{append, lock};
use super::query::for_each_row;
use super::shape::Shape;
use crate::sqlite::library::{Callback, Context, Db, real, string};
use crate::sqlite::sql::events::{Event, hash};
use crate::sqlite::sql::plan::{Plan, gap};
use crate::sqlite::sql::schema::{Schema, same};
use crate::sqlite::sql::{plan, tokens::quote};

const FCNTL_FILE_POINTER: c_int = 7;
/// The first version of SQLite that has `sqlite3_txn_state`.
const HAS_TXN_STATE: c_int = 3_034_000;
/// The most statements whose analysis a connection keeps. SQL that is built with `format!` has no end.
const KEPT_STATEMENTS: usize = 512;

static CONNECTIONS: Mutex<BTreeMap<usize, Arc<Mutex<Connection>>>> = Mutex::new(BTreeMap::new());
/// The databases that this process has open, by their path, or else by the address of their pager.
static DATABASES: Mutex<BTreeMap<String, Weak<u64>>> = Mutex::new(BTreeMap::new());
/// Counts the changes of any schema by this process, from 1.
static GENERATION: AtomicU64 = AtomicU64::new(1);

#[derive(Default)]
pub struct Connection {
    pub number: u64,
    /// The addresses of the subject's preupdate hook and of its pointer.
    own_hook: (usize, usize),
    /// Whether the session extension has taken the preupdate hook.
    pub has_session: bool,
    pub has_update_hook: bool,
    /// Whether the open transaction has changed a schema, which its end changes again for someone.
    pub has_changed_schema: bool,
    /// The name and the number of each database. Connections to one database share the number.
    databases: Vec<(String, Arc<u64>)>,
    pub schema: Schema,
    /// The [`GENERATION`] at which the whole schema was read.
    generation: u64,
    shapes: HashMap<String, Arc<Shape>>,
    /// The plans, by the address of a shape in `shapes` that they keep alive.
    plans: HashMap<usize, (Arc<Shape>, Arc<Plan>)>,
}

/// Starts the state of a new connection.
pub unsafe fn open(db: Db) -> Arc<Mutex<Connection>> {
    let connection = Arc::new(Mutex::new(Connection {
        number: unique_number(),
        databases: vec![("main".into(), identify(db, "main"))],
        ..Connection::default()
    }));
    lock(&CONNECTIONS).insert(db as usize, connection.clone());
    connection
}

pub fn find(db: Db) -> Option<Arc<Mutex<Connection>>> {
    lock(&CONNECTIONS).get(&(db as usize)).cloned()
}

/// The state of a connection, however it was opened.
pub unsafe fn of(db: Db) -> Arc<Mutex<Connection>> {
    find(db).unwrap_or_else(|| open(db))
}

/// Drops the state of a closed connection, unless a new one has taken its address.
pub fn forget(db: Db, closed: &Arc<Mutex<Connection>>) {
    append(&Event::Closed(lock(closed).number));
    let mut all = lock(&CONNECTIONS);
    if all
        .get(&(db as usize))
        .is_some_and(|known| Arc::ptr_eq(known, closed))
    {
        all.remove(&(db as usize));
    }
}

/// Has all connections read their schemas again.
pub fn note_schema_change() {
    GENERATION.fetch_add(1, Relaxed);
}

impl Connection {
    pub fn own_hook(&self) -> (Callback, Context) {
        (self.own_hook.0 as Callback, self.own_hook.1 as Context)
    }

    pub fn set_own_hook(&mut self, callback: Callback, context: Context) {
        self.own_hook = (callback as usize, context as usize);
    }

    /// The number of the database that is attached under a name.
    pub fn database(&self, name: &str) -> u64 {
        let found = self.databases.iter().find(|(own, _)| same(own, name));
        found.map_or(0, |(_, number)| **number)
    }

    pub fn shape(&mut self, text: &str) -> Arc<Shape> {
        if let Some(shape) = self.shapes.get(text) {
            return shape.clone();
        } else if self.shapes.len() == KEPT_STATEMENTS {
            self.shapes.clear();
            self.plans.clear();
        }
        let shape = Arc::new(Shape::of(text));
        self.shapes.insert(text.into(), shape.clone());
        shape
    }

    /// The plan of a statement by the schema as it was last read.
    pub fn known_plan(&mut self, shape: &Arc<Shape>) -> Arc<Plan> {
        let entry = self.plans.entry(Arc::as_ptr(shape) as usize);
        let made = || (shape.clone(), plan(&shape.tokens, &self.schema).into());
        entry.or_insert_with(made).1.clone()
    }

    /// The plan of a statement by the present schema, which this may query.
    pub unsafe fn plan(&mut self, db: Db, shape: &Arc<Shape>) -> Arc<Plan> {
        let is_current = self.generation == GENERATION.load(Relaxed);
        // Another process may have made the table.
        let is_new = !self.plans.contains_key(&(Arc::as_ptr(shape) as usize));
        if !is_current || is_new && self.known_plan(shape).gaps.contains(gap::UNKNOWN_TABLE) {
            self.read_schema(db);
        }
        self.known_plan(shape)
    }

    /// Whether a query now would leave no lock behind that another connection could notice.
    pub unsafe fn may_query(&self, db: Db) -> bool {
        let mut databases = self.databases.iter();
        databases.all(|(name, number)| may_read(db, name, number))
    }

    /// Reads the schema again. If that fails, the old one stays.
    unsafe fn read_schema(&mut self, db: Db) {
        let (mut generation, mut names) = (GENERATION.load(Relaxed), Vec::new());
        let listed = for_each_row(db, "PRAGMA database_list", &[], |row| {
            names.push(row.string(1));
            true
        });
        if listed.is_err() {
            return;
        }
        // A name means the table in `temp`, in `main` or in the first other database that has one.
        names.sort_by_key(|name| name != "temp");
        let identified = names
            .into_iter()
            .rev()
            .map(|name| (identify(db, &name), name));
        self.databases = identified.map(|(number, name)| (name, number)).collect();
        let mut schema = Schema::default();
        for (name, number) in &self.databases {
            if !may_read(db, name, number) {
                generation = 0;
                continue;
            }
            let sql = format!(
                "SELECT sql FROM {}.sqlite_master WHERE type != 'index'",
                quote(name)
            );
            let read = for_each_row(db, &sql, &[], |row| {
                let definition = row.string(0);
                schema.add(name, &definition);
                append(&Event::Declared(definition.into()));
                true
            });
            if read.is_err() {
                return;
            }
        }
        (self.schema, self.generation) = (schema, generation);
        self.plans.clear();
    }
}

/// In a transaction that has not yet touched a database, a query would take a read lock and keep it.
/// A write that follows could then fail where it would have waited for another connection.
unsafe fn may_read(db: Db, name: &str, number: &Arc<u64>) -> bool {
    let name = CString::new(name).unwrap_or_default();
    real::get_autocommit(db) != 0
        || Arc::strong_count(number) == 1
        || real::libversion_number() >= HAS_TXN_STATE && real::txn_state(db, name.as_ptr()) > 0
}

/// The number of a database. That of a file is the same in all processes.
unsafe fn identify(db: Db, name: &str) -> Arc<u64> {
    let name = CString::new(name).unwrap_or_default();
    let path = string(real::db_filename(db, name.as_ptr())).into_owned();
    let mut key = path.clone();
    if path.is_empty() {
        // Connections that share a database in memory share its pager.
        let mut file: *mut c_void = std::ptr::null_mut();
        real::file_control(
            db,
            name.as_ptr(),
            FCNTL_FILE_POINTER,
            (&raw mut file).cast(),
        );
        key = format!("{file:p}");
    }
    let mut databases = lock(&DATABASES);
    if let Some(open) = databases.get(&key).and_then(Weak::upgrade) {
        return open;
    }
    let number = Arc::new(if path.is_empty() {
        unique_number()
    } else {
        hash(path.bytes())
    });
    if !path.is_empty() && std::fs::metadata(&path).map_or(true, |file| file.len() == 0) {
        append(&Event::Replaced(*number));
    }
    databases.retain(|_, number| number.strong_count() > 0);
    databases.insert(key, Arc::downgrade(&number));
    number
}

/// A number that no other process of the test comes up with.
fn unique_number() -> u64 {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    u64::from(std::process::id()) << 32 | COUNT.fetch_add(1, Relaxed)
}
