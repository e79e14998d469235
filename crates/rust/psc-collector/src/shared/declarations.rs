//! What the declarations of a whole subject say about its state. Types are known only by name.

use std::collections::{HashMap, HashSet};

use lab_syntax::syn::visit::{self, Visit};
use lab_syntax::syn::{self, GenericArgument, PathArguments, ReturnType, Type};
use lab_syntax::{Declared, Function, Source, Storage, TraitMethod, Typed, contains, print};

use super::mutators::Methods;
use super::place::{Content, Place, PlaceKind};

/// The types that hold a value which can be changed through a shared reference, besides atomics.
const CELLS: [&str; 4] = ["Cell", "RefCell", "Mutex", "RwLock"];
/// Cells that are written once. They are mostly caches, and so do not make a subject a stateful one.
const ONCE_CELLS: [&str; 2] = ["OnceCell", "OnceLock"];
/// The types that lead to their first argument, which stays where it is when they move.
pub(super) const POINTERS: [&str; 6] = ["Box", "Rc", "Arc", "Pin", "Lazy", "LazyLock"];
/// The guards of cells and locks, which lead to their first argument too.
const GUARDS: [&str; 5] = [
    "Ref",
    "RefMut",
    "MutexGuard",
    "RwLockReadGuard",
    "RwLockWriteGuard",
];
const CALLABLE: [&str; 3] = ["Fn", "FnMut", "FnOnce"];
/// How many aliases of a type are followed. An alias may have the name of what it stands for.
const MAX_ALIASES: usize = 8;

/// The places, types and methods of a subject.
#[derive(Default)]
pub(super) struct Declarations {
    pub places: Vec<Place>,
    /// Whether a field or a static holds a cell or a callback.
    pub has_shared_state: bool,
    /// Whether the subject implements `Deref`, so that naming a field may run its code.
    pub has_own_deref: bool,
    pub has_own_index: bool,
    pub methods: Methods,
    /// The subject's traits that it stores as objects.
    pub listener_traits: HashSet<String>,
    /// The methods of those traits, each with the position of its file.
    pub listener_methods: Vec<(usize, TraitMethod)>,
    /// The names of the functions that keep a callback which they are given.
    pub registrars: HashSet<String>,
    by_name: HashMap<String, Vec<usize>>,
    structs: HashSet<String>,
    enums: HashSet<String>,
    aliases: HashMap<String, Type>,
    traits: HashMap<String, Vec<(usize, TraitMethod)>>,
}

/// Finds the cells and the callbacks in a type.
struct TypeSearch<'a> {
    declarations: &'a Declarations,
    aliases_left: usize,
    has_cell: bool,
    has_callback: bool,
    listeners: Vec<String>,
}

impl Declarations {
    /// Reads the declarations of these files, each with its position among all files.
    pub fn of(sources: &[(usize, &Source)]) -> Self {
        let mut this = Self::default();
        for (file, source) in sources {
            for declared in &source.declared {
                this.add_name(*file, declared);
            }
            for function in &source.functions {
                this.add_function(function);
            }
        }
        for (file, source) in sources {
            for declared in &source.declared {
                this.add_places(*file, declared);
            }
            for function in &source.functions {
                this.add_accessor(*file, function);
            }
        }
        for (number, place) in this.places.iter().enumerate() {
            let namesakes = this.by_name.entry(place.name.clone()).or_default();
            namesakes.push(number);
        }
        this
    }

    pub fn is_struct(&self, name: &str) -> bool {
        self.structs.contains(name)
    }

    pub fn is_cell(&self, name: &str) -> bool {
        let is_known = CELLS.contains(&name) || ONCE_CELLS.contains(&name);
        let is_own = self.structs.contains(name) || self.enums.contains(name);
        (is_known || name.starts_with("Atomic")) && !is_own
    }

    /// The positions among the `listener_methods` of those that a call may mean. Its `arguments`
    /// count the receiver.
    pub fn listeners_named(&self, name: &str, arguments: usize) -> Vec<usize> {
        let fits = |number: &usize| {
            let (_, method) = &self.listener_methods[*number];
            method.name == name && method.parameters == arguments
        };
        (0..self.listener_methods.len()).filter(fits).collect()
    }

    /// The numbers of the fields with this name, in any struct.
    pub fn fields_named(&self, name: &str) -> Vec<usize> {
        let mut numbers = self.by_name.get(name).cloned().unwrap_or_default();
        numbers.retain(|&number| self.places[number].owner().is_some());
        numbers
    }

    /// The number of a struct's field. Of structs with one name, that of this file is preferred.
    pub fn field_of(&self, owner: &str, name: &str, file: usize) -> Option<usize> {
        let is_owned = |number: &usize| self.places[*number].owner() == Some(owner);
        let fields = self.fields_named(name).into_iter().filter(is_owned);
        fields.min_by_key(|&number| self.places[number].file != file)
    }

    /// The number of the static that a name means in a function: the nearest one.
    pub fn static_named(&self, name: &str, file: usize, function: &Function) -> Option<usize> {
        let is_static = |number: &usize| self.places[*number].owner().is_none();
        let statics = self.by_name.get(name)?.iter().copied().filter(is_static);
        statics.min_by_key(|&number| {
            let place = &self.places[number];
            let is_inside = contains(&function.span, &(place.offset..place.offset));
            (place.file != file, !is_inside)
        })
    }

    /// Looks through the references, smart pointers and aliases at the top of a type.
    pub fn content<'a>(&'a self, mut whole: &'a Type) -> Content {
        let (mut content, mut aliases) = (Content::default(), 0);
        loop {
            whole = match whole {
                Type::Paren(inner) => &inner.elem,
                Type::Reference(reference) => {
                    content.is_behind_pointer = true;
                    &reference.elem
                }
                Type::Path(named) if let Some(last) = named.path.segments.last() => {
                    let name = print(&last.ident);
                    let alias = self.aliases.get(&name).filter(|_| aliases < MAX_ALIASES);
                    if let Some(alias) = alias {
                        aliases += 1;
                        alias
                    } else if (POINTERS.contains(&&*name) || GUARDS.contains(&&*name))
                        && !self.is_struct(&name)
                        && let Some(inner) = first_type(&last.arguments)
                    {
                        content.is_behind_pointer = true;
                        inner
                    } else {
                        return Content { name, ..content };
                    }
                }
                _ => return content,
            };
        }
    }

    fn add_name(&mut self, file: usize, declared: &Declared) {
        match declared {
            Declared::Struct { name, .. } => _ = self.structs.insert(name.clone()),
            Declared::Enum { name, .. } => _ = self.enums.insert(name.clone()),
            Declared::Alias(alias) => _ = self.aliases.insert(alias.name.clone(), alias.ty.clone()),
            Declared::Trait { name, methods } => {
                let namesakes = self.traits.entry(name.clone()).or_default();
                namesakes.extend(methods.iter().map(|method| (file, method.clone())));
            }
            Declared::Static(..) => {}
        }
    }

    fn add_function(&mut self, function: &Function) {
        let (signature, name) = (&function.signature, print(&function.signature.ident));
        self.has_own_deref |= function.implements.as_deref() == Some("Deref");
        self.has_own_index |= function.implements.as_deref() == Some("IndexMut");
        self.methods.add(function);
        let generics = &signature.generics;
        let bounds = [
            print(&signature.inputs),
            print(generics),
            print(&generics.where_clause),
        ]
        .join(" ");
        let takes_code = lab_syntax::words(&bounds).any(|word| CALLABLE.contains(&word));
        if takes_code && bounds.contains("+ 'static") || bounds.contains("fn (") {
            self.registrars.insert(name);
        }
    }

    fn add_places(&mut self, file: usize, declared: &Declared) {
        match declared {
            Declared::Struct {
                name,
                parameters,
                fields,
                is_plain,
            } => {
                for field in fields {
                    let (owner, is_plain) = (name.clone(), *is_plain);
                    let place = self.add_place(file, field, PlaceKind::Field { owner, is_plain });
                    if parameters.contains(&place.content.name) {
                        place.content.name.clear();
                    }
                }
            }
            Declared::Enum { types, .. } => {
                for held in types {
                    self.search(held);
                }
            }
            Declared::Static(named, storage) => {
                let is_thread_local = *storage == Storage::ThreadLocal;
                self.has_shared_state |= *storage == Storage::Mutable;
                let holds_cells =
                    matches!(named.ty, Type::Array(_)) && self.find_in(&named.ty).has_cell;
                if *storage == Storage::Mutable
                    || holds_cells
                    || self.is_cell(&self.content(&named.ty).name)
                {
                    self.add_place(file, named, PlaceKind::Static { is_thread_local });
                }
            }
            Declared::Alias(_) | Declared::Trait { .. } => {}
        }
    }

    /// Makes a static of a function such as `fn registry() -> &'static Mutex<…>`.
    fn add_accessor(&mut self, file: usize, function: &Function) {
        let signature = &function.signature;
        if let ReturnType::Type(_, result) = &signature.output
            && matches!(**result, Type::Reference(_))
            && signature.inputs.is_empty()
            && self.is_cell(&self.content(result).name)
        {
            let named = Typed {
                name: format!("{}()", signature.ident),
                offset: function.span.start,
                ty: (**result).clone(),
            };
            let is_thread_local = false;
            self.add_place(file, &named, PlaceKind::Static { is_thread_local });
        }
    }

    fn add_place(&mut self, file: usize, named: &Typed, kind: PlaceKind) -> &mut Place {
        let content = self.content(&named.ty);
        let is_pointer = content.is_behind_pointer && self.is_cell(&content.name);
        self.search(&named.ty);
        self.places.push_mut(Place {
            name: named.name.clone(),
            offset: named.offset,
            holds_cell: self.find_in(&named.ty).has_cell,
            cell_pointer: is_pointer.then(|| print(&named.ty)),
            content,
            kind,
            file,
        })
    }

    fn find_in(&self, held: &Type) -> TypeSearch<'_> {
        let mut search = TypeSearch {
            declarations: self,
            aliases_left: MAX_ALIASES,
            has_cell: false,
            has_callback: false,
            listeners: Vec::new(),
        };
        search.visit_type(held);
        search
    }

    /// Notes whether a type that is stored holds a cell or a callback.
    fn search(&mut self, held: &Type) {
        let TypeSearch {
            has_cell,
            has_callback,
            listeners,
            ..
        } = self.find_in(held);
        self.has_shared_state |= has_cell || has_callback || !listeners.is_empty();
        for name in listeners {
            if self.listener_traits.insert(name.clone()) {
                self.listener_methods.extend(self.traits[&name].clone());
            }
        }
    }
}

impl Visit<'_> for TypeSearch<'_> {
    fn visit_type(&mut self, part: &Type) {
        self.has_callback |= matches!(part, Type::FnPtr(_));
        if let Type::Path(named) = part {
            let name = last_name(&named.path);
            if name == "PhantomData" {
                return;
            }
            self.has_cell |= self.declarations.is_cell(&name) && !ONCE_CELLS.contains(&&*name);
            if let Some(alias) = self.declarations.aliases.get(&name)
                && self.aliases_left > 0
            {
                self.aliases_left -= 1;
                self.visit_type(alias);
            }
        }
        visit::visit_type(self, part);
    }

    fn visit_trait_bound(&mut self, bound: &syn::TraitBound) {
        let name = last_name(&bound.path);
        self.has_callback |= CALLABLE.contains(&&*name);
        if self.declarations.traits.contains_key(&name) {
            self.listeners.push(name);
        }
    }
}

/// The last name in a path, such as `new` in `Rc::new`.
pub(super) fn last_name(path: &syn::Path) -> String {
    print(&path.segments.last().map(|last| &last.ident))
}

fn first_type(arguments: &PathArguments) -> Option<&Type> {
    let PathArguments::AngleBracketed(list) = arguments else {
        return None;
    };
    list.args.iter().find_map(|argument| match argument {
        GenericArgument::Type(inner) => Some(inner),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn has_shared_state(code: &str) -> bool {
        let source = Source::parse(code.into()).unwrap();
        Declarations::of(&[(0, &source)]).has_shared_state
    }

    #[test]
    fn cells_callbacks_and_mutable_statics_are_shared_state() {
        for code in [
            "struct A { a: Vec<Rc<RefCell<u8>>> }",
            "type C = Box<dyn FnMut()>; enum A { B(Vec<C>) }",
            "trait L { fn on(&self); } struct A(Box<dyn L>);",
            "static N: AtomicU8 = AtomicU8::new(0);",
            "static mut N: u8 = 0;",
            "thread_local!(static N: Cell<u8> = Cell::new(0));",
        ] {
            assert!(has_shared_state(code), "{code}");
        }
    }

    #[test]
    fn plain_fields_caches_and_test_code_are_not() {
        for code in [
            "struct A { a: Vec<u8>, b: Box<dyn Error>, c: PhantomData<fn() -> u8> }",
            "struct Cell(bool); struct Grid(Vec<Cell>);",
            "static N: OnceLock<u8> = OnceLock::new(); static T: [fn(); 0] = [];",
            "#[cfg(test)] struct A(Cell<u8>);",
        ] {
            assert!(!has_shared_state(code), "{code}");
        }
    }
}
