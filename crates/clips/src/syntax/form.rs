//! A list or a token of CLIPS source, with its place.

use std::ops::Range;
use std::path::PathBuf;

/// The words that start a construct. Any other list at the top of a file is a command.
pub const CONSTRUCTS: [&str; 11] = [
    "defclass",
    "deffacts",
    "deffunction",
    "defgeneric",
    "defglobal",
    "definstances",
    "defmessage-handler",
    "defmethod",
    "defmodule",
    "defrule",
    "deftemplate",
];

/// A list in parentheses, or a single token.
#[derive(Clone, Debug)]
pub struct Form {
    /// The bytes of the source that the form takes up.
    pub span: Range<usize>,
    /// The line on which the form starts, counted from 1.
    pub line: u32,
    pub content: Content,
}

#[derive(Clone, Debug)]
pub enum Content {
    List(Vec<Form>),
    /// A token as it is written. A string has its quotes.
    Token(String),
}

/// The value of a numeric token. The engine never matches an integer with a float.
#[derive(Clone, Copy)]
pub enum Number {
    Integer(i64),
    Float(f64),
}

impl Form {
    pub fn token(&self) -> Option<&str> {
        match &self.content {
            Content::Token(text) => Some(text),
            Content::List(_) => None,
        }
    }

    pub fn is(&self, token: &str) -> bool {
        self.token() == Some(token)
    }

    pub fn is_list(&self) -> bool {
        self.token().is_none()
    }

    /// The items of a list from this position on. A token has none.
    pub fn items_from(&self, position: usize) -> &[Form] {
        match &self.content {
            Content::List(items) => items.get(position..).unwrap_or_default(),
            Content::Token(_) => &[],
        }
    }

    pub fn item(&self, position: usize) -> Option<&Form> {
        self.items_from(position).first()
    }

    /// The token that starts a list, such as the name of a function. It is empty if there is none.
    pub fn head(&self) -> &str {
        self.item(0).and_then(Self::token).unwrap_or_default()
    }

    pub fn arguments(&self) -> &[Form] {
        self.items_from(1)
    }

    pub fn is_construct(&self) -> bool {
        CONSTRUCTS.contains(&self.head())
    }

    /// The name that a construct defines, without its module.
    pub fn defined_name(&self) -> &str {
        unqualified(self.item(1).and_then(Self::token).unwrap_or_default())
    }

    /// The name of a local variable, which is the same for `?x` and `$?x`.
    pub fn variable(&self) -> Option<&str> {
        let token = self.token()?;
        let name = token.strip_prefix("$?").or(token.strip_prefix('?'))?;
        (!name.is_empty() && !name.starts_with('*')).then_some(name)
    }

    pub fn number(&self) -> Option<Number> {
        let is_numeric =
            |character: char| character.is_ascii_digit() || "+-.eE".contains(character);
        let token = self.token().filter(|token| token.chars().all(is_numeric))?;
        let float = || token.parse().ok().map(Number::Float);
        token.parse().ok().map(Number::Integer).or_else(float)
    }

    /// The text of a string, without its quotes and escapes.
    pub fn string(&self) -> Option<String> {
        let inside = self.token()?.strip_prefix('"')?.strip_suffix('"')?;
        let (mut text, mut characters) = (String::new(), inside.chars());
        while let Some(character) = characters.next() {
            match character {
                '\\' => text.extend(characters.next()),
                _ => text.push(character),
            }
        }
        Some(text)
    }

    /// The text of a string, or else of any other token.
    pub fn text(&self) -> Option<String> {
        self.string().or(self.token().map(String::from))
    }

    /// The path of the file that a call loads or runs, unless that is computed.
    pub fn loaded_path(&self) -> Option<PathBuf> {
        let loads = ["load", "load*", "batch*"].contains(&self.head());
        Some(self.item(1).filter(|_| loads)?.text()?.into())
    }

    /// A constant in one spelling, so that constants which the engine takes for equal are equal.
    pub fn constant(&self) -> Option<String> {
        let token = self.token()?;
        if token.starts_with(['?', '&', '|', '~']) || token.starts_with("$?") {
            return None;
        }
        Some(match (self.number(), self.string()) {
            (Some(Number::Integer(integer)), _) => integer.to_string(),
            // Adding zero turns -0.0 into 0.0.
            (Some(Number::Float(float)), _) => format!("{:?}", float + 0.0),
            (_, Some(text)) => format!("\"{text}\""),
            _ => token.into(),
        })
    }

    /// This form and all that it holds, in the order of the source.
    pub fn descendants(&self) -> Vec<&Form> {
        let (mut found, mut pending) = (Vec::new(), vec![self]);
        while let Some(form) = pending.pop() {
            found.push(form);
            pending.extend(form.items_from(0).iter().rev());
        }
        found
    }
}

/// A name without the module in front of it.
pub fn unqualified(name: &str) -> &str {
    name.split_once("::").map_or(name, |(_, name)| name)
}
