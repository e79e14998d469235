//! Reads what a project's libraries and programs are built from.

use std::path::Path;

use cargo_metadata::DependencyKind;
use lab_producer::{OtherFile, ProductCode, files};

use crate::project::Project;
use crate::project::sources::SourceFile;

/// The parsed files of the measured packages, without those that only tests compile.
pub(super) fn source_files<'a>(project: &'a Project) -> Vec<&'a SourceFile> {
    let is_product =
        |file: &&SourceFile| !file.is_test_only && project.members[file.member].is_measured;
    project.sources.files.iter().filter(is_product).collect()
}

/// Collects the source files of the measured packages, and the other files that their builds read.
pub(crate) fn product_code(project: &Project) -> ProductCode {
    let mut code = ProductCode::default();
    let mut add = |path: &Path, role, content: Option<String>| {
        let name = files::relative(path, &project.folder).display().to_string();
        let mut content = content.map_or(files::read(path).unwrap_or_default(), Vec::from);
        content.retain(|&byte| byte != b'\r');
        code.others
            .entry(name)
            .or_insert(OtherFile { role, content });
    };
    for member in project.members.iter().filter(|member| member.is_measured) {
        let package = &member.package;
        let mut dependencies = Vec::new();
        for dependency in &package.dependencies {
            if dependency.kind != DependencyKind::Development {
                dependencies.push(format!("{} {}", dependency.name, dependency.req));
            }
        }
        dependencies.sort();
        let role = "its dependencies stay those of the fixed version";
        add(
            package.manifest_path.as_ref(),
            role,
            Some(dependencies.join("\n")),
        );
        for script in package
            .targets
            .iter()
            .filter(|target| target.is_custom_build())
        {
            add(script.src_path.as_ref(), "it is a build script", None);
        }
    }
    let sources = source_files(project);
    for file in &sources {
        for included in included_paths(&file.source.text) {
            // Markdown is included as documentation.
            if let Ok(path) = file.path.with_file_name(included).canonicalize()
                && project.sources.file_at(&path).is_none()
                && !included.ends_with(".md")
            {
                add(&path, "it is included as data", None);
            }
        }
    }
    for line in &project.sources.unparsed_lines {
        if !project
            .sources
            .files
            .iter()
            .any(|file| file.name == line.file)
        {
            add(
                &project.folder.join(&line.file),
                "it cannot be parsed",
                None,
            );
        }
    }
    let text_of = |file: &&SourceFile| (file.name.clone(), file.source.text.clone());
    code.files = sources.iter().map(text_of).collect();
    code
}

/// The fixed paths that a file gives to `include!` and its kin.
fn included_paths(text: &str) -> impl Iterator<Item = &str> {
    let calls = ["include!(", "include_str!(", "include_bytes!("].into_iter();
    let inputs = calls.flat_map(move |call| text.split(call).skip(1));
    inputs.filter_map(|input| input.trim_start().strip_prefix('"')?.split('"').next())
}
