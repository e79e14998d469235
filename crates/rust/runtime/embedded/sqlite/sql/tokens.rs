//! Splits SQL into tokens, as SQLite does, with each pair of brackets as one.

/// Brackets deeper than this stay single tokens, which bounds all recursion over tokens.
const MAX_DEPTH: usize = 100;
const OPERATORS: [&str; 10] = ["->>", "->", "||", "<=", ">=", "<>", "!=", "==", "<<", ">>"];
/// The symbol that stands for a placeholder of `format!`, which is never valid SQL.
pub const HOLE: &str = "{}";

/// One token of SQL, or the tokens in a pair of brackets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Token {
    /// A keyword, or a name without quotes.
    Word(String),
    /// A name that stood in quotes, without them.
    Quoted(String),
    /// A number, a string or a blob, as it was written.
    Literal(String),
    /// A parameter, with the number that SQLite gives it.
    Parameter(usize),
    /// An operator, a punctuation mark or a [`HOLE`].
    Symbol(String),
    /// What stands in a pair of brackets.
    Group(Vec<Token>),
}

impl Token {
    /// Whether this is the keyword or the symbol `text`, in any case.
    pub fn is(&self, text: &str) -> bool {
        matches!(self, Self::Word(own) | Self::Symbol(own) if own.eq_ignore_ascii_case(text))
    }

    /// Whether this is one of the keywords or symbols in a list that spaces separate.
    pub fn is_any(&self, list: &str) -> bool {
        list.split(' ').any(|text| self.is(text))
    }

    /// The name that the token gives where a name is expected. SQLite takes a string there too.
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Word(name) | Self::Quoted(name) => Some(name),
            Self::Literal(text) => text.strip_prefix('\'')?.strip_suffix('\''),
            _ => None,
        }
    }

    /// The tokens inside, if this is a pair of brackets.
    pub fn group(&self) -> Option<&[Token]> {
        match self {
            Self::Group(inner) => Some(inner),
            _ => None,
        }
    }
}

/// The tokens of a text, without its comments. Any text has some: what is not closed ends with it.
pub fn tokenize(text: &str) -> Vec<Token> {
    let (mut tokens, mut outer, mut parameters) = (Vec::new(), Vec::new(), Parameters::default());
    let mut rest = text.trim_start_matches('\u{feff}').trim_ascii_start();
    while !rest.is_empty() {
        let (token, length) = first_token(rest, &mut parameters);
        match token {
            Some(token) if token.is("(") && outer.len() < MAX_DEPTH => {
                outer.push(std::mem::take(&mut tokens));
            }
            Some(token) if token.is(")") => close(&mut tokens, &mut outer),
            token => tokens.extend(token),
        }
        rest = rest[length..].trim_ascii_start();
    }
    while !outer.is_empty() {
        close(&mut tokens, &mut outer);
    }
    tokens
}

fn close(tokens: &mut Vec<Token>, outer: &mut Vec<Vec<Token>>) {
    if let Some(around) = outer.pop() {
        let inner = std::mem::replace(tokens, around);
        tokens.push(Token::Group(inner));
    }
}

/// The token at the start of a text and its length in bytes. A comment is no token.
fn first_token(text: &str, parameters: &mut Parameters) -> (Option<Token>, usize) {
    let past = |from: usize, end: &str| {
        let found = text[from..].find(end);
        found.map_or(text.len(), |at| from + at + end.len())
    };
    let word_from = |from: usize| {
        let is_part = |letter: char| {
            letter.is_ascii_alphanumeric() || !letter.is_ascii() || "_$".contains(letter)
        };
        text.len() - text[from..].trim_start_matches(is_part).len()
    };
    let (length, make): (_, fn(String) -> Token) = match text.as_bytes() {
        [b'-', b'-', ..] => return (None, past(2, "\n")),
        [b'/', b'*', ..] => return (None, past(2, "*/")),
        [b'{', ..] => return (Some(Token::Symbol(HOLE.into())), past(1, "}")),
        [b'?' | b':' | b'@' | b'$', ..] => {
            let length = word_from(1);
            let number = parameters.number(&text[..length]);
            return (Some(Token::Parameter(number)), length);
        }
        [b'[', ..] => (past(1, "]"), unquoted),
        [b'"' | b'`', ..] => (quoted_length(text), unquoted),
        [b'\'', ..] => (quoted_length(text), Token::Literal),
        [b'x' | b'X', b'\'', ..] => (past(2, "'"), Token::Literal),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (number_length(text), Token::Literal),
        _ if word_from(0) > 0 => (word_from(0), Token::Word),
        _ => {
            let operator = OPERATORS.iter().find(|known| text.starts_with(**known));
            (operator.map_or(1, |known| known.len()), Token::Symbol)
        }
    };
    (Some(make(text[..length].into())), length)
}

/// The length of the quoted text at the start, in which a doubled quote stands for one.
fn quoted_length(text: &str) -> usize {
    let (quote, mut length) = (&text[..1], 0);
    while text[length..].starts_with(quote) {
        match text[length + 1..].find(quote) {
            Some(inner) => length += inner + 2,
            None => return text.len(),
        }
    }
    length
}

fn unquoted(text: String) -> Token {
    let quote = if text.starts_with('[') {
        "]"
    } else {
        &text[..1]
    };
    let inner = text[1..].strip_suffix(quote).unwrap_or(&text[1..]);
    Token::Quoted(inner.replace(&quote.repeat(2), quote))
}

fn number_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let is_hex = matches!(bytes, [b'0', b'x' | b'X', ..]);
    let is_part = |at: &usize| match bytes[*at] {
        b'+' | b'-' => !is_hex && bytes[at - 1].eq_ignore_ascii_case(&b'e'),
        byte => byte.is_ascii_alphanumeric() || byte == b'.' || byte == b'_',
    };
    (0..bytes.len()).take_while(is_part).count()
}

/// Numbers the parameters of a statement.
#[derive(Default)]
struct Parameters {
    highest: usize,
    named: Vec<(String, usize)>,
}

impl Parameters {
    fn number(&mut self, text: &str) -> usize {
        let given = text.strip_prefix('?').and_then(|rest| rest.parse().ok());
        let known = self.named.iter().find(|(name, _)| name == text);
        if let Some(number) = given.or(known.map(|(_, number)| *number)) {
            self.highest = self.highest.max(number);
            return number;
        }
        self.highest = self.highest.saturating_add(1);
        if text != "?" {
            self.named.push((text.into(), self.highest));
        }
        self.highest
    }
}

/// SQL that means what the tokens do. Each parameter has its number, so the text can be moved.
pub fn render(tokens: &[Token]) -> String {
    let text = |token: &Token| match token {
        Token::Word(text) | Token::Literal(text) | Token::Symbol(text) => text.clone(),
        Token::Quoted(name) => quote(name),
        Token::Parameter(number) => format!("?{number}"),
        Token::Group(inner) => format!("({})", render(inner)),
    };
    Vec::from_iter(tokens.iter().map(text)).join(" ")
}

/// A name in quotes.
pub fn quote(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// The text of the tokens with a `?` for each value. SQLite may take a word in double quotes for a
/// string, so it stays only if `is_name` says so.
pub fn outline(tokens: &[Token], is_name: &dyn Fn(&str) -> bool) -> String {
    let mut text = String::new();
    for token in tokens {
        if !(text.is_empty() || text.ends_with('.') || token.is_any(", . ;")) {
            text.push(' ');
        }
        match token {
            Token::Word(word) | Token::Symbol(word) => text += word,
            Token::Quoted(name) if is_name(name) => text += &quote(name),
            Token::Group(inner) => text += &format!("({})", outline(inner, is_name)),
            _ => text.push('?'),
        }
    }
    text
}

/// The statements of a script. Those in the body of a trigger stay with it.
pub fn statements(mut tokens: &[Token]) -> Vec<&[Token]> {
    let mut found = Vec::new();
    while !tokens.is_empty() {
        let is_trigger =
            tokens[0].is("CREATE") && tokens.iter().take(3).any(|token| token.is("TRIGGER"));
        let is_end = |at: &usize| {
            let ends_body = || tokens[at - 1].is("END") && tokens[at - 2].is(";");
            tokens[*at].is(";") && (!is_trigger || *at > 2 && ends_body())
        };
        let end = (0..tokens.len()).find(is_end).unwrap_or(tokens.len());
        if end > 0 {
            found.push(&tokens[..end]);
        }
        tokens = tokens.get(end + 1..).unwrap_or_default();
    }
    found
}

/// The tokens before a keyword, and the rest with the keyword. The rest is empty if there is none.
pub fn cut<'a>(tokens: &'a [Token], keywords: &str) -> (&'a [Token], &'a [Token]) {
    // `IS DISTINCT FROM` starts no clause.
    let is_operator = |at: usize| at > 0 && tokens[at].is("FROM") && tokens[at - 1].is("DISTINCT");
    let found = (0..tokens.len()).find(|at| tokens[*at].is_any(keywords) && !is_operator(*at));
    tokens.split_at(found.unwrap_or(tokens.len()))
}

/// The tokens after the first, if there are any.
pub fn rest(tokens: &[Token]) -> &[Token] {
    tokens.get(1..).unwrap_or_default()
}

/// Whether the first token is one of the keywords in a list that spaces separate.
pub fn starts(tokens: &[Token], keywords: &str) -> bool {
    tokens.first().is_some_and(|first| first.is_any(keywords))
}

/// The items of a list that commas separate.
pub fn items(tokens: &[Token]) -> impl Iterator<Item = &[Token]> {
    let all = tokens.split(|token| token.is(","));
    all.filter(|item| !item.is_empty())
}

/// The name with which each item of a list starts.
pub fn names(tokens: &[Token]) -> Vec<&str> {
    items(tokens).filter_map(|item| item[0].name()).collect()
}

/// Whether any token, at any depth, is one of these keywords.
pub fn mentions(tokens: &[Token], keywords: &str) -> bool {
    let has = |token: &Token| token.group().is_some_and(|inner| mentions(inner, keywords));
    tokens
        .iter()
        .any(|token| token.is_any(keywords) || has(token))
}

/// Reads `table` or `database.table`: the database, the table, and the tokens that follow.
pub fn table_name(tokens: &[Token]) -> Option<(Option<&str>, &str, &[Token])> {
    match tokens {
        [database, dot, name, rest @ ..] if dot.is(".") => {
            Some((database.name(), name.name()?, rest))
        }
        [name, rest @ ..] => Some((None, name.name()?, rest)),
        [] => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parameters_get_the_numbers_that_sqlite_gives_them() {
        let text = render(&tokenize("? :a ?7 @b :a ? $1 /* ? */ '?' -- ?"));
        assert_eq!(text, "?1 ?2 ?7 ?8 ?2 ?9 ?10 '?'");
    }

    #[test]
    fn an_outline_holds_no_value() {
        let tokens = tokenize(r#"SELECT t.[a], "eve" FROM t WHERE b IN ('it''s', x'00', 1.5e-3)"#);
        let text = outline(&tokens, &|name| name == "a");
        assert_eq!(text, r#"SELECT t."a", ? FROM t WHERE b IN (?, ?, ?)"#);
    }

    #[test]
    fn a_trigger_is_one_statement() {
        let script = "A; CREATE TRIGGER t BEGIN SELECT CASE x END; B; END;; C";
        let tokens = tokenize(script);
        let lengths = Vec::from_iter(statements(&tokens).iter().map(|tokens| tokens.len()));
        assert_eq!(lengths, [1, 12, 1]);
    }

    #[test]
    fn text_that_is_cut_off_anywhere_has_tokens() {
        let text = "é(\"a\"\"é\" [é] 'é' x'0' /* é */ {é} :é ) ) `é` .5";
        for (end, _) in text.char_indices() {
            statements(&tokenize(&text[..end]));
        }
    }
}
