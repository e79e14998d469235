//! Digests of the code that belongs to one test, and the key under which its results are kept.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use lab_syntax::{CodeBlock, Documentation, Item, ItemKind, words};
use serde::{Deserialize, Serialize};

use super::code::{Code, CodeFile};
use super::dependencies::Packages;
use super::line_numbers;
use super::reach::Names;
use super::test_items::{ItemId, TestItems};
use crate::build::{Compiled, Test, TestTarget};
use crate::project::digest::Digester;
use crate::run::setup::Neighbours;

/// The digests of the test code that a test depends on.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Fingerprint {
    pub items: BTreeSet<u64>,
    /// The imports in the test's scope, used or not.
    pub imports: BTreeSet<u64>,
    /// The digest of the lines and columns at which the items lie.
    pub places: u64,
}

/// The test code that a test depends on.
#[derive(Default)]
pub(super) struct TestCode {
    pub fingerprint: Fingerprint,
    /// The words of the code. `None` if they are not known.
    pub words: Option<BTreeSet<String>>,
    /// Whether the code can learn a line number.
    pub sees_lines: bool,
    /// The root file of the crate, if all of its test code counts.
    pub whole_crate: Option<PathBuf>,
}

/// The test code of the whole workspace.
pub(super) struct Suite {
    /// The test items of each of [`Code::crates`], once there is a build.
    graphs: OnceLock<Vec<TestItems>>,
    /// The digest of each item, by its file and its position there.
    digests: Vec<Vec<u64>>,
    /// The doctests in the comments of each file.
    blocks: HashMap<PathBuf, Vec<CodeBlock>>,
}

impl Suite {
    pub fn of(code: &Code, has_doctests: bool) -> Self {
        let digests = |file: &CodeFile| file.items.iter().map(|item| digest(file, item)).collect();
        let mut blocks = HashMap::new();
        for file in code.files.iter().filter(|_| has_doctests) {
            let documentation = Documentation::read(&file.text, |_| None);
            blocks.insert(file.path.clone(), documentation.blocks);
        }
        Self {
            graphs: OnceLock::new(),
            digests: code.files.iter().map(digests).collect(),
            blocks,
        }
    }

    /// Finds what each item can reach. Only a build tells what foreign imports and macros do.
    pub fn connect(&self, code: &Code, packages: &Packages, compiled: &Compiled) {
        self.graphs.get_or_init(|| {
            let mut names = Names::of(code, Some((packages, compiled)));
            let owners = code.crates.iter();
            Vec::from_iter(owners.map(|owner| TestItems::of(code, owner, &mut names)))
        });
    }

    /// The name of a test that is the same in any selection, and after its lines have moved.
    pub fn key(&self, code: &Code, test: &Test) -> String {
        let TestTarget {
            package,
            kind,
            name,
        } = &test.binary.target;
        let mut cases = test.cases.join(" ");
        if *kind == TestTarget::DOC
            && let Some((name, block)) = self.block_of(code, &cases)
        {
            cases = format!("{name} {}", Digester::default().and(&block.code).short());
        }
        format!("{package} {kind} {name:?} {cases}")
    }

    /// The code of a test, and of the tests that run in its process.
    pub fn code_of(&self, code: &Code, test: &Test, neighbours: &Neighbours) -> TestCode {
        let target = &test.binary.target;
        if target.kind == TestTarget::DOC {
            return self.doctest(code, &test.cases.join(" "));
        }
        // The files of any other target are hashed whole.
        let Some(owner) = code.crates.iter().position(|owner| owner.target == *target) else {
            return TestCode {
                sees_lines: true,
                ..TestCode::default()
            };
        };
        let graph = &self.graphs.get().expect("a test has been built")[owner];
        let reached = match neighbours {
            Neighbours::None => graph.reached_by(code, test.cases.iter()),
            Neighbours::Earlier(earlier) => {
                graph.reached_by(code, test.cases.iter().chain(earlier))
            }
            Neighbours::All => None,
        };
        let mut own = match &reached {
            Some(reached) => self.of_items(code, reached.items.iter().copied()),
            None => self.of_items(code, graph.all()),
        };
        own.whole_crate = reached.is_none().then(|| code.crates[owner].root.clone());
        let (mut setting, fingerprint) = (Digester::default(), &mut own.fingerprint);
        setting.and(&code.crates[owner].edition);
        if let Neighbours::Earlier(earlier) = neighbours {
            setting.and(earlier.join(" "));
        }
        match reached {
            Some(reached) => fingerprint
                .imports
                .extend(reached.imports.iter().map(|id| self.digest(*id))),
            None => _ = setting.and(format!("{:?}", std::mem::take(&mut fingerprint.items))),
        }
        fingerprint.items.insert(setting.short());
        own
    }

    /// A digest of the test code that can decide whether a mutant of other code compiles.
    pub fn shared_digest(&self, code: &Code) -> u64 {
        let (mut digests, mut names) = (BTreeSet::new(), Names::of(code, None));
        for owner in &code.crates {
            if owner
                .files
                .iter()
                .any(|&file| !code.files[file].is_test_only)
            {
                let graph = TestItems::of(code, owner, &mut names);
                digests.extend(graph.shared().items.iter().map(|id| self.digest(*id)));
            }
        }
        Digester::default().and(format!("{digests:?}")).short()
    }

    /// A digest of the items of test code that `is_wanted` accepts.
    pub fn digest_of(&self, code: &Code, is_wanted: impl Fn(usize, &Item) -> bool) -> u64 {
        let mut digester = Digester::default();
        for (position, file) in code.files.iter().enumerate() {
            for (item, digest) in file.items.iter().zip(&self.digests[position]) {
                if file.is_test_code(item) && is_wanted(position, item) {
                    digester.and(digest.to_le_bytes());
                }
            }
        }
        digester.short()
    }

    /// What messages call the item with this digest.
    pub fn label(&self, code: &Code, digest: u64) -> Option<String> {
        code.files
            .iter()
            .zip(&self.digests)
            .find_map(|(file, digests)| {
                let index = digests.iter().position(|own| *own == digest)?;
                Some(file.label(&file.items[index]))
            })
    }

    fn digest(&self, (file, index): ItemId) -> u64 {
        self.digests[file][index]
    }

    fn of_items(&self, code: &Code, items: impl Iterator<Item = ItemId>) -> TestCode {
        let (mut own, mut places) = (TestCode::default(), Digester::default());
        let (words, mut macros) = (own.words.insert(BTreeSet::new()), BTreeSet::new());
        for id in items {
            let (file, item) = (&code.files[id.0], &code.files[id.0].items[id.1]);
            words.extend(item.mentions.words.iter().cloned());
            if !file.is_test_code(item) {
                continue;
            }
            own.fingerprint.items.insert(self.digest(id));
            if !matches!(item.kind, ItemKind::Import { .. } | ItemKind::Module) {
                places.and(file.place(item.span.start));
                own.sees_lines |= line_numbers::has_sign(&file.text[item.span.clone()]);
            }
            // Of two macros with one name, the place of the call decides which it gets.
            own.sees_lines |=
                matches!(item.kind, ItemKind::Macro { .. }) && !macros.insert(&item.names);
        }
        own.fingerprint.places = places.short();
        own
    }

    fn doctest(&self, code: &Code, case: &str) -> TestCode {
        let mut own = TestCode::default();
        let mut digester = Digester::default();
        let path = Path::new(case.split(" - ").next().unwrap_or_default());
        if let Some((_, block)) = self.block_of(code, case) {
            // The line that opens the block holds its attributes, such as `should_panic`.
            let mut lines = code
                .file(path)
                .into_iter()
                .flat_map(|file| file.text.lines());
            digester.and(
                lines
                    .nth(block.line as usize - 1)
                    .unwrap_or_default()
                    .trim(),
            );
            own.fingerprint.places = block.line.into();
            own.sees_lines = line_numbers::has_sign(&block.code);
            own.words = Some(words(&block.code).map(String::from).collect());
        } else {
            // The name holds a line, and may be another doctest's once a line has moved.
            own.sees_lines = true;
            match code.file(path) {
                Some(file) => _ = digester.and(up_to_test_module(file)),
                None if path.extension().is_some_and(|ending| ending != "rs") => {}
                None => {
                    for file in &code.files {
                        digester.and(&file.text);
                    }
                }
            }
        }
        own.fingerprint.items.insert(digester.short());
        own
    }

    /// The block of a doctest named as in `src/lib.rs - Type::method (line 7)`, and the name without
    /// its line. `None` if the block does not stand in a comment.
    fn block_of<'a>(&self, code: &Code, case: &'a str) -> Option<(&'a str, &CodeBlock)> {
        let (name, line) = case.strip_suffix(')')?.rsplit_once("(line ")?;
        let (path, item) = name.split_once(" - ")?;
        let (file, line) = (code.file(Path::new(path))?, line.parse::<u32>().ok()?);
        // The lines of an included text are counted on from the place that includes it.
        if item.trim().is_empty() && file.text.contains("include_str!") {
            return None;
        }
        let mut blocks = self.blocks.get(&file.path)?.iter();
        Some((name, blocks.find(|block| block.line == line)?))
    }
}

fn digest(file: &CodeFile, item: &Item) -> u64 {
    let text = match &item.kind {
        ItemKind::Import { code, .. } => code,
        _ => &file.text[item.span.clone()],
    };
    let mut digester = Digester::default();
    digester.and(file.path.as_os_str().as_encoded_bytes());
    digester.and(item.module.join("::")).and(text).short()
}

/// The text of a file without the test code at its end, in which rustdoc sees no doctest.
fn up_to_test_module(file: &CodeFile) -> &str {
    let last_of_product = file.items.iter().rposition(|item| !file.is_test_code(item));
    let next = last_of_product.and_then(|last| file.items.get(last + 1));
    file.text[..next.map_or(file.text.len(), |item| item.span.start)].trim_end()
}
