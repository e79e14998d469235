//! Joins the plan of a statement and the rows that it changed into an event for the log.

use std::collections::HashSet;

use super::changes::Reported;
use super::connection::Connection;
use crate::sqlite::sql::events::{Access, Change, Extent, Run, Seen};
use crate::sqlite::sql::plan::{Action, Plan, Rows, gap};
use crate::sqlite::sql::schema::{Name, Schema, Table, same};

/// What a run of a statement has changed.
#[derive(Clone, Copy)]
pub enum Written<'a> {
    Nothing,
    /// The hook reported these rows. SQLite may count changes that it does not report.
    Rows {
        rows: &'a [Reported],
        has_changed: bool,
    },
    /// Some rows, which no hook reported.
    Unknown,
}

/// Adds the uses, the definitions and the changed rows to an event that has the queried rows.
pub fn describe(event: &mut Run, plan: &Plan, connection: &Connection, written: Written) {
    event
        .gaps
        .extend(plan.gaps.iter().map(|reason| Name::from(*reason)));
    for write in &plan.writes {
        let access = access(connection, &write.table, write.columns.clone());
        event
            .definitions
            .push((access, write.action, Extent::Listed));
    }
    let has_changed = match written {
        Written::Nothing => false,
        Written::Unknown => true,
        Written::Rows { rows, has_changed } => {
            for row in rows {
                add_change(event, plan, connection, row);
            }
            has_changed
        }
    };
    let is_fired = event
        .changes
        .iter()
        .any(|change| change.access < plan.writes.len());
    for (write, (access, _, extent)) in plan.writes.iter().zip(&mut event.definitions) {
        if !has_changed || access.has_happened {
            continue;
        } else if write.empties && write.is_direct {
            // SQLite drops all rows at once, and reports none.
            (access.has_happened, *extent) = (true, Extent::Whole);
        } else if access.is_virtual {
            (access.has_happened, *extent) = (true, Extent::Unknown);
        } else if matches!(written, Written::Unknown) {
            (access.has_happened, *extent) = (true, Extent::Unknown);
            event.gaps.push(gap::NO_HOOK.into());
        } else if write.empties && is_fired {
            event.gaps.push(gap::BULK.into());
        }
    }
    for (read, position) in plan.reads.iter().zip(0..) {
        let columns = read.columns.iter().cloned().collect();
        let mut access = access(connection, &read.table, columns);
        access.has_happened = read
            .after
            .is_none_or(|write| event.definitions[write].0.has_happened);
        event.uses.push(read.is_use().then_some(access));
        if let (Rows::Changed(write), true) = (read.rows, read.is_use()) {
            add_changed_rows(event, write, position);
        }
    }
}

fn access(connection: &Connection, table: &Table, columns: Vec<Name>) -> Access {
    Access {
        database: connection.database(&table.database),
        table: table.name.clone(),
        is_virtual: table.is_virtual(),
        has_happened: false,
        columns,
    }
}

/// Adds a changed row, under the write that made the change.
fn add_change(event: &mut Run, plan: &Plan, connection: &Connection, row: &Reported) {
    let table = connection.schema.table(Some(&row.database), &row.table);
    let Some(table) = table.filter(|table| !is_backing(&connection.schema, table)) else {
        return;
    };
    let changed = row.changed_columns().filter_map(|at| table.columns.get(at));
    let mut changed = Vec::from_iter(changed.map(|column| column.name.clone()));
    if !changed.is_empty() {
        let stored = table.stored();
        changed.retain(|name| stored.contains(name));
    }
    let mut candidates = plan.writes.iter().enumerate().filter(|(_, write)| {
        same(&write.table.name, &table.name)
            && write.table.database == table.database
            && (write.action, write.is_direct) == (row.action, row.is_direct)
            && changed.iter().all(|name| write.columns.contains(name))
    });
    let position = match candidates.next() {
        Some((position, _)) => position,
        // The plan knows neither the actions of foreign keys nor the rows that `REPLACE` displaces.
        None => {
            let (action, columns) = match row.action {
                Action::Delete if row.is_direct => (Action::Discard, Vec::new()),
                Action::Insert => (row.action, table.stored()),
                action => (action, changed.clone()),
            };
            let mut new = (access(connection, table, columns), action, Extent::Listed);
            new.0.has_happened = true;
            let known = event.definitions.iter().position(|old| *old == new);
            known.unwrap_or_else(|| {
                event.definitions.push(new);
                event.definitions.len() - 1
            })
        }
    };
    let is_ambiguous = row.action != Action::Insert && candidates.next().is_some();
    if is_ambiguous && !event.gaps.iter().any(|known| **known == *gap::AMBIGUOUS) {
        event.gaps.push(gap::AMBIGUOUS.into());
    }
    event.definitions[position].0.has_happened = true;
    let keys = row.keys(table);
    event.changes.push(Change {
        access: position,
        keys,
    });
}

/// Has the use at `access` see the rows that a write changed, unless the statement had made them.
fn add_changed_rows(event: &mut Run, write: usize, access: u32) {
    let (mut made, table) = (HashSet::new(), &event.definitions[write].0.table);
    for change in &event.changes {
        let (changed, action, _) = &event.definitions[change.access];
        if *action == Action::Insert && changed.table == *table {
            made.insert(change.keys[1]);
        } else if change.access == write && !made.contains(&change.keys[0]) {
            let key = change.keys[0];
            event.seen.push(Seen {
                result_row: 0,
                access,
                key,
            });
        }
    }
}

/// Whether a virtual table keeps its data in this one, as `search` does in `search_content`.
fn is_backing(schema: &Schema, table: &Table) -> bool {
    const SUFFIXES: &str = "config content data docsize idx node parent rowid segdir segments stat";
    table.name.rsplit_once('_').is_some_and(|(owner, suffix)| {
        let owner = schema.table(Some(&table.database), owner);
        owner.is_some_and(|owner| owner.is_virtual())
            && SUFFIXES.split(' ').any(|own| own == suffix)
    })
}
