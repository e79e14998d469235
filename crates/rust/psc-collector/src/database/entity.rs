//! The parts of a database that a statement can define and use.

use lab_model::kind;
use lab_runtime::sql::plan::Action;
use lab_runtime::sql::schema::Name;

use crate::article::with_article;

/// A part of a database, at the grain of one criterion. Names are those of a table and a column.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Entity {
    Database,
    Relation(Name),
    Attribute(Name, Name),
    Record(Name),
    Value(Name, Name),
}

impl Entity {
    /// The entities that a statement may use by reading these columns of a table. Those that it may
    /// define by writing them are the same.
    pub fn of_columns<'a>(
        table: &Name,
        columns: impl IntoIterator<Item = &'a Name>,
        is_virtual: bool,
    ) -> Vec<Self> {
        let mut entities = vec![Self::Database, Self::Relation(table.clone())];
        for column in columns {
            entities.push(Self::Attribute(table.clone(), column.clone()));
            entities.push(Self::Value(table.clone(), column.clone()));
        }
        entities.push(Self::Record(table.clone()));
        entities
            .retain(|entity| !(is_virtual && matches!(entity, Self::Record(_) | Self::Value(..))));
        entities
    }

    /// The entities that a write may define. A row that is deleted cannot be seen again.
    pub fn defined(table: &Name, columns: &[Name], is_virtual: bool, action: Action) -> Vec<Self> {
        match action {
            Action::Insert | Action::Update => Self::of_columns(table, columns, is_virtual),
            Action::Delete => vec![Self::Database, Self::Relation(table.clone())],
            Action::Discard | Action::Rename => Vec::new(),
        }
    }

    /// The name of the criterion whose goals are about such entities.
    pub fn criterion(&self) -> &'static str {
        match self {
            Self::Database => kind::DB_DATABASE,
            Self::Relation(_) => kind::DB_RELATION,
            Self::Attribute(..) => kind::DB_ATTRIBUTE,
            Self::Record(_) => kind::DB_RECORD,
            Self::Value(..) => kind::DB_VALUE,
        }
    }

    /// What a test must do to meet a goal, as it would follow the words "no test".
    pub fn phrase(&self, writer: &str, reader: &str) -> String {
        let what = match self {
            Self::Database => format!("the database after {writer} changed it"),
            Self::Relation(table) => format!("the table `{table}` after {writer} changed it"),
            Self::Attribute(table, column) => {
                format!("the column `{table}.{column}` after {writer} wrote to it")
            }
            Self::Record(table) => format!("a row of `{table}` that {writer} wrote"),
            Self::Value(table, column) => {
                let value = with_article(&format!("{table}.{column}"));
                format!("{value} that {writer} wrote")
            }
        };
        format!("reads {what}, in {reader}")
    }
}
