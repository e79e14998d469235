//! Which statement wrote each cell of a database last.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use lab_runtime::sql::events::{Access, Extent, Run};
use lab_runtime::sql::plan::Action;
use lab_runtime::sql::schema::Name;

/// The position of a statement among those of a test.
pub(super) type Writer = usize;

/// The writers in one database. A copy shares each table until one of the two changes it.
#[derive(Clone, Default)]
pub(super) struct Contents {
    /// The tables, by their names in lower case.
    tables: HashMap<String, Rc<Table>>,
}

#[derive(Clone, Default)]
pub(super) struct Table {
    pub rows: HashMap<u64, Row>,
    /// For each column, how many of its cells each statement wrote last. None has 0.
    cells: HashMap<Name, BTreeMap<Writer, usize>>,
    /// The statements whose definition of the table no later one can end: those that deleted rows,
    /// and those whose rows are not known, with the columns that they wrote.
    lasting: BTreeSet<(Writer, Option<Name>)>,
}

#[derive(Clone)]
pub(super) struct Row {
    pub last_writer: Writer,
    /// The last writer of each cell that has a known one.
    pub cells: Rc<Vec<(Name, Writer)>>,
}

impl Contents {
    pub fn table(&self, name: &str) -> Option<&Table> {
        self.tables.get(&name.to_ascii_lowercase()).map(Rc::as_ref)
    }

    /// The statements of which some definition is still in the database.
    pub fn writers(&self) -> BTreeSet<Writer> {
        self.tables
            .values()
            .flat_map(|table| table.writers())
            .collect()
    }

    /// Makes the changes that a run made to the database with this number.
    pub fn apply(&mut self, database: u64, run: &Run, writer: Writer) {
        let is_here = |access: &Access| access.has_happened && access.database == database;
        for (access, action, extent) in run
            .definitions
            .iter()
            .filter(|(access, ..)| is_here(access))
        {
            if let (Action::Rename, [new_name]) = (action, &access.columns[..]) {
                let table = self.tables.remove(&access.table.to_ascii_lowercase());
                self.tables
                    .insert(new_name.to_ascii_lowercase(), table.unwrap_or_default());
                continue;
            }
            let table = self.table_mut(&access.table);
            match extent {
                Extent::Listed => {}
                Extent::Whole if *action == Action::Discard => *table = Table::default(),
                Extent::Whole => table.clear(),
                Extent::Unknown => table.write_unknown_rows(access, writer),
            }
            if *action == Action::Delete {
                table.lasting.insert((writer, None));
            }
        }
        for change in &run.changes {
            match run.definitions.get(change.access) {
                Some((access, action, _)) if is_here(access) => {
                    self.table_mut(&access.table)
                        .change(access, *action, change.keys, writer);
                }
                _ => {}
            }
        }
    }

    fn table_mut(&mut self, name: &str) -> &mut Table {
        Rc::make_mut(self.tables.entry(name.to_ascii_lowercase()).or_default())
    }
}

impl Table {
    /// The statements of which some definition is still in the table.
    pub fn writers(&self) -> BTreeSet<Writer> {
        let of_cells = self.cells.values().flat_map(BTreeMap::keys).copied();
        of_cells
            .chain(self.lasting.iter().map(|(writer, _)| *writer))
            .collect()
    }

    /// The statements of which some definition is still in a column.
    pub fn writers_of<'a>(&'a self, column: &'a Name) -> impl Iterator<Item = Writer> + 'a {
        let lasting = self
            .lasting
            .iter()
            .filter(|(_, own)| own.as_ref() == Some(column));
        let of_cells = self.cells.get(column).into_iter().flat_map(BTreeMap::keys);
        of_cells.chain(lasting.map(|(writer, _)| writer)).copied()
    }

    fn change(&mut self, access: &Access, action: Action, [old, new]: [u64; 2], writer: Writer) {
        let before = self.remove(if action == Action::Insert { new } else { old });
        let mut cells = match (action, before) {
            (Action::Update, Some(row)) => Rc::unwrap_or_clone(row.cells),
            (Action::Insert | Action::Update, _) => Vec::new(),
            _ => return,
        };
        cells.retain(|(column, _)| !access.columns.contains(column));
        cells.extend(access.columns.iter().map(|column| (column.clone(), writer)));
        self.remove(new);
        for (column, writer) in &cells {
            *self
                .cells
                .entry(column.clone())
                .or_default()
                .entry(*writer)
                .or_default() += 1;
        }
        let (last_writer, cells) = (writer, cells.into());
        self.rows.insert(new, Row { last_writer, cells });
    }

    fn remove(&mut self, key: u64) -> Option<Row> {
        let row = self.rows.remove(&key)?;
        for (column, writer) in row.cells.iter() {
            let counts = self.cells.entry(column.clone()).or_default();
            match counts.get_mut(writer) {
                Some(count @ 2..) => *count -= 1,
                _ => _ = counts.remove(writer),
            }
        }
        Some(row)
    }

    /// Any row may now have another writer, so none is known. The columns keep all theirs.
    fn write_unknown_rows(&mut self, access: &Access, writer: Writer) {
        self.rows.clear();
        for (column, counts) in self.cells.drain() {
            self.lasting
                .extend(counts.keys().map(|writer| (*writer, Some(column.clone()))));
        }
        self.lasting.extend(
            access
                .columns
                .iter()
                .map(|column| (writer, Some(column.clone()))),
        );
    }

    fn clear(&mut self) {
        self.rows.clear();
        self.cells.clear();
        self.lasting.retain(|(_, column)| column.is_none());
    }
}
