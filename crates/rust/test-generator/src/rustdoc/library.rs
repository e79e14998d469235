//! The public items of a library, from rustdoc's JSON.
//!
//! That format is unstable. So it is read loosely, and what is not understood is an unknown type.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use serde_json::Value as Json;

use crate::rustdoc::names::identifier;
use crate::rustdoc::types::Type;

/// The `format_version` of the JSON that rustdoc writes from Rust 1.95 to nightly 1.97.
const KNOWN_FORMAT_VERSION: u64 = 57;

/// What the names of generic parameters, `Self` and its associated types stand for.
pub type Bindings = HashMap<String, Type>;

/// The public API of a library, as rustdoc's JSON describes it.
pub struct Library {
    documentation: Json,
    /// The shortest public path of each item, by its id.
    pub paths: BTreeMap<u64, String>,
}

impl Library {
    /// Reads rustdoc's JSON of any format version, or returns a message for the user if it cannot.
    pub fn parse(json: &[u8]) -> Result<Self, String> {
        let mut library = Self {
            documentation: serde_json::from_slice(json).unwrap_or_default(),
            paths: BTreeMap::new(),
        };
        let format_version = library.documentation["format_version"].as_u64();
        tracing::debug!(format_version, "reading rustdoc's JSON");
        let note = match format_version {
            None | Some(KNOWN_FORMAT_VERSION) => String::new(),
            Some(unknown) => format!(" (format version {unknown})"),
        };
        let message = format!("lab cannot read what this rustdoc writes{note}; use Rust 1.95");
        library.paths = library.public_paths().ok_or(message)?;
        Ok(library)
    }

    pub fn name(&self) -> &str {
        text(&self.item(&self.documentation["root"])["name"])
    }

    pub fn has_deprecated(&self) -> bool {
        let index = self.documentation["index"].as_object();
        let mut items = index.into_iter().flatten();
        items.any(|(_, item)| item["crate_id"] == 0 && !item["deprecation"].is_null())
    }

    /// Looks up an item by its id. The result is null for a private item, or one of another crate.
    pub fn item(&self, id: &Json) -> &Json {
        &self.documentation["index"][id.to_string()]
    }

    pub fn items<'a>(&'a self, ids: &'a Json) -> impl Iterator<Item = &'a Json> + Clone {
        array(ids).iter().map(|id| self.item(id))
    }

    /// Returns the kind, such as "struct", and the definition of the library's item with this id.
    pub fn definition(&self, id: u64) -> (&str, &Json) {
        tagged(&self.item(&id.into())["inner"])
    }

    /// Whether the library's type with this id implements a trait, which is named without its path.
    pub fn implements(&self, id: u64, name: &str) -> bool {
        let impls = self.items(&self.definition(id).1["impls"]);
        let mut written = impls.map(|item| &item["inner"]["impl"]);
        written.any(|block| block["blanket_impl"].is_null() && last_name(&block["trait"]) == name)
    }

    /// Turns a type in rustdoc's JSON into a concrete one, with `bindings` for its parameters.
    pub fn resolve(&self, json: &Json, bindings: &Bindings) -> Type {
        let inner = |json: &Json| Box::new(self.resolve(json, bindings));
        let bound = |name: &str| match bindings.get(name) {
            Some(ty) => ty.clone(),
            None => Type::Unknown(name.into()),
        };
        match tagged(json) {
            _ if json.is_null() => Type::UNIT,
            ("primitive", name) => Type::primitive(text(name)),
            ("generic", name) => bound(text(name)),
            ("resolved_path", path) => self.resolve_path(path, bindings),
            ("borrowed_ref", reference) => {
                Type::Reference(reference["is_mutable"] == true, inner(&reference["type"]))
            }
            ("slice", element) => Type::Slice(inner(element)),
            ("tuple", parts) => Type::Tuple(array(parts).iter().map(|part| *inner(part)).collect()),
            ("array", array) => match constant(text(&array["len"]), bindings).parse() {
                Ok(length) => Type::Array(inner(&array["type"]), length),
                Err(_) => Type::Unknown("an array of a computed length".into()),
            },
            ("qualified_path", path) => {
                let owner = path["self_type"]["generic"].as_str().unwrap_or("_");
                bound(&format!("{owner}::{}", text(&path["name"])))
            }
            ("impl_trait", bounds) => {
                let names = Vec::from_iter(traits(bounds).map(last_name));
                if names.iter().any(|name| name.ends_with("Iterator")) {
                    Type::Iterator
                } else if names.contains(&"Debug") {
                    Type::Unknown("impl Debug".into())
                } else if names.contains(&"Display") {
                    Type::Displayed
                } else {
                    Type::Unknown("impl Trait".into())
                }
            }
            ("dyn_trait", _) => Type::Unknown("dyn Trait".into()),
            (kind, _) => Type::Unknown(format!("a {}", kind.replace('_', " "))),
        }
    }

    /// Resolves the path of a type or a trait with its generic arguments, through any alias.
    pub fn resolve_path(&self, path: &Json, bindings: &Bindings) -> Type {
        let argument = |argument: &Json| match tagged(argument) {
            ("type", given) => Some(self.resolve(given, bindings)),
            ("const", given) => Some(Type::Constant(constant(text(&given["expr"]), bindings))),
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

    /// Pairs generic parameters with arguments. A parameter that gets none takes its default.
    pub fn bind(&self, generics: &Json, arguments: &[Type]) -> Bindings {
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
                    import => {
                        let is_glob = import["is_glob"] == true;
                        (text(&import["name"]), self.item(&import["id"]), is_glob)
                    }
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

/// Splits a value of one of rustdoc's enums into the name of its variant and its content.
pub fn tagged(json: &Json) -> (&str, &Json) {
    let first = json.as_object().and_then(|object| object.iter().next());
    first.map_or((text(json), &Json::Null), |(kind, content)| (kind, content))
}

pub fn text(json: &Json) -> &str {
    json.as_str().unwrap_or_default()
}

pub fn array(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}

pub fn last_name(path: &Json) -> &str {
    text(&path["path"]).rsplit("::").next().unwrap_or_default()
}

pub fn traits(bounds: &Json) -> impl Iterator<Item = &Json> {
    let bounds = array(bounds).iter();
    bounds.filter_map(|bound| bound["trait_bound"].get("trait"))
}

/// Lists the type and const parameters in `generics`, without those that stand for an `impl Trait`.
pub fn parameters(generics: &Json) -> impl Iterator<Item = &Json> + Clone {
    array(&generics["params"]).iter().filter(|parameter| {
        let kind = &parameter["kind"];
        kind.get("lifetime").is_none() && kind["type"]["is_synthetic"] != true
    })
}

pub fn has_attribute(item: &Json, name: &str) -> bool {
    array(&item["attrs"]).contains(&name.into())
}

fn constant(written: &str, bindings: &Bindings) -> String {
    bindings.get(written).map_or(written.into(), Type::text)
}

#[cfg(test)]
mod tests {
    use super::*;

    const INDEX: &str = r#""root": 0, "index": {"0": {"id": 0, "name": "demo"}}"#;

    fn check(fields: &str, expected: Result<&str, &str>) {
        let library = Library::parse(format!("{{{fields}}}").as_bytes());
        let name = library.as_ref().map(Library::name);
        assert_eq!(name.map_err(String::as_str), expected);
    }

    #[test]
    fn a_newer_format_that_reads_well_is_accepted() {
        check(&format!(r#""format_version": 99, {INDEX}"#), Ok("demo"));
    }

    #[test]
    fn a_failure_names_the_format_only_if_that_is_unknown() {
        let known = "lab cannot read what this rustdoc writes; use Rust 1.95";
        check(r#""format_version": 57"#, Err(known));
        check("no JSON", Err(known));
        let unknown = "lab cannot read what this rustdoc writes (format version 99); use Rust 1.95";
        check(r#""format_version": 99"#, Err(unknown));
    }
}
