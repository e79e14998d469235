//! One edit of a statement, and the means by which the rules make it.

use lab_syntax::Span;
use sqlparser::tokenizer::Token;

use super::statement::{Statement, Tokens};
use super::text::HOLE;
use crate::mutant::EditedSql;

/// The most bytes of unchanged SQL that are shown on either side of an edit.
const MAX_CONTEXT_BYTES: usize = 32;

/// An edit of the value of a string.
pub(super) struct Edit {
    /// The part that reports show as the original. It holds all that changes.
    pub shown: Span,
    /// The part that gives way to `new`. It may be empty.
    pub replaced: Span,
    pub new: String,
    /// The texts that go before and after the part that is shown.
    pub around: [String; 2],
}

/// Collects the edits of one statement. Keywords are given in capitals, and follow the statement's case.
pub(super) struct Editor<'a> {
    pub sql: &'a Statement<'a>,
    /// Whether the tokens are a condition with no keyword before it.
    pub is_condition: bool,
    pub edits: Vec<Edit>,
}

impl Edit {
    /// The statement with and without the edit. `None` if the edit adds text beside a hole whose end
    /// nothing marks, as the hole may then hold further clauses.
    pub fn applied_to(&self, statement: &Statement) -> Option<EditedSql> {
        let (text, whole) = (statement.text, &statement.span);
        let edited = [
            &text[whole.start..self.shown.start],
            &self.around[0],
            &text[self.shown.start..self.replaced.start],
            &self.new,
            &text[self.replaced.end..self.shown.end],
            &self.around[1],
            &text[self.shown.end..whole.end],
        ];
        let [original, edited] = [&text[whole.clone()], &edited.concat()].map(|sql| {
            let pieces = sql.split(HOLE).filter(|piece| !piece.trim().is_empty());
            Vec::from_iter(pieces.map(String::from))
        });
        (original.len() == edited.len()).then_some(EditedSql { original, edited })
    }
}

impl Editor<'_> {
    /// Puts keywords in the place of some tokens among those that are shown.
    pub fn replace(&mut self, shown: &Tokens, replaced: &Tokens, keywords: &str) {
        self.rewrite(shown, replaced, self.cased(keywords), "");
    }

    /// Puts keywords in the place of all these tokens.
    pub fn replace_all(&mut self, tokens: &Tokens, keywords: &str) {
        self.replace(tokens, tokens, keywords);
    }

    /// Puts a text in the place of some tokens, and keywords after all that are shown. An edit that
    /// would remove a parameter is not made.
    pub fn rewrite(&mut self, shown: &Tokens, replaced: &Tokens, new: String, after: &str) {
        if !self.sql.has_parameter(replaced) {
            self.edits.push(Edit {
                shown: self.sql.span_of(shown),
                replaced: self.sql.span_of(replaced),
                around: [String::new(), self.cased(after)],
                new,
            });
        }
    }

    /// Removes some tokens among those that are shown, with the space on one side.
    pub fn remove(&mut self, shown: &Tokens, removed: &Tokens) {
        let mut span = self.sql.span_of(removed);
        if removed.end < shown.end {
            span.end = self.sql.span_of(&(removed.end..shown.end)).start;
        } else if shown.start < removed.start {
            span.start = self.sql.span_of(&(shown.start..removed.start)).end;
        }
        if !self.sql.has_parameter(removed) && !self.sql.text[span.clone()].contains(HOLE) {
            self.edits.push(Edit {
                shown: self.sql.span_of(shown),
                replaced: span,
                new: String::new(),
                around: Default::default(),
            });
        }
    }

    /// Puts keywords before and after these tokens.
    pub fn wrap(&mut self, tokens: &Tokens, before: &str, after: &str) {
        let shown = self.sql.span_of(tokens);
        self.edits.push(Edit {
            replaced: shown.start..shown.start,
            new: String::new(),
            around: [self.cased(before), self.cased(after)],
            shown,
        });
    }

    /// Writes keywords in small letters if the statement starts with such a keyword.
    pub fn cased(&self, keywords: &str) -> String {
        if !self.is_condition && self.sql.text_of(&(0..1)).starts_with(char::is_lowercase) {
            return keywords.to_ascii_lowercase();
        }
        keywords.into()
    }

    /// Widens the tokens of an operator by the operand on either side, for a reader's sake.
    pub fn with_operands(&self, operator: &Tokens) -> Tokens {
        let Some(mut start) = operator.start.checked_sub(1) else {
            return self.with_operand(operator);
        };
        start = self.sql.partner(start).unwrap_or(start).min(start);
        while start > 0 && self.are_joined(start - 1) {
            start -= 1;
        }
        self.back_to(start, &self.with_operand(operator))
    }

    /// Widens the tokens of an operator by the operand that follows, if that is short.
    pub fn with_operand(&self, operator: &Tokens) -> Tokens {
        let mut last = operator.end;
        while self.are_joined(last) {
            last += 1;
        }
        last = self.sql.partner(last).unwrap_or(last).max(last);
        if last < self.sql.all().end && self.is_short(operator.end - 1, last + 1) {
            return operator.start..last + 1;
        }
        operator.clone()
    }

    /// Widens some tokens back to a position, if that is near and on the same line.
    pub fn back_to(&self, start: usize, tokens: &Tokens) -> Tokens {
        if self.is_short(start, tokens.start + 1) {
            return start..tokens.end;
        }
        tokens.clone()
    }

    fn is_short(&self, start: usize, end: usize) -> bool {
        let text = self.sql.text_of(&(start..end));
        text.len() <= MAX_CONTEXT_BYTES && !text.contains('\n')
    }

    /// Whether the token at a position and the next are parts of one name or call, as in `t.a`.
    fn are_joined(&self, at: usize) -> bool {
        match (self.sql.token(at), self.sql.token(at + 1)) {
            (Token::Word(_), Token::Period) | (Token::Period, Token::Word(_)) => true,
            (Token::Word(_), Token::LParen) => !self
                .sql
                .text_of(&(at..at + 2))
                .contains(char::is_whitespace),
            _ => false,
        }
    }
}
