//! Reads the comments by which the source asks to leave mutants out.

use std::collections::HashMap;

use crate::operator::Operator;

const SKIP_COMMENT: &str = "// lab: skip";

/// The mutation operators that `// lab: skip` comments turn off, by line. An empty list means all.
pub(super) type Skips = HashMap<u32, Vec<Operator>>;

/// A `// lab: skip(…)` comment that names an unknown operator.
#[derive(Debug, thiserror::Error)]
#[error(
    "line {line} skips `{name}`, which is no operator; write `{SKIP_COMMENT}`, or name operators as \
     in `{SKIP_COMMENT}(boundary, constant)`"
)]
pub struct SkipError {
    line: u32,
    name: String,
}

/// Reads a file's `// lab: skip` comments. One alone on its line applies to the next line.
pub(super) fn read(file: &str) -> Result<Skips, SkipError> {
    let mut skips = Skips::new();
    for (text, line) in file.lines().zip(1..) {
        let Some((code, rest)) = text.split_once(SKIP_COMMENT) else {
            continue;
        };
        let unescaped = code.replace("'\"'", "").replace("\\\"", "");
        let is_in_string = unescaped.matches('"').count() % 2 == 1;
        if is_in_string || code.trim_start().starts_with('/') {
            continue;
        }
        let mut operators = Vec::new();
        if let Some(list) = rest.trim_start().strip_prefix('(') {
            for name in list.split(')').next().unwrap_or(list).split(',') {
                let name = name.trim().to_owned();
                operators.push(name.parse().map_err(|_| SkipError { line, name })?);
            }
        }
        skips.insert(line + u32::from(code.trim().is_empty()), operators);
    }
    Ok(skips)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(file: &str, expected: &[(u32, Vec<Operator>)]) {
        assert_eq!(read(file).unwrap(), Skips::from_iter(expected.to_vec()));
    }

    #[test]
    fn a_comment_is_about_its_own_line_or_alone_about_the_next() {
        check("a; // lab: skip", &[(1, vec![])]);
        let named = vec![Operator::SomeToNone, Operator::Body];
        check("  // lab: skip(some-to-none, body) why\na;", &[(2, named)]);
    }

    #[test]
    fn strings_and_other_comments_skip_nothing() {
        check("f(\"// lab: skip\");\n/// // lab: skip", &[]);
        check(r#"f('"', "\""); // lab: skip"#, &[(1, vec![])]);
    }

    #[test]
    fn an_unknown_operator_is_an_error() {
        let error = read("\na; // lab: skip(Body)").unwrap_err().to_string();
        assert!(error.starts_with("line 2 skips `Body`"), "{error}");
    }
}
