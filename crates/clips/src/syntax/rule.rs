//! The parts of a `defrule`.

use std::collections::BTreeSet;
use std::ops::Range;

use lab_producer::Error;

use super::actions;
use super::form::Form;
use super::reader::SyntaxError;
use super::source::Source;

const MAIN: &str = "MAIN";

/// A rule, with the file that it stands in.
pub struct Rule<'a> {
    pub source: &'a Source,
    pub form: &'a Form,
    /// The name, with the module in front unless that is `MAIN`.
    pub name: String,
    pub module: &'a str,
    /// The expression for the salience, if one is declared.
    pub salience: Option<&'a Form>,
    pub conditions: Vec<Condition<'a>>,
    /// The token `=>`.
    pub arrow: &'a Form,
    /// The actions at the top of the right-hand side.
    pub body: &'a [Form],
}

/// A conditional element.
pub struct Condition<'a> {
    pub form: &'a Form,
    /// The variable in front of `<-`, if there is one.
    pub address: Option<&'a Form>,
    pub kind: Kind,
    /// The conditions within this one. A pattern and a test have none.
    pub parts: Vec<Condition<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Pattern,
    Test,
    And,
    Or,
    Not,
    Exists,
    Forall,
    Logical,
}

/// Finds the rules of some files, which are loaded in this order.
pub fn rules_of<'a>(sources: impl IntoIterator<Item = &'a Source>) -> Result<Vec<Rule<'a>>, Error> {
    let (mut rules, mut module) = (Vec::new(), MAIN);
    for source in sources {
        for form in source.forms.iter().filter(|form| form.is_construct()) {
            // A construct that names its module also makes that the current one.
            let name = form.item(1).and_then(Form::token).unwrap_or_default();
            if form.head() == "defmodule" {
                module = name;
            } else if let Some((named, _)) = name.split_once("::") {
                module = named;
            }
            if form.head() == "defrule" {
                let rule = Rule::read(source, form, module);
                rules.push(rule.map_err(|error| source.error(&error))?);
            }
        }
    }
    Ok(rules)
}

impl<'a> Rule<'a> {
    fn read(source: &'a Source, form: &'a Form, module: &'a str) -> Result<Self, SyntaxError> {
        let name = form.defined_name();
        if name.is_empty() || name == "=>" {
            return Err(SyntaxError::new(form.line, "this rule needs a name"));
        }
        let items = form.items_from(2);
        let Some(arrow) = items.iter().position(|item| item.is("=>")) else {
            let message =
                format!("the rule `{name}` has no `=>`; add it, or check the parentheses");
            return Err(SyntaxError::new(form.line, message));
        };
        let (mut left, mut salience) = (&items[..arrow], None);
        if left.first().and_then(Form::string).is_some() {
            left = &left[1..];
        }
        if let Some(declaration) = left.first().filter(|first| first.head() == "declare") {
            let mut properties = declaration.arguments().iter();
            let property = properties.find(|property| property.head() == "salience");
            salience = property.and_then(|property| property.item(1));
            left = &left[1..];
        }
        Ok(Self {
            name: match module {
                MAIN => name.into(),
                _ => format!("{module}::{name}"),
            },
            conditions: read_conditions(left)?,
            arrow: &items[arrow],
            body: &items[arrow + 1..],
            source,
            form,
            module,
            salience,
        })
    }

    /// All actions, those in branches and loops included, in the order of the source.
    pub fn actions(&self) -> Vec<&'a Form> {
        actions::all_in(self.body)
    }

    /// The line that runs whenever the rule fires: that of its first action, or else of its arrow.
    pub fn first_line(&self) -> u32 {
        self.actions().first().unwrap_or(&self.arrow).line
    }

    /// All conditions, each followed by those within it.
    pub fn all_conditions(&self) -> Vec<&Condition<'a>> {
        let mut found = Vec::new();
        let mut pending = Vec::from_iter(self.conditions.iter().rev());
        while let Some(condition) = pending.pop() {
            found.push(condition);
            pending.extend(condition.parts.iter().rev());
        }
        found
    }

    /// The variables that hold a matched value when the rule fires. Addresses of facts are none.
    pub fn variables(&self) -> BTreeSet<&'a str> {
        let bound = self.conditions.iter().flat_map(Condition::variables);
        let conditions = self.all_conditions().into_iter();
        let addresses = conditions.filter_map(|condition| condition.address?.variable());
        &BTreeSet::from_iter(bound) - &addresses.collect()
    }
}

impl<'a> Condition<'a> {
    /// The bytes of the condition, with the variable for its address.
    pub fn span(&self) -> Range<usize> {
        self.address.unwrap_or(self.form).span.start..self.form.span.end
    }

    /// The tokens of a pattern that constrain its fields. Those within calls are left out.
    pub fn field_tokens(&self) -> Vec<&'a Form> {
        let (mut tokens, mut follows_call_sign) = (Vec::new(), false);
        for item in self.form.arguments() {
            if !item.is_list() {
                tokens.push(item);
            } else if !follows_call_sign {
                tokens.extend(item.arguments().iter().filter(|field| !field.is_list()));
            }
            follows_call_sign = item.is(":") || item.is("=");
        }
        tokens
    }

    fn variables(&self) -> BTreeSet<&'a str> {
        let of_parts = self.parts.iter().map(Self::variables);
        match self.kind {
            Kind::Pattern => {
                let tokens = self.field_tokens().into_iter();
                tokens.filter_map(Form::variable).collect()
            }
            Kind::And | Kind::Logical => of_parts.flatten().collect(),
            Kind::Or => of_parts
                .reduce(|shared, own| &shared & &own)
                .unwrap_or_default(),
            Kind::Test | Kind::Not | Kind::Exists | Kind::Forall => BTreeSet::new(),
        }
    }
}

fn read_conditions(mut items: &[Form]) -> Result<Vec<Condition<'_>>, SyntaxError> {
    let mut conditions = Vec::new();
    while let Some(first) = items.first() {
        let (address, form, rest) = match items {
            [address, sign, form, rest @ ..] if sign.is("<-") => (Some(address), form, rest),
            _ => (None, first, &items[1..]),
        };
        if let Some(token) = form.token() {
            let message = format!("`{token}` is no condition; one stands in parentheses");
            return Err(SyntaxError::new(form.line, message));
        }
        let kind = match form.head() {
            "test" => Kind::Test,
            "and" => Kind::And,
            "or" => Kind::Or,
            "not" => Kind::Not,
            "exists" => Kind::Exists,
            "forall" => Kind::Forall,
            "logical" => Kind::Logical,
            _ => Kind::Pattern,
        };
        let parts = match kind {
            Kind::Pattern | Kind::Test => Vec::new(),
            _ => read_conditions(form.arguments())?,
        };
        conditions.push(Condition {
            form,
            address,
            kind,
            parts,
        });
        items = rest;
    }
    Ok(conditions)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_is_visible_unless_it_is_negated_or_missing_from_a_branch() {
        let text =
            "(defrule r \"why\" (declare (salience 5)) ?f <- (a ?a $?b&:(> ?*g* 1)) (owns ?f) (not (b ?c))
                    (or (c (s ?d) (t ?e)) (and (d ?d) (exists (e ?e)))) =>)";
        let source = Source::of("a.clp", text);
        let rules = rules_of([&source]).unwrap();
        assert_eq!(rules[0].variables(), ["a", "b", "d"].into());
        assert!(rules[0].salience.unwrap().is("5"));
    }

    #[test]
    fn a_rule_lies_in_the_module_that_was_named_last() {
        let text =
            "(defrule a =>) (defmodule M) (defrule b =>) (defrule MAIN::c =>) (defrule d =>)";
        let source = Source::of("a.clp", text);
        let names = rules_of([&source])
            .unwrap()
            .into_iter()
            .map(|rule| rule.name);
        assert_eq!(Vec::from_iter(names), ["a", "M::b", "c", "d"]);
    }
}
