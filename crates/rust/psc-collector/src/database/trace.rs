//! Replays the log of one test, and pairs each read with the writes that it met.

use std::collections::{BTreeSet, HashMap, HashSet};

use lab_runtime::sql::events::{ALL_ROWS, Access, Decoder, Event, Run};
use lab_runtime::sql::plan::gap;
use lab_runtime::sql::schema::Name;

use super::contents::{Contents, Writer};
use super::entity::Entity;
use super::transactions::Databases;

/// What one test did with its databases. It holds no value, and no key of a row.
#[derive(Default)]
pub struct Trace {
    /// The `CREATE` statements of the schemas, in the order in which they were met.
    pub(super) declarations: Vec<Name>,
    pub(super) statements: Vec<Statement>,
    /// The position of a statement that wrote, that of one that read, and what passed between them.
    pub(super) pairs: HashSet<(usize, usize, Entity)>,
    /// Whether the log ends before the test did.
    pub is_cut_short: bool,
}

/// All runs of one text by the same callers.
#[derive(Default)]
pub(super) struct Statement {
    pub text: Name,
    pub callers: Vec<u32>,
    pub tasks: Vec<u32>,
    /// What the statement may define and use, whether or not it did.
    pub defined: BTreeSet<Entity>,
    pub used: BTreeSet<Entity>,
    pub gaps: BTreeSet<Name>,
}

impl Trace {
    /// Whether the test ran no statement.
    pub fn is_empty(&self) -> bool {
        self.statements.is_empty()
    }

    /// Reads the log of a test. `has_overflowed` says that some events had no room in it.
    pub fn of_log(words: &[u64], has_overflowed: bool) -> Self {
        let mut decoder = Decoder::new(words);
        let mut trace = Self::of_events(&mut decoder);
        trace.is_cut_short = has_overflowed || !decoder.rest.is_empty();
        trace
    }

    pub(super) fn of_events(events: impl Iterator<Item = Event>) -> Self {
        let (mut trace, mut databases) = (Self::default(), Databases::default());
        let mut positions = HashMap::new();
        for event in events {
            match event {
                Event::Declared(sql) => {
                    trace.declarations.retain(|known| *known != sql);
                    trace.declarations.push(sql);
                }
                Event::Replaced(database) => databases.forget(database),
                Event::Closed(connection) => databases.close(connection),
                Event::Ran(mut run) => {
                    let key = (run.text.clone(), run.callers.clone(), run.tasks.clone());
                    let position = *positions.entry(key).or_insert(trace.statements.len());
                    trace.describe(position, &mut run);
                    for (access, number) in run.uses.iter().zip(0..) {
                        if let Some(access) = access.as_ref().filter(|access| access.has_happened) {
                            let contents = databases.view(run.connection, access.database);
                            let seen = run.seen.iter().filter(|seen| seen.access == number);
                            trace.pair(position, access, seen.map(|seen| seen.key), contents);
                        }
                    }
                    databases.apply(*run, position);
                }
            }
        }
        trace
    }

    /// Notes what the statement of a run may do, and drops the rows that the subject did not ask for.
    fn describe(&mut self, position: usize, run: &mut Run) {
        if position == self.statements.len() {
            self.statements.push(Statement {
                text: run.text.clone(),
                callers: run.callers.clone(),
                tasks: run.tasks.clone(),
                ..Statement::default()
            });
        }
        let statement = &mut self.statements[position];
        for access in run.uses.iter().flatten() {
            let used = Entity::of_columns(&access.table, &access.columns, access.is_virtual);
            statement.used.extend(used);
        }
        for (access, action, _) in &run.definitions {
            let defined =
                Entity::defined(&access.table, &access.columns, access.is_virtual, *action);
            statement.defined.extend(defined);
        }
        statement.gaps.extend(run.gaps.iter().cloned());
        let (all, fetched) = (run.seen.len(), run.fetched);
        run.seen.retain(|seen| u64::from(seen.result_row) < fetched);
        if run.is_reordered && fetched != ALL_ROWS && run.seen.len() < all {
            run.seen.clear();
            statement.gaps.insert(gap::SHAPE.into());
        }
    }

    /// Pairs the use of a table, which saw the rows with these keys, with the writers that it met.
    fn pair(
        &mut self,
        reader: usize,
        access: &Access,
        keys: impl Iterator<Item = u64>,
        contents: &Contents,
    ) {
        let mut add = |writer: Writer, entity| self.pairs.insert((writer, reader, entity));
        for writer in contents.writers() {
            add(writer, Entity::Database);
        }
        let (name, Some(table)) = (&access.table, contents.table(&access.table)) else {
            return;
        };
        for writer in table.writers() {
            add(writer, Entity::Relation(name.clone()));
        }
        for column in &access.columns {
            for writer in table.writers_of(column) {
                add(writer, Entity::Attribute(name.clone(), column.clone()));
            }
        }
        let mut previous = None;
        for row in keys.filter_map(|key| table.rows.get(&key)) {
            // Most rows have the writers of the row before them.
            if previous.replace((row.last_writer, &row.cells))
                == Some((row.last_writer, &row.cells))
            {
                continue;
            }
            add(row.last_writer, Entity::Record(name.clone()));
            for (column, writer) in row.cells.iter() {
                if access.columns.contains(column) {
                    add(*writer, Entity::Value(name.clone(), column.clone()));
                }
            }
        }
    }
}
