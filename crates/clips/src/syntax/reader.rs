//! Splits source into tokens as the engine's scanner does, and nests them by their parentheses.

use super::form::{Content, Form};

/// How deep lists may be nested. Forms are walked by recursion.
const MAX_NESTING: usize = 200;

/// What is wrong with a file, and on which line.
#[derive(Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub line: u32,
    pub message: String,
}

/// A token or a parenthesis.
pub struct Token<'a> {
    pub text: &'a str,
    start: usize,
    pub line: u32,
}

impl SyntaxError {
    pub fn new(line: u32, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { line, message }
    }
}

/// Reads all forms of a text.
pub fn read(text: &str) -> Result<Vec<Form>, SyntaxError> {
    // Each list that is still open has its parenthesis here, and the forms that came before it.
    let (mut open, mut forms) = (Vec::<(Token, Vec<Form>)>::new(), Vec::new());
    for token in tokens(text)? {
        let end = token.start + token.text.len();
        match token.text {
            "(" if open.len() == MAX_NESTING => {
                let message = format!("lists are nested more than {MAX_NESTING} deep; split this");
                return Err(SyntaxError::new(token.line, message));
            }
            "(" => open.push((token, std::mem::take(&mut forms))),
            ")" => {
                let stray = || SyntaxError::new(token.line, "this `)` closes nothing; remove it");
                let (first, outer) = open.pop().ok_or_else(stray)?;
                let content = Content::List(std::mem::replace(&mut forms, outer));
                forms.push(Form {
                    span: first.start..end,
                    line: first.line,
                    content,
                });
            }
            word => forms.push(Form {
                span: token.start..end,
                line: token.line,
                content: Content::Token(word.into()),
            }),
        }
    }
    match open.first() {
        Some((first, _)) => Err(SyntaxError::new(
            first.line,
            "the list that starts here is never closed; add a `)`",
        )),
        None => Ok(forms),
    }
}

/// Splits a text into tokens, without its comments.
pub fn tokens(text: &str) -> Result<Vec<Token<'_>>, SyntaxError> {
    let bytes = text.as_bytes();
    let mut start = text.len() - lab_model::text::without_bom(text).len();
    let (mut tokens, mut line) = (Vec::new(), 1);
    while let Some(&first) = bytes.get(start) {
        let rest = &bytes[start + 1..];
        let until = |ends: fn(&u8) -> bool| rest.iter().position(ends).unwrap_or(rest.len());
        let more = match first {
            b';' => until(|byte| b"\r\n".contains(byte)),
            b'"' => rest_of_string(rest).ok_or_else(|| {
                SyntaxError::new(line, "the string that starts here never ends; add a `\"`")
            })?,
            b'<' => until(ends_symbol),
            _ if ends_symbol(&first) => 0,
            _ => until(ends_symbol),
        };
        let text = &text[start..=start + more];
        if first > b' ' && first != b';' {
            tokens.push(Token { text, start, line });
        }
        line += text.bytes().filter(|byte| *byte == b'\n').count() as u32;
        start += text.len();
    }
    Ok(tokens)
}

fn ends_symbol(byte: &u8) -> bool {
    matches!(
        byte,
        0..=b' ' | b'"' | b'(' | b')' | b'&' | b'|' | b'<' | b'~' | b';'
    )
}

/// How many bytes of a string follow its first quote, if it ends.
fn rest_of_string(rest: &[u8]) -> Option<usize> {
    let mut length = 0;
    loop {
        match rest.get(length)? {
            b'"' => return Some(length + 1),
            b'\\' => length += 2,
            _ => length += 1,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_end_where_the_engine_ends_them() {
        let text = "\u{feff}?f<-(a ?x&~b|:(<= é 2)) ; (no\r\n\"a \\\" ;b\"$?y";
        let found = Vec::from_iter(tokens(text).unwrap().iter().map(|token| token.text));
        let expected = r#"?f,<-,(,a,?x,&,~,b,|,:,(,<=,é,2,),),"a \" ;b",$?y"#;
        assert_eq!(found.join(","), expected);
    }

    #[test]
    fn an_error_has_the_line_of_its_cause() {
        let line = |text: &str| read(text).unwrap_err().line;
        assert_eq!(line("(a)\n(b \"\n\"\n(c)"), 2);
        assert_eq!(line("(a)\r\n\r\n(b))"), 3);
        assert_eq!(line("; \"\n(a \"b)\n"), 2);
        assert_eq!(line(&format!("\n{}", "(".repeat(100_000))), 2);
    }

    #[test]
    fn constants_are_equal_as_for_the_engine() {
        let forms = read(r#"1 +01 1.0 10e-1 "a" "\a" a e ?x"#).unwrap();
        let constants = Vec::from_iter(forms.iter().filter_map(Form::constant));
        assert_eq!(constants.join(" "), r#"1 1 1.0 1.0 "a" "a" a e"#);
    }
}
