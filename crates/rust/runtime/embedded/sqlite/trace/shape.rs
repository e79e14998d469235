//! What kind of statement a text is, which takes no schema to tell.

use crate::sqlite::sql::events::Control;
use crate::sqlite::sql::schema::Name;
use crate::sqlite::sql::tokens::{Token, cut, mentions, outline, rest, starts, statements};
use crate::sqlite::sql::tokens::{table_name, tokenize};

/// The tables that SQLite reads while it loads a schema, when no other query may run.
const SCHEMA_TABLES: &str = "sqlite_master sqlite_schema sqlite_temp_master sqlite_temp_schema \
                             sqlite_stat1 sqlite_stat4";

/// A statement as its text shows it.
pub struct Shape {
    pub tokens: Vec<Token>,
    /// The text without its values.
    pub outline: Name,
    pub kind: Kind,
}

#[derive(PartialEq, Eq)]
pub enum Kind {
    /// A `SELECT` from something.
    Query,
    /// An `INSERT`, `UPDATE` or `DELETE`.
    Change {
        /// Whether it may read other rows than those that it changes.
        has_query: bool,
    },
    /// A statement that begins or ends a transaction, with the name of its savepoint.
    Transaction(Control, String),
    /// `DROP TABLE`, or `ALTER TABLE … RENAME TO` with the new name.
    Removal {
        database: Option<String>,
        table: String,
        new_name: Option<String>,
    },
    /// Any other change of a schema, and whether it moves values in a way that is not traced.
    Schema {
        is_bulk: bool,
    },
    Other,
}

impl Shape {
    pub fn of(text: &str) -> Self {
        let all = tokenize(text);
        let tokens = statements(&all).first().copied().unwrap_or_default();
        Self {
            outline: outline(tokens, &|_| true).into(),
            kind: Kind::of(tokens),
            tokens: tokens.to_vec(),
        }
    }
}

impl Kind {
    fn of(tokens: &[Token]) -> Self {
        let mut main = tokens;
        if starts(tokens, "WITH") {
            main = cut(tokens, "SELECT VALUES INSERT REPLACE UPDATE DELETE").1;
        }
        let Some(verb) = main.first().and_then(Token::name) else {
            return Self::Other;
        };
        let last = || tokens.last().and_then(Token::name).unwrap_or_default();
        let has = |keywords| tokens.iter().any(|token| token.is_any(keywords));
        let transaction = |control| Self::Transaction(control, last().to_ascii_lowercase());
        match &verb.to_ascii_uppercase()[..] {
            "SELECT" | "VALUES" if mentions(tokens, "FROM") && !has(SCHEMA_TABLES) => Self::Query,
            "INSERT" | "REPLACE" | "UPDATE" | "DELETE" => Self::Change {
                has_query: mentions(tokens, "SELECT") || starts(main, "UPDATE") && has("FROM"),
            },
            "COMMIT" | "END" => transaction(Control::Commit),
            "SAVEPOINT" => transaction(Control::Savepoint),
            "RELEASE" => transaction(Control::Release),
            "ROLLBACK" if has("TO") => transaction(Control::RollBackTo),
            "DROP" | "ALTER" if starts(rest(main), "TABLE") => {
                Self::of_table_change(&main[2..], starts(main, "DROP"))
            }
            "CREATE" => Self::Schema {
                is_bulk: has("TABLE") && has("AS") && mentions(tokens, "FROM"),
            },
            "VACUUM" => Self::Schema {
                is_bulk: !has("INTO"),
            },
            "DROP" | "ATTACH" | "DETACH" => Self::Schema { is_bulk: false },
            _ => Self::Other,
        }
    }

    /// `tokens` are those after `DROP TABLE` or `ALTER TABLE`.
    fn of_table_change(tokens: &[Token], is_drop: bool) -> Self {
        let named = if starts(tokens, "IF") {
            rest(rest(tokens))
        } else {
            tokens
        };
        let Some((database, table, after)) = table_name(named) else {
            return Self::Other;
        };
        let new_name = match after {
            _ if is_drop => None,
            [_, to, name] if starts(after, "RENAME") && to.is("TO") => name.name(),
            _ => {
                return Self::Schema {
                    is_bulk: starts(after, "RENAME"),
                };
            }
        };
        Self::Removal {
            database: database.map(String::from),
            table: table.into(),
            new_name: new_name.map(String::from),
        }
    }
}
