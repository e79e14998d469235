//! Tells which replacement values would make a function call itself without end.
//!
//! Such a mutant overflows the stack in any test that reaches it, so it says nothing about the test.
//! Calls are followed by name within one file, and only where they stand in no branch.

use lab_syntax::syn::visit::{self, Visit};
use lab_syntax::syn::{self, Expr, ReturnType, Type};
use lab_syntax::{Function, print, words};

use super::values::last_name;

const DEFAULT: &str = "Default::default()";

/// Whether evaluating `value` as the result of `function` calls that function again. `file` holds
/// all the functions of its file.
pub(crate) fn calls_itself(function: &Function, value: &str, file: &[Function]) -> bool {
    let mut pending = constructors(function, value, file);
    let mut seen: Vec<&Function> = Vec::new();
    while let Some(caller) = pending.pop() {
        if caller.span == function.span {
            return true;
        }
        if seen.iter().all(|known| known.span != caller.span) {
            seen.push(caller);
            let mut calls = Calls {
                caller,
                file,
                found: &mut pending,
            };
            calls.visit_block(&caller.body);
        }
    }
    false
}

/// The constructors in `file` that `value` calls, as a mutant's return value for `function`.
fn constructors<'a>(function: &Function, value: &str, file: &'a [Function]) -> Vec<&'a Function> {
    let ReturnType::Type(_, returned) = &function.signature.output else {
        return Vec::new();
    };
    let mut found = Vec::new();
    if !value.contains("::") {
        return found;
    }
    let is_named = matches!(**returned, Type::Path(_));
    let (outer, text) = (last_name(returned), print(returned));
    for name in words(&text).chain(outer.as_deref().filter(|name| name.starts_with('$'))) {
        let owner = resolve(name, function);
        // `Default::default()` makes the whole result, and `Some(Default::default())` a part of it.
        let is_whole = outer.as_deref() == Some(name);
        if value.contains(DEFAULT) && (!is_named || is_whole == (value == DEFAULT)) {
            let is_default = |candidate: &&Function| {
                candidate.implements.as_deref() == Some("Default")
                    && candidate.owner.as_deref() == owner
            };
            found.extend(file.iter().filter(is_default));
        }
        for constructor in ["new", "from", "from_iter"] {
            if value.starts_with(&format!("{name}::{constructor}(")) {
                found.extend(find(file, owner, constructor));
            }
        }
    }
    found
}

/// Collects the functions of the file that a body calls outside its branches, loops and closures.
struct Calls<'a, 'b> {
    caller: &'a Function,
    file: &'a [Function],
    found: &'b mut Vec<&'a Function>,
}

impl<'a> Calls<'a, '_> {
    fn callee(&self, expression: &Expr) -> Option<&'a Function> {
        match expression {
            Expr::Call(call) => {
                let Expr::Path(callee) = &*call.func else {
                    return None;
                };
                let mut segments = callee.path.segments.iter().rev();
                let name = print(&segments.next()?.ident);
                let qualifier = segments.next().map(|segment| print(&segment.ident));
                let owner = qualifier
                    .as_ref()
                    .and_then(|name| resolve(name, self.caller));
                find(self.file, owner, &name)
            }
            Expr::MethodCall(call) => {
                let owner = self.type_of(&call.receiver)?;
                find(self.file, Some(&owner), &print(&call.method))
            }
            _ => None,
        }
    }

    /// The name of the type of `self`, of a struct literal, or of a call within the file.
    fn type_of(&self, expression: &Expr) -> Option<String> {
        let (name, context) = match expression {
            Expr::Path(path) if path.path.is_ident("self") => ("Self".into(), self.caller),
            Expr::Struct(literal) => (print(&literal.path.segments.last()?.ident), self.caller),
            _ => {
                let callee = self.callee(expression)?;
                let ReturnType::Type(_, returned) = &callee.signature.output else {
                    return None;
                };
                match &**returned {
                    Type::Reference(reference) => (last_name(&reference.elem)?, callee),
                    other => (last_name(other)?, callee),
                }
            }
        };
        resolve(&name, context).map(String::from)
    }
}

impl Visit<'_> for Calls<'_, '_> {
    fn visit_expr(&mut self, expression: &Expr) {
        self.found.extend(self.callee(expression));
        match expression {
            Expr::If(branch) => self.visit_expr(&branch.cond),
            Expr::Match(branch) => self.visit_expr(&branch.expr),
            Expr::Closure(_) | Expr::Async(_) | Expr::While(_) | Expr::ForLoop(_) => {}
            _ => visit::visit_expr(self, expression),
        }
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}

/// The name of a type as it stands in a function, with `Self` spelled out.
fn resolve<'a>(name: &'a str, function: &'a Function) -> Option<&'a str> {
    if name == "Self" {
        function.owner.as_deref()
    } else {
        Some(name)
    }
}

/// The function with this name in an impl of `owner`, or outside any impl. `None` if there are several.
fn find<'a>(file: &'a [Function], owner: Option<&str>, name: &str) -> Option<&'a Function> {
    let mut namesakes = file
        .iter()
        .filter(|function| function.owner.as_deref() == owner && function.signature.ident == name);
    namesakes.next().filter(|_| namesakes.next().is_none())
}

#[cfg(test)]
mod tests {
    use lab_syntax::Source;

    use super::super::finder;
    use crate::operator::Operator;

    /// `expected` lists each replacement of a body or a returned value that holds a `::`.
    #[track_caller]
    fn check(code: &str, expected: &[&str]) {
        let source = Source::parse(code.into()).unwrap();
        let mut found = Vec::new();
        for function in &source.functions {
            for (mutant, _) in finder::find(function, &source, &[]) {
                let replaces_value =
                    [Operator::Body, Operator::ReturnValue].contains(&mutant.operator);
                if replaces_value && mutant.replacement.contains("::") {
                    found.push(format!(
                        "{}: {}",
                        function.signature.ident, mutant.replacement
                    ));
                }
            }
        }
        assert_eq!(found, expected, "{code}");
    }

    #[test]
    fn default_is_never_replaced_by_itself() {
        check("impl Default for S { fn default() -> Self { S(3) } }", &[]);
        check(
            "impl Default for m::S { fn default() -> S { if a() { return S(1); } S(2) } }",
            &[],
        );
        check(
            "macro_rules! m { ($t:ident) => { impl Default for $t { fn default() -> $t { $t(1) } } } }",
            &[],
        );
    }

    #[test]
    fn what_default_calls_is_not_replaced_by_default() {
        let default = "impl Default for S { fn default() -> Self { Self::new() } }";
        check(
            &format!("{default} impl S {{ fn new() -> S {{ make() }} }} fn make() -> S {{ S(1) }}"),
            &[],
        );
        check(
            &format!(
                "{default} impl S {{ fn new() -> Self {{ B {{}}.build().unwrap() }} }}
                 impl B {{ fn build(self) -> Result<S, E> {{ Ok(S(1)) }} }}"
            ),
            &[],
        );
    }

    #[test]
    fn a_constructor_is_not_replaced_by_a_call_of_itself() {
        check(
            "impl<T> L<T> { fn new() -> L<T> { L(None) } }",
            &[
                "new: L::from_iter([Default::default()])",
                "new: L::from(Default::default())",
                "new: Default::default()",
            ],
        );
    }

    #[test]
    fn a_replacement_that_need_not_recurse_stays() {
        let default = "impl Default for S { fn default() -> Self { S::of(1) } }";
        check(
            &format!("{default} impl S {{ fn new() -> S {{ S(2) }} }}"),
            &["new: Default::default()"],
        );
        check(
            &format!("{default} impl T {{ fn of() -> T {{ T(2) }} }}"),
            &["of: Default::default()"],
        );
        check(
            &format!(
                "{default} impl S {{ fn of(n: u8) -> S {{ if n > 1 {{ S(1) }} else {{ S(2) }} }} }}"
            ),
            &["of: Default::default()"; 2],
        );
    }
}
