//! Which rule of a `macro_rules!` a call picks.
//!
//! Instrumented input may match another rule than the original does, and still compile.

use std::collections::HashMap;

use proc_macro2::{Group, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Block, Expr, Ident, Item, Lifetime, Lit, Meta, Pat, Path, Token, Type};

use super::fragments::attempt;
use super::includes::find_calls;
use crate::source::attributes::cfg_predicates;
use crate::tokens::limits::Limit;
use crate::tokens::macro_body::repetition_suffix;
use crate::tokens::predicates::{is_any_punct, is_punct, is_word};
use crate::tokens::text::words;

/// The rules of the macros that a project defines, by the macro's name.
#[derive(Default)]
pub struct MacroRules {
    /// Macros of one name share a list, which errs towards a choice between rules.
    by_name: HashMap<String, Vec<Rule>>,
}

struct Rule {
    matcher: Vec<TokenTree>,
    transcriber: TokenStream,
}

/// What a change of a macro's input does to the choice of a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Choice {
    /// No other rule can take the input.
    Fixed,
    /// The changed input takes the same rule, but another change may match an earlier one.
    Kept,
    /// The rule hands the input, as single tokens, to a macro that has several rules.
    PassedOn,
    /// The changed input takes another rule.
    Changed,
}

impl MacroRules {
    /// Adds the definition of a macro: the tokens between its outer brackets.
    pub fn add(&mut self, name: &str, definition: &TokenStream) {
        let groups = definition
            .clone()
            .into_iter()
            .filter_map(|token| match token {
                TokenTree::Group(group) => Some(group.stream()),
                _ => None,
            });
        let rules = self.by_name.entry(name.into()).or_default();
        for pair in Vec::from_iter(groups).chunks_exact(2) {
            rules.push(Rule {
                matcher: Vec::from_iter(pair[0].clone()),
                transcriber: pair[1].clone(),
            });
        }
    }

    /// Adds the definitions at any depth in the text of a file, unless their names are taken.
    pub fn add_others_in(&mut self, text: &str) {
        if !text.contains("macro_rules") {
            return;
        }
        let definition = |before: &[TokenTree], rules| match before {
            [.., keyword, _, name] if is_word(keyword, "macro_rules") => {
                Some((name.to_string(), rules))
            }
            _ => None,
        };
        for (name, rules) in find_calls(Limit::lex(text).unwrap_or_default(), definition) {
            if !self.by_name.contains_key(&name) {
                self.add(&name, &rules);
            }
        }
    }

    /// Compares the rule that the `original` input of a macro picks with that for a `changed` one.
    pub(crate) fn choice(
        &self,
        name: &str,
        original: &str,
        changed: impl FnOnce() -> String,
    ) -> Choice {
        let rules = self.by_name.get(name).map_or(&[][..], Vec::as_slice);
        let first_match = |input: &str| {
            let tokens: TokenStream = input.parse().ok()?;
            rules
                .iter()
                .position(|rule| matches_all(&rule.matcher, tokens.clone()))
        };
        let chosen = match rules {
            [] => return Choice::Fixed,
            [_] => Some(0),
            _ => first_match(original).filter(|&rule| Some(rule) == first_match(&changed())),
        };
        // No edit of an expression changes the separators around it, or puts an `@` before it.
        let is_out_of_reach = |earlier: &Rule| match earlier.matcher.first() {
            Some(first) if is_punct(first, '@') => !original.trim_start().starts_with('@'),
            _ => lists_expressions(&earlier.matcher),
        };
        match chosen {
            Some(rule) if self.passes_tokens_on(&rules[rule], 0) => Choice::PassedOn,
            Some(rule) if rules[..rule].iter().all(is_out_of_reach) => Choice::Fixed,
            Some(_) => Choice::Kept,
            None => Choice::Changed,
        }
    }

    /// The `cfg` predicates that a macro of one rule puts on each item that it is given.
    pub fn cfg_on_items(&self, name: &str) -> Vec<String> {
        let Some([rule]) = self.by_name.get(name).map(Vec::as_slice) else {
            return Vec::new();
        };
        let [_, TokenTree::Group(repeated), _] = &Vec::from_iter(rule.transcriber.clone())[..]
        else {
            return Vec::new();
        };
        let leading = |input: ParseStream| {
            let attributes = input.call(Attribute::parse_outer)?;
            input.parse::<TokenStream>()?;
            Ok(attributes)
        };
        cfg_predicates(&leading.parse2(repeated.stream()).unwrap_or_default())
    }

    /// Whether a rule may hand unparsed tokens to a macro that has several rules.
    fn passes_tokens_on(&self, rule: &Rule, depth: usize) -> bool {
        const MAX_DEPTH: usize = 4;
        let matcher = TokenStream::from_iter(rule.matcher.clone()).to_string();
        let transcriber = rule.transcriber.to_string();
        let mut callees = self.by_name.iter().filter(|(name, _)| {
            transcriber.contains(&format!("{name} !"))
                && words(&transcriber).any(|word| word == *name)
        });
        words(&matcher).any(|word| word == "tt")
            && callees.any(|(_, rules)| match &rules[..] {
                [only] => depth == MAX_DEPTH || self.passes_tokens_on(only, depth + 1),
                _ => true,
            })
    }
}

/// Whether a matcher holds only whole expressions and separators.
fn lists_expressions(matcher: &[TokenTree]) -> bool {
    match matcher {
        [] => true,
        [dollar, TokenTree::Group(repeated), after @ ..] if is_punct(dollar, '$') => {
            let (suffix, rest) = after.split_at(repetition_suffix(after));
            let separator = &suffix[..suffix.len().saturating_sub(1)];
            [&Vec::from_iter(repeated.stream()), separator, rest]
                .into_iter()
                .all(lists_expressions)
        }
        [dollar, _, _, kind, rest @ ..] if is_punct(dollar, '$') => {
            is_word(kind, "expr") && lists_expressions(rest)
        }
        [sign, rest @ ..] => is_any_punct(sign, ",;=>") && lists_expressions(rest),
    }
}

fn matches_all(matcher: &[TokenTree], tokens: TokenStream) -> bool {
    (|input: ParseStream| take(matcher, input))
        .parse2(tokens)
        .is_ok()
}

/// Takes the tokens that a matcher describes from the start of the input.
fn take(mut matcher: &[TokenTree], input: ParseStream) -> syn::Result<()> {
    while !matcher.is_empty() {
        let taken = match matcher {
            [dollar, TokenTree::Group(repeated), after @ ..] if is_punct(dollar, '$') => {
                let suffix = &after[..repetition_suffix(after)];
                take_repeated(&Vec::from_iter(repeated.stream()), suffix, input)?;
                2 + suffix.len()
            }
            [dollar, _, _, kind, ..] if is_punct(dollar, '$') => {
                take_fragment(&kind.to_string(), input)?;
                4
            }
            [TokenTree::Group(expected), ..] => {
                let group: Group = input.parse()?;
                let inside = Vec::from_iter(expected.stream());
                if group.delimiter() != expected.delimiter()
                    || !matches_all(&inside, group.stream())
                {
                    return Err(input.error("other brackets"));
                }
                1
            }
            _ if input.parse::<TokenTree>()?.to_string() == matcher[0].to_string() => 1,
            _ => return Err(input.error("another token")),
        };
        matcher = &matcher[taken..];
    }
    Ok(())
}

/// Takes a `$( … )` as often as it matches. `suffix` is its separator and its `*`, `+` or `?`.
fn take_repeated(
    matcher: &[TokenTree],
    suffix: &[TokenTree],
    input: ParseStream,
) -> syn::Result<()> {
    let (operator, separator) = suffix
        .split_last()
        .ok_or_else(|| input.error("no operator"))?;
    let mut count = 0;
    while !input.is_empty() && (count == 0 || !is_punct(operator, '?')) {
        let start = input.cursor();
        let once = |fork: ParseStream| {
            take(if count == 0 { &[] } else { separator }, fork)?;
            take(matcher, fork)
        };
        if attempt(input, once).is_none() || input.cursor() == start {
            break;
        }
        count += 1;
    }
    if count == 0 && is_punct(operator, '+') {
        return Err(input.error("too few"));
    }
    Ok(())
}

fn take_fragment(kind: &str, input: ParseStream) -> syn::Result<()> {
    match kind {
        "block" => input.parse::<Block>().map(drop),
        "ident" => Ident::parse_any(input).map(drop),
        "item" => input.parse::<Item>().map(drop),
        "lifetime" => input.parse::<Lifetime>().map(drop),
        "literal" => input.parse::<Lit>().map(drop),
        "meta" => input.parse::<Meta>().map(drop),
        "pat" => Pat::parse_multi_with_leading_vert(input).map(drop),
        "pat_param" => Pat::parse_single(input).map(drop),
        "path" => input.parse::<Path>().map(drop),
        "tt" => input.parse::<TokenTree>().map(drop),
        "ty" => input.parse::<Type>().map(drop),
        "vis" => input.parse::<syn::Visibility>().map(drop),
        "stmt" if input.peek(Token![let]) => {
            while !input.is_empty() && !input.peek(Token![;]) {
                input.parse::<TokenTree>()?;
            }
            Ok(())
        }
        _ => input.parse::<Expr>().map(drop),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(definition: &str, original: &str, changed: &str, expected: Choice) {
        let mut rules = MacroRules::default();
        rules.add("m", &definition.parse().unwrap());
        assert_eq!(rules.choice("m", original, || changed.into()), expected);
    }

    #[test]
    fn input_that_a_rule_takes_apart_must_keep_its_tokens() {
        let sum = "($a:tt + $b:tt) => {}; ($e:expr) => {}";
        check(sum, "1 + 2", "(1 + 2)", Choice::Changed);
        check(sum, "1 - 2", "(1 - 2)", Choice::Kept);
        check(
            "($l:literal) => {}; ($e:expr) => {}",
            "1",
            "(1)",
            Choice::Changed,
        );
    }

    #[test]
    fn input_that_the_first_rule_takes_whole_may_change() {
        let list = "($($k:ident => $e:expr),+ $(,)?) => {}; () => {}";
        check(list, "a => 1, b => 2,", "a => (1), b => 2,", Choice::Fixed);
        check("($($t:tt)*) => { $($t)* }", "1", "(1)", Choice::Fixed);
    }

    #[test]
    fn no_edit_leads_to_a_rule_that_differs_only_in_separators_or_is_internal() {
        let list =
            "() => {}; (@one $l:literal) => {}; ($e:expr; $n:expr) => {}; ($($e:expr),*) => {}";
        check(list, "1, 2", "(1), 2", Choice::Fixed);
        check("(0) => {}; ($e:expr) => {}", "1", "(1)", Choice::Kept);
    }

    #[test]
    fn tokens_that_are_passed_on_may_meet_any_rule() {
        let muncher = "(@ 1) => {}; (@ $e:expr) => {}; ($($t:tt)*) => { m!(@ $($t)*) }";
        check(muncher, "1", "(1)", Choice::PassedOn);
    }
}
