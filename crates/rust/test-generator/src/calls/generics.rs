//! Guesses a simple type for each generic parameter, by its bounds.

use serde_json::Value as Json;

use crate::calls::Library;
use crate::calls::library::{Bindings, array, last_name, parameters, text, traits};
use crate::calls::types::Type;

/// The value of a constant parameter, such as a capacity.
const LENGTH: &str = "4";
/// One parameter can depend on another, and that on a third.
const PASSES: usize = 3;

/// What a parameter stands for where its bounds point to nothing else, in the order of trial.
pub(crate) fn bases() -> [Type; 4] {
    let [a, b, c] = ["i32", "u32", "f64"].map(Type::primitive);
    [a, b, c, Type::standard("std::string::String", &[])]
}

impl Library {
    /// Binds the parameters, and returns them as they are to be written in a call.
    pub(crate) fn guess(&self, generics: &Json, base: &Type, bindings: &mut Bindings) -> Vec<Type> {
        let all = parameters(generics);
        for parameter in all.clone() {
            bindings.insert(text(&parameter["name"]).into(), base.clone());
        }
        for parameter in std::iter::repeat_n(all.clone(), PASSES).flatten() {
            let guess = match &parameter["kind"]["const"] {
                Json::Null => self.by_bounds(bounds(generics, parameter), base, bindings),
                it if it["type"]["primitive"] == "bool" => Type::Constant("true".into()),
                _ => Type::Constant(LENGTH.into()),
            };
            bindings.insert(text(&parameter["name"]).into(), guess);
        }
        let items = all
            .clone()
            .flat_map(|it| bounds(generics, it))
            .filter_map(item);
        let inferred = Vec::from_iter(items.map(|it| text(&it["generic"])));
        let written = |name| match inferred.contains(&name) {
            true => Type::Constant("_".into()),
            false => bindings[name].clone(),
        };
        all.map(|it| written(text(&it["name"]))).collect()
    }

    /// A type that may implement all these traits.
    pub(crate) fn by_bounds<'a>(
        &self,
        mut bounds: impl Iterator<Item = &'a Json>,
        base: &Type,
        bindings: &Bindings,
    ) -> Type {
        let found = bounds.find_map(|it| self.by_bound(it, base, bindings));
        found.unwrap_or_else(|| base.clone())
    }

    fn by_bound(&self, bound: &Json, base: &Type, bindings: &Bindings) -> Option<Type> {
        let resolved = self.resolve_path(bound, bindings);
        if let Type::Own(id, ..) = resolved {
            return self.implementor(id, base);
        }
        let item = || item(bound).map_or(base.clone(), |it| self.resolve(it, bindings));
        let [byte, text] = ["u8", "str"].map(Type::primitive);
        Some(match resolved.as_standard()? {
            ("Fn" | "FnMut" | "FnOnce", _) => Type::Unknown("a closure".into()),
            ("AsRef" | "Borrow" | "Into", [Type::Slice(it)]) => it.vector(),
            ("AsRef" | "Borrow", [it]) if *it == text => text.borrowed(),
            ("Into", [it]) if matches!(it.as_standard(), Some(("String", _))) => text.borrowed(),
            ("AsRef" | "Borrow" | "Into", [it]) => it.clone(),
            ("IntoIterator", _) => item().vector(),
            ("Iterator" | "ExactSizeIterator" | "DoubleEndedIterator", _) => {
                Type::standard("std::vec::IntoIter", &[&item()])
            }
            ("RangeBounds", [it]) => Type::standard("std::ops::Range", &[it]),
            ("Read" | "BufRead", _) => Type::Slice(byte.into()).borrowed(),
            ("Write", _) if resolved.text().contains("fmt") => bases()[3].clone(),
            ("Write", _) => byte.vector(),
            _ => return None,
        })
    }

    /// The first type with an impl of one of the library's traits, unless the base may have one.
    fn implementor(&self, id: u64, base: &Type) -> Option<Type> {
        let impls = self.items(&self.definition(id).1["implementations"]);
        let owner = |it: &Json| {
            let it = &it["inner"]["impl"];
            let name = |it: &Json| (text(&it["name"]).into(), base.clone());
            self.resolve(&it["for"], &parameters(&it["generics"]).map(name).collect())
        };
        let owners = Vec::from_iter(impls.map(owner).filter(|it| it.unknown().is_none()));
        owners.first().filter(|_| !owners.contains(base)).cloned()
    }
}

/// Those on a parameter, and on a reference to it.
fn bounds<'a>(generics: &'a Json, parameter: &'a Json) -> impl Iterator<Item = &'a Json> {
    let predicates = array(&generics["where_predicates"]).iter();
    let own = predicates.map(|it| &it["bound_predicate"]).filter(|it| {
        let on = &it["type"];
        [on, &on["borrowed_ref"]["type"]]
            .iter()
            .any(|it| it["generic"] == parameter["name"])
    });
    traits(&parameter["kind"]["type"]["bounds"]).chain(own.flat_map(|it| traits(&it["bounds"])))
}

/// The `X` of `Iterator<Item = X>`.
fn item(bound: &Json) -> Option<&Json> {
    let constraints = array(&bound["args"]["angle_bracketed"]["constraints"]);
    let item = constraints.iter().find(|it| it["name"] == "Item")?;
    (item["binding"]["equality"].get("type")).filter(|_| last_name(bound).ends_with("Iterator"))
}
