//! Reads a `FROM` clause, and writes it again with each view and subquery made to tell its rows.

use super::plan::{Rows, gap};
use super::planner::{Planner, Role, Source};
use super::schema::{Key, Table, same};
use super::tokens::{Token, cut, names, quote, render, rest, starts, table_name};

/// The tokens with which the next source is joined.
const JOINS: &str = ", JOIN NATURAL LEFT RIGHT FULL INNER CROSS";
const NOT_ALIASES: &str = "ON USING INDEXED NOT SET WHERE WINDOW VALUES SELECT WITH DEFAULT";
const JSON_TABLES: &str = "json_each json_tree jsonb_each jsonb_tree";
const JSON_COLUMNS: &str = "key value type atom id parent fullkey path";
/// Views and common tables that are nested deeper than this count as recursive.
const MAX_NESTING: usize = 16;

/// A `FROM` clause, without that word.
#[derive(Default)]
pub(super) struct Joined<'a> {
    /// The clause as the query has it.
    pub sql: String,
    pub sources: Vec<Source>,
    /// For each source, an expression for the rows behind its current row.
    pub lists: Vec<String>,
    /// The expressions in the clause, which can only be resolved once all sources are known.
    pub expressions: Vec<&'a [Token]>,
    /// The columns that `*` leaves out, as they are joined to a namesake, by the source's position.
    pub merged: Vec<(usize, String)>,
}

impl<'a> Planner<'a> {
    pub(super) fn join(&mut self, mut tokens: &'a [Token], joined: &mut Joined<'a>) {
        while !tokens.is_empty() {
            let is_operator = |token: &&Token| token.is_any(JOINS) || token.is("OUTER");
            let (operator, after) = tokens.split_at(tokens.iter().take_while(is_operator).count());
            joined.sql += &format!(" {} ", render(operator));
            let first_new = joined.sources.len();
            let after = self.source(after, joined);
            // A column may be called `left` or `right`, so a join is known by its last word.
            let mut end = cut(after, ", JOIN").0.len();
            let is_join = starts(&after[end..], "JOIN");
            while is_join && end > 0 && is_operator(&&after[end - 1]) {
                end -= 1;
            }
            let constraint;
            (constraint, tokens) = after.split_at(end);
            joined.sql += &format!(" {}", render(constraint));
            joined.expressions.push(cut(constraint, "ON WINDOW").1);
            let listed = rest(cut(constraint, "USING").1)
                .first()
                .and_then(Token::group);
            let mut shared = Vec::from_iter(
                names(listed.unwrap_or_default())
                    .into_iter()
                    .map(String::from),
            );
            if starts(operator, "NATURAL") {
                let (old, new) = joined.sources.split_at(first_new);
                let is_old = |name: &&String| {
                    let mut columns = old.iter().flat_map(|source| &source.columns);
                    columns.any(|own| same(own, name))
                };
                let columns = new.iter().flat_map(|source| &source.columns);
                shared.extend(columns.filter(is_old).cloned());
            }
            for name in shared {
                for source in &joined.sources {
                    self.use_column(source, &name);
                }
                joined.merged.push((first_new, name));
            }
        }
    }

    /// Adds the source with which the tokens start, and returns what follows it and its alias.
    fn source(&mut self, tokens: &'a [Token], joined: &mut Joined<'a>) -> &'a [Token] {
        if let Some(inner) = tokens.first().and_then(Token::group) {
            let (alias, after) = alias(rest(tokens));
            if starts(inner, "SELECT WITH VALUES") {
                let alias = alias.map_or_else(|| self.own_name(), String::from);
                self.derived(inner, &[], alias, joined);
            } else {
                joined.sql += "(";
                self.join(inner, joined);
                joined.sql += ")";
            }
            return after;
        }
        let Some((database, name, after)) = table_name(tokens) else {
            self.plan.gaps.insert(gap::UNKNOWN_TABLE);
            return rest(tokens);
        };
        let arguments = after.first().and_then(Token::group);
        let (alias, after) = alias(&after[usize::from(arguments.is_some())..]);
        let alias = alias.unwrap_or(name);
        if self.named_query(database, name, alias, joined) {
            return after;
        }
        joined.sql += &render(&tokens[..tokens.len() - after.len()]);
        joined.expressions.extend(arguments);
        let source = match self.schema.table(database, name) {
            Some(table) => {
                let rows = self.rows_of(table);
                if rows == Rows::Queried {
                    joined.lists.push(key(self.plan.reads.len(), table, alias));
                }
                let source = self.table_source(table, alias, rows);
                if arguments.is_some() {
                    self.use_column(&source, name);
                }
                source
            }
            None => self.foreign(name, alias, arguments.is_some()),
        };
        joined.sources.push(source);
        after
    }

    /// Adds the common table or the view of this name, and says whether there is one.
    fn named_query(
        &mut self,
        database: Option<&str>,
        name: &'a str,
        alias: &str,
        joined: &mut Joined<'a>,
    ) -> bool {
        let mut commons = self.common_tables.iter().filter(|_| database.is_none());
        let common = commons.rfind(|common| same(common.name, name)).cloned();
        let view = self.schema.view(name).filter(|_| common.is_none());
        let (columns, select) = match (&common, view) {
            (Some(common), _) => (&common.columns, common.select),
            (None, Some(view)) => (&view.columns, &view.select[..]),
            (None, None) => return false,
        };
        if self.open.iter().any(|open| same(open, name)) || self.open.len() > MAX_NESTING {
            self.refuse(gap::RECURSIVE);
            joined.sources.push(Source {
                alias: alias.into(),
                columns: columns.clone(),
                ..Source::default()
            });
            return true;
        }
        // A view sees nothing of the statement that names it.
        let hidden = view.map(|_| {
            let scopes = std::mem::take(&mut self.scopes);
            (scopes, std::mem::take(&mut self.common_tables))
        });
        self.open.push(name);
        self.derived(select, columns, alias.into(), joined);
        self.open.pop();
        if let Some(hidden) = hidden {
            (self.scopes, self.common_tables) = hidden;
        }
        true
    }

    /// Adds a subquery, whose columns get the `listed` names if there are any.
    fn derived(
        &mut self,
        select: &'a [Token],
        listed: &[String],
        alias: String,
        joined: &mut Joined,
    ) {
        let mut selected = self.select(select, Role::Table);
        if !listed.is_empty() {
            selected.columns = [listed, &[selected.rows_column.clone()]].concat();
            let list = Vec::from_iter(selected.columns.iter().map(|name| quote(name))).join(", ");
            let (name, sql) = (self.own_name(), selected.sql);
            selected.sql = format!("WITH {name}({list}) AS ({sql}) SELECT * FROM {name}");
        }
        joined.sql += &format!("({}) AS {}", selected.sql, quote(&alias));
        joined.lists.push(selected.rows_column);
        joined.sources.push(Source {
            columns: selected.columns,
            alias,
            ..Source::default()
        });
    }

    /// How the rows of a table in a `FROM` clause can be found. It names the reason if they cannot.
    fn rows_of(&mut self, table: &Table) -> Rows {
        if table.key == (Key::Virtual { is_built_in: false }) {
            self.refuse(gap::OWN_CODE);
        }
        match table
            .is_virtual()
            .then_some(gap::VIRTUAL)
            .or(self.unqueried)
        {
            Some(reason) => {
                self.plan.gaps.insert(reason);
                Rows::Unknown
            }
            None => Rows::Queried,
        }
    }

    /// A source that the schema lacks: one of SQLite's own tables, or a function that gives rows.
    fn foreign(&mut self, name: &str, alias: &str, is_call: bool) -> Source {
        let (mut source, name) = (Source::default(), name.to_ascii_lowercase());
        source.alias = alias.into();
        if JSON_TABLES.split(' ').any(|known| known == name) {
            source.columns = JSON_COLUMNS.split(' ').map(String::from).collect();
        } else if !name.starts_with("sqlite_") && !name.starts_with("pragma_") {
            self.refuse(if is_call {
                gap::OWN_CODE
            } else {
                gap::UNKNOWN_TABLE
            });
            self.plan
                .gaps
                .extend((!is_call).then_some(gap::UNKNOWN_TABLE));
        }
        source
    }
}

/// Reads the alias with which the tokens may start, and returns it with what follows.
pub(super) fn alias(tokens: &[Token]) -> (Option<&str>, &[Token]) {
    match tokens {
        [keyword, name, after @ ..] if keyword.is("AS") => (name.name(), after),
        [name, after @ ..]
            if name.name().is_some() && !name.is_any(JOINS) && !name.is_any(NOT_ALIASES) =>
        {
            (name.name(), after)
        }
        _ => (None, tokens),
    }
}

/// An expression that lists the current row of a table for the read at this position. It is null
/// where an outer join has no such row.
fn key(read: usize, table: &Table, alias: &str) -> String {
    let alias = quote(alias);
    let Key::Columns(positions) = &table.key else {
        return format!("'{read}:' || {alias}._rowid_ || ','");
    };
    let part = |position: &usize| {
        let column = format!("{alias}.{}", quote(&table.columns[*position].name));
        // The hook may give a whole number in a `REAL` column as an integer, so all are written so.
        let whole = format!("CAST({column} AS INTEGER)");
        let is_whole = format!("typeof({column}) = 'real' AND {column} = {whole}");
        format!(
            "CASE WHEN {is_whole} THEN '.' || hex({whole}) \
             WHEN {column} NOTNULL THEN '.' || hex({column}) END || "
        )
    };
    format!(
        "'{read}:' || {}','",
        String::from_iter(positions.iter().map(part))
    )
}
