//! Splits the code outside tests into the bodies whose edits stay local, and the frame around them.

use std::collections::BTreeMap;

use lab_syntax::{Item, ItemKind, Span, contains};

use super::code::{Code, CodeFile};
use crate::project::digest::{Digest, Digester};

/// Digests of a workspace's sources, split so that an edit inside a function body changes only the
/// digest of that body. Tests and doc comments are left out. All else is the frame, and a change to
/// it may affect any test.
pub(super) struct Outline {
    /// The digest of each item without its bodies, and of the order of each file's items, by what
    /// messages call them.
    pub frame: BTreeMap<String, Digest>,
    /// The digest of the lines and columns at which the frame lies.
    pub places: u64,
    /// The digest of each function's body, by the number of the function.
    pub bodies: Vec<Digest>,
}

impl Outline {
    pub fn of(code: &Code) -> Self {
        let mut frame = BTreeMap::<String, Digester>::new();
        let (mut places, mut bodies) = (Digester::default(), Vec::new());
        for file in &code.files {
            for function in &file.functions {
                let body = &file.text[function.inside.clone()];
                bodies.push(Digester::default().and(body).finish());
            }
            let mut order = Digester::default();
            order.and(file.functions.len().to_string());
            for item in file.product_items() {
                order.and(item.module.join("::")).and(&item.label);
                let text = without_holes(file, item, &mut places);
                frame.entry(file.label(item)).or_default().and(text);
            }
            if code.is_embedded {
                order.and(&file.text);
            }
            if code.is_embedded || !file.is_test_only {
                frame.insert(file.path.display().to_string(), order);
            }
        }
        let frame = frame
            .into_iter()
            .map(|(label, part)| (label, part.finish()));
        Self {
            frame: frame.collect(),
            places: places.short(),
            bodies,
        }
    }
}

/// The text of an item without its doc comments and local bodies. The positions of the pieces that
/// are left go into `places`.
fn without_holes(file: &CodeFile, item: &Item, places: &mut Digester) -> String {
    if let ItemKind::Import { code, .. } = &item.kind {
        return code.clone();
    }
    let end = item.span.end..item.span.end;
    let mut holes: Vec<(&Span, String)> = vec![(&end, String::new())];
    holes.extend(item.docs.iter().map(|span| (span, String::new())));
    for function in &file.functions {
        if let Some(ends) = &function.loose_ends
            && contains(&item.span, &function.span)
        {
            holes.push((&function.inside, ends.iter().cloned().collect()));
        }
    }
    holes.sort_by_key(|(span, _)| span.start);
    let (mut kept, mut done) = (String::new(), item.span.start);
    for (hole, loose_ends) in holes {
        let Some(piece) = file.text.get(done..hole.start) else {
            continue;
        };
        // Each line counts apart, so that a doc comment can come or go between any two.
        for line in piece.split_inclusive('\n') {
            if !line.trim().is_empty() {
                places.and(file.place(done + line.len() - line.trim_start().len()));
            }
            done += line.len();
        }
        // White space may lie in a string, where it counts.
        if piece.contains('"') {
            kept += piece.trim();
        } else {
            let lines = piece.lines().map(str::trim).filter(|line| !line.is_empty());
            kept.extend(lines.map(|line| format!("{line}\n")));
        }
        kept += &loose_ends;
        done = hole.end;
    }
    kept
}
