//! Spots the edits that may take away what the compiler infers a type from.
//!
//! Behind a small switch such an edit compiles anyway, as the original beside it supplies the type.
//! Only a copy of the body shows whether it compiles by itself.

use std::collections::HashSet;

use lab_syntax::print;
use lab_syntax::syn::visit::{self, Visit};
use lab_syntax::syn::{Block, Expr, Local, Pat, PatIdent};

/// Tokens of values whose type comes, wholly or in part, from their use.
const OPEN_ENDED: [&str; 14] = [
    "new ()",
    "default ()",
    "with_capacity (",
    "None",
    "[]",
    "collect ()",
    "into ()",
    "parse ()",
    "sum ()",
    "unzip ()",
    "channel (",
    "uninit ()",
    "zeroed ()",
    "null",
];

/// The variables of a body whose type may not follow from their declaration.
#[derive(Default)]
pub(crate) struct OpenVariables {
    names: HashSet<String>,
    is_in_open_pattern: bool,
}

impl OpenVariables {
    pub fn of(body: &Block) -> Self {
        let mut variables = Self::default();
        variables.visit_block(body);
        variables
    }

    pub fn are_named_in(&self, code: &str) -> bool {
        let mut words = code.split(|it: char| !it.is_alphanumeric() && it != '_');
        words.any(|word| self.names.contains(word))
    }
}

impl Visit<'_> for OpenVariables {
    fn visit_local(&mut self, local: &Local) {
        self.is_in_open_pattern = match (&local.pat, local.init.as_ref().map(|it| &*it.expr)) {
            (Pat::Type(typed), _) => print(&typed.ty).split(' ').any(|it| it == "_"),
            (_, None | Some(Expr::Closure(_))) => true,
            (_, Some(value)) => {
                let value = print(value);
                !value.starts_with("String ::") && OPEN_ENDED.iter().any(|it| value.contains(it))
            }
        };
        self.visit_pat(&local.pat);
        self.is_in_open_pattern = false;
        local
            .init
            .iter()
            .for_each(|it| visit::visit_local_init(self, it));
    }

    fn visit_pat_ident(&mut self, binding: &PatIdent) {
        if self.is_in_open_pattern {
            self.names.insert(binding.ident.to_string());
        }
    }
}
