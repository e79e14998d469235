//! Spots the variables for which it makes no difference whether a closure captures them.
//!
//! A capture decides when a value is dropped. Nothing happens when a reference or a number is.

use std::collections::HashMap;

use lab_syntax::syn::visit::{self, Visit};
use lab_syntax::syn::{Expr, FnArg, Local, Pat, PatIdent, PatType, Type};
use lab_syntax::{Function, print};

use super::values::{FLOATS, SIGNED, UNSIGNED};

/// Methods that give a number or a reference.
const PLAIN_METHODS: [&str; 3] = ["len", "as_bytes", "as_str"];

/// For each name that a function binds, whether all its bindings are references or primitive values.
pub(super) struct PlainVariables(HashMap<String, bool>);

impl PlainVariables {
    pub fn of(function: &Function) -> Self {
        let mut variables = Self(HashMap::new());
        for input in &function.signature.inputs {
            match input {
                FnArg::Receiver(own) => variables.bind("self".into(), print(own).starts_with('&')),
                FnArg::Typed(typed) => variables.visit_pat_type(typed),
            }
        }
        variables.visit_block(&function.body);
        variables
    }

    /// Whether each variable of this name surely has no destructor.
    pub fn contains(&self, name: &str) -> bool {
        self.0.get(name) == Some(&true)
    }

    fn bind(&mut self, name: String, is_plain: bool) {
        *self.0.entry(name).or_insert(true) &= is_plain;
    }

    fn is_plain(&self, value: &Expr) -> bool {
        match value {
            Expr::Lit(_) | Expr::Reference(_) => true,
            Expr::Cast(cast) => is_plain_type(&cast.ty),
            Expr::Path(name) => self.contains(&print(name)),
            Expr::MethodCall(call) => PLAIN_METHODS.iter().any(|method| call.method == method),
            // All arms have one type, unless a pattern hides a variable.
            Expr::Match(matched) => {
                let mut arms = matched.arms.iter();
                arms.any(|arm| !matches!(*arm.body, Expr::Path(_)) && self.is_plain(&arm.body))
            }
            _ => false,
        }
    }
}

impl Visit<'_> for PlainVariables {
    fn visit_local(&mut self, local: &Local) {
        let (Some(name), Some(init)) = (only_name(&local.pat), &local.init) else {
            return visit::visit_local(self, local);
        };
        visit::visit_local_init(self, init);
        self.bind(name, self.is_plain(&init.expr));
    }

    fn visit_pat_type(&mut self, typed: &PatType) {
        match only_name(&typed.pat) {
            Some(name) => self.bind(name, is_plain_type(&typed.ty)),
            None => self.visit_pat(&typed.pat),
        }
    }

    fn visit_pat_ident(&mut self, binding: &PatIdent) {
        self.bind(binding.ident.to_string(), false);
        visit::visit_pat_ident(self, binding);
    }
}

/// The name of the variable that is the whole of a pattern.
fn only_name(pattern: &Pat) -> Option<String> {
    match pattern {
        Pat::Ident(binding) if binding.subpat.is_none() => Some(binding.ident.to_string()),
        _ => None,
    }
}

fn is_plain_type(of: &Type) -> bool {
    let primitives = [&SIGNED[..], &UNSIGNED, &FLOATS, &["bool", "char"]].concat();
    matches!(of, Type::Reference(_)) || primitives.contains(&print(of).as_str())
}

#[cfg(test)]
mod tests {
    use lab_syntax::Source;

    #[test]
    fn a_name_is_plain_if_each_of_its_bindings_is_a_reference_or_a_primitive() {
        let file = "impl S { fn f(&self, a: usize, b: Rc<u8>, c: &mut V, d: u8) {
            let (e, mut g) = (0, a); let h = a; let i = b; let j = c.len(); let d = make();
        } }";
        let source = Source::parse(file.into()).unwrap();
        let plain = super::PlainVariables::of(&source.functions[0]);
        let mut names = vec!["self", "a", "b", "c", "d", "e", "g", "h", "i", "j"];
        names.retain(|name| plain.contains(name));
        assert_eq!(names, ["self", "a", "c", "h", "j"]);
    }
}
