//! Drops the constraints of tables, columns and indexes.

use sqlparser::tokenizer::Token;

use crate::sql::edit::Editor;
use crate::sql::statement::{Statement, Tokens};

/// The words that start a constraint of a whole table.
const OF_TABLE: [&str; 5] = ["CONSTRAINT", "PRIMARY", "UNIQUE", "CHECK", "FOREIGN"];

pub(super) fn edit(editor: &mut Editor) {
    let sql = editor.sql;
    if [0, 1, 2].map(|at| sql.word(at)) == ["CREATE", "UNIQUE", "INDEX"] {
        editor.remove(&(0..3), &(1..2));
    }
    for definition in definitions(sql).iter().filter(|own| !own.is_empty()) {
        if OF_TABLE.contains(&sql.word(definition.start)) {
            // Removing it would take a comma along, which may stand on another line.
            editor.replace_all(definition, "CHECK (TRUE)");
        } else {
            drop_from_column(editor, definition);
        }
        drop_actions(editor, definition);
    }
}

/// The definitions of columns and constraints in a `CREATE TABLE` or an `ALTER TABLE … ADD`.
fn definitions(sql: &Statement) -> Vec<Tokens> {
    let top_level = sql.top_level(&sql.all());
    let mut head = top_level.into_iter().take_while(|&at| sql.word(at) != "AS");
    let is_of_table = sql.word(1) == "TABLE" || sql.word(2) == "TABLE";
    match sql.word(0) {
        "CREATE" if is_of_table => {
            let inside = head.find_map(|open| Some(open + 1..sql.partner(open)?));
            let is_comma = |at| *sql.token(at) == Token::Comma;
            inside.map_or_else(Vec::new, |inside| sql.parts(&inside, is_comma))
        }
        "ALTER" => {
            let add = head.find(|&at| sql.word(at) == "ADD");
            let start = add.map(|add| add + 1 + usize::from(sql.word(add + 1) == "COLUMN"));
            Vec::from_iter(start.map(|start| start..sql.all().end))
        }
        _ => Vec::new(),
    }
}

fn drop_from_column(editor: &mut Editor, column: &Tokens) {
    let sql = editor.sql;
    let mut starts = sql.top_level(&(column.start + 1..column.end));
    starts.retain(|&at| match sql.word(at) {
        _ if matches!(sql.word_before(at), "SET" | "DEFAULT" | "NOT") => false,
        "NOT" => sql.word(at + 1) == "NULL",
        "PRIMARY" | "UNIQUE" | "CHECK" | "DEFAULT" | "COLLATE" | "REFERENCES" => true,
        word => matches!(word, "CONSTRAINT" | "NULL" | "GENERATED" | "AS"),
    });
    starts.push(column.end);
    for bounds in starts.windows(2) {
        let constraint = bounds[0]..bounds[1];
        let changes_nothing = sql.word(bounds[0]) == "DEFAULT" && sql.word(bounds[0] + 1) == "NULL";
        if !changes_nothing
            && !matches!(
                sql.word(bounds[0]),
                "CONSTRAINT" | "NULL" | "GENERATED" | "AS"
            )
        {
            editor.remove(&editor.back_to(column.start, &constraint), &constraint);
        }
    }
}

/// Drops each action of a foreign key that changes rows, such as `ON DELETE CASCADE`.
fn drop_actions(editor: &mut Editor, definition: &Tokens) {
    let sql = editor.sql;
    for on in definition.clone().filter(|&at| sql.word(at) == "ON") {
        let action = match (sql.word(on + 1), sql.word(on + 2)) {
            ("DELETE" | "UPDATE", "CASCADE") => on..on + 3,
            ("DELETE" | "UPDATE", "SET") => on..definition.end.min(on + 4),
            _ => continue,
        };
        editor.remove(&action, &action);
    }
}
