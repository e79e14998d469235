//! Splits the sources into the bodies whose edits stay local, and the frame around them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use lab_syntax::syn::ReturnType;
use lab_syntax::{Function, Span, contains, loose_ends, print, words};

use crate::build::Builder;
use crate::project::digest::{Digest, Digester};
use crate::project::sources::SourceFile;

/// Digests of a project's sources, split so that an edit inside a function body changes only the
/// digest of that body. All else is the frame, and a change to it may affect any test.
pub(super) struct Outline {
    /// The hash of the source text that is left when function bodies and tests are cut out.
    pub frame: Digest,
    /// The hash of the lines and columns at which the code outside function bodies and tests lies.
    pub lines: Digest,
    /// The digest of each function's body, by the number of the function.
    pub bodies: Vec<Digest>,
    /// The digests of the `#[test]` functions that are cut out, by their name without its path.
    pub tests: BTreeMap<String, Digest>,
}

/// The span of a function body or test that is hashed apart, with the words in it that may affect
/// code outside it.
type Hole = (Span, BTreeSet<String>);

impl Outline {
    pub fn of(builder: &Builder) -> Self {
        let files = &builder.sources.files;
        let is_embedded = files.iter().any(|file| includes_source(&file.source.text));
        let uncalled = uncalled_tests(files);
        let (mut frame, mut lines) = (Digester::default(), Digester::default());
        let (mut bodies, mut tests) = (Vec::new(), HashMap::<_, Digester>::new());
        for file in files {
            let text = &file.source.text;
            let package = builder.members[file.member].package.name.as_str();
            let may_cut = !is_embedded && !builder.used_while_building.contains(package);
            let mut holes: Vec<Hole> = Vec::new();
            let mut outer = 0..0;
            for (function, ..) in file.functions() {
                let body = &text[function.inside.clone()];
                bodies.push(Digester::default().and(body).finish());
                // A copy of the outer body holds this one without the call that tells who enters it.
                if contains(&outer, &function.span) {
                    continue;
                }
                outer = function.span.clone();
                if may_cut
                    && is_only_called(function)
                    && let Some(ends) = loose_ends(body, &file.macros)
                {
                    holes.push((function.inside.clone(), ends));
                }
            }
            let own_tests = file.source.tests.iter();
            for test in own_tests.filter(|test| may_cut && uncalled.contains(test.name.as_str())) {
                if let Some(ends) = loose_ends(&text[test.inside.clone()], &file.macros) {
                    let digester = tests.entry(test.name.clone()).or_default();
                    digester.and(&file.name).and(&text[test.span.clone()]);
                    holes.push((test.span.clone(), ends));
                }
            }
            cut(file, holes, &mut frame, &mut lines);
        }
        let tests = tests.into_iter().map(|(name, code)| (name, code.finish()));
        Self {
            frame: frame.finish(),
            lines: lines.finish(),
            tests: tests.collect(),
            bodies,
        }
    }
}

/// Whether a function's body matters only when it is called at run time, and not to any type or constant.
fn is_only_called(function: &Function) -> bool {
    let signature = &function.signature;
    let may_hide_type =
        matches!(&signature.output, ReturnType::Type(_, ty) if print(ty).contains(['$', '!']));
    !function.may_be_const()
        && signature.asyncness.is_none()
        && !function.hides_type()
        && !may_hide_type
}

/// Hashes the text of a file outside the spans `holes` into `frame`, and its positions
/// into `lines`.
fn cut(file: &SourceFile, mut holes: Vec<Hole>, frame: &mut Digester, lines: &mut Digester) {
    let text = &file.source.text;
    holes.sort_by_key(|(span, _)| span.start);
    holes.push((text.len()..text.len(), BTreeSet::new()));
    let (mut kept, mut done) = (file.name.clone(), 0);
    for (hole, ends) in holes {
        let Some(piece) = text.get(done..hole.start) else {
            continue;
        };
        // Without the space around them, a test can come or go and leave the frame as it is.
        kept += piece.trim();
        kept.extend(ends);
        let start = hole.start - piece.trim_start().len();
        let (line, column) = (file.source.line(start), file.source.column(start));
        lines.and(format!("{line}:{column}"));
        done = hole.end;
    }
    frame.and(kept);
}

/// The names of the tests that no code mentions, apart from their own definition.
fn uncalled_tests(files: &[SourceFile]) -> BTreeSet<&str> {
    let mut mentions: HashMap<&str, i64> = HashMap::new();
    for test in files.iter().flat_map(|file| &file.source.tests) {
        *mentions.entry(&test.name).or_default() -= 1;
    }
    for word in files.iter().flat_map(|file| words(&file.source.text)) {
        mentions.entry(word).and_modify(|count| *count += 1);
    }
    mentions.retain(|_, count| *count == 0);
    mentions.into_keys().collect()
}

/// Whether this code may compile in the text of a source file as data.
fn includes_source(text: &str) -> bool {
    let macros = ["include_str!", "include_bytes!"].iter();
    let calls = macros.flat_map(|name| text.split(name).skip(1));
    let mut arguments = calls.map(|rest| rest.split([';', ']']).next().unwrap_or(rest));
    arguments.any(|argument| argument.contains(".rs\"") || argument.contains("file!"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_included_rust_file_counts_as_source() {
        assert!(includes_source(r#"let a = include_str!("lib.rs");"#));
        assert!(includes_source("let a = include_bytes!(file!());"));
        assert!(!includes_source(
            r#"#[doc = include_str!("a.md")] #[path = "a.rs"] mod a;"#
        ));
    }
}
