//! What each connection sees of its databases, as transactions begin, commit and are rolled back.

use std::collections::{BTreeSet, HashMap};

use lab_runtime::sql::events::{Control, Run};
use lab_runtime::sql::schema::Name;

use super::contents::{Contents, Writer};

/// The contents of some databases, by their numbers.
type Views = HashMap<u64, Contents>;

/// All databases of a test.
#[derive(Default)]
pub(super) struct Databases {
    committed: Views,
    /// The open transactions, by their connection.
    open: HashMap<u64, Transaction>,
}

#[derive(Default)]
struct Transaction {
    /// Each database as it was when the transaction first touched it, with the changes since.
    views: Views,
    /// The changes. A commit makes them again, as another's may have been logged in between.
    changes: Vec<(Run, Writer)>,
    savepoints: Vec<Savepoint>,
}

struct Savepoint {
    name: Name,
    views: Views,
    changes: usize,
}

impl Databases {
    /// A database as a connection sees it.
    pub fn view(&mut self, connection: u64, database: u64) -> &mut Contents {
        let committed = self.committed.entry(database).or_default();
        match self.open.get_mut(&connection) {
            Some(open) => open
                .views
                .entry(database)
                .or_insert_with(|| committed.clone()),
            None => committed,
        }
    }

    /// Makes the changes of a run, to the databases and to its transaction.
    pub fn apply(&mut self, run: Run, writer: Writer) {
        let (connection, control) = (run.connection, run.control);
        if run.is_in_transaction {
            self.open.entry(connection).or_default();
        }
        for database in changed_by(&run) {
            self.view(connection, database)
                .apply(database, &run, writer);
        }
        if let Some(open) = self
            .open
            .get_mut(&connection)
            .filter(|_| run.is_in_transaction)
        {
            open.add(run, writer);
        } else if let Some(ended) = self.open.remove(&connection)
            && matches!(control, Control::Commit | Control::Release)
        {
            drop((ended.views, ended.savepoints));
            for (run, writer) in ended.changes {
                for database in changed_by(&run) {
                    self.view(connection, database)
                        .apply(database, &run, writer);
                }
            }
        }
    }

    /// Rolls back what a closed connection has not committed.
    pub fn close(&mut self, connection: u64) {
        self.open.remove(&connection);
    }

    pub fn forget(&mut self, database: u64) {
        self.committed.remove(&database);
    }
}

impl Transaction {
    fn add(&mut self, run: Run, writer: Writer) {
        let named = self
            .savepoints
            .iter()
            .rposition(|savepoint| savepoint.name == run.savepoint);
        match (run.control, named) {
            (Control::Savepoint, _) => self.savepoints.push(Savepoint {
                name: run.savepoint,
                views: self.views.clone(),
                changes: self.changes.len(),
            }),
            (Control::Release, Some(position)) => self.savepoints.truncate(position),
            (Control::RollBackTo, Some(position)) => {
                self.savepoints.truncate(position + 1);
                self.views = self.savepoints[position].views.clone();
                self.changes.truncate(self.savepoints[position].changes);
            }
            _ if run.definitions.is_empty() => {}
            _ => self.changes.push((run, writer)),
        }
    }
}

fn changed_by(run: &Run) -> BTreeSet<u64> {
    run.definitions
        .iter()
        .map(|(access, ..)| access.database)
        .collect()
}
