//! One statement as a list of tokens, each with its place in the text.

use std::ops::Range;

use lab_syntax::Span;
use sqlparser::dialect::SQLiteDialect;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Location, Token, Tokenizer};

use super::text::HOLE;

/// A run of a statement's tokens, by their positions.
pub(super) type Tokens = Range<usize>;

/// Only so many holes of a statement are tried both as a name and as nothing.
const MAX_OPTIONAL_HOLES: usize = 6;

/// The text between two semicolons, which may be SQL.
#[derive(Clone)]
pub(super) struct Statement<'a> {
    /// The whole value of the string, to which all spans refer.
    pub text: &'a str,
    /// The span from the first token to the last.
    pub span: Span,
    /// Whether the tokens end early, as at a quote that is never closed.
    pub is_cut_short: bool,
    lexemes: Vec<Lexeme>,
}

#[derive(Clone)]
struct Lexeme {
    token: Token,
    span: Span,
    /// The token in capitals if it is a word without quotes, and else empty.
    word: String,
}

impl<'a> Statement<'a> {
    /// Splits a text at its semicolons. A trigger keeps those of its body.
    pub fn split(text: &'a str) -> Vec<Self> {
        let (lexemes, is_cut_short) = lex(text);
        let (mut statements, mut open) = (Vec::new(), Vec::<Lexeme>::new());
        for lexeme in lexemes {
            if lexeme.token == Token::SemiColon && !is_open_trigger(&open) {
                statements.extend(Self::new(text, std::mem::take(&mut open), false));
            } else {
                open.push(lexeme);
            }
        }
        statements.extend(Self::new(text, open, is_cut_short));
        statements
    }

    fn new(text: &'a str, lexemes: Vec<Lexeme>, is_cut_short: bool) -> Option<Self> {
        Some(Self {
            span: lexemes.first()?.span.start..lexemes.last()?.span.end,
            text,
            is_cut_short,
            lexemes,
        })
    }

    /// The statement without the holes at its start.
    pub fn after_holes(&self) -> Option<Self> {
        let first = self.all().find(|&at| !self.is_hole(at))?;
        Self::new(self.text, self.lexemes[first..].into(), self.is_cut_short)
    }

    /// The statement, if it parses after the SQL `start`. A hole is first taken for a name. Where it
    /// can only be a keyword or a clause, it is left out of the tokens.
    pub fn parsed(&self, start: &str) -> Option<Self> {
        if self.is_cut_short {
            return None;
        }
        let holes = self.all().rev().filter(|&at| self.is_hole(at));
        let holes = Vec::from_iter(holes.take(MAX_OPTIONAL_HOLES));
        let mut choices = Vec::from_iter(0..1_u32 << holes.len());
        choices.sort_by_key(|choice| choice.count_ones());
        let (start, _) = lex(start);
        choices.into_iter().find_map(|choice| {
            let mut shorter = self.clone();
            for (bit, &at) in holes.iter().enumerate() {
                if choice >> bit & 1 == 1 {
                    shorter.lexemes.remove(at);
                }
            }
            let mut parser = parser(start.iter().chain(shorter.without_optional_parts()));
            let parses = parser.parse_statement().is_ok() && parser.peek_token() == Token::EOF;
            parses.then_some(shorter)
        })
    }

    /// The tokens of the expression that starts at a position, if one does.
    pub fn expression(&self, start: usize) -> Option<Tokens> {
        let mut parser = parser(self.lexemes.get(start..)?.iter());
        parser.parse_expr().ok()?;
        Some(start..self.all().end.min(start + parser.index()))
    }

    pub fn all(&self) -> Tokens {
        0..self.lexemes.len()
    }

    pub fn token(&self, at: usize) -> &Token {
        self.lexemes.get(at).map_or(&Token::EOF, |own| &own.token)
    }

    /// The token at a position in capitals, if it is a word without quotes. Else it is empty.
    pub fn word(&self, at: usize) -> &str {
        self.lexemes.get(at).map_or("", |own| &own.word)
    }

    /// The [`Self::word`] that stands before a position.
    pub fn word_before(&self, at: usize) -> &str {
        at.checked_sub(1).map_or("", |before| self.word(before))
    }

    /// The span of some tokens in the text. There must be at least one.
    pub fn span_of(&self, tokens: &Tokens) -> Span {
        self.lexemes[tokens.start].span.start..self.lexemes[tokens.end - 1].span.end
    }

    pub fn text_of(&self, tokens: &Tokens) -> &'a str {
        &self.text[self.span_of(tokens)]
    }

    /// Whether these tokens hold a parameter or a hole, which no edit may remove.
    pub fn has_parameter(&self, tokens: &Tokens) -> bool {
        let is_parameter = |at| matches!(self.token(at), Token::Placeholder(_));
        tokens.clone().any(is_parameter) || self.text_of(tokens).contains(HOLE)
    }

    /// Whether a hole ends these tokens or follows them, so that their clause may go on unseen.
    pub fn may_go_on(&self, tokens: &Tokens) -> bool {
        let (before, after) = self.text.split_at(self.span_of(tokens).end);
        before.ends_with(HOLE) || after.trim_start().starts_with(HOLE)
    }

    /// The positions among these tokens that lie in no brackets and no `CASE`, up to the first
    /// bracket that closes one from before. An opening bracket itself is among them.
    pub fn top_level(&self, tokens: &Tokens) -> Vec<usize> {
        let (mut positions, mut brackets, mut cases) = (Vec::new(), 0, 0);
        for at in tokens.clone() {
            let is_outside = brackets == 0 && cases == 0;
            match (self.token(at), self.word(at)) {
                (Token::LParen, _) => brackets += 1,
                (Token::RParen, _) if brackets == 0 => break,
                (Token::RParen, _) => brackets -= 1,
                (_, "CASE") => cases += 1,
                (_, "END") if cases > 0 => cases -= 1,
                _ => {}
            }
            positions.extend(is_outside.then_some(at));
        }
        positions
    }

    /// Splits some tokens at each one of the top level that `is_separator`. A part may be empty.
    pub fn parts(&self, tokens: &Tokens, is_separator: impl Fn(usize) -> bool) -> Vec<Tokens> {
        let (mut parts, mut start) = (Vec::new(), tokens.start);
        for at in self.top_level(tokens) {
            if is_separator(at) {
                parts.push(start..at);
                start = at + 1;
            }
        }
        parts.push(start..tokens.end);
        parts
    }

    /// The position of the other bracket of the pair that opens or closes at a position.
    pub fn partner(&self, bracket: usize) -> Option<usize> {
        let mut depth = 0;
        let is_balanced = |at: &usize| {
            depth += i32::from(*self.token(*at) == Token::LParen);
            depth -= i32::from(*self.token(*at) == Token::RParen);
            depth == 0
        };
        match self.token(bracket) {
            Token::LParen => (bracket..self.all().end).find(is_balanced),
            Token::RParen => (0..=bracket).rev().find(is_balanced),
            _ => None,
        }
    }

    /// The tokens, but for some optional parts that SQLite takes in more places than the parser does:
    /// `IF NOT EXISTS`, the `ON CONFLICT` of a constraint, and the target of an upsert.
    fn without_optional_parts(&self) -> Vec<&Lexeme> {
        let (mut kept, mut at) = (Vec::new(), 0);
        while let Some(lexeme) = self.lexemes.get(at) {
            match [0, 1, 2].map(|ahead| self.word(at + ahead)) {
                ["IF", "NOT", "EXISTS"] => at += 3,
                [
                    "ON",
                    "CONFLICT",
                    "REPLACE" | "IGNORE" | "ABORT" | "FAIL" | "ROLLBACK",
                ] => at += 3,
                _ if lexeme.token == Token::LParen && self.word_before(at) == "CONFLICT" => {
                    let action = (at..self.all().end).find(|&later| self.word(later) == "DO");
                    at = action.unwrap_or(self.all().end);
                }
                _ => {
                    kept.push(lexeme);
                    at += 1;
                }
            }
        }
        kept
    }

    fn is_hole(&self, at: usize) -> bool {
        let word = self.word(at);
        !word.is_empty() && word.chars().all(|letter| letter == HOLE)
    }
}

fn parser<'a>(lexemes: impl Iterator<Item = &'a Lexeme>) -> Parser<'static> {
    // The parser knows `NOTNULL` and not `ISNULL`, which stands in the same places.
    let tokens = lexemes.map(|lexeme| match lexeme.word.as_str() {
        "ISNULL" => Token::make_keyword("NOTNULL"),
        _ => lexeme.token.clone(),
    });
    Parser::new(&SQLiteDialect {}).with_tokens(tokens.collect())
}

/// Whether these tokens start a trigger, and do not reach the `; END` that closes it.
fn is_open_trigger(lexemes: &[Lexeme]) -> bool {
    let is_trigger = lexemes.first().is_some_and(|first| first.word == "CREATE")
        && lexemes.iter().take(3).any(|own| own.word == "TRIGGER");
    let is_closed = matches!(lexemes, [.., before, last] if before.token == Token::SemiColon && last.word == "END");
    is_trigger && !is_closed
}

/// The tokens of a text without spaces and comments, and whether they end before the text does.
fn lex(text: &str) -> (Vec<Lexeme>, bool) {
    let mut tokens = Vec::new();
    let ended =
        Tokenizer::new(&SQLiteDialect {}, text).tokenize_with_location_into_buf(&mut tokens);
    let mut lines = vec![Vec::new()];
    for (offset, character) in text.char_indices() {
        lines.last_mut().expect("there is a line").push(offset);
        lines.extend((character == '\n').then(Vec::new));
    }
    let offset_of = |location: Location| {
        let line = lines.get((location.line as usize).wrapping_sub(1));
        let offset = line.and_then(|line| line.get((location.column as usize).wrapping_sub(1)));
        offset.copied().unwrap_or(text.len())
    };
    let mut lexemes = Vec::<Lexeme>::new();
    for located in tokens {
        let span = offset_of(located.span.start)..offset_of(located.span.end);
        let word = match &located.token {
            Token::Whitespace(_) => continue,
            Token::Word(word) if word.quote_style.is_none() => word.value.to_ascii_uppercase(),
            _ => String::new(),
        };
        match lexemes.last_mut() {
            Some(last) if last.span.end == span.start && continues_parameter(last, &word) => {
                last.span.end = span.end;
                last.token = Token::Placeholder(text[last.span.clone()].into());
            }
            _ => lexemes.push(Lexeme {
                token: located.token,
                span,
                word,
            }),
        }
    }
    (lexemes, ended.is_err())
}

/// Whether a word makes one parameter with the token just before it, as in `:id`, `@id` and `?{n}`.
fn continues_parameter(last: &Lexeme, word: &str) -> bool {
    match last.token {
        Token::Colon | Token::AtSign => !word.is_empty(),
        Token::Placeholder(_) => word.starts_with(HOLE),
        _ => false,
    }
}
