//! Follows one run of a statement from its first step to its end, and logs it.

use std::ffi::c_int;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::accesses::{self, Written};
use super::changes::{self, Reported};
use super::connection::{self, Connection};
use super::log::{append, lock};
use super::query::{Bound, without_waiting};
use super::shape::{Kind, Shape};
use super::{callers, rows};
use crate::sqlite::library::{DONE, Db, OK, ROW, real};
use crate::sqlite::sql::events::{self, ALL_ROWS, Access, Control, Event, Extent, FETCHED, Seen};
use crate::sqlite::sql::plan::{Action, Plan, gap};

const CONSTRAINT: c_int = 19;

/// A statement that has begun to run.
pub struct Run {
    connection: Arc<Mutex<Connection>>,
    shape: Arc<Shape>,
    /// What is not yet logged. A query is logged at its first step, any other statement at its end.
    event: Option<events::Run>,
    /// The word in the log that counts the rows which a query has given.
    fetched: Option<&'static AtomicU64>,
    /// The plan of a change whose rows were asked for before it ran.
    early_plan: Option<Arc<Plan>>,
    /// The changed rows, if the hook is set for this statement.
    reported: Option<Vec<Reported>>,
    total_changes: c_int,
}

impl Run {
    /// Prepares for the first step. A change may destroy the rows that it reads, so they are found now.
    pub unsafe fn begin(db: Db, text: &str, parameters: impl FnOnce() -> Vec<Bound>) -> Self {
        let shared = connection::of(db);
        let mut connection = lock(&shared);
        let (shape, mut event) = (connection.shape(text), event_on(&connection));
        let (mut early_plan, mut reported) = (None, None);
        if let Kind::Change { has_query } = shape.kind {
            if (has_query || connection.has_update_hook) && connection.may_query(db) {
                without_waiting(db, || {
                    let plan = connection.plan(db, &shape);
                    if connection.may_query(db) && !plan.gaps.contains(gap::UNKNOWN_TABLE) {
                        note_rows(&mut event, rows::seen_by(db, &plan, parameters));
                        early_plan = Some(plan);
                    }
                });
            }
            // If SQLite compiles a `DELETE` of all rows while the hook is set, it deletes them one by
            // one, and tells the subject's update hook of each.
            let would_show = connection.has_update_hook && {
                let plan = connection.known_plan(&shape);
                plan.writes.iter().any(|write| write.empties)
            };
            reported =
                (changes::has_hook() && !connection.has_session && !would_show).then(Vec::new);
        }
        drop(connection);
        Self {
            connection: shared,
            event: Some(event),
            fetched: None,
            total_changes: real::total_changes(db),
            shape,
            early_plan,
            reported,
        }
    }

    /// Makes the subject's call that takes a step, or all of them.
    pub unsafe fn step(
        &mut self,
        db: Db,
        parameters: impl FnOnce() -> Vec<Bound>,
        call: impl FnOnce() -> c_int,
    ) -> c_int {
        let code = match &mut self.reported {
            Some(reported) => {
                let own = lock(&self.connection).own_hook();
                let (code, more) = changes::during(db, own, call);
                reported.extend(more);
                code
            }
            None => call(),
        };
        if self.shape.kind != Kind::Query || !is_success(code) {
            return code;
        }
        // After the first step, the statement holds the locks and the snapshot that our query needs.
        if let Some(mut event) = self.event.take() {
            let mut connection = lock(&self.connection);
            let plan = connection.plan(db, &self.shape);
            note_rows(&mut event, rows::seen_by(db, &plan, parameters));
            accesses::describe(&mut event, &plan, &connection, Written::Nothing);
            (event.text, event.is_reordered) = (self.shape.outline.clone(), plan.is_reordered);
            self.fetched = log(db, event).map(|words| &words[FETCHED]);
        }
        match self.fetched {
            Some(fetched) if code == ROW => _ = fetched.fetch_add(1, Relaxed),
            Some(fetched) => fetched.store(ALL_ROWS, Relaxed),
            None => {}
        }
        code
    }

    /// Logs the statement, which has ended with this result code.
    pub unsafe fn end(mut self, db: Db, code: c_int) {
        let Some(mut event) = self.event.take() else {
            // A query that fails halfway may end its transaction.
            if !is_success(code) {
                log(db, event_on(&lock(&self.connection)));
            }
            return;
        };
        let shared = self.connection.clone();
        let mut connection = lock(&shared);
        event.fetched = ALL_ROWS;
        // `OR FAIL` keeps the rows that came before the error.
        let keeps_some = || code & 0xff == CONSTRAINT && real::changes(db) > 0;
        match &self.shape.kind {
            Kind::Change { .. } if is_success(code) || keeps_some() => {
                self.describe_change(db, &mut event, &mut connection, is_success(code));
            }
            _ if !is_success(code) => event = event_on(&connection),
            Kind::Transaction(control, name) => {
                (event.control, event.savepoint) = (*control, name.as_str().into());
            }
            Kind::Removal {
                database,
                table,
                new_name,
            } => {
                let known = connection.schema.table(database.as_deref(), table);
                let database = known.map_or(database.as_deref(), |table| Some(&table.database));
                let access = Access {
                    database: connection.database(database.unwrap_or("main")),
                    table: table.as_str().into(),
                    columns: new_name.iter().map(|name| name.as_str().into()).collect(),
                    is_virtual: false,
                    has_happened: true,
                };
                let action = new_name
                    .as_ref()
                    .map_or(Action::Discard, |_| Action::Rename);
                event.definitions.push((access, action, Extent::Whole));
            }
            Kind::Schema { is_bulk: true } => {
                event.text = self.shape.outline.clone();
                event.gaps.push(gap::BULK.into());
            }
            _ => {}
        }
        let is_in_transaction = real::get_autocommit(db) == 0;
        let may_undo = !is_in_transaction || event.control == Control::RollBackTo;
        let is_schema = matches!(self.shape.kind, Kind::Schema { .. } | Kind::Removal { .. });
        if is_schema || connection.has_changed_schema && may_undo {
            connection::note_schema_change();
            connection.has_changed_schema = is_in_transaction;
        }
        log(db, event);
    }

    /// A query of ours would replace an error's message, so after one only what is known is used.
    unsafe fn describe_change(
        &mut self,
        db: Db,
        event: &mut events::Run,
        connection: &mut Connection,
        may_query: bool,
    ) {
        let has_changed = real::total_changes(db) != self.total_changes;
        let plan = self.early_plan.take().unwrap_or_else(|| {
            let plan = if may_query {
                connection.plan(db, &self.shape)
            } else {
                connection.known_plan(&self.shape)
            };
            event
                .gaps
                .extend(plan.query.as_ref().map(|_| gap::LOCKED.into()));
            plan
        });
        let written = match &self.reported {
            Some(rows) => Written::Rows { rows, has_changed },
            None if has_changed => Written::Unknown,
            None => Written::Nothing,
        };
        accesses::describe(event, &plan, connection, written);
        event.text = self.shape.outline.clone();
    }
}

/// Logs that the subject did something to a database which cannot be traced.
pub unsafe fn log_gap(db: Db, text: &str, reason: &str) {
    let mut event = event_on(&lock(&connection::of(db)));
    (event.text, event.gaps) = (text.into(), vec![reason.into()]);
    log(db, event);
}

fn event_on(connection: &Connection) -> events::Run {
    events::Run {
        connection: connection.number,
        callers: callers::callers(),
        tasks: callers::tasks(),
        ..events::Run::default()
    }
}

fn note_rows(event: &mut events::Run, rows: Result<Vec<Seen>, &str>) {
    match rows {
        Ok(seen) => event.seen = seen,
        Err(reason) => event.gaps.push(reason.into()),
    }
}

unsafe fn log(db: Db, mut event: events::Run) -> Option<&'static [AtomicU64]> {
    event.is_in_transaction = real::get_autocommit(db) == 0;
    append(&Event::Ran(event.into()))
}

fn is_success(code: c_int) -> bool {
    matches!(code, OK | ROW | DONE)
}
