//! Which variables can be named where, and which places each closure captures.

use std::collections::HashMap;

use syn::visit::Visit;
use syn::{Expr, Pat};

use super::{Read, VariableId};
use crate::print;

#[derive(Default)]
pub(super) struct Scope {
    variables: Vec<Variable>,
    /// In the order of declaration, shadowed ones too.
    visible: Vec<VariableId>,
    closures: Vec<Closure>,
    open_closures: Vec<usize>,
}

/// What can be named at a point. Its reads are known once its closure has been walked.
pub(super) struct Snapshot {
    visible: Vec<VariableId>,
    closure: Option<usize>,
}

struct Variable {
    name: String,
    cfg: Vec<String>,
}

struct Closure {
    /// Variables before this one belong to the code around it.
    first_own: VariableId,
    /// The predicates around it. What is mentioned under further ones may not be captured.
    cfg_depth: usize,
    captures: Vec<(VariableId, Vec<String>)>,
}

impl Scope {
    pub fn declare(&mut self, name: String, cfg: Vec<String>) -> VariableId {
        let id = VariableId(self.variables.len());
        self.variables.push(Variable { name, cfg });
        self.visible.push(id);
        id
    }

    pub fn find(&self, name: &str) -> Option<VariableId> {
        (self.visible.iter().copied()).rfind(|id| self.variables[id.0].name == name)
    }

    pub fn depth(&self) -> usize {
        self.visible.len()
    }

    pub fn leave(&mut self, depth: usize) {
        self.visible.truncate(depth);
    }

    pub fn open_closure(&mut self, cfg_depth: usize) {
        self.open_closures.push(self.closures.len());
        self.closures.push(Closure {
            first_own: VariableId(self.variables.len()),
            cfg_depth,
            captures: Vec::new(),
        });
    }

    pub fn close_closure(&mut self) {
        self.open_closures.pop();
    }

    /// Notes that every closure between here and the variable captures this place.
    pub fn capture(&mut self, variable: VariableId, fields: &[String], cfg_depth: usize) {
        for &open in &self.open_closures {
            let closure = &mut self.closures[open];
            let is_known = |(other, prefix): &(VariableId, Vec<String>)| {
                *other == variable && fields.starts_with(prefix)
            };
            if variable < closure.first_own
                && cfg_depth == closure.cfg_depth
                && !closure.captures.iter().any(is_known)
            {
                (closure.captures)
                    .retain(|(it, path)| *it != variable || !path.starts_with(fields));
                closure.captures.push((variable, fields.to_vec()));
            }
        }
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot {
            visible: self.visible.clone(),
            closure: self.open_closures.last().copied(),
        }
    }

    pub fn reads(&self, at: &Snapshot) -> Vec<Read> {
        let closure = at.closure.map(|index| &self.closures[index]);
        let mut reads = Vec::new();
        let mut later: HashMap<&str, Vec<&Variable>> = HashMap::new();
        for &variable in at.visible.iter().rev() {
            let this @ Variable { name, cfg } = &self.variables[variable.0];
            let shadows = later.entry(name).or_default();
            if shadows.iter().any(|it| it.cfg.is_empty() || it.cfg == *cfg) {
                continue;
            }
            let unless = (shadows.iter()).map(|it| format!("not(all({}))", it.cfg.join(", ")));
            let cfg: Vec<String> = cfg.iter().cloned().chain(unless).collect();
            shadows.push(this);
            let capturing = closure.filter(|closure| variable < closure.first_own);
            let paths = match capturing {
                Some(closure) => (closure.captures.iter())
                    .filter(|(captured, _)| *captured == variable)
                    .map(|(_, fields)| &fields[..])
                    .collect(),
                _ => vec![&[][..]],
            };
            reads.extend(paths.into_iter().map(|fields| Read {
                variable,
                name: name.clone(),
                fields: fields.to_vec(),
                is_captured: capturing.is_some(),
                cfg: cfg.clone(),
            }));
        }
        reads.sort_by_key(|read| read.variable);
        reads
    }
}

/// The names that a pattern binds. Where a match can fail, a capital marks a constant or a variant.
pub(crate) fn bindings(pattern: &Pat, is_irrefutable: bool) -> Vec<String> {
    struct Names(Vec<String>, bool);

    impl Visit<'_> for Names {
        fn visit_pat_ident(&mut self, it: &syn::PatIdent) {
            let name = print(&it.ident);
            let is_marked = it.by_ref.is_some() || it.mutability.is_some() || it.subpat.is_some();
            let is_constant = name.starts_with(char::is_uppercase) && !self.1;
            if (is_marked || !is_constant) && !self.0.contains(&name) {
                self.0.push(name);
            }
            syn::visit::visit_pat_ident(self, it);
        }

        fn visit_expr(&mut self, _: &Expr) {}
    }

    let mut names = Names(Vec::new(), is_irrefutable);
    names.visit_pat(pattern);
    names.0
}

/// A name followed by fields, as in `a.b.0`.
pub(super) fn place(expression: &Expr) -> Option<(String, Vec<String>)> {
    match expression {
        Expr::Path(it) if it.qself.is_none() => Some((print(it.path.get_ident()?), Vec::new())),
        Expr::Paren(it) => place(&it.expr),
        Expr::Unary(it) if matches!(it.op, syn::UnOp::Deref(_)) => place(&it.expr),
        Expr::Field(it) => {
            let (name, mut fields) = place(&it.base)?;
            fields.push(print(&it.member));
            Some((name, fields))
        }
        _ => None,
    }
}
