//! Reads the source files of the members, and applies the selection to their functions.

use std::path::{Path, PathBuf};

use cargo_metadata::Metadata;
use lab_model::{Line, Omission, Omitted};
use lab_producer::{Error, Selection, files, globs};
use lab_syntax::{ObservationPoints, Outline, Span};

use super::compile_time::CompileTimeCode;
use super::crate_tree::{self, TargetFiles, Unparsed};
use super::file::{Choice, ConditionalPart, SourceFile, Sources};
use super::{const_calls, macro_rules};
use crate::project::copy::Bulk;
use crate::project::members::Member;

/// Parses the files of the members, in the copied `workspace`. Their names start at the subject's
/// folder `root`. It fails if a filter that the user has `asked` for matches nothing.
pub(crate) fn read(
    metadata: &Metadata,
    members: &[Member],
    (workspace, root): (&Path, &Path),
    asked: &Selection,
    bulk: &Bulk,
) -> Result<Sources, Error> {
    let manifests = metadata.packages.iter();
    bulk.copy_for_editing(manifests.map(|package| package.manifest_path.as_std_path()))?;
    let mut found = linked_files(members, workspace);
    while bulk.copy_for_editing(found.keys().map(PathBuf::as_path))? {
        found = linked_files(members, workspace);
    }
    let compile_time = CompileTimeCode::find(metadata, members, workspace);
    let name_of = |path: &Path| files::relative(path, root).display().to_string();
    let filters = Vec::from_iter(members.iter().map(|member| &member.files));
    let mut macros = vec![Vec::new(); members.len()];
    let rules = macro_rules::collect(&found, members);
    let mut has_parsed_code = vec![false; members.len()];
    for file in found.values() {
        if let Ok(source) = &file.source {
            macros[file.member].extend(source.macros.iter().map(|(name, _)| name.clone()));
            has_parsed_code[file.member] |= !file.is_test_only;
        }
    }
    let mut sources = Sources::default();
    let mut candidates = Vec::new();
    for (member, filter) in members.iter().zip(&filters) {
        if !member.is_measured {
            continue;
        }
        for part in compile_time.parts_of(&member.package) {
            let name = name_of(part.path);
            let is_selected = filter.takes(&name) && part.is_selected_by(&member.selection);
            // A file that a library compiles too is measured there.
            let is_linked = found.get(part.path).is_some_and(|file| !file.is_test_only);
            if is_selected && !is_linked {
                let omission = part.omission().at(&name, 1, line_count(part.path));
                sources.omissions.push(omission);
            }
            candidates.push(name);
        }
    }
    let parsed = found
        .iter()
        .filter_map(|(path, file)| Some((&**path, file.source.as_ref().ok()?, file.is_root)));
    let opted_out = Outline::opt_outs(parsed);
    let mut unparsed = Vec::new();
    for (path, file) in found {
        let (name, member, filter) = (name_of(&path), &members[file.member], &filters[file.member]);
        let selection = &member.selection;
        let is_candidate = member.is_measured && !file.is_test_only;
        let is_selected = is_candidate && filter.takes(&name);
        if is_candidate {
            candidates.push(name.clone());
        }
        if file.is_root && path.starts_with(workspace) {
            sources.roots.push(path.clone());
        }
        let mut source = match file.source {
            Ok(source) => source,
            Err(cause) => {
                if is_selected {
                    if !matches!(cause, Unparsed::Expression(_)) || has_statements(&path) {
                        let (file, number) = (name.clone(), 1);
                        sources.unparsed_lines.push(Line { file, number });
                    }
                    let mut omission = unparsed_file(cause, &name)?;
                    if !has_parsed_code[file.member] {
                        omission.kind = Omitted::Package;
                        omission.name = member.package.name.to_string();
                    }
                    let omission = omission.at(&name, 1, line_count(&path));
                    sources.omissions.push(omission);
                }
                tracing::debug!("{name} is compiled but not parsed, so it is not measured");
                unparsed.push(path);
                continue;
            }
        };
        let macros = macros[file.member].clone();
        for function in &mut source.functions {
            function.skips_mutants |= opted_out.at(&path, &function.span).skips_mutants;
        }
        let is_turned_off = |span: &Span| {
            selection.heeds_coverage_off && opted_out.at(&path, span).is_coverage_off == Some(true)
        };
        source.unmeasured.retain(|part| !is_turned_off(&part.span));
        let mut functions = Vec::new();
        for function in source.functions.iter().filter(|_| !file.is_test_only) {
            let is_taken = is_selected && selection.takes_function(&function.name);
            let choice = if is_taken && is_turned_off(&function.span) {
                let (span, reason) = (&function.span, "it is under `#[coverage(off)]`");
                let omission = Omission::new(Omitted::Code, &function.name, reason);
                let (first, lines) = (source.line(span.start), source.line_count(span));
                sources.omissions.push(omission.at(&name, first, lines));
                Choice::Excluded
            } else if is_taken {
                Choice::Measured
            } else if filter.excludes(&name) || selection.excludes_function(&function.name) {
                Choice::Excluded
            } else {
                Choice::NotSelected
            };
            let mut points = ObservationPoints::of(function, &source, file.edition, &macros);
            points.check_macro_rules(&source.text, &rules);
            functions.push((points, choice));
        }
        let ways = file.ways;
        let file = SourceFile {
            functions,
            member: file.member,
            is_test_only: file.is_test_only,
            is_in_build_script: compile_time.compiles(&path),
            const_called: Vec::new(),
            path,
            name,
            source,
            macros,
        };
        if is_selected {
            note_left_out(&file, selection, &mut sources);
            if selection.functions.is_empty() {
                let parts = ConditionalPart::all_in(&file, &ways, &rules);
                sources.conditional.extend(parts);
            }
        }
        sources.files.push(file);
    }
    sources.files.sort_by(|a, b| a.name.cmp(&b.name));
    sources.has_unparsed_file = !unparsed.is_empty();
    const_calls::mark(&mut sources.files, workspace, &unparsed);
    check_filters(asked, &candidates, &sources)?;
    Ok(sources)
}

/// Adds the parts of a selected file that get no mutants, or no lines either.
fn note_left_out(file: &SourceFile, selection: &Selection, sources: &mut Sources) {
    for part in &file.source.unmeasured {
        if selection.takes_function(&part.name) {
            sources.omissions.push(file.omission(part));
            sources.unparsed_lines.push(Line {
                file: file.name.clone(),
                number: file.source.line(part.span.start),
            });
        }
    }
    for part in &file.source.unmutated {
        if selection.takes_function(&part.name) {
            sources.unmutated.push(file.omission(part));
        }
    }
}

/// Fails if one of the user's filters matches none of the files, or no function.
fn check_filters(asked: &Selection, file_names: &[String], sources: &Sources) -> Result<(), Error> {
    let patterns = [&asked.files[..], &asked.exclude_files].concat();
    globs::check(&patterns, file_names, "source file")?;
    let functions = sources.files.iter().flat_map(SourceFile::functions);
    let names = Vec::from_iter(functions.map(|(function, ..)| function.name.clone()));
    let mut filters = asked.functions.iter().chain(&asked.exclude_functions);
    match filters.find(|filter| !names.iter().any(|name| name.contains(*filter))) {
        Some(filter) => Err(Error::unmatched(filter, "function", &names)),
        None => Ok(()),
    }
}

/// The files of the members that are compiled into what `cargo test` runs.
fn linked_files(members: &[Member], workspace: &Path) -> TargetFiles {
    let mut tree = TargetFiles::new();
    for (index, member) in members.iter().enumerate() {
        for target in &member.package.targets {
            if crate_tree::is_product(target) || member.may_test(target) {
                crate_tree::add(&mut tree, index, &member.package, target, workspace);
            }
        }
    }
    tree
}

/// Says why the selected file with this name is not measured. A file past a limit is an error.
fn unparsed_file(cause: Unparsed, name: &str) -> Result<Omission, Error> {
    let (part, reason) = match cause {
        Unparsed::Refused(limit) => {
            let message = format!("{name}: {limit}; split it, or pass --exclude-file {name}");
            return Err(Error::Input(message));
        }
        Unparsed::Unreadable(reason) => ("the file and its modules", reason),
        Unparsed::Expression(_) => ("the file", "it is included as an expression".into()),
    };
    Ok(Omission::new(Omitted::Code, part, reason))
}

/// Whether a file that is included as an expression may be more than a table of values.
fn has_statements(path: &Path) -> bool {
    let text = std::fs::read_to_string(path).unwrap_or_default();
    let is_code = |line: &str| {
        let line = line.trim();
        let starts_control_flow = ["if ", "match ", "for ", "while ", "loop "]
            .iter()
            .any(|keyword| line.starts_with(keyword));
        starts_control_flow || line.ends_with(';')
    };
    text.lines().any(is_code)
}

fn line_count(path: &Path) -> u32 {
    let bytes = std::fs::read(path).unwrap_or_default();
    String::from_utf8_lossy(&bytes).lines().count() as u32
}
