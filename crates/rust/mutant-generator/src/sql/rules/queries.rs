//! Edits joins, order, `DISTINCT`, aggregates and `LIMIT`.

use sqlparser::tokenizer::Token;

use crate::sql::edit::Editor;
use crate::sql::statement::Tokens;

pub(super) fn edit(editor: &mut Editor) {
    let sql = editor.sql;
    for at in sql.all() {
        let (own, with_next) = (at..at + 1, at..at + 2);
        match (sql.word(at), sql.word(at + 1)) {
            ("JOIN", _) => swap_join(editor, at),
            ("ORDER", "BY") => reorder(editor, at),
            ("LIMIT", _) => change_limit(editor, at),
            ("DISTINCT", _) if matches!(sql.word_before(at), "IS" | "NOT") => {}
            ("DISTINCT", _) => editor.remove(&editor.with_operand(&own), &own),
            ("UNION", "ALL") => editor.remove(&with_next, &(at + 1..at + 2)),
            ("UNION", _) => editor.replace_all(&own, "UNION ALL"),
            _ if *sql.token(at + 1) == Token::LParen => swap_aggregate(editor, at),
            _ => {}
        }
    }
}

fn swap_join(editor: &mut Editor, join: usize) {
    let sql = editor.sql;
    let end = join - usize::from(sql.word_before(join) == "OUTER");
    match sql.word_before(end) {
        "CROSS" => {}
        "LEFT" | "RIGHT" | "FULL" => {
            editor.replace(&(end - 1..join + 1), &(end - 1..join), "INNER");
        }
        "INNER" => editor.replace(&(end - 1..join + 1), &(end - 1..join), "LEFT"),
        _ => editor.replace_all(&(join..join + 1), "LEFT JOIN"),
    }
}

/// Reverses each term of an `ORDER BY`, and drops the whole clause.
fn reorder(editor: &mut Editor, order: usize) {
    let (sql, mut next) = (editor.sql, order + 2);
    while let Some(term) = sql.expression(next) {
        let direction = term.end..term.end + 1;
        let shown = || editor.back_to(term.start, &direction);
        match sql.word(term.end) {
            "ASC" => editor.replace(&shown(), &direction, "DESC"),
            "DESC" => editor.replace(&shown(), &direction, "ASC"),
            _ if sql.may_go_on(&term) => {}
            _ => editor.wrap(&term, "", " DESC"),
        }
        next = term.end + usize::from(matches!(sql.word(term.end), "ASC" | "DESC"));
        if sql.word(next) == "NULLS" {
            next += 2;
        }
        if *sql.token(next) != Token::Comma {
            return drop_clause(editor, &(order..next));
        }
        next += 1;
    }
}

/// Adds one to the limit and to the offset, and drops a limit that has no offset.
fn change_limit(editor: &mut Editor, limit: usize) {
    let sql = editor.sql;
    let Some(count) = sql.expression(limit + 1) else {
        return;
    };
    add_one(editor, &count);
    if sql.word(count.end) != "OFFSET" && *sql.token(count.end) != Token::Comma {
        drop_clause(editor, &(limit..count.end));
    } else if let Some(offset) = sql.expression(count.end + 1) {
        add_one(editor, &offset);
    }
}

/// Adds one to a number, which is shown with the keyword before it.
fn add_one(editor: &mut Editor, number: &Tokens) {
    let shown = number.start - 1..number.end;
    match editor.sql.text_of(number).parse::<u32>() {
        Ok(value) => editor.replace(&shown, number, &(u64::from(value) + 1).to_string()),
        Err(_) => editor.wrap(&shown, "", " + 1"),
    }
}

fn drop_clause(editor: &mut Editor, clause: &Tokens) {
    if !editor.sql.may_go_on(clause) {
        editor.remove(clause, clause);
    }
}

/// Swaps an aggregate for one that gives the same type, as a program may refuse any other.
fn swap_aggregate(editor: &mut Editor, name: usize) {
    let sql = editor.sql;
    let other = match sql.word(name) {
        "MIN" => "MAX",
        "MAX" => "MIN",
        "SUM" => "MAX",
        "AVG" => "TOTAL",
        "TOTAL" => "AVG",
        "COUNT" => return change_count(editor, name),
        _ => return,
    };
    let own = name..name + 1;
    editor.replace(&editor.with_operand(&own), &own, other);
}

/// Has `COUNT(*)` stop at one, and has the count of a value take in NULLs or leave out repeats.
fn change_count(editor: &mut Editor, name: usize) {
    let sql = editor.sql;
    let Some(close) = sql.partner(name + 1).filter(|close| *close > name + 2) else {
        return;
    };
    let (call, argument) = (name..close + 1, name + 2..close);
    match sql.token(argument.start) {
        Token::Mul => editor.replace(&call, &argument, "DISTINCT 1"),
        _ if sql.word(argument.start) == "DISTINCT" => {}
        first => {
            editor.replace(&call, &(name + 1..name + 2), "(DISTINCT ");
            if !matches!(first, Token::Number(..)) {
                editor.replace(&call, &argument, "*");
            }
        }
    }
}
