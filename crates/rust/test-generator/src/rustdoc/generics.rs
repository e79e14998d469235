//! Guesses a simple type for each generic parameter, by its bounds.

use serde_json::Value as Json;

use crate::rustdoc::library::{Bindings, Library, array, last_name, parameters, text, traits};
use crate::rustdoc::types::Type;

/// The value given to a const generic parameter, such as a capacity.
const CONST_ARGUMENT: &str = "4";
/// How many passes guess the types of generic parameters, as one guess can depend on another.
const PASSES: usize = 3;

/// The types that are tried, in order, for a generic parameter whose bounds suggest none.
pub fn bases() -> [Type; 4] {
    let [a, b, c] = ["i32", "u32", "f64"].map(Type::primitive);
    [a, b, c, Type::standard("std::string::String", &[])]
}

impl Library {
    /// Guesses a type for each generic parameter and adds it to `bindings`. Returns the generic
    /// arguments as a call must write them. `base` is the guess where the bounds suggest none.
    pub fn guess(&self, generics: &Json, base: &Type, bindings: &mut Bindings) -> Vec<Type> {
        let all = parameters(generics);
        for parameter in all.clone() {
            bindings.insert(text(&parameter["name"]).into(), base.clone());
        }
        for parameter in std::iter::repeat_n(all.clone(), PASSES).flatten() {
            let guess = match &parameter["kind"]["const"] {
                Json::Null => self.by_bounds(bounds(generics, parameter), base, bindings),
                constant if constant["type"]["primitive"] == "bool" => {
                    Type::Constant("true".into())
                }
                _ => Type::Constant(CONST_ARGUMENT.into()),
            };
            bindings.insert(text(&parameter["name"]).into(), guess);
        }
        let bounds_of = |parameter| bounds(generics, parameter);
        let items = all.clone().flat_map(bounds_of).filter_map(item);
        let inferred = Vec::from_iter(items.map(|item| text(&item["generic"])));
        let written = |parameter: &Json| match text(&parameter["name"]) {
            name if inferred.contains(&name) => Type::Constant("_".into()),
            name => bindings[name].clone(),
        };
        all.map(written).collect()
    }

    pub fn by_bounds<'a>(
        &self,
        mut bounds: impl Iterator<Item = &'a Json>,
        base: &Type,
        bindings: &Bindings,
    ) -> Type {
        let found = bounds.find_map(|bound| self.by_bound(bound, base, bindings));
        found.unwrap_or_else(|| base.clone())
    }

    fn by_bound(&self, bound: &Json, base: &Type, bindings: &Bindings) -> Option<Type> {
        let resolved = self.resolve_path(bound, bindings);
        if let Type::Own(id, ..) = resolved {
            return self.implementor(id, base);
        }
        let item = || item(bound).map_or(base.clone(), |item| self.resolve(item, bindings));
        let [byte, text] = ["u8", "str"].map(Type::primitive);
        Some(match resolved.as_standard()? {
            ("Fn" | "FnMut" | "FnOnce", _) => Type::Unknown("a closure".into()),
            ("AsRef" | "Borrow" | "Into", [Type::Slice(element)]) => element.vector(),
            ("AsRef" | "Borrow", [argument]) if *argument == text => text.borrowed(),
            ("Into", [argument]) if matches!(argument.as_standard(), Some(("String", _))) => {
                text.borrowed()
            }
            ("AsRef" | "Borrow" | "Into", [argument]) => argument.clone(),
            ("IntoIterator", _) => item().vector(),
            ("Iterator" | "ExactSizeIterator" | "DoubleEndedIterator", _) => {
                Type::standard("std::vec::IntoIter", &[&item()])
            }
            ("RangeBounds", [argument]) => Type::standard("std::ops::Range", &[argument]),
            ("Read" | "BufRead", _) => Type::Slice(byte.into()).borrowed(),
            ("Write", _) if resolved.text().contains("fmt") => bases()[3].clone(),
            ("Write", _) => byte.vector(),
            _ => return None,
        })
    }

    /// Finds the first type that implements a trait of the library, unless `base` may do so too.
    fn implementor(&self, id: u64, base: &Type) -> Option<Type> {
        let impls = self.items(&self.definition(id).1["implementations"]);
        let owner = |item: &Json| {
            let block = &item["inner"]["impl"];
            let bind = |parameter: &Json| (text(&parameter["name"]).into(), base.clone());
            let bindings = parameters(&block["generics"]).map(bind).collect();
            self.resolve(&block["for"], &bindings)
        };
        let owners = Vec::from_iter(impls.map(owner).filter(|owner| owner.unknown().is_none()));
        owners.first().filter(|_| !owners.contains(base)).cloned()
    }
}

fn bounds<'a>(generics: &'a Json, parameter: &'a Json) -> impl Iterator<Item = &'a Json> {
    let predicates = array(&generics["where_predicates"]).iter();
    let own = predicates.map(|predicate| &predicate["bound_predicate"]);
    let own = own.filter(|predicate| {
        let (on, name) = (&predicate["type"], &parameter["name"]);
        on["generic"] == *name || on["borrowed_ref"]["type"]["generic"] == *name
    });
    let in_where_clause = own.flat_map(|predicate| traits(&predicate["bounds"]));
    traits(&parameter["kind"]["type"]["bounds"]).chain(in_where_clause)
}

/// Finds the `X` in a bound such as `Iterator<Item = X>`.
fn item(bound: &Json) -> Option<&Json> {
    let mut constraints = array(&bound["args"]["angle_bracketed"]["constraints"]).iter();
    let item = constraints.find(|constraint| constraint["name"] == "Item")?;
    let ty = item["binding"]["equality"].get("type");
    ty.filter(|_| last_name(bound).ends_with("Iterator"))
}
