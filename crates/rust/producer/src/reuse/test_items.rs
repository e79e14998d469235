//! Finds the test code that one test may depend on, by the names that it mentions.
//!
//! No run tells which test code it enters, so this errs towards more: a word counts as a use of
//! every item of that name in a module that the code can see.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use lab_syntax::{Item, ItemKind, Mentions};

use super::code::{Code, Crate};
use super::reach::{Names, Reach};

/// The words by which a test can reach code that it does not name.
const REACHING_ALL: [&str; 4] = ["concat_idents", "current_exe", "paste", "pastey"];

/// An item, by the position of its file in [`Code::files`] and its own position in that file.
pub(super) type ItemId = (usize, usize);

/// The test code of one crate, as a graph of names.
pub(super) struct TestItems {
    nodes: Vec<Node>,
    by_name: HashMap<String, Vec<usize>>,
    /// The nodes that may count although no word names them.
    unnamed: Vec<usize>,
    /// The nodes that the crate's other code reaches. All tests depend on them.
    shared: Reached,
    /// How many segments of a module's path are the folder of the crate's root.
    root_depth: usize,
    /// Whether a file's path does not tell its module, so that all modules count as visible.
    is_flat: bool,
    has_unparsed_file: bool,
}

/// The items that some code depends on.
#[derive(Clone, Default)]
pub(super) struct Reached {
    pub items: BTreeSet<ItemId>,
    /// The imports that are in scope. More of those can come without changing what the code means.
    pub imports: BTreeSet<ItemId>,
}

struct Node {
    id: ItemId,
    module: Vec<String>,
    reach: Reach,
    /// The words by which code can come to use the item.
    names: Vec<String>,
}

impl TestItems {
    pub fn of(code: &Code, owner: &Crate, names: &mut Names) -> Self {
        let mut graph = Self {
            nodes: Vec::new(),
            by_name: HashMap::new(),
            unnamed: Vec::new(),
            shared: Reached::default(),
            root_depth: module_of(&owner.root, true).len(),
            is_flat: false,
            has_unparsed_file: owner.has_unparsed_file,
        };
        let mut product = Vec::new();
        for (position, file) in code.files.iter().enumerate() {
            let is_own = owner.files.binary_search(&position).is_ok();
            let folder = module_of(&file.path, file.path == owner.root);
            for (index, item) in file.items.iter().enumerate() {
                let (id, module) = ((position, index), || [&folder[..], &item.module].concat());
                graph.is_flat |= is_own && hides_module_path(item);
                let (module, (reach, names)) = match &item.kind {
                    _ if file.is_test_code(item) && !is_own => continue,
                    _ if file.is_test_code(item) => (module(), names.reach_of(item, file, owner)),
                    // A name in a macro means what it means where the macro is called.
                    ItemKind::Macro { .. } => {
                        (Vec::new(), (Reach::NamedAnywhere, item.names.clone()))
                    }
                    _ if !is_own => continue,
                    kind => {
                        product.push((module(), &item.mentions));
                        // An import outside test code can bring test code into sight too.
                        let reach = match kind {
                            ItemKind::Import { .. } if item.names.is_empty() => Reach::Scope,
                            ItemKind::Import { .. } => Reach::Named,
                            _ => continue,
                        };
                        (module(), (reach, item.names.clone()))
                    }
                };
                graph.add(
                    Node {
                        id,
                        module,
                        reach,
                        names,
                    },
                    item,
                );
            }
        }
        let seeds = product
            .iter()
            .map(|(module, mentions)| (&module[..], *mentions));
        graph.shared = graph.reach_from(code, seeds.collect(), Vec::new());
        graph
    }

    /// The items that all tests of the crate depend on.
    pub fn shared(&self) -> &Reached {
        &self.shared
    }

    /// All items of the crate's test code, and the other macros and imports that it can use.
    pub fn all(&self) -> impl Iterator<Item = ItemId> {
        self.nodes.iter().map(|node| node.id)
    }

    /// The items that the tests with these names depend on. `None` if that may be any.
    pub fn reached_by<'a>(
        &self,
        code: &Code,
        cases: impl Iterator<Item = &'a String>,
    ) -> Option<Reached> {
        let mut own = Vec::new();
        for case in cases {
            let found = self.definitions(code, case);
            if found.is_empty() {
                return None;
            }
            own.extend(found);
        }
        if own.is_empty() || self.has_unparsed_file {
            return None;
        }
        let mut reached = self.reach_from(code, Vec::new(), own);
        reached.items.extend(&self.shared.items);
        reached.imports.extend(&self.shared.imports);
        let reaches_all = |&(file, index): &ItemId| {
            let words = &code.files[file].items[index].mentions.words;
            REACHING_ALL.iter().any(|word| words.contains(*word))
        };
        (!reached.items.iter().any(reaches_all)).then_some(reached)
    }

    fn add(&mut self, node: Node, item: &Item) {
        let is_import = matches!(item.kind, ItemKind::Import { .. });
        if is_import || matches!(node.reach, Reach::Scope | Reach::Always) {
            self.unnamed.push(self.nodes.len());
        }
        for name in &node.names {
            self.by_name
                .entry(name.clone())
                .or_default()
                .push(self.nodes.len());
        }
        self.nodes.push(node);
    }

    /// The nodes that define a test. A macro may make a module of tests from one function.
    fn definitions(&self, code: &Code, case: &str) -> Vec<usize> {
        let segments = Vec::from_iter(case.split("::").map(|name| name.trim_start_matches("r#")));
        let mut found = Vec::new();
        for (depth, name) in segments.iter().enumerate() {
            for &number in self.by_name.get(*name).into_iter().flatten() {
                let Node { id, module, .. } = &self.nodes[number];
                let kind = &code.files[id.0].items[id.1].kind;
                let inside = module.get(self.root_depth..).unwrap_or_default();
                if matches!(kind, ItemKind::Test | ItemKind::MacroCall(_))
                    && (self.is_flat || *inside == segments[..depth])
                {
                    found.push(number);
                }
            }
        }
        if self.is_flat && !found.is_empty() {
            // What was found may be a namesake of a test that a macro makes in another module.
            for (number, Node { id, .. }) in self.nodes.iter().enumerate() {
                let Item { kind, mentions, .. } = &code.files[id.0].items[id.1];
                let is_named = segments.iter().any(|name| mentions.words.contains(*name));
                if matches!(kind, ItemKind::MacroCall(_)) && is_named {
                    found.push(number);
                }
            }
        }
        found
    }

    /// Follows the names from some code outside the graph, each with its module, and from some nodes.
    fn reach_from<'a>(
        &'a self,
        code: &'a Code,
        mut added: Vec<(&'a [String], &'a Mentions)>,
        mut counted: Vec<usize>,
    ) -> Reached {
        let (mut words, mut qualifiers) = (HashSet::new(), HashSet::new());
        let mut modules = HashSet::<&[String]>::new();
        let mut candidates = BTreeSet::from_iter(self.unnamed.iter().copied());
        let mut reached = Reached::default();
        loop {
            for number in counted.drain(..) {
                let Node { id, module, .. } = &self.nodes[number];
                reached.items.insert(*id);
                added.push((module, &code.files[id.0].items[id.1].mentions));
            }
            for (module, mentions) in added.drain(..) {
                modules.extend((0..=module.len()).map(|depth| &module[..depth]));
                qualifiers.extend(&mentions.qualifiers);
                for word in &mentions.words {
                    if words.insert(word) {
                        candidates.extend(self.by_name.get(word).into_iter().flatten());
                    }
                }
            }
            for &number in &candidates {
                let Node {
                    id,
                    module,
                    reach,
                    names,
                } = &self.nodes[number];
                let item = &code.files[id.0].items[id.1];
                let is_visible = self.is_flat
                    || modules.contains(&module[..])
                    || module.last().is_some_and(|name| qualifiers.contains(name));
                if is_visible && matches!(item.kind, ItemKind::Import { .. }) {
                    reached.imports.insert(*id);
                }
                let counts = match reach {
                    Reach::Named => is_visible && names.iter().any(|name| words.contains(name)),
                    Reach::Scope => is_visible,
                    Reach::NamedAnywhere | Reach::Always => true,
                };
                if counts && !reached.items.contains(id) {
                    counted.push(number);
                }
            }
            if counted.is_empty() {
                return reached;
            }
        }
    }
}

fn hides_module_path(item: &Item) -> bool {
    let words = &item.mentions.words;
    match item.kind {
        ItemKind::Module => words.contains("path"),
        ItemKind::MacroCall(_) | ItemKind::Other => {
            words.contains("include") || words.contains("mod")
        }
        _ => false,
    }
}

/// The path of a file's module, after the folders of its crate's root.
fn module_of(path: &Path, is_root: bool) -> Vec<String> {
    let module = if is_root || path.ends_with("mod.rs") {
        path.with_file_name("")
    } else {
        path.with_extension("")
    };
    module
        .iter()
        .map(|part| part.to_string_lossy().into())
        .collect()
}
