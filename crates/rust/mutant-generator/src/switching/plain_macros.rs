//! Defines the file's own macros again, without switches, for the copies of a function's body.
//!
//! A copy runs only while its own mutant is active, so no other switch matters in it. With their
//! switches, the macros would multiply the size of each copy, and their errors would show in it.

use std::collections::HashSet;

use lab_syntax::syn::FnArg;
use lab_syntax::{Edits, Function, Origin, Source, Span, contains, on_one_line, print, words};

/// A `macro_rules!` that the file defines once, at its top level and under no condition.
pub(super) struct PlainMacro {
    name: String,
    /// The span of the macro's rules.
    span: Span,
    /// The rules on one line, with only the calls that count steps. `None` if it has no switches.
    rules: Option<String>,
}

impl PlainMacro {
    /// Lists the macros of a file. `functions` are those that get instrumentation, and `count_steps`
    /// adds the calls that the one at a position needs.
    pub fn all_in(
        source: &Source,
        functions: &[&Function],
        count_steps: impl Fn(usize, &mut Edits<()>),
    ) -> Vec<Self> {
        let mut macros = Vec::new();
        for (name, tokens) in &source.macros {
            let namesakes = source.macros.iter().filter(|(other, _)| other == name);
            if namesakes.count() > 1 || tokens.is_empty() {
                continue;
            }
            let trees = Vec::from_iter(tokens.clone());
            let [first, last] = [0, trees.len() - 1].map(|at| trees[at].span().byte_range());
            let span = first.start..last.end;
            let numbered = functions.iter().enumerate();
            let rules = Vec::from_iter(numbered.filter(|(_, rule)| contains(&span, &rule.span)));
            let mut edits = Edits::default();
            for &(index, rule) in &rules {
                if rule.lacks_braces {
                    edits.insert(rule.inside.start, "{ ");
                }
                count_steps(index, &mut edits);
                if rule.lacks_braces {
                    edits.insert(rule.inside.end, " }");
                }
            }
            let is_fit =
                !rules.is_empty() && rules.iter().all(|(_, rule)| can_move(rule, name, source));
            macros.push(Self {
                rules: on_one_line(&edits.apply(&source.text, span.clone()).text)
                    .filter(|_| is_fit),
                name: name.clone(),
                span,
            });
        }
        macros
    }
}

/// The definitions of those `macros` that a function calls, directly or through each other, and that
/// mean the same at the start of its body. `text` is that of the function's file.
pub(super) fn definitions_for(function: &Function, macros: &[PlainMacro], text: &str) -> String {
    // A definition that comes out of a macro may not hide another.
    if macros.is_empty()
        || function.is_in_macro
        || function.is_given_to_macro()
        || function.has_unknown_attribute
    {
        return String::new();
    }
    let (mut definitions, mut called) = (String::new(), HashSet::new());
    let mut callers = vec![function.inside.clone()];
    while let Some(caller) = callers.pop() {
        let names: HashSet<&str> = words(&text[caller]).collect();
        for plain in macros.iter().filter(|plain| names.contains(&*plain.name)) {
            if !called.insert(&plain.name) {
                continue;
            }
            callers.push(plain.span.clone());
            if let Some(rules) = &plain.rules
                && let Some(between) = text.get(plain.span.end..function.span.start)
                && !between.contains("macro_use")
                && !names_a_parameter(&text[plain.span.clone()], function)
            {
                definitions += &format!("macro_rules! {} {{ {rules} }} ", plain.name);
            }
        }
    }
    definitions
}

/// Whether a function is a rule of the top-level macro with this name, and depends on no attribute.
fn can_move(rule: &Function, name: &str, source: &Source) -> bool {
    matches!(rule.origin, Origin::MacroRule { .. })
        && rule.name == format!("{name}!")
        && rule.cfg == source.cfg
        && !rule.has_unknown_attribute
        && !rule.is_given_to_macro()
        && !source.text.contains("local_inner_macros")
}

/// Whether the rules of a macro hold a name that would mean a parameter within this function.
fn names_a_parameter(rules: &str, function: &Function) -> bool {
    let is_named =
        |name: &str| words(&rules.replace(&format!("${name}"), "$")).any(|word| word == name);
    function.signature.inputs.iter().any(|input| match input {
        FnArg::Typed(typed) => {
            words(&print(&typed.pat)).any(|name| name != "mut" && is_named(name))
        }
        FnArg::Receiver(_) => false,
    })
}
