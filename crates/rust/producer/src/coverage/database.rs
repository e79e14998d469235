//! Gathers what the criteria of databases need to know of the source, and has them worked out.

use std::collections::BTreeSet;

use lab_model::{Omission, Omitted};
use lab_psc_collector::database::{Associations, Code, Function, TracedTest, associate, is_sql};
use lab_psc_collector::{Caller, Probes};
use lab_syntax::Origin;

use super::record::TestRecord;
use super::sql_constants::{SqlConstant, named_by};
use crate::build::Builder;
use crate::project::sources::SourceFile;

/// The goals of a subject's databases, and which of them each of these tests meets.
pub(super) fn associations(
    builder: &Builder,
    rewrites: &[Probes],
    records: &[&TestRecord],
) -> Associations {
    let mut associations = Associations::default();
    if let Some(reason) = builder.cargo.runtime.sqlite_loss() {
        let omission = Omission::new(Omitted::Access, "all SQL statements", reason);
        associations.omissions.push(omission);
    }
    if records.iter().all(|record| record.sql.is_empty()) {
        return associations;
    }
    let mut callers = Vec::new();
    for (file, probes) in builder.sources.files.iter().zip(rewrites) {
        callers.extend(probes.callers().into_iter().map(|caller| (file, caller)));
    }
    let traced = records.iter().map(|record| {
        let has_run = |at: &usize| {
            record
                .first
                .range(callers[*at].1.slots.clone())
                .next()
                .is_some()
        };
        TracedTest {
            trace: &record.sql,
            entered: (0..callers.len()).filter(has_run).collect(),
        }
    });
    associate(&code(builder, &callers), &Vec::from_iter(traced))
}

fn code(builder: &Builder, callers: &[(&SourceFile, Caller)]) -> Code {
    let (mut code, mut constants) = (Code::default(), Vec::new());
    for (file, Caller { function, slots }) in callers {
        code.functions.push(Function {
            slot: slots.start,
            name: function.name.clone(),
            file: file.name.clone(),
            line: file.source.line(function.span.start),
            strings: Vec::new(),
        });
    }
    for file in &builder.sources.files {
        for (offset, text) in file.source.strings() {
            let text = named_script(builder, file, &text).unwrap_or(text);
            if !is_sql(&text) {
                continue;
            }
            let mut items = file.source.functions.iter();
            let holder = items.rfind(|item| item.span.contains(&offset));
            let is_holder = |(_, caller): &(_, Caller)| {
                holder.is_some_and(|item| std::ptr::eq(item, caller.function))
            };
            match (callers.iter().position(is_holder), holder) {
                (Some(at), _) => code.functions[at]
                    .strings
                    .push((file.source.line(offset), text)),
                (None, Some(item)) if item.origin != Origin::Function && !file.is_test_only => {
                    constants.push(SqlConstant {
                        file: &file.name,
                        path: &item.name,
                        text,
                    });
                }
                _ => code.other_strings.push(text),
            }
        }
    }
    for file in builder
        .sources
        .files
        .iter()
        .filter(|_| !constants.is_empty())
    {
        let identifiers = file.source.identifiers();
        let functions = callers.iter().zip(&mut code.functions);
        for ((_, caller), function) in functions.filter(|((own, _), _)| own.name == file.name) {
            let body = &caller.function.inside;
            let start = identifiers.partition_point(|identifier| identifier.offset < body.start);
            let mut texts = BTreeSet::new();
            for identifier in identifiers[start..]
                .iter()
                .take_while(|next| next.offset < body.end)
            {
                texts.extend(named_by(
                    &constants,
                    identifier,
                    (&file.name, &function.name),
                ));
            }
            let line = function.line;
            function
                .strings
                .extend(texts.into_iter().map(|text| (line, text.into())));
        }
    }
    code
}

/// The text of the `.sql` file that a string names, as in `include_str!` or sqlx's `query_file!`.
fn named_script(builder: &Builder, file: &SourceFile, string: &str) -> Option<String> {
    let path = Some(string.trim_start_matches('/')).filter(|path| path.ends_with(".sql"))?;
    let package = builder.members[file.member]
        .package
        .manifest_path
        .parent()?;
    let mut folders = [file.path.parent()?, package.as_std_path()].into_iter();
    folders.find_map(|folder| std::fs::read_to_string(folder.join(path)).ok())
}
