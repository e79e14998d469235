//! Writes a `SELECT` again with one more column, which lists the rows that each of its rows is made of.

use super::expressions::aggregates;
use super::plan::gap;
use super::planner::{OWN_PREFIX, Planner, Role, joined};
use super::schema::same;
use super::sources::Joined;
use super::tokens::{Token, cut, items, render, rest, starts};

/// A `SELECT` as the query has it.
#[derive(Default)]
pub(super) struct Selected {
    pub sql: String,
    /// The name of each column, which is empty for an expression without an alias.
    pub columns: Vec<String>,
    /// The name of the last column, which lists the rows.
    pub rows_column: String,
}

impl<'a> Planner<'a> {
    pub(super) fn select(&mut self, tokens: &'a [Token], role: Role) -> Selected {
        let known = self.common_tables.len();
        let (mut sql, tokens) = self.with_clause(tokens);
        let (mut parts, tail) = cut(tokens, "ORDER LIMIT");
        self.has_limit |= !cut(tail, "LIMIT").1.is_empty();
        let mut selected = Selected {
            rows_column: self.own_name(),
            ..Selected::default()
        };
        loop {
            let (part, after) = cut(parts, "UNION INTERSECT EXCEPT");
            // The order of a compound names columns of the result, and none of a table.
            let is_alone = selected.columns.is_empty() && after.is_empty();
            let order = if is_alone { tail } else { &[] };
            let (text, mut columns) = self.part(part, order, role, &selected.rows_column);
            sql += &text;
            if selected.columns.is_empty() {
                columns.push(selected.rows_column.clone());
                selected.columns = columns;
            }
            if after.is_empty() {
                break;
            }
            let keeps_repeats = starts(rest(after), "ALL");
            self.plan.is_reordered |= !keeps_repeats;
            if !keeps_repeats && (role != Role::List || !starts(after, "UNION")) {
                self.refuse(gap::SHAPE);
            }
            sql += " UNION ALL ";
            parts = &after[1 + usize::from(keeps_repeats)..];
        }
        self.common_tables.truncate(known);
        selected.sql = format!("{sql} {}", render(tail));
        selected
    }

    /// Writes one `SELECT` or `VALUES` of a compound, and returns it with the names of its columns.
    fn part(
        &mut self,
        tokens: &'a [Token],
        order: &'a [Token],
        role: Role,
        rows_column: &str,
    ) -> (String, Vec<String>) {
        if starts(tokens, "VALUES") {
            let mut lists = Vec::new();
            self.expression(rest(tokens), &mut lists);
            let (rows, values) = (joined(&lists), render(tokens));
            let first = tokens.get(1).and_then(Token::group).unwrap_or_default();
            let columns = (1..=items(first).count()).map(|number| format!("column{number}"));
            let sql = format!("SELECT *, {rows} AS {rows_column} FROM ({values})");
            return (sql, columns.collect());
        }
        let (head, grouping) = cut(rest(tokens), "GROUP HAVING");
        let (head, condition) = cut(head, "WHERE");
        let (head, from) = cut(head, "FROM");
        let results = &head[usize::from(starts(head, "DISTINCT ALL"))..];

        let mut sources = Joined::default();
        self.join(rest(from), &mut sources);
        let mut lists = self.enter(&sources, condition);
        let mut late_lists = Vec::new();
        let columns = self.results(results, &sources, role, &mut late_lists);
        self.expression(grouping, &mut late_lists);
        self.expression(order, &mut late_lists);
        self.scopes.pop();

        let is_grouped = !grouping.is_empty() || aggregates(results);
        let is_distinct = starts(head, "DISTINCT");
        if is_grouped && (is_distinct || !late_lists.is_empty()) {
            self.refuse(gap::SHAPE);
        }
        lists.extend(late_lists);
        let (mut rows, mut grouping) = (joined(&lists), render(grouping));
        if is_grouped || is_distinct {
            rows = format!("group_concat({rows}, '')");
        }
        if is_distinct {
            // The added column would make all rows distinct, so equal ones are grouped.
            let given = columns
                .iter()
                .zip(1..)
                .filter(|(name, _)| !name.starts_with(OWN_PREFIX));
            let numbers = Vec::from_iter(given.map(|(_, number)| format!("{number}")));
            grouping = format!("GROUP BY {}", numbers.join(", "));
            self.plan.is_reordered |= !starts(order, "ORDER");
        }
        let from = if from.is_empty() { "" } else { "FROM" };
        let (results, tables, condition) = (render(results), sources.sql, render(condition));
        let sql = format!(
            "SELECT {results}, {rows} AS {rows_column} {from}{tables} {condition} {grouping}"
        );
        (sql, columns)
    }

    /// Opens the scope of these sources, and resolves their joins and a `WHERE` clause in it. Returns
    /// the expressions for the rows that pass.
    pub(super) fn enter(&mut self, sources: &Joined<'a>, condition: &'a [Token]) -> Vec<String> {
        self.scopes.push(sources.sources.clone());
        let mut lists = sources.lists.clone();
        for expression in sources.expressions.iter().chain([&condition]) {
            self.expression(expression, &mut lists);
        }
        lists
    }

    /// Resolves the columns of a result, and returns their names.
    pub(super) fn results(
        &mut self,
        results: &'a [Token],
        sources: &Joined,
        role: Role,
        lists: &mut Vec<String>,
    ) -> Vec<String> {
        let mut columns = Vec::new();
        for item in items(results) {
            let last = &item[item.len() - 1];
            if !last.is("*") {
                self.expression(item, lists);
                columns.push(last.name().unwrap_or_default().to_owned());
                continue;
            }
            let alias = item.len().checked_sub(3).and_then(|at| item[at].name());
            for (position, source) in sources.sources.iter().enumerate() {
                if alias.is_some_and(|alias| !same(alias, &source.alias)) {
                    continue;
                }
                for name in &source.columns {
                    if role != Role::Exists {
                        self.use_column(source, name);
                    }
                    let is_merged =
                        |(at, own): &(usize, String)| *at == position && same(own, name);
                    if alias.is_some() || !sources.merged.iter().any(is_merged) {
                        columns.push(name.clone());
                    }
                }
            }
        }
        columns
    }
}
