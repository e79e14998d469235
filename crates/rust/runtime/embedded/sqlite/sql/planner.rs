//! The state of the analysis of one statement.

use std::sync::Arc;

use super::plan::{Plan, Read, Rows, gap};
use super::schema::{Name, Schema, Table};
use super::tokens::{Token, cut, items, names, render, rest, starts};

/// Resolves the names of a statement, and writes the query for the rows that it reads.
pub(super) struct Planner<'a> {
    pub schema: &'a Schema,
    pub plan: Plan,
    /// The sources of each enclosing query, the innermost last.
    pub scopes: Vec<Vec<Source>>,
    pub common_tables: Vec<CommonTable<'a>>,
    /// The views, common tables and triggers that are being analysed, so that recursion ends.
    pub open: Vec<&'a str>,
    /// Why the query cannot give the rows of the tables that are met now.
    pub unqueried: Option<&'static str>,
    /// The write that must change a row for the tables that are met now to be read.
    pub after: Option<usize>,
    /// Why there can be no query at all.
    refusal: Option<&'static str>,
    pub has_limit: bool,
    /// How many names the query has been given so far.
    own_names: usize,
}

/// Something from which an expression can take columns.
#[derive(Clone, Default)]
pub(super) struct Source {
    pub alias: String,
    /// The names that `*` stands for.
    pub columns: Vec<String>,
    /// The position of the read, if this is a table.
    pub read: Option<usize>,
    /// The columns that the statement itself has just set, and so does not use.
    pub written: Vec<Name>,
    /// Whether a column must stand after the alias, as with `old`, `new` and `excluded`.
    pub needs_alias: bool,
}

/// A query that `WITH` has named.
#[derive(Clone)]
pub(super) struct CommonTable<'a> {
    pub name: &'a str,
    pub columns: Vec<String>,
    pub select: &'a [Token],
}

/// What becomes of the result of a `SELECT`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// All its rows count, and neither their order nor their repeats do. So it is with the whole
    /// statement, and after `IN`.
    List,
    /// Another query selects from this one.
    Table,
    /// The query's first row is a value.
    Value,
    /// Only whether the query has a row counts.
    Exists,
}

/// The start of each name that the query adds.
pub(super) const OWN_PREFIX: &str = "__lab_";

/// Works out what one `SELECT`, `INSERT`, `UPDATE` or `DELETE` may read and write.
pub fn plan(statement: &[Token], schema: &Schema) -> Plan {
    let mut planner = Planner {
        schema,
        plan: Plan::default(),
        scopes: Vec::new(),
        common_tables: Vec::new(),
        open: Vec::new(),
        unqueried: None,
        after: None,
        refusal: None,
        has_limit: false,
        own_names: 0,
    };
    let query = planner.statement(statement);
    if planner.plan.is_reordered && planner.has_limit {
        planner.refuse(gap::SHAPE);
    }
    let mut plan = planner.plan;
    let is_queried = |read: &&mut Read| read.rows == Rows::Queried;
    for read in plan.reads.iter_mut().filter(is_queried) {
        match planner.refusal {
            Some(reason) => {
                read.rows = Rows::Unknown;
                plan.gaps.insert(reason);
            }
            None => plan.query = Some(query.clone()),
        }
    }
    plan
}

impl<'a> Planner<'a> {
    /// Gives up the query, unless the part at hand is not in it anyway.
    pub fn refuse(&mut self, reason: &'static str) {
        if self.unqueried.is_none() {
            self.refusal.get_or_insert(reason);
        }
    }

    /// Analyses a part of the statement that the query cannot repeat.
    pub fn without_query(&mut self, reason: &'static str, work: impl FnOnce(&mut Self)) {
        let before = (self.unqueried, self.has_limit, self.plan.is_reordered);
        let functions = self.plan.functions.clone();
        self.unqueried.get_or_insert(reason);
        work(self);
        (self.unqueried, self.has_limit, self.plan.is_reordered) = before;
        self.plan.functions = functions;
    }

    /// A name that nothing else in the query has.
    pub fn own_name(&mut self) -> String {
        self.own_names += 1;
        format!("{OWN_PREFIX}{}", self.own_names)
    }

    /// Adds a read of a table, with no columns yet.
    pub fn table_source(&mut self, table: &Arc<Table>, alias: &str, rows: Rows) -> Source {
        self.plan.reads.push(Read {
            table: table.clone(),
            columns: Default::default(),
            after: self.after,
            rows,
        });
        let columns = table.columns.iter();
        Source {
            alias: alias.into(),
            columns: columns.map(|column| column.name.to_string()).collect(),
            read: Some(self.plan.reads.len() - 1),
            ..Source::default()
        }
    }

    /// Notes a use of a source's column, and says whether the source has such a column.
    pub fn use_column(&mut self, source: &Source, name: &str) -> bool {
        let Some(read) = source.read.map(|position| &mut self.plan.reads[position]) else {
            let mut columns = source.columns.iter();
            return columns.any(|own| own.eq_ignore_ascii_case(name));
        };
        let Some(mut columns) = read.table.resolve(name) else {
            return false;
        };
        columns.retain(|column| !source.written.contains(column));
        read.columns.extend(columns);
        true
    }

    /// Takes in the `WITH` clause at the start, if any. Returns its text and what follows it.
    pub fn with_clause(&mut self, tokens: &'a [Token]) -> (String, &'a [Token]) {
        if !starts(tokens, "WITH") {
            return (String::new(), tokens);
        }
        let (clause, after) = cut(tokens, "SELECT VALUES INSERT REPLACE UPDATE DELETE");
        let skipped = 1 + usize::from(starts(rest(clause), "RECURSIVE"));
        for item in items(&clause[skipped..]) {
            let listed = item.get(1).and_then(Token::group).unwrap_or_default();
            self.common_tables.push(CommonTable {
                name: item[0].name().unwrap_or_default(),
                columns: names(listed).into_iter().map(String::from).collect(),
                select: item.last().and_then(Token::group).unwrap_or_default(),
            });
        }
        (render(clause) + " ", after)
    }
}

/// An expression that joins these lists of rows into one.
pub(super) fn joined(lists: &[String]) -> String {
    if lists.is_empty() {
        return "''".into();
    }
    let lists = lists.iter().map(|list| format!("ifnull({list}, '')"));
    Vec::from_iter(lists).join(" || ")
}
