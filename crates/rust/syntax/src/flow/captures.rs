//! What a closure surely captures when it matches a value, or passes it to a standard macro.

use syn::visit::{self, Visit};
use syn::{Expr, Pat, Path};

use super::scope;
use crate::print;

/// The paths of the fields that a pattern reads. An empty path stands for the whole value.
pub(super) fn read_by(pattern: &Pat) -> Vec<Vec<String>> {
    let under = |field: String, inner: &Pat| {
        let paths = read_by(inner).into_iter();
        paths.map(move |path| [vec![field.clone()], path].concat())
    };
    let by_position = |elements: syn::punctuated::Iter<Pat>| {
        let leading = elements.take_while(|it| !matches!(it, Pat::Rest(_)));
        leading
            .enumerate()
            .flat_map(|(index, it)| under(index.to_string(), it))
            .collect()
    };
    match pattern {
        Pat::Ident(_) | Pat::Lit(_) | Pat::Range(_) | Pat::Path(_) | Pat::Reference(_) => {
            vec![vec![]]
        }
        Pat::TupleStruct(it) if is_variant(&it.path) => vec![vec![]],
        Pat::Struct(it) if is_variant(&it.path) => vec![vec![]],
        Pat::TupleStruct(it) => by_position(it.elems.iter()),
        Pat::Tuple(it) => by_position(it.elems.iter()),
        Pat::Struct(it) => (it
            .fields
            .iter()
            .flat_map(|it| under(print(&it.member), &it.pat)))
        .collect(),
        Pat::Or(it) => it.cases.iter().flat_map(read_by).collect(),
        Pat::Paren(it) => read_by(&it.pat),
        Pat::Guard(it) => read_by(&it.pat),
        Pat::Type(it) => read_by(&it.pat),
        _ => Vec::new(),
    }
}

/// The places that expressions name, outside any that has a scope of its own.
pub(super) fn named_in(expressions: &[Expr]) -> Vec<(String, Vec<String>)> {
    struct Places(Vec<(String, Vec<String>)>);

    impl Visit<'_> for Places {
        fn visit_expr(&mut self, expression: &Expr) {
            match (expression, scope::place(expression)) {
                (_, Some(place)) => self.0.push(place),
                (Expr::Closure(_) | Expr::Match(_) | Expr::Let(_) | Expr::Struct(_), _) => {}
                _ => visit::visit_expr(self, expression),
            }
        }

        fn visit_block(&mut self, _: &syn::Block) {}
    }

    let mut places = Places(Vec::new());
    expressions.iter().for_each(|it| places.visit_expr(it));
    places.0
}

/// Telling variants apart reads the whole value, while a struct is read field by field.
fn is_variant(path: &Path) -> bool {
    let mut names = path.segments.iter().rev().map(|it| it.ident.to_string());
    names
        .next()
        .is_some_and(|it| ["Some", "Ok", "Err"].contains(&it.as_str()))
        || names
            .next()
            .is_some_and(|it| it.starts_with(char::is_uppercase))
}
