//! Drops the items of a `SET`, and edits what a statement does on a conflict.

use sqlparser::tokenizer::Token;

use crate::sql::edit::Editor;
use crate::sql::statement::{Statement, Tokens};

pub(super) fn edit(editor: &mut Editor) {
    let sql = editor.sql;
    for (column, value) in assignments(sql) {
        drop_assignment(editor, &column, &value);
    }
    for at in sql.all() {
        match (sql.word(at), sql.word(at + 1)) {
            ("INSERT" | "UPDATE", "OR") => {
                let clause = at..sql.all().end.min(at + 3);
                swap_resolution(editor, &clause);
                editor.remove(&clause, &(at + 1..clause.end));
            }
            ("REPLACE", "INTO") if sql.word_before(at) != "OR" => {
                for other in ["INSERT", "INSERT OR IGNORE"] {
                    editor.replace(&(at..at + 2), &(at..at + 1), other);
                }
            }
            ("ON", "CONFLICT") => edit_conflict_clause(editor, at),
            _ => {}
        }
    }
}

/// The column and the value of each item of each `SET`. The `=` lies between them.
pub(super) fn assignments(sql: &Statement) -> Vec<(Tokens, Tokens)> {
    let sets = sql.all().filter(|&at| sql.word(at) == "SET");
    sets.flat_map(|set| items_after(sql, set)).collect()
}

fn items_after(sql: &Statement, set: usize) -> Vec<(Tokens, Tokens)> {
    let (mut items, mut start) = (Vec::new(), set + 1);
    loop {
        let mut equals = sql.partner(start).unwrap_or(start).max(start) + 1;
        while *sql.token(equals) == Token::Period {
            equals += 2;
        }
        let is_item = matches!(sql.token(equals), Token::Eq | Token::DoubleEq);
        let Some(value) = is_item.then(|| sql.expression(equals + 1)).flatten() else {
            return items;
        };
        let end = value.end;
        items.push((start..equals, value));
        if *sql.token(end) != Token::Comma {
            return items;
        }
        start = end + 1;
    }
}

/// Has a column keep its value. The new value stays in the text if it has a parameter.
fn drop_assignment(editor: &mut Editor, column: &Tokens, value: &Tokens) {
    let (sql, item) = (editor.sql, column.start..value.end);
    let name = sql.text_of(column);
    if sql.has_parameter(column) || name == sql.text_of(value) {
        return;
    }
    if !sql.has_parameter(value) {
        editor.rewrite(&item, value, name.into(), "");
    } else if *sql.token(column.start) != Token::LParen {
        let equals = column.end..value.start;
        let is_spaced = sql.span_of(&equals).end < sql.span_of(value).start;
        let [before, after] = ["= CASE WHEN TRUE THEN", "ELSE"].map(|words| editor.cased(words));
        let space = if is_spaced { "" } else { " " };
        editor.rewrite(
            &item,
            &equals,
            format!("{before} {name} {after}{space}"),
            " END",
        );
    }
}

/// Swaps the last word of a clause such as `INSERT OR REPLACE`.
fn swap_resolution(editor: &mut Editor, clause: &Tokens) {
    let last = clause.end - 1..clause.end;
    match editor.sql.word(last.start) {
        "IGNORE" => editor.replace(clause, &last, "REPLACE"),
        "REPLACE" | "ABORT" | "FAIL" | "ROLLBACK" => editor.replace(clause, &last, "IGNORE"),
        _ => {}
    }
}

/// Edits an upsert, or the `ON CONFLICT` of a constraint.
fn edit_conflict_clause(editor: &mut Editor, on: usize) {
    let sql = editor.sql;
    let rest = sql.top_level(&(on..sql.all().end));
    if sql.word(0) == "CREATE" && !(0..on).any(|at| sql.word(at) == "TRIGGER") {
        let clause = on..sql.all().end.min(on + 3);
        swap_resolution(editor, &clause);
        return editor.remove(&clause, &clause);
    }
    let Some(action) = rest.into_iter().find(|&at| sql.word(at) == "DO") else {
        return;
    };
    let mut end = sql.all().end.min(action + 2);
    if let Some((_, last)) = items_after(sql, end)
        .pop()
        .filter(|_| sql.word(end) == "SET")
    {
        end = last.end;
        if sql.word(end) == "WHERE" {
            end = sql
                .expression(end + 1)
                .map_or(end, |condition| condition.end);
        } else if sql.has_parameter(&(action..end)) {
            editor.wrap(&(action..end), "", " WHERE FALSE");
        }
        editor.replace(&(action..end), &(action + 1..end), "NOTHING");
    }
    editor.remove(&(on..end), &(on..end));
}
