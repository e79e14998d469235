//! What a closure surely captures. A probe that read more would change its borrows.

use syn::visit::{self, Visit};
use syn::{Expr, Pat, Path};

use crate::tokens::text::print;
use crate::walk::scope::VariableId;

/// The captures of one closure or async block.
pub(super) struct Captures {
    /// Variables with a lower id belong to the code around the closure.
    pub first_own: VariableId,
    /// How many `cfg` predicates stand around the closure. A use under more may not be compiled.
    pub cfg_depth: usize,
    /// Each captured variable, with the path to the captured field.
    pub places: Vec<(VariableId, Vec<String>)>,
}

impl Captures {
    /// Notes that the closure mentions a place. A captured place covers all of its fields.
    pub fn add(&mut self, variable: VariableId, fields: &[String], cfg_depth: usize) {
        let places = &mut self.places;
        let mut known = places.iter();
        let is_covered = known.any(|(other, path)| *other == variable && fields.starts_with(path));
        if variable < self.first_own && cfg_depth == self.cfg_depth && !is_covered {
            places.retain(|(other, path)| *other != variable || !path.starts_with(fields));
            places.push((variable, fields.to_vec()));
        }
    }
}

/// The name and the fields of an expression such as `a.b.0`.
pub(super) fn place(expression: &Expr) -> Option<(String, Vec<String>)> {
    match expression {
        Expr::Path(path) if path.qself.is_none() => Some((print(path.path.get_ident()?), vec![])),
        Expr::Paren(inner) => place(&inner.expr),
        Expr::Unary(unary) if matches!(unary.op, syn::UnOp::Deref(_)) => place(&unary.expr),
        Expr::Field(field) => {
            let (name, mut fields) = place(&field.base)?;
            fields.push(print(&field.member));
            Some((name, fields))
        }
        _ => None,
    }
}

/// The paths of the fields that a pattern reads. An empty path stands for the whole value.
pub(super) fn read_by(pattern: &Pat) -> Vec<Vec<String>> {
    let under = |field: String, inner: &Pat| {
        let paths = read_by(inner).into_iter();
        paths.map(move |path| [vec![field.clone()], path].concat())
    };
    let by_position = |elements: syn::punctuated::Iter<Pat>| {
        let leading = elements.take_while(|element| !matches!(element, Pat::Rest(_)));
        let of_element = |(index, inner): (usize, &Pat)| under(index.to_string(), inner);
        leading.enumerate().flat_map(of_element).collect()
    };
    match pattern {
        Pat::Ident(_) | Pat::Lit(_) | Pat::Range(_) | Pat::Path(_) | Pat::Reference(_) => {
            vec![vec![]]
        }
        Pat::TupleStruct(tuple) if is_variant(&tuple.path) => vec![vec![]],
        Pat::Struct(named) if is_variant(&named.path) => vec![vec![]],
        Pat::TupleStruct(tuple) => by_position(tuple.elems.iter()),
        Pat::Tuple(tuple) => by_position(tuple.elems.iter()),
        Pat::Struct(named) => {
            let of_field = |field: &syn::FieldPat| under(print(&field.member), &field.pat);
            named.fields.iter().flat_map(of_field).collect()
        }
        Pat::Or(alternatives) => alternatives.cases.iter().flat_map(read_by).collect(),
        Pat::Paren(inner) => read_by(&inner.pat),
        Pat::Guard(guarded) => read_by(&guarded.pat),
        Pat::Type(typed) => read_by(&typed.pat),
        _ => Vec::new(),
    }
}

/// The places that an expression names, outside any part that has a scope of its own.
pub(super) fn named_in(expression: &Expr) -> Vec<(String, Vec<String>)> {
    struct Places(Vec<(String, Vec<String>)>);

    impl Visit<'_> for Places {
        fn visit_expr(&mut self, expression: &Expr) {
            match (expression, place(expression)) {
                (_, Some(place)) => self.0.push(place),
                (Expr::Closure(_) | Expr::Match(_) | Expr::Let(_) | Expr::Struct(_), _) => {}
                _ => visit::visit_expr(self, expression),
            }
        }

        fn visit_block(&mut self, _: &syn::Block) {}
    }

    let mut places = Places(Vec::new());
    places.visit_expr(expression);
    places.0
}

/// Whether a path looks like an enum's variant. Matching one reads the whole value.
fn is_variant(path: &Path) -> bool {
    let mut segments = path.segments.iter().rev();
    let mut next = || Some(segments.next()?.ident.to_string());
    let (last, owner) = (next(), next());
    matches!(last.as_deref(), Some("Some" | "Ok" | "Err"))
        || owner.is_some_and(|owner| owner.starts_with(char::is_uppercase))
}
