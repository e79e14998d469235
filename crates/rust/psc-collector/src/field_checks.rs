//! Makes the compiler reject the read of a captured field that would call an overloaded `Deref`.
//!
//! `let _ = p.field` compiles for an uninitialised `p` only if it calls nothing. The check needs
//! the whole variable's type, so it stands outside the closure, whose captures it would change.

use std::collections::HashMap;

use lab_syntax::{Markers, ObservationPoints, Read, contains};

/// How many nested smart pointers of std, such as `Rc<Box<T>>`, a check looks through.
const MAX_POINTERS: usize = 6;

/// A compile-time check, outside a closure, that reading a captured field calls no user code.
pub(crate) struct FieldCheck<'a> {
    /// The index of the observation point at which this compile-time check is inserted.
    pub host: usize,
    /// The indices of the observation points at which the captured field is read, sorted.
    pub readers: Vec<usize>,
    pub read: &'a Read,
    pub is_rejected: bool,
}

/// Plans a compile-time check that no overloaded `Deref` runs, for each read of a field that a
/// closure captures. A check needs an observation point before the closure.
pub(crate) fn field_checks(flow: &ObservationPoints) -> Vec<FieldCheck<'_>> {
    let mut checks: Vec<FieldCheck> = Vec::new();
    let mut positions = HashMap::new();
    for (reader, point) in flow.points.iter().enumerate() {
        for read in point.reads.iter().filter(|read| !read.fields.is_empty()) {
            let names_variable = |other: &Read| {
                other.variable == read.variable && !other.is_captured && other.cfg == read.cfg
            };
            let host = flow.points[..reader].iter().rposition(|earlier| {
                contains(&earlier.governs, &point.governs)
                    && earlier.reads.iter().any(names_variable)
            });
            let Some(host) = host else { continue };
            let key = (host, read.variable, &read.fields, &read.cfg);
            let position = *positions.entry(key).or_insert(checks.len());
            if position == checks.len() {
                checks.push(FieldCheck {
                    host,
                    readers: Vec::new(),
                    read,
                    is_rejected: false,
                });
            }
            checks[position].readers.push(reader);
        }
    }
    checks
}

impl FieldCheck<'_> {
    /// Writes the check for an overloaded `Deref`, under the `cfg` of its variable.
    pub fn statement(&self) -> String {
        Markers::cfg(&self.read.cfg) + &deref_check(&self.read.name, &self.read.fields)
    }
}

/// A statement that does nothing at run time, and compiles only if naming these fields of `root`
/// calls no overloaded `Deref`. It names `root` only in unreachable code, where that may be moved or
/// borrowed.
pub(crate) fn deref_check(root: &str, fields: &[String]) -> String {
    let peels = ".peel()".repeat(MAX_POINTERS);
    let (mut owner, mut steps) = (root.to_owned(), String::new());
    for field in fields {
        steps += &format!(
            "let __lab_p; if false {{ loop {{}} \
             __lab_p = ::__lab::Pointee::of(&{owner}){peels}.get(); }} let _ = __lab_p.{field}; "
        );
        owner += &format!(".{field}");
    }
    format!("if false {{ {steps}}} ")
}
