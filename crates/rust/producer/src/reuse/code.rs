//! The items of all packages of the workspace, whichever of them a command selects. So a narrow
//! run and a wide one see the same code, and can share their results.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use cargo_metadata::{Package, Target};
use lab_producer::files;
use lab_syntax::syn::ReturnType;
use lab_syntax::{Function, Item, ItemKind, Origin, Source, Span, contains, loose_ends, print};

use crate::build::{Builder, TestTarget};
use crate::project::sources::SourceFile;
use crate::project::sources::crate_tree::{self, TargetFiles};

/// The parsed files of the workspace's libraries, programs and tests. Threads can share it.
pub(super) struct Code {
    /// The files, sorted by path.
    pub files: Vec<CodeFile>,
    pub crates: Vec<Crate>,
    /// Whether the text of a source may be compiled in as data, so that no edit stays local.
    pub is_embedded: bool,
    workspace: PathBuf,
}

pub(super) struct CodeFile {
    /// The path from the root of the workspace.
    pub path: PathBuf,
    pub package: String,
    pub text: String,
    pub items: Vec<Item>,
    /// Whether only test binaries compile the file.
    pub is_test_only: bool,
    /// Whether this command instruments the file, so that runs tell which functions they enter.
    pub is_traced: bool,
    /// Whether a build script or a proc macro may run the file's code.
    pub runs_while_building: bool,
    /// The functions outside test code, outer ones first.
    pub functions: Vec<Body>,
    /// The number of the file's first function among those of all files.
    pub first_number: usize,
    line_starts: Vec<usize>,
}

pub(super) struct Body {
    /// The function's name, without its path.
    pub name: String,
    pub span: Span,
    pub inside: Span,
    pub is_const: bool,
    /// The parts of the body that may make items. `None` if the body matters to more than its
    /// callers at run time, whatever those parts are.
    pub loose_ends: Option<BTreeSet<String>>,
}

/// The files that one target compiles.
pub(super) struct Crate {
    pub target: TestTarget,
    pub edition: String,
    /// The path of the root file, from the root of the workspace.
    pub root: PathBuf,
    /// The positions of the crate's files in [`Code::files`].
    pub files: Vec<usize>,
    /// Whether one of the crate's files cannot be parsed.
    pub has_unparsed_file: bool,
    /// The crate's dependencies from a registry or from git: each package, by its name in code.
    pub downloaded: BTreeMap<String, String>,
}

struct Parsed<'a> {
    package: &'a Package,
    source: Source,
    is_test_only: bool,
    /// Whether an example compiles the file. Any test may start that.
    is_in_example: bool,
}

impl Code {
    /// Parses the workspace's copy, which must not be instrumented.
    pub fn read(builder: &Builder) -> Self {
        let workspace = &builder.workspace;
        let (mut parsed, mut targets) = (BTreeMap::<PathBuf, Parsed>::new(), Vec::new());
        for package in builder.metadata.workspace_packages() {
            for target in package
                .targets
                .iter()
                .filter(|target| may_hold_cut_file(target))
            {
                let mut tree = TargetFiles::new();
                crate_tree::add(&mut tree, 0, package, target, workspace);
                targets.push((package, target, Vec::from_iter(tree.keys().cloned())));
                for (path, file) in tree {
                    let Ok(source) = file.source else { continue };
                    let known = parsed.entry(path).or_insert(Parsed {
                        is_test_only: true,
                        is_in_example: false,
                        package,
                        source,
                    });
                    known.is_test_only &= file.is_test_only;
                    known.is_in_example |= target.is_example();
                }
            }
        }
        let definitions = parsed.values().flat_map(|file| &file.source.macros);
        let macros = Vec::from_iter(definitions.map(|(name, _)| name.clone()));
        let (mut files, mut first_number) = (Vec::new(), 0);
        for (path, file) in &parsed {
            let mut file = CodeFile::new(builder, path, file, &macros);
            file.first_number = first_number;
            first_number += file.functions.len();
            files.push(file);
        }
        let paths = Vec::from_iter(parsed.keys());
        let crate_of = |(package, target, own): (&Package, &Target, Vec<PathBuf>)| {
            let found = Vec::from_iter(own.iter().flat_map(|path| paths.binary_search(&path)));
            let root = target.src_path.canonicalize().unwrap_or_default();
            Crate {
                target: test_target(package, target),
                edition: target.edition.to_string(),
                root: files::relative(&root, workspace),
                has_unparsed_file: found.len() < own.len(),
                files: found,
                downloaded: downloaded_dependencies(package),
            }
        };
        Self {
            crates: targets.into_iter().map(crate_of).collect(),
            is_embedded: files.iter().any(|file| includes_source(&file.text)),
            workspace: workspace.clone(),
            files,
        }
    }

    /// The file with this path from the root of the workspace.
    pub fn file(&self, path: &Path) -> Option<&CodeFile> {
        let position = self
            .files
            .binary_search_by(|file| file.path.as_path().cmp(path));
        Some(&self.files[position.ok()?])
    }

    /// The files that may be compiled into a test binary: its own, and those of all libraries.
    pub fn linked_into(&self, target: &TestTarget) -> Vec<&CodeFile> {
        if self.crates.iter().all(|own| own.target != *target) {
            return self.files.iter().collect();
        }
        let is_linked = |other: &&Crate| other.target == *target || other.target.kind == "lib";
        let crates = self.crates.iter().filter(is_linked);
        let positions = crates.flat_map(|linked| &linked.files);
        positions.map(|position| &self.files[*position]).collect()
    }

    /// The file that the project has parsed as this one.
    pub fn file_of(&self, source: &SourceFile) -> Option<&CodeFile> {
        self.file(source.path.strip_prefix(&self.workspace).ok()?)
    }

    /// The items that are compiled outside test binaries too, each with its file.
    pub fn product_items(&self) -> impl Iterator<Item = (&CodeFile, &Item)> {
        let files = self.files.iter();
        files.flat_map(|file| file.product_items().map(move |item| (file, item)))
    }
}

impl CodeFile {
    fn new(builder: &Builder, path: &Path, parsed: &Parsed, macros: &[String]) -> Self {
        let (package, text) = (parsed.package, &parsed.source.text);
        let instrumented = builder.sources.file_at(path);
        let functions: Vec<&Function> = match instrumented {
            Some(file) => file.functions().map(|(function, ..)| function).collect(),
            None if parsed.is_test_only => Vec::new(),
            None => parsed.source.functions.iter().collect(),
        };
        let runs_while_building = builder.used_while_building.contains(package.name.as_str())
            || package.targets.iter().any(Target::is_proc_macro);
        let items = Item::all_in(text).expect("the file has been parsed before");
        let mut outer = 0..0;
        let body = |function: &Function| {
            // A copy of the outer body holds this one without the call that tells who enters it.
            let is_nested = contains(&outer, &function.span);
            if !is_nested {
                outer = function.span.clone();
            }
            let item = items
                .iter()
                .find(|item| contains(&item.span, &function.span));
            let is_local = !is_nested
                && !runs_while_building
                && is_only_called(function)
                && item.is_some_and(holds_plain_functions);
            let inside = &text[function.inside.clone()];
            Body {
                name: function.name.rsplit("::").next().unwrap_or_default().into(),
                span: function.span.clone(),
                inside: function.inside.clone(),
                is_const: function.origin == Origin::Function
                    && function.signature.constness.is_some(),
                loose_ends: is_local.then(|| loose_ends(inside, macros)).flatten(),
            }
        };
        let later_lines = text.match_indices('\n').map(|(at, _)| at + 1);
        Self {
            path: files::relative(path, &builder.workspace),
            package: package.name.to_string(),
            text: text.clone(),
            is_test_only: parsed.is_test_only && !parsed.is_in_example,
            is_traced: instrumented.is_some(),
            functions: functions.into_iter().map(body).collect(),
            first_number: 0,
            line_starts: std::iter::once(0).chain(later_lines).collect(),
            runs_while_building,
            items,
        }
    }

    pub fn is_test_code(&self, item: &Item) -> bool {
        self.is_test_only || item.is_test_only
    }

    pub fn product_items(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(|item| !self.is_test_code(item))
    }

    /// The line of a byte offset, counted from 1.
    pub fn line(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    /// The line and the column of a byte offset, as text.
    pub fn place(&self, offset: usize) -> String {
        let line = self.line(offset);
        let column = self.text[self.line_starts[line - 1]..offset]
            .chars()
            .count();
        format!("{line}:{column}")
    }

    /// What messages call one of the file's items.
    pub fn label(&self, item: &Item) -> String {
        format!("`{}` in {}", item.label, self.path.display())
    }
}

/// Whether a target may compile a file whose edits stay local. Any other file is hashed whole.
fn may_hold_cut_file(target: &Target) -> bool {
    let borrows_module = || {
        let text = std::fs::read_to_string(&target.src_path).unwrap_or_default();
        text.contains("#[path") || text.contains("include!")
    };
    crate_tree::is_product(target) || target.is_test() || target.is_example() && borrows_module()
}

fn test_target(package: &Package, target: &Target) -> TestTarget {
    let kinds = [
        ("test", target.is_test()),
        ("bin", target.is_bin()),
        ("example", target.is_example()),
    ];
    match kinds.into_iter().find(|(_, is_it)| *is_it) {
        Some((kind, _)) => TestTarget::new(package, kind, Some(&target.name)),
        None => TestTarget::new(package, "lib", None),
    }
}

fn downloaded_dependencies(package: &Package) -> BTreeMap<String, String> {
    let mut names = BTreeMap::new();
    for dependency in &package.dependencies {
        if dependency.path.is_none() {
            let name = dependency.rename.as_ref().unwrap_or(&dependency.name);
            names.insert(name.replace('-', "_"), dependency.name.clone());
        }
    }
    names
}

/// Whether the functions in an item are compiled as they stand. A macro may do anything with its input.
fn holds_plain_functions(item: &Item) -> bool {
    match &item.kind {
        ItemKind::Function | ItemKind::Impl | ItemKind::Trait | ItemKind::Macro { .. } => true,
        ItemKind::MacroCall(name) => name == "cfg_if" || name == "cfg_select",
        // Only `const _: () = { … }` is there for its items.
        ItemKind::Value => item.names == ["_"],
        _ => false,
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
