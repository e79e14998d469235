//! Tells SQL from English, which may well parse: "select a file" is a query with an alias.

use sqlparser::tokenizer::Token;

use super::statement::Statement;

/// The words with which a string of statements may start.
#[rustfmt::skip]
const FIRST_WORDS: [&str; 19] = [
    "SELECT", "WITH", "INSERT", "REPLACE", "UPDATE", "DELETE", "CREATE", "ALTER", "DROP", "PRAGMA",
    "BEGIN", "COMMIT", "END", "ROLLBACK", "SAVEPOINT", "RELEASE", "ATTACH", "VACUUM", "ANALYZE",
];
/// Words that are common in messages, and that hardly anyone gives to a table or a column.
#[rustfmt::skip]
const ENGLISH: [&str; 12] = [
    "THE", "AN", "THIS", "THAT", "THESE", "THOSE", "YOU", "YOUR", "PLEASE", "FAILED", "CANNOT", "WAS",
];
/// The keywords that may stand beside a name in a query that has no sign but commas.
#[rustfmt::skip]
const KEYWORDS: [&str; 30] = [
    "SELECT", "DISTINCT", "AS", "FROM", "LEFT", "INNER", "OUTER", "NATURAL", "JOIN", "ON", "WHERE",
    "AND", "OR", "NOT", "IS", "NULL", "IN", "LIKE", "BETWEEN", "GROUP", "ORDER", "BY", "ASC", "DESC",
    "LIMIT", "OFFSET", "UNION", "ALL", "DELETE", "RETURNING",
];

/// What the text between two semicolons turns out to be.
pub(super) enum Reading<'a> {
    Statement(Statement<'a>),
    /// A clause, such as `AND id = ?`, from which the program puts a statement together.
    Clause(Statement<'a>),
    /// A condition with no keyword before it, such as `id = :id`.
    Condition(Statement<'a>),
    /// A statement or a clause that does not parse.
    Unparsed,
    /// Prose, or a statement in which no rule edits anything, such as a `PRAGMA`.
    Other,
}

/// Whether a string of a file may start with a statement or name a file of them. It is a quick
/// look at the raw text, so that a file without SQL is not searched.
pub(super) fn may_hold_sql(file: &str) -> bool {
    let starts_like_sql = |mut rest: &str| {
        while let Some(after) = ["\\n", "\\r", "\\t", "\\", "(", " ", "\t", "\r", "\n"]
            .iter()
            .find_map(|blank| rest.strip_prefix(blank))
        {
            rest = after;
        }
        let end = rest.find(|sign: char| !sign.is_ascii_alphabetic());
        let word = &rest[..end.unwrap_or(rest.len())];
        rest.starts_with("--")
            || rest.starts_with("/*")
            || FIRST_WORDS.iter().any(|own| own.eq_ignore_ascii_case(word))
    };
    file.contains(".sql\"") || file.split('"').skip(1).any(starts_like_sql)
}

/// Reads a whole statement.
pub(super) fn read_statement<'a>(statement: &Statement<'a>) -> Reading<'a> {
    if !starts_like_statement(statement) {
        return Reading::Other;
    }
    let first = statement.text_of(&(0..1));
    let is_in_capitals = first == statement.word(0);
    let is_in_small_letters = first.starts_with(char::is_lowercase);
    let is_english = has_english(statement);
    let is_marked = is_in_capitals || has_operator_or_parameter(statement);
    let is_likely = is_in_small_letters && has_bracket_or_underscore(statement);
    match statement.parsed("") {
        Some(parsed) if is_marked => Reading::Statement(parsed),
        None if is_in_capitals && has_operator_or_parameter(statement) => Reading::Unparsed,
        _ if is_english => Reading::Other,
        Some(parsed) if is_likely || is_in_small_letters && !reads_like_prose(statement) => {
            Reading::Statement(parsed)
        }
        None if is_marked || is_likely => Reading::Unparsed,
        _ => Reading::Other,
    }
}

/// Reads a part of a statement. Few words tell less, so this is only for files that hold statements.
pub(super) fn read_part<'a>(part: &Statement<'a>) -> Reading<'a> {
    let Some(part) = part.after_holes().filter(|part| part.all().len() > 1) else {
        return Reading::Other;
    };
    let has_parameter = part.all().any(|at| is_parameter(&part, at));
    let start = match (part.word(0), part.word(1)) {
        ("FROM", _) => "SELECT 1",
        ("WHERE" | "LIMIT" | "JOIN", _) | ("ORDER" | "GROUP", "BY") => "SELECT 1 FROM t",
        ("LEFT" | "INNER", "JOIN" | "OUTER") => "SELECT 1 FROM t",
        ("HAVING", _) => "SELECT 1 FROM t GROUP BY 1",
        ("AND" | "OR", _) => "SELECT 1 FROM t WHERE 1",
        ("SET", _) => "UPDATE t",
        ("ON", "CONFLICT") => "INSERT INTO t VALUES (1)",
        _ if has_parameter && !has_english(&part) => {
            let parsed = part.parsed("SELECT 1 FROM t WHERE");
            return parsed.map_or(Reading::Other, Reading::Condition);
        }
        _ => return Reading::Other,
    };
    let is_in_capitals = part.text_of(&(0..1)) == part.word(0);
    if has_english(&part) || !(is_in_capitals || has_parameter || part.word(1) == "BY") {
        return Reading::Other;
    }
    part.parsed(start)
        .map_or(Reading::Unparsed, Reading::Clause)
}

/// Whether the words that every statement of its kind has are there, for the kinds that are edited.
fn starts_like_statement(statement: &Statement) -> bool {
    let has = |word: &str, within: usize| {
        let mut first = statement.all().take(within);
        first.any(|at| statement.word(at) == word)
    };
    match statement.word(0) {
        "SELECT" => {
            has("FROM", usize::MAX)
                || has_operator_or_parameter(statement)
                || has_bracket_or_underscore(statement)
        }
        "WITH" => has("AS", usize::MAX) && has("SELECT", usize::MAX),
        "INSERT" | "REPLACE" => has("INTO", 4),
        "UPDATE" => has("SET", 10),
        "DELETE" => has("FROM", 2),
        "ALTER" => has("TABLE", 2),
        "CREATE" => {
            let kinds = ["TABLE", "INDEX", "VIEW", "TRIGGER"];
            !has("VIRTUAL", 2) && kinds.iter().any(|kind| has(kind, 3))
        }
        _ => *statement.token(0) == Token::LParen && statement.word(1) == "SELECT",
    }
}

fn has_english(statement: &Statement) -> bool {
    let is_english = |at: usize| {
        let is_article = statement.word(at) == "A" && is_name(statement, at + 1);
        is_article || ENGLISH.contains(&statement.word(at))
    };
    statement.all().any(is_english) || statement.text[statement.span.clone()].contains("(s)")
}

fn has_operator_or_parameter(statement: &Statement) -> bool {
    use Token::{DoubleEq, Eq, Gt, GtEq, Lt, LtEq, Mul, Neq};
    statement.all().any(|at| {
        is_parameter(statement, at)
            || [Eq, DoubleEq, Neq, Lt, LtEq, Gt, GtEq, Mul].contains(statement.token(at))
    })
}

fn has_bracket_or_underscore(statement: &Statement) -> bool {
    let mut all = statement.all();
    all.any(|at| *statement.token(at) == Token::LParen || statement.word(at).contains('_'))
}

/// Whether a token is a parameter, and not the mark that ends a question.
fn is_parameter(statement: &Statement, at: usize) -> bool {
    let before = &statement.text[..statement.span_of(&(at..at + 1)).start];
    matches!(statement.token(at), Token::Placeholder(_)) && !before.ends_with(char::is_alphanumeric)
}

/// Whether a statement of words alone has two names in a row, or a list of things to select with
/// "and" or "or" in it.
fn reads_like_prose(statement: &Statement) -> bool {
    let mut selected = statement
        .all()
        .take_while(|&at| statement.word(at) != "FROM");
    let has_two_names = |at| is_name(statement, at) && is_name(statement, at + 1);
    statement.all().any(has_two_names)
        || selected.any(|at| matches!(statement.word(at), "AND" | "OR"))
}

fn is_name(statement: &Statement, at: usize) -> bool {
    let word = statement.word(at);
    word.starts_with(|letter: char| letter.is_ascii_alphabetic()) && !KEYWORDS.contains(&word)
}
