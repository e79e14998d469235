//! Splits the sources into the bodies whose edits stay local, and the frame around them.

use std::collections::{BTreeSet, HashMap};

use lab_syntax::syn::ReturnType;
use lab_syntax::{Function, Span, contains, loose_ends, print, words};

use crate::build::Builder;
use crate::project::digest::{Digest, Digester};
use crate::project::sources::SourceFile;

pub(crate) struct Outline {
    /// Of all that is left of each file.
    pub frame: Digest,
    /// Of the lines and columns at which the pieces of the frame start.
    pub lines: Digest,
    /// Of each function's body, by its number.
    pub bodies: Vec<Digest>,
    /// Of the `#[test]` functions that are not in the frame, by their own name.
    pub tests: HashMap<String, Digest>,
}

/// A part that is cut out of the frame, with what it leaves there.
type Hole = (Span, BTreeSet<String>);

impl Outline {
    pub fn of(project: &Builder) -> Self {
        let files = &project.sources.files;
        let is_embedded = files.iter().any(|it| includes_source(&it.source.text));
        let uncalled = uncalled_tests(files);
        let (mut frame, mut lines) = (Digester::default(), Digester::default());
        let (mut bodies, mut tests) = (Vec::new(), HashMap::<_, Digester>::new());
        for file in files {
            let text = &file.source.text;
            let package = project.members[file.member].package.name.as_str();
            let may_cut = !is_embedded && !project.used_while_building.contains(package);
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
                if may_cut && is_sealed(function) {
                    holes.extend(
                        loose_ends(body, &file.macros).map(|it| (function.inside.clone(), it)),
                    );
                }
            }
            for test in (file.source.tests.iter())
                .filter(|it| may_cut && uncalled.contains(it.name.as_str()))
            {
                if let Some(ends) = loose_ends(&text[test.inside.clone()], &file.macros) {
                    let digester = tests.entry(test.name.clone()).or_default();
                    digester.and(&file.name).and(&text[test.span.clone()]);
                    holes.push((test.span.clone(), ends));
                }
            }
            cut(file, holes, &mut frame, &mut lines);
        }
        Self {
            frame: frame.finish(),
            lines: lines.finish(),
            tests: tests
                .into_iter()
                .map(|(name, it)| (name, it.finish()))
                .collect(),
            bodies,
        }
    }
}

/// Whether nothing but a call at run time depends on its body.
fn is_sealed(function: &Function) -> bool {
    let signature = &function.signature;
    let may_hide_type =
        matches!(&signature.output, ReturnType::Type(_, it) if print(it).contains(['$', '!']));
    !function.may_be_const()
        && signature.asyncness.is_none()
        && !function.hides_type()
        && !may_hide_type
}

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
        lines.and(format!(
            "{}:{}",
            file.source.line(start),
            file.source.column(start)
        ));
        done = hole.end;
    }
    frame.and(kept);
}

/// The names that stand nowhere but after the `fn` of a test.
fn uncalled_tests(files: &[SourceFile]) -> BTreeSet<&str> {
    let mut unexplained: HashMap<&str, i64> = HashMap::new();
    for test in files.iter().flat_map(|it| &it.source.tests) {
        *unexplained.entry(&test.name).or_default() -= 1;
    }
    for word in files.iter().flat_map(|it| words(&it.source.text)) {
        unexplained.entry(word).and_modify(|it| *it += 1);
    }
    (unexplained
        .into_iter()
        .filter(|(_, count)| *count == 0)
        .map(|(name, _)| name))
    .collect()
}

/// Whether the text of a source file may be compiled in as data.
fn includes_source(text: &str) -> bool {
    let calls = ["include_str!", "include_bytes!"]
        .iter()
        .flat_map(|it| text.split(it).skip(1));
    let mut arguments = calls.map(|rest| rest.split([';', ']']).next().unwrap_or(rest));
    arguments.any(|it| it.contains(".rs\"") || it.contains("file!"))
}
