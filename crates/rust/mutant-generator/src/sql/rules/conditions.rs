//! Edits comparisons, tests for NULL, `AND` and `OR`, and drops conditions.

use sqlparser::tokenizer::Token;

use super::writes;
use crate::sql::edit::Editor;
use crate::sql::statement::{Statement, Tokens};

/// The operators that a `NOT` before them negates.
const NEGATABLE: [&str; 5] = ["IN", "LIKE", "GLOB", "REGEXP", "BETWEEN"];

pub(super) fn edit(editor: &mut Editor) {
    let sql = editor.sql;
    let assignments = writes::assignments(sql);
    let connectives = connectives(sql);
    for at in sql.all() {
        if !assignments.iter().any(|(column, _)| column.end == at) {
            swap_comparison(editor, at);
        }
        negate(editor, at);
        if connectives.contains(&at) {
            let other = if sql.word(at) == "AND" { "OR" } else { "AND" };
            editor.replace_all(&(at..at + 1), other);
        }
    }
    for at in sql.all() {
        let condition = match sql.word(at) {
            "AND" | "OR" if at == 0 => sql.expression(1).map(|rest| 0..rest.end),
            _ if at == 0 && editor.is_condition => sql.expression(0),
            "WHERE" | "HAVING" => sql.expression(at + 1),
            "ON" if follows_join(sql, at) => sql.expression(at + 1),
            _ => None,
        };
        if let Some(condition) = condition
            && !drop_operands(editor, &condition, &connectives)
        {
            drop_only_condition(editor, &condition);
        }
    }
}

fn swap_comparison(editor: &mut Editor, at: usize) {
    let others: &[&str] = match editor.sql.token(at) {
        Token::Eq | Token::DoubleEq => &["<>"],
        Token::Neq => &["="],
        Token::Lt => &["<=", ">="],
        Token::LtEq => &["<", ">"],
        Token::Gt => &[">=", "<="],
        Token::GtEq => &[">", "<"],
        _ => &[],
    };
    let operator = at..at + 1;
    for other in others {
        editor.replace(&editor.with_operands(&operator), &operator, other);
    }
}

/// Adds or removes the `NOT` of the operator at a position, or removes a `NOT` that stands alone.
fn negate(editor: &mut Editor, at: usize) {
    let (sql, own) = (editor.sql, at..at + 1);
    let (before, word, after) = (sql.word_before(at), sql.word(at), sql.word(at + 1));
    match word {
        "IS" if after == "NOT" => {
            editor.remove(&editor.with_operands(&(at..at + 2)), &(at + 1..at + 2));
        }
        "IS" => editor.replace(&editor.with_operands(&own), &own, "IS NOT"),
        "ISNULL" => editor.replace_all(&own, "NOTNULL"),
        "NOTNULL" => editor.replace_all(&own, "ISNULL"),
        "NOT" if NEGATABLE.contains(&after) => {
            editor.remove(&editor.with_operands(&(at..at + 2)), &own);
        }
        "NOT" if matches!(before, "IS" | "IF") => {}
        "NOT" if matches!(after, "NULL" | "DEFERRABLE" | "INDEXED" | "MATERIALIZED") => {}
        "NOT" => editor.remove(&editor.with_operand(&own), &own),
        "EXISTS" if !matches!(before, "NOT" | "IF") => editor.replace_all(&own, "NOT EXISTS"),
        _ if NEGATABLE.contains(&word) && follows_operand(sql, at) => {
            editor.replace(&editor.with_operands(&own), &own, &format!("NOT {word}"));
        }
        _ => {}
    }
}

/// Whether a word stands where an operator does. Elsewhere `like` and `glob` are functions, and
/// `BETWEEN` bounds a window.
fn follows_operand(sql: &Statement, at: usize) -> bool {
    #[rustfmt::skip]
    const NO_OPERANDS: [&str; 10] =
        ["NOT", "AND", "OR", "SELECT", "WHERE", "ON", "WHEN", "ROWS", "RANGE", "GROUPS"];
    at > 0
        && !matches!(sql.token(at - 1), Token::Comma | Token::LParen)
        && !NO_OPERANDS.contains(&sql.word(at - 1))
}

/// The positions of each `AND` and `OR` that joins two conditions.
fn connectives(sql: &Statement) -> Vec<usize> {
    let mut of_between = Vec::new();
    for between in sql.all().filter(|&at| sql.word(at) == "BETWEEN") {
        let after = sql.top_level(&(between..sql.all().end));
        of_between.extend(after.into_iter().find(|&at| sql.word(at) == "AND"));
    }
    let joins_conditions = |&at: &usize| match sql.word(at) {
        "AND" => !of_between.contains(&at),
        "OR" => !matches!(sql.word_before(at), "INSERT" | "UPDATE" | "CREATE"),
        _ => false,
    };
    sql.all().filter(joins_conditions).collect()
}

/// Whether an `ON` starts the condition of a join, and not a conflict clause or the name of a table.
fn follows_join(sql: &Statement, on: usize) -> bool {
    sql.word(on + 1) != "CONFLICT" && (0..on).any(|at| sql.word(at) == "JOIN")
}

/// Drops each operand of the `AND`s and `OR`s in a condition. False if it has none.
fn drop_operands(editor: &mut Editor, condition: &Tokens, connectives: &[usize]) -> bool {
    let sql = editor.sql;
    for (connective, neutral) in [("OR", false), ("AND", true)] {
        let is_separator = |at| sql.word(at) == connective && connectives.contains(&at);
        let operands = sql.parts(condition, is_separator);
        if operands.len() > 1 {
            for operand in operands.iter().filter(|operand| !operand.is_empty()) {
                force(editor, operand, neutral);
                drop_operands(editor, operand, connectives);
            }
            return true;
        }
    }
    let (first, last) = (condition.start, condition.end - 1);
    if sql.partner(first) == Some(last) && !matches!(sql.word(first + 1), "SELECT" | "WITH") {
        drop_operands(editor, &(first + 1..last), connectives);
    }
    false
}

fn drop_only_condition(editor: &mut Editor, condition: &Tokens) {
    let sql = editor.sql;
    // A hole at the end may hold further clauses, so no bracket can close after it.
    if sql.has_parameter(condition) && sql.may_go_on(condition) {
        editor.wrap(condition, "TRUE OR ", "");
    } else {
        force(editor, condition, true);
    }
}

/// Gives a condition a fixed value. It stays in the text if it has a parameter.
fn force(editor: &mut Editor, condition: &Tokens, value: bool) {
    let (constant, start, same) = if value {
        ("TRUE", "(TRUE OR ", ["TRUE", "1", "1=1"])
    } else {
        ("FALSE", "(FALSE AND ", ["FALSE", "0", "1=0"])
    };
    let written = editor.sql.text_of(condition).replace(' ', "");
    if editor.sql.has_parameter(condition) {
        // A `MATCH` under a constant prepares, and then fails for lack of an index.
        if !condition.clone().any(|at| editor.sql.word(at) == "MATCH") {
            editor.wrap(condition, start, ")");
        }
    } else if !same.contains(&written.to_ascii_uppercase().as_str()) {
        editor.replace_all(condition, constant);
    }
}
