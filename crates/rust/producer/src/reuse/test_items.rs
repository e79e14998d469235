//! Finds the test code that one test may depend on, by the names that it mentions.
//!
//! No run tells which test code it enters, so this errs towards more: a word counts as a use of
//! every item of that name in a module that the code can see.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use lab_syntax::{Item, ItemKind, Mentions};

use super::code::{Code, CodeFile, Crate};

/// The macros of other crates that define only the statics in their input.
const DEFINING_STATICS: [&str; 2] = ["thread_local", "lazy_static"];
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
}

/// When an item counts for some code.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    /// If the code mentions one of the item's names, and can see its module.
    Named,
    /// If the code mentions one of the item's names.
    NamedAnywhere,
    /// If the code can see the item's module.
    Scope,
    Always,
}

/// What is known of names throughout the workspace.
#[derive(Default)]
pub(super) struct Names {
    /// The macros whose expansion may act where nothing names it.
    acting_macros: HashSet<String>,
    /// The macros that make only tests.
    test_macros: HashSet<String>,
    /// The names that are defined, and surely not as a trait.
    no_traits: HashSet<String>,
}

impl Names {
    pub fn of(code: &Code) -> Self {
        let (mut names, mut macros, mut traits) = (Self::default(), Vec::new(), HashSet::new());
        for item in code.files.iter().flat_map(|file| &file.items) {
            match &item.kind {
                ItemKind::Macro { .. } => macros.push(item),
                ItemKind::Trait => traits.extend(item.names.first()),
                ItemKind::Import { path, .. } if path.last() != item.names.first() => {
                    traits.extend(&item.names);
                }
                ItemKind::Import { .. } | ItemKind::Impl | ItemKind::MacroCall(_) => {}
                ItemKind::Module => names.no_traits.extend(item.module.last().cloned()),
                _ => names.no_traits.extend(item.names.clone()),
            }
        }
        for item in &macros {
            names.no_traits.extend(item.names.clone());
            names.test_macros.extend(item.names.clone());
        }
        names.no_traits.retain(|name| !traits.contains(name));
        for item in &macros {
            if matches!(
                item.kind,
                ItemKind::Macro {
                    makes_only_tests: false
                }
            ) {
                names.test_macros.remove(&item.names[0]);
            }
        }
        while let Some(at) = macros.iter().position(|item| names.acts(&item.mentions)) {
            names
                .acting_macros
                .extend(macros.swap_remove(at).names.clone());
        }
        names
    }

    fn acts(&self, code: &Mentions) -> bool {
        code.acts_unnamed
            || self
                .acting_macros
                .iter()
                .any(|name| code.words.contains(name))
    }

    /// When an item of test code counts, and under which names.
    fn reach_of(&self, item: &Item, file: &CodeFile, owner: &Crate) -> (Reach, Vec<String>) {
        let mut names = item.names.clone();
        let reach = match &item.kind {
            ItemKind::Macro { .. } => Reach::NamedAnywhere,
            // A glob or a trait changes what other names mean. One from a download is taken to
            // leave code that compiled without it as it was.
            ItemKind::Import { path, .. } => {
                let may_be_trait = path
                    .last()
                    .is_some_and(|last| !self.no_traits.contains(last));
                if may_be_trait && !owner.downloaded.contains(&path[0]) {
                    Reach::Scope
                } else {
                    Reach::Named
                }
            }
            _ if self.acts(&item.mentions) => Reach::Always,
            ItemKind::Test => Reach::Named,
            ItemKind::Type if item.has_unknown_attribute => Reach::Scope,
            _ if item.has_unknown_attribute => Reach::Always,
            ItemKind::Function | ItemKind::Value => Reach::Named,
            ItemKind::Type | ItemKind::Alias | ItemKind::Trait => Reach::Named,
            ItemKind::Impl => {
                names.retain(|name| defines_type_beside(file, item, name));
                if names.is_empty() {
                    Reach::Always
                } else {
                    Reach::NamedAnywhere
                }
            }
            ItemKind::MacroCall(name) if self.test_macros.contains(name) => Reach::Named,
            ItemKind::MacroCall(name) if DEFINING_STATICS.contains(&name.as_str()) => Reach::Scope,
            ItemKind::Module => Reach::Scope,
            ItemKind::MacroCall(_) | ItemKind::Other => Reach::Always,
        };
        (reach, names)
    }
}

impl TestItems {
    pub fn of(code: &Code, owner: &Crate, names: &Names) -> Self {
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
                if is_own && file.is_test_code(item) {
                    let (reach, names) = names.reach_of(item, file, owner);
                    graph.add(
                        Node {
                            id,
                            module: module(),
                            reach,
                        },
                        names,
                        item,
                    );
                } else if matches!(item.kind, ItemKind::Macro { .. }) && !file.is_test_code(item) {
                    // A name in a macro means what it means where the macro is called.
                    let reach = Reach::NamedAnywhere;
                    graph.add(
                        Node {
                            id,
                            module: Vec::new(),
                            reach,
                        },
                        item.names.clone(),
                        item,
                    );
                } else if is_own {
                    product.push((module(), &item.mentions));
                }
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

    /// All items of the crate's test code, and the macros that it can call.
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

    fn add(&mut self, node: Node, names: Vec<String>, item: &Item) {
        let is_import = matches!(item.kind, ItemKind::Import { .. });
        if is_import || matches!(node.reach, Reach::Scope | Reach::Always) {
            self.unnamed.push(self.nodes.len());
        }
        for name in names {
            self.by_name.entry(name).or_default().push(self.nodes.len());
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
                let Node { id, module, reach } = &self.nodes[number];
                let item = &code.files[id.0].items[id.1];
                let is_visible = self.is_flat
                    || modules.contains(&module[..])
                    || module.last().is_some_and(|name| qualifiers.contains(name));
                if is_visible && matches!(item.kind, ItemKind::Import { .. }) {
                    reached.imports.insert(*id);
                }
                let counts = match reach {
                    Reach::Named => {
                        is_visible && item.names.iter().any(|name| words.contains(name))
                    }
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

/// Whether test code in the module of an item defines a type or a trait of this name.
fn defines_type_beside(file: &CodeFile, item: &Item, name: &String) -> bool {
    file.items.iter().any(|other| {
        matches!(other.kind, ItemKind::Type | ItemKind::Trait)
            && other.names.first() == Some(name)
            && other.module == item.module
            && file.is_test_code(other)
    })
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
