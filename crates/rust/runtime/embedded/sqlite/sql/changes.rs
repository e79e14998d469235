//! Analyses `INSERT`, `UPDATE` and `DELETE`, with the triggers that they may fire.

use super::plan::{Action, Rows, Write, gap};
use super::planner::{Planner, Role, Source, joined};
use super::schema::{Name, Trigger, same};
use super::sources::{Joined, alias};
use super::tokens::{
    Token, cut, items, names, quote, render, rest, starts, statements, table_name,
};

/// The table or the view that a statement changes.
#[derive(Clone, Copy)]
struct Target<'a> {
    database: Option<&'a str>,
    name: &'a str,
    alias: &'a str,
}

impl<'a> Planner<'a> {
    /// Analyses a statement, and returns the query for the rows that it reads.
    pub(super) fn statement(&mut self, tokens: &'a [Token]) -> String {
        let (with, tokens) = self.with_clause(tokens);
        if starts(tokens, "SELECT VALUES") {
            let sql = self.select(tokens, Role::List).sql;
            return format!("{with}{sql}");
        }
        let mut named = rest(tokens);
        if starts(named, "OR") {
            named = rest(rest(named));
        }
        named = &named[usize::from(starts(named, "INTO FROM"))..];
        let Some((database, name, after)) = table_name(named) else {
            self.plan.gaps.insert(gap::UNKNOWN_TABLE);
            return String::new();
        };
        let (alias, after) = if starts(after, "AS") {
            alias(after)
        } else {
            (None, after)
        };
        let alias = alias.unwrap_or(name);
        let target = Target {
            database,
            name,
            alias,
        };
        let before = self.after;
        let sql = if starts(tokens, "INSERT REPLACE") {
            self.insert(target, after)
        } else {
            self.update_or_delete(target, after)
        };
        self.after = before;
        format!("{with}{sql}")
    }

    fn insert(&mut self, target: Target<'a>, tokens: &'a [Token]) -> String {
        let (tokens, returning) = cut(tokens, "RETURNING");
        let is_upsert = |at: &usize| tokens[*at].is("ON") && starts(&tokens[at + 1..], "CONFLICT");
        let mut ends = Vec::from_iter((0..tokens.len()).filter(is_upsert));
        ends.push(tokens.len());
        self.write(target, Action::Insert, &[]);
        let rows = cut(&tokens[..ends[0]], "SELECT WITH VALUES").1;
        let sql = self.select(rows, Role::List).sql;
        let mut updated = Joined::default();
        for clause in ends.windows(2).map(|pair| &tokens[pair[0]..pair[1]]) {
            let (assignments, condition) = cut(rest(cut(clause, "SET").1), "WHERE");
            if assignments.is_empty() {
                continue;
            }
            let source = self.write(target, Action::Update, &assigned(assignments));
            if let Some(read) = source.read {
                self.plan.reads[read].after = self.write_behind(read);
            }
            let excluded = Source {
                alias: "excluded".into(),
                needs_alias: true,
                ..Source::default()
            };
            self.scopes.push(vec![unwritten(&source), excluded]);
            self.without_query(gap::LATE_SUBQUERY, |this| {
                this.assignments(assignments, &mut Vec::new());
                this.expression(condition, &mut Vec::new());
            });
            self.scopes.pop();
            updated.sources.push(source);
        }
        self.returning(returning, &updated);
        sql
    }

    fn update_or_delete(&mut self, target: Target<'a>, tokens: &'a [Token]) -> String {
        let (tokens, tail) = cut(tokens, "ORDER LIMIT");
        let (tokens, returning) = cut(tokens, "RETURNING");
        let (tokens, condition) = cut(tokens, "WHERE");
        let (tokens, from) = cut(tokens, "FROM");
        let assignments = rest(cut(tokens, "SET").1);
        let action = if assignments.is_empty() {
            Action::Delete
        } else {
            Action::Update
        };
        let source = self.write(target, action, &assigned(assignments));
        if let Some(write) = source.read.and_then(|read| self.write_behind(read)) {
            let is_whole = condition.is_empty() && tail.is_empty();
            self.plan.writes[write].empties = action == Action::Delete && is_whole;
        }
        let mut sources = Joined::default();
        self.join(rest(from), &mut sources);
        sources.sources.push(unwritten(&source));
        let mut lists = self.enter(&sources, condition);
        self.assignments(assignments, &mut lists);
        self.expression(tail, &mut lists);
        self.scopes.pop();
        let mut changed = Joined::default();
        changed.sources.push(source);
        self.returning(returning, &changed);

        let database = target.database.map(|name| quote(name) + ".");
        let table = database.unwrap_or_default() + &quote(target.name);
        let comma = if from.is_empty() { "" } else { "," };
        let (rows, alias, others) = (joined(&lists), quote(target.alias), sources.sql);
        let (condition, tail) = (render(condition), render(tail));
        format!("SELECT {rows} FROM {table} AS {alias}{comma}{others} {condition} {tail}")
    }

    fn assignments(&mut self, assignments: &'a [Token], lists: &mut Vec<String>) {
        for item in items(assignments) {
            self.expression(rest(cut(item, "=").1), lists);
        }
    }

    fn returning(&mut self, clause: &'a [Token], changed: &Joined) {
        self.scopes.push(changed.sources.clone());
        self.without_query(gap::LATE_SUBQUERY, |this| {
            this.results(rest(clause), changed, Role::List, &mut Vec::new());
        });
        self.scopes.pop();
    }

    /// The position of the write whose rows the read at this position sees.
    fn write_behind(&self, read: usize) -> Option<usize> {
        match self.plan.reads[read].rows {
            Rows::Changed(write) => Some(write),
            _ => None,
        }
    }

    /// Adds a write and its triggers. Returns the source through which the changed rows are read.
    fn write(&mut self, target: Target<'a>, action: Action, set: &[&str]) -> Source {
        let mut source = Source {
            alias: target.alias.into(),
            ..Source::default()
        };
        if let Some(table) = self.schema.table(target.database, target.name) {
            let position = self.plan.writes.len();
            let is_direct = self.unqueried != Some(gap::TRIGGER);
            let columns: Vec<Name> = match action {
                Action::Insert => table.stored(),
                _ => set
                    .iter()
                    .flat_map(|name| table.resolve(name))
                    .flatten()
                    .collect(),
            };
            // Nothing tells whether a statement of a trigger ran, unless it changed a row.
            if !is_direct {
                self.after = Some(position);
            }
            source = self.table_source(table, target.alias, Rows::Changed(position));
            source.written = columns.clone();
            self.plan
                .gaps
                .extend(table.is_virtual().then_some(gap::VIRTUAL));
            self.plan.writes.push(Write {
                table: table.clone(),
                empties: false,
                action,
                columns,
                is_direct,
            });
        } else if let Some(view) = self.schema.view(target.name) {
            if action != Action::Insert {
                self.without_query(gap::TRIGGER, |this| {
                    _ = this.select(&view.select, Role::Table)
                });
            }
        } else if !target.name.to_ascii_lowercase().starts_with("sqlite_") {
            self.plan.gaps.insert(gap::UNKNOWN_TABLE);
        }
        for trigger in &self.schema.triggers {
            let is_open = self.open.contains(&trigger.name.as_str());
            if same(&trigger.table, target.name) && fires(trigger, action, set) && !is_open {
                self.trigger(trigger, &source);
            }
        }
        source
    }

    /// Analyses a trigger that fires for each row of the source `changed`.
    fn trigger(&mut self, trigger: &'a Trigger, changed: &Source) {
        let scopes = std::mem::take(&mut self.scopes);
        let (common_tables, after) = (std::mem::take(&mut self.common_tables), self.after);
        let unqueried = self.unqueried.replace(gap::TRIGGER);
        self.after = changed
            .read
            .and_then(|read| self.write_behind(read))
            .or(after);
        self.open.push(&trigger.name);
        self.without_query(gap::TRIGGER, |this| {
            this.name_row(changed, true);
            this.expression(&trigger.condition, &mut Vec::new());
            let first_read = this.plan.reads.len();
            let is_sure = trigger.condition.is_empty() || !trigger.body_names_its_row();
            this.name_row(changed, is_sure);
            for statement in statements(&trigger.body) {
                if !starts(statement, "END") {
                    this.statement(statement);
                }
            }
            // Without a column, the row's read is no use, whether or not the trigger fired.
            if let Some(read) = changed.read.filter(|_| !is_sure) {
                if this.plan.reads[first_read].columns.is_empty() {
                    this.plan.reads[first_read].rows = this.plan.reads[read].rows;
                } else {
                    this.plan.gaps.insert(gap::TRIGGER);
                }
            }
        });
        self.open.pop();
        (self.scopes, self.common_tables) = (scopes, common_tables);
        (self.after, self.unqueried) = (after, unqueried);
    }

    /// Has `old` and `new` stand for the changed rows. `is_sure` says that each of them is read.
    fn name_row(&mut self, changed: &Source, is_sure: bool) {
        let mut row = changed.clone();
        if let Some(read) = changed.read.map(|read| &self.plan.reads[read]) {
            let rows = if is_sure { read.rows } else { Rows::Unknown };
            row.read = self.table_source(&read.table.clone(), "", rows).read;
        }
        row.needs_alias = true;
        let (mut old, mut new) = (unwritten(&row), row);
        (old.alias, new.alias) = ("old".into(), "new".into());
        self.scopes = vec![vec![old, new]];
    }
}

/// The source of a changed row as it was before the change.
fn unwritten(source: &Source) -> Source {
    Source {
        written: Vec::new(),
        ..source.clone()
    }
}

/// The names of the columns to which a `SET` clause assigns.
fn assigned(assignments: &[Token]) -> Vec<&str> {
    let left_sides = items(assignments).map(|item| item[0].group().unwrap_or(&item[..1]));
    left_sides.flat_map(names).collect()
}

fn fires(trigger: &Trigger, action: Action, set: &[&str]) -> bool {
    let watched = names(rest(cut(&trigger.event, "OF").1));
    let is_set = |column: &&str| set.iter().any(|name| same(name, column));
    match action {
        Action::Insert => starts(&trigger.event, "INSERT"),
        Action::Delete => starts(&trigger.event, "DELETE"),
        _ => starts(&trigger.event, "UPDATE") && (watched.is_empty() || watched.iter().any(is_set)),
    }
}
