//! The SQL in the string literals of the subject, and whether a statement that ran came from one.

use lab_runtime::sql::tokens::{HOLE, Token, outline, render, starts, statements, tokenize};

const VERBS: &str = "SELECT INSERT REPLACE UPDATE DELETE WITH CREATE";

/// One statement in a string literal. It may be a template of `format!`, or only a beginning.
pub(super) struct Literal {
    pub line: u32,
    pub tokens: Vec<Token>,
    /// The [`fingerprint`], cut at each placeholder.
    pieces: Vec<String>,
}

/// Whether a string holds a statement that starts like SQL.
pub fn is_sql(text: &str) -> bool {
    !Literal::all_in(0, text).is_empty()
}

/// The text of a statement without its values, spaces, quotes and case.
pub(super) fn fingerprint(tokens: &[Token]) -> String {
    let mut text = outline(tokens, &|_| true).to_ascii_lowercase();
    text.retain(|letter| !" \"".contains(letter));
    text
}

impl Literal {
    /// The statements of a string that starts on this line.
    pub fn all_in(line: u32, text: &str) -> Vec<Self> {
        let tokens = tokenize(text);
        let found = statements(&tokens)
            .into_iter()
            .filter(|tokens| starts(tokens, VERBS));
        let literal = |tokens: &[Token]| Self {
            pieces: fingerprint(tokens).split(HOLE).map(String::from).collect(),
            tokens: tokens.to_vec(),
            line,
        };
        found.map(literal).collect()
    }

    /// The text of the statement, if it makes a table, a view or a trigger and has no placeholder.
    pub fn declaration(&self) -> Option<String> {
        let is_whole = starts(&self.tokens, "CREATE") && self.is_whole();
        is_whole.then(|| render(&self.tokens))
    }

    /// Whether the literal, with its placeholders filled, is the statement with this [`fingerprint`].
    pub fn is(&self, statement: &str) -> bool {
        let ends = match &self.pieces[..] {
            [only] => statement.len() == only.len(),
            [.., last] => statement.ends_with(last.as_str()),
            [] => false,
        };
        ends && self.begins(statement)
    }

    /// Whether the literal has no placeholder.
    pub fn is_whole(&self) -> bool {
        self.pieces.len() == 1
    }

    /// Whether the literal names its table before any placeholder, and so fits few statements.
    pub fn is_specific(&self) -> bool {
        let start = &self.pieces[0];
        let has_table = |keyword| {
            start
                .split_once(keyword)
                .is_some_and(|(_, rest)| !rest.is_empty())
        };
        self.is_whole() || ["from", "into", "update"].into_iter().any(has_table)
    }

    /// Whether the literal is a whole statement within a longer one.
    pub fn lies_in(&self, statement: &str) -> bool {
        let mut found = statement.match_indices(self.pieces[0].as_str());
        let ends = |(at, text): (usize, &str)| statement[at + text.len()..].starts_with(')');
        self.is_whole() && found.any(ends)
    }

    /// Whether the statement has the first two thirds of the literal, as after a `replace` of its end.
    pub fn resembles(&self, statement: &str) -> bool {
        let start = &self.pieces[0];
        let pairs = start.bytes().zip(statement.bytes());
        let shared = pairs.take_while(|(one, other)| one == other).count();
        self.is_specific() && 3 * shared >= 2 * start.len()
    }

    /// Whether the literal, with its placeholders filled, is the start of the statement.
    pub fn begins(&self, statement: &str) -> bool {
        // The tokenizer has closed the brackets that the literal leaves open.
        let last = self.pieces.len() - 1;
        let mut rest = statement;
        for (position, piece) in self.pieces.iter().enumerate() {
            let piece = if position == last {
                piece.trim_end_matches(')')
            } else {
                piece
            };
            match rest.find(piece) {
                Some(at) if at == 0 || position > 0 => rest = &rest[at + piece.len()..],
                _ => return false,
            }
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks whether the literal is the statement, and whether it begins it.
    #[track_caller]
    fn check(literal: &str, statement: &str, expected: (bool, bool)) {
        let literal = &Literal::all_in(1, literal)[0];
        let statement = fingerprint(&tokenize(statement));
        assert_eq!(
            (literal.is(&statement), literal.begins(&statement)),
            expected
        );
    }

    #[test]
    fn a_literal_matches_whatever_fills_its_placeholders() {
        check(
            "select a from t where b = :b;",
            "SELECT a FROM \"t\" WHERE b = ?",
            (true, true),
        );
        check(
            "SELECT {x} FROM t_{} WHERE b = '{}'",
            "SELECT a, c FROM t_1 WHERE b = 'e'",
            (true, true),
        );
        check(
            "DELETE FROM t WHERE a IN (",
            "DELETE FROM t WHERE a IN (1, 2)",
            (false, true),
        );
        check("SELECT {} FROM t", "SELECT a FROM u", (false, false));
    }
}
