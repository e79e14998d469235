//! The tables, views and triggers of a connection, read from their `CREATE` statements.

use std::sync::Arc;

use super::tokens::{Token, cut, items, mentions, names, rest, starts, table_name, tokenize};

/// The name of a table or a column as the schema spells it, or another text that is often repeated.
pub type Name = Arc<str>;

/// The modules that come with SQLite, and so run no code of the subject.
const BUILT_IN_MODULES: &str = "fts3 fts4 fts5 rtree rtree_i32 geopoly";

/// All that a statement can name.
#[derive(Default)]
pub struct Schema {
    /// The tables, those that hide others of their name last.
    pub tables: Vec<Arc<Table>>,
    pub(super) views: Vec<View>,
    pub(super) triggers: Vec<Trigger>,
}

/// An ordinary or a virtual table.
#[derive(Debug)]
pub struct Table {
    /// The name under which the table's database is attached, such as `main`.
    pub database: Name,
    /// The name of the table.
    pub name: Name,
    /// The columns, in their order.
    pub columns: Vec<Column>,
    /// How the rows are told apart.
    pub key: Key,
}

/// A column of a table.
#[derive(Debug)]
pub struct Column {
    /// The name of the column.
    pub name: Name,
    /// The positions of the columns from which this one is computed. `None` if it is stored.
    pub(super) inputs: Option<Vec<usize>>,
}

/// What tells the rows of a table apart.
#[derive(Debug, PartialEq, Eq)]
pub enum Key {
    /// The rowid, with the position of the column that is another name for it.
    Rowid(Option<usize>),
    /// The columns at these positions, in a table `WITHOUT ROWID`.
    Columns(Vec<usize>),
    /// Nothing, as the table is virtual.
    Virtual {
        /// Whether the table's module comes with SQLite.
        is_built_in: bool,
    },
}

pub(super) struct View {
    pub name: String,
    /// The names that the view gives to its columns, if it lists them.
    pub columns: Vec<String>,
    pub select: Vec<Token>,
}

pub(super) struct Trigger {
    pub name: String,
    pub table: String,
    /// `INSERT`, `DELETE`, `UPDATE`, or `UPDATE OF` with columns.
    pub event: Vec<Token>,
    pub condition: Vec<Token>,
    pub body: Vec<Token>,
}

impl Schema {
    /// Adds what a `CREATE` statement makes in a database, in the place of any namesake there.
    pub fn add(&mut self, database: &str, sql: &str) {
        let tokens = tokenize(sql);
        let (before, from_kind) = cut(&tokens, "TABLE VIEW TRIGGER INDEX");
        let mut named = rest(from_kind);
        if starts(named, "IF") {
            named = named.get(3..).unwrap_or_default();
        }
        let Some((_, name, after)) = table_name(named).filter(|_| starts(before, "CREATE")) else {
            return;
        };
        if starts(from_kind, "TABLE") {
            let is_namesake =
                |old: &Arc<Table>| *old.database == *database && same(&old.name, name);
            self.tables.retain(|old| !is_namesake(old));
            self.tables.push(Table::new(database, name, after).into());
        } else if starts(from_kind, "VIEW") {
            let listed = after.first().and_then(Token::group).unwrap_or_default();
            self.views.retain(|old| !same(&old.name, name));
            self.views.push(View {
                name: name.into(),
                columns: names(listed).into_iter().map(String::from).collect(),
                select: rest(cut(after, "AS").1).to_vec(),
            });
        } else if starts(from_kind, "TRIGGER") {
            self.triggers.retain(|old| !same(&old.name, name));
            self.triggers.extend(Trigger::new(name, after));
        }
    }

    /// The table that a statement means by a name, with or without that of a database.
    pub fn table(&self, database: Option<&str>, name: &str) -> Option<&Arc<Table>> {
        let is_in = |table: &Table| database.is_none_or(|wanted| same(&table.database, wanted));
        let mut tables = self.tables.iter();
        tables.rfind(|table| same(&table.name, name) && is_in(table))
    }

    /// Whether a table, a view or a column has this name.
    pub fn has_name(&self, name: &str) -> bool {
        let has = |table: &Arc<Table>| same(&table.name, name) || table.position(name).is_some();
        self.tables.iter().any(has) || self.view(name).is_some()
    }

    pub(super) fn view(&self, name: &str) -> Option<&View> {
        self.views.iter().find(|view| same(&view.name, name))
    }
}

impl Table {
    /// `definition` is what follows the table's name.
    fn new(database: &str, name: &str, definition: &[Token]) -> Self {
        let listed = definition.iter().find_map(Token::group).unwrap_or_default();
        let is_virtual = starts(definition, "USING");
        let is_column = |item: &&[Token]| {
            let is_option = is_virtual && item.iter().any(|token| token.is("="));
            !is_option && !starts(item, "CONSTRAINT PRIMARY UNIQUE CHECK FOREIGN")
        };
        let columns = Vec::from_iter(items(listed).filter(is_column));
        let all = Vec::from_iter(columns.iter().map(|item| item[0].name().unwrap_or("?")));
        let position = |name: &str| all.iter().position(|own| same(own, name));
        let mut primary = Vec::new();
        for item in items(listed).filter(|item| !cut(item, "PRIMARY").1.is_empty()) {
            let list = cut(item, "PRIMARY").1.get(2).and_then(Token::group);
            let named = names(list.unwrap_or(&item[..1]));
            primary.extend(named.into_iter().filter_map(position));
        }
        let key = if is_virtual {
            let is_built_in = starts(rest(definition), BUILT_IN_MODULES);
            Key::Virtual { is_built_in }
        } else if definition.iter().any(|token| token.is("WITHOUT")) {
            Key::Columns(primary)
        } else {
            let is_alias = |at: &usize| primary.len() == 1 && starts(rest(columns[*at]), "INTEGER");
            Key::Rowid(primary.first().copied().filter(is_alias))
        };
        let column = |(item, name): (&&[Token], &&str)| {
            let formula = rest(cut(item, "AS").1).first().and_then(Token::group);
            let inputs = |formula| {
                (0..all.len())
                    .filter(|at| has_name(formula, all[*at]))
                    .collect()
            };
            Column {
                name: (*name).into(),
                inputs: formula.map(inputs),
            }
        };
        Self {
            database: database.into(),
            name: name.into(),
            columns: columns.iter().zip(&all).map(column).collect(),
            key,
        }
    }

    /// Whether the table is virtual.
    pub fn is_virtual(&self) -> bool {
        matches!(self.key, Key::Virtual { .. })
    }

    /// The names of the columns that hold values of their own.
    pub fn stored(&self) -> Vec<Name> {
        let stored = self.columns.iter().filter(|column| column.inputs.is_none());
        stored.map(|column| column.name.clone()).collect()
    }

    /// The stored columns that a name stands for, or `None` if it means nothing in this table.
    pub(super) fn resolve(&self, name: &str) -> Option<Vec<Name>> {
        let mut pending = match (self.position(name), &self.key) {
            (Some(position), _) => vec![position],
            (None, Key::Rowid(alias)) if Token::Word(name.into()).is_any("rowid oid _rowid_") => {
                Vec::from_iter(*alias)
            }
            // A full-text search names its table to look in all columns.
            (None, Key::Virtual { .. }) if same(name, &self.name) => return Some(self.stored()),
            (None, _) => return None,
        };
        let (mut found, mut seen) = (Vec::new(), Vec::new());
        while let Some(position) = pending.pop() {
            match &self.columns[position].inputs {
                _ if seen.contains(&position) => {}
                Some(inputs) => pending.extend(inputs),
                None => found.push(self.columns[position].name.clone()),
            }
            seen.push(position);
        }
        Some(found)
    }

    fn position(&self, name: &str) -> Option<usize> {
        let mut columns = self.columns.iter();
        columns.position(|column| same(&column.name, name))
    }
}

impl Trigger {
    /// `definition` is what follows the trigger's name.
    fn new(name: &str, definition: &[Token]) -> Option<Self> {
        let (event, on) = cut(cut(definition, "INSERT UPDATE DELETE").1, "ON");
        let (_, table, after) = table_name(rest(on))?;
        let (head, body) = cut(after, "BEGIN");
        Some(Self {
            name: name.into(),
            table: table.into(),
            event: event.to_vec(),
            condition: rest(cut(head, "WHEN").1).to_vec(),
            body: rest(body).to_vec(),
        })
    }

    /// Whether the statements of the body name the row for which the trigger fires.
    pub fn body_names_its_row(&self) -> bool {
        mentions(&self.body, "OLD NEW")
    }
}

/// Whether two names are the same to SQLite.
pub fn same(one: &str, other: &str) -> bool {
    one.eq_ignore_ascii_case(other)
}

fn has_name(tokens: &[Token], name: &str) -> bool {
    tokens.iter().any(|token| match token {
        Token::Word(own) | Token::Quoted(own) => same(own, name),
        Token::Group(inner) => has_name(inner, name),
        _ => false,
    })
}
