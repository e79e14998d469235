//! The public items of a library, from rustdoc's JSON.
//!
//! That format is unstable. So it is read loosely, and what is not understood is an unknown type.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use serde_json::Value as Json;

use crate::calls::names::identifier;
use crate::calls::types::Type;

/// What the names of generic parameters, `Self` and its associated types stand for.
pub(crate) type Bindings = HashMap<String, Type>;

/// What a library shows to its users.
pub struct Library {
    documentation: Json,
    /// The shortest public path of each item, by its id.
    pub(crate) paths: BTreeMap<u64, String>,
}

impl Library {
    /// `None` if this is not what rustdoc writes.
    pub fn parse(json: &[u8]) -> Option<Self> {
        let mut library = Self {
            documentation: serde_json::from_slice(json).ok()?,
            paths: BTreeMap::new(),
        };
        library.paths = library.public_paths()?;
        Some(library)
    }

    /// The name by which code refers to it.
    pub fn name(&self) -> &str {
        text(&self.item(&self.documentation["root"])["name"])
    }

    /// Whether any of its items is deprecated.
    pub(crate) fn has_deprecated(&self) -> bool {
        let mut items = self.documentation["index"]
            .as_object()
            .into_iter()
            .flatten();
        items.any(|(_, it)| it["crate_id"] == 0 && !it["deprecation"].is_null())
    }

    /// Null for an item of another crate, or a private one.
    pub(crate) fn item(&self, id: &Json) -> &Json {
        &self.documentation["index"][id.to_string()]
    }

    pub(crate) fn items<'a>(&'a self, ids: &'a Json) -> impl Iterator<Item = &'a Json> + Clone {
        array(ids).iter().map(|it| self.item(it))
    }

    /// The kind of one of the library's types, and its definition.
    pub(crate) fn definition(&self, id: u64) -> (&str, &Json) {
        tagged(&self.item(&id.into())["inner"])
    }

    /// Whether one of the library's types implements the trait with this last name.
    pub(crate) fn implements(&self, id: u64, name: &str) -> bool {
        let impls = self.items(&self.definition(id).1["impls"]);
        let mut written = impls.map(|it| &it["inner"]["impl"]);
        written.any(|it| it["blanket_impl"].is_null() && last_name(&it["trait"]) == name)
    }

    pub(crate) fn resolve(&self, json: &Json, bindings: &Bindings) -> Type {
        let inner = |json: &Json| Box::new(self.resolve(json, bindings));
        let bound =
            |name: &str| (bindings.get(name).cloned()).unwrap_or(Type::Unknown(name.into()));
        match tagged(json) {
            _ if json.is_null() => Type::UNIT,
            ("primitive", it) => Type::primitive(text(it)),
            ("generic", it) => bound(text(it)),
            ("resolved_path", it) => self.resolve_path(it, bindings),
            ("borrowed_ref", it) => Type::Reference(it["is_mutable"] == true, inner(&it["type"])),
            ("slice", it) => Type::Slice(inner(it)),
            ("tuple", it) => Type::Tuple(array(it).iter().map(|it| *inner(it)).collect()),
            ("array", it) => match constant(text(&it["len"]), bindings).parse() {
                Ok(length) => Type::Array(inner(&it["type"]), length),
                Err(_) => Type::Unknown("an array of a computed length".into()),
            },
            ("qualified_path", it) => {
                let owner = it["self_type"]["generic"].as_str().unwrap_or("_");
                bound(&format!("{owner}::{}", text(&it["name"])))
            }
            ("impl_trait", it) if traits(it).any(|it| last_name(it).ends_with("Iterator")) => {
                Type::Iterator
            }
            ("impl_trait", it) if traits(it).any(|it| last_name(it) == "Debug") => {
                Type::Unknown("impl Debug".into())
            }
            ("impl_trait", it) if traits(it).any(|it| last_name(it) == "Display") => {
                Type::Displayed
            }
            ("impl_trait", _) => Type::Unknown("impl Trait".into()),
            ("dyn_trait", _) => Type::Unknown("dyn Trait".into()),
            (kind, _) => Type::Unknown(format!("a {}", kind.replace('_', " "))),
        }
    }

    /// A type or a trait, with its generic arguments.
    pub(crate) fn resolve_path(&self, path: &Json, bindings: &Bindings) -> Type {
        let argument = |it: &Json| match tagged(it) {
            ("type", it) => Some(self.resolve(it, bindings)),
            ("const", it) => Some(Type::Constant(constant(text(&it["expr"]), bindings))),
            _ => None,
        };
        let written = array(&path["args"]["angle_bracketed"]["args"]);
        let arguments: Vec<Type> = written.iter().filter_map(argument).collect();
        let (id, name) = (path["id"].as_u64().unwrap_or(u64::MAX), last_name(path));
        if let ("type_alias", alias) = self.definition(id) {
            return self.resolve(&alias["type"], &self.bind(&alias["generics"], &arguments));
        }
        let defined = array(&self.documentation["paths"][id.to_string()]["path"]);
        match (self.paths.get(&id), defined) {
            (Some(public), _) => Type::Own(id, public.clone(), arguments),
            (_, [root, module, .., last]) if ["std", "core", "alloc"].contains(&text(root)) => {
                Type::Standard(format!("std::{}::{}", text(module), text(last)), arguments)
            }
            _ => Type::Unknown(name.into()),
        }
    }

    /// Parameters that get no argument take their default.
    pub(crate) fn bind(&self, generics: &Json, arguments: &[Type]) -> Bindings {
        let mut bindings = Bindings::new();
        for (at, parameter) in parameters(generics).enumerate() {
            let default = || self.resolve(&parameter["kind"]["type"]["default"], &bindings);
            let bound = arguments.get(at).cloned().unwrap_or_else(default);
            bindings.insert(text(&parameter["name"]).into(), bound);
        }
        bindings
    }

    fn public_paths(&self) -> Option<BTreeMap<u64, String>> {
        let (mut paths, mut seen) = (BTreeMap::new(), HashSet::new());
        let root = self.documentation.get("root")?;
        let mut pending = VecDeque::from([(self.item(root), self.name().to_owned())]);
        while let Some((module, path)) = pending.pop_front() {
            if !seen.insert(module["id"].as_u64()?) {
                continue;
            }
            for item in self.items(&module["inner"]["module"]["items"]) {
                let (name, item, is_glob) = match &item["inner"]["use"] {
                    Json::Null if item["visibility"] != "public" => continue,
                    Json::Null => (text(&item["name"]), item, false),
                    it => (
                        text(&it["name"]),
                        self.item(&it["id"]),
                        it["is_glob"] == true,
                    ),
                };
                let inner = format!("{path}::{}", identifier(name));
                match (item["id"].as_u64(), item["inner"]["module"].is_object()) {
                    (Some(_), true) if is_glob => pending.push_front((item, path.clone())),
                    _ if is_glob || name == "_" => {}
                    (Some(_), true) => pending.push_back((item, inner)),
                    (Some(id), false) => _ = paths.entry(id).or_insert(inner),
                    (None, _) => {}
                }
            }
        }
        Some(paths)
    }
}

/// The kind and the content of a value of one of rustdoc's enums.
pub(crate) fn tagged(json: &Json) -> (&str, &Json) {
    let first = json.as_object().and_then(|it| it.iter().next());
    first.map_or((text(json), &Json::Null), |it| (it.0, it.1))
}

pub(crate) fn text(json: &Json) -> &str {
    json.as_str().unwrap_or_default()
}

pub(crate) fn array(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn last_name(path: &Json) -> &str {
    text(&path["path"]).rsplit("::").next().unwrap_or_default()
}

/// The paths of the traits among some bounds.
pub(crate) fn traits(bounds: &Json) -> impl Iterator<Item = &Json> {
    (array(bounds).iter()).filter_map(|it| it["trait_bound"].get("trait"))
}

/// Those for types and constants, without those that stand for an `impl Trait`.
pub(crate) fn parameters(generics: &Json) -> impl Iterator<Item = &Json> + Clone {
    array(&generics["params"]).iter().filter(|it| {
        it["kind"].get("lifetime").is_none() && it["kind"]["type"]["is_synthetic"] != true
    })
}

pub(crate) fn has_attribute(item: &Json, name: &str) -> bool {
    array(&item["attrs"]).iter().any(|it| it == name)
}

fn constant(written: &str, bindings: &Bindings) -> String {
    (bindings.get(written)).map_or(written.into(), Type::text)
}
