//! What an import from the standard library or a download brings into scope besides its own name.
//!
//! A trait that comes into scope can take over a call of a method in older code.

use std::collections::HashMap;

use lab_syntax::syn::{self, TraitItem};
use lab_syntax::words;

use super::code::Crate;
use super::dependencies::{Packages, texts_in};

const STANDARD_CRATES: [&str; 3] = ["alloc", "core", "std"];
/// The standard traits outside the prelude, with the words by which code calls their methods. Those
/// of `std::ops` and `std::os` are left out.
#[rustfmt::skip]
const STANDARD_TRAITS: [(&str, &str); 22] = [
    ("Any", "type_id"),
    ("Binary Debug Display LowerExp LowerHex Octal Pointer UpperExp UpperHex", "fmt"),
    ("Borrow", "borrow"),
    ("BorrowMut", "borrow_mut"),
    ("BufRead", "consume fill_buf lines read_line read_until skip_until split"),
    ("BuildHasher", "build_hasher hash_one"),
    ("Error", "cause description source"),
    ("FromIterator", "from_iter"),
    ("FromStr", "from_str"),
    ("Future", "poll"),
    ("Hash", "hash hash_slice"),
    ("IntoFuture", "into_future"),
    ("IsTerminal", "is_terminal"),
    ("Product", "product"),
    ("Read", "by_ref bytes chain read read_exact read_to_end read_to_string read_vectored take"),
    ("Seek", "rewind seek seek_relative stream_position"),
    ("Sum", "sum"),
    ("Termination", "report"),
    ("ToSocketAddrs", "to_socket_addrs"),
    ("TryFrom TryInto", "try_from try_into"),
    ("Wake", "wake wake_by_ref"),
    ("Write", "by_ref flush write write_all write_char write_fmt write_str write_vectored"),
];
/// The standard modules, and the traits in others, whose methods are not listed.
const UNLISTED: [&str; 7] = [
    "AsciiExt",
    "GlobalAlloc",
    "Hasher",
    "SliceIndex",
    "ops",
    "os",
    "prelude",
];

/// The words whose meaning an import may change, besides its own name. `None` if that may be any.
pub(super) type Offered = Option<Vec<String>>;

/// Looks imports up in the sources of the dependencies.
pub(super) struct ForeignImports<'a> {
    /// `None` before the build, when no download has been found yet.
    packages: Option<&'a Packages>,
    /// What has been looked up, by the name of the package and that of the item.
    known: HashMap<(String, String), Offered>,
}

impl<'a> ForeignImports<'a> {
    pub fn new(packages: Option<&'a Packages>) -> Self {
        let known = HashMap::new();
        Self { packages, known }
    }

    /// Whether a path starts at a crate from outside the user's folders.
    pub fn is_foreign(owner: &Crate, path: &[String]) -> bool {
        STANDARD_CRATES.contains(&path[0].as_str()) || owner.downloaded.contains_key(&path[0])
    }

    /// What the import of a foreign path offers.
    pub fn offered(&mut self, owner: &Crate, path: &[String]) -> Offered {
        let name = &path[path.len() - 1];
        if name.starts_with(char::is_lowercase) {
            return Some(Vec::new());
        }
        let Some(package) = owner.downloaded.get(&path[0]) else {
            return offered_by_standard_library(path);
        };
        let packages = self.packages.filter(|_| name != "*")?;
        let find = || {
            let folders = packages.folders_of(package);
            offered_by_sources(folders.flat_map(texts_in), name)
        };
        let key = (package.clone(), name.clone());
        self.known.entry(key).or_insert_with(find).clone()
    }
}

fn offered_by_standard_library(path: &[String]) -> Offered {
    let name = path[path.len() - 1].as_str();
    let is_glob = name == "*";
    if is_glob && path.len() == 2 || path.iter().any(|part| UNLISTED.contains(&part.as_str())) {
        return None;
    }
    let module = path.get(1).map_or("", String::as_str);
    if is_glob && ["alloc", "ascii", "hash", "slice"].contains(&module) {
        return None;
    }
    // Some modules have a `Result` that hides the prelude's.
    let mut offered = Vec::from_iter(is_glob.then(|| "Result".to_owned()));
    for (traits, methods) in STANDARD_TRAITS {
        if is_glob || words(traits).any(|own| own == name) {
            offered.extend(words(methods).map(String::from));
        }
    }
    Some(offered)
}

/// The members of the traits with this name in the files of a crate. `None` if the name may come from
/// a macro, from another crate or from a renaming.
fn offered_by_sources(texts: impl Iterator<Item = String>, name: &str) -> Offered {
    let (mut members, mut is_defined) = (Vec::new(), false);
    for text in texts.filter(|text| text.contains(name)) {
        let mut traits = 0;
        for line in text.lines().filter(|line| line.contains(name)) {
            let line = Vec::from_iter(words(line.split("//").next().unwrap_or_default()));
            for pair in line.windows(2).filter(|pair| pair[1] == name) {
                match pair[0] {
                    "as" if line.contains(&"use") => return None,
                    "trait" => traits += 1,
                    "struct" | "enum" | "type" | "const" | "static" => is_defined = true,
                    _ => {}
                }
            }
        }
        if traits > 0 {
            members.extend(trait_members(&text, name, traits)?);
            is_defined = true;
        }
    }
    is_defined.then_some(members)
}

/// The members of the traits with this name in a file. `None` unless all `count` are in plain sight.
fn trait_members(text: &str, name: &str, count: usize) -> Offered {
    let (mut members, mut found) = (Vec::new(), 0);
    for item in syn::parse_file(text).ok()?.items {
        let syn::Item::Trait(definition) = item else {
            continue;
        };
        if definition.ident != name {
            continue;
        }
        found += 1;
        for member in definition.items {
            members.push(match member {
                TraitItem::Fn(function) => function.sig.ident.to_string(),
                TraitItem::Const(constant) => constant.ident.to_string(),
                TraitItem::Type(alias) => alias.ident.to_string(),
                _ => return None,
            });
        }
    }
    (found == count).then_some(members)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn in_source(text: &str) -> Option<String> {
        Some(offered_by_sources([text.to_owned()].into_iter(), "Lax")?.join(" "))
    }

    fn in_standard_library(path: &str) -> Option<String> {
        let path = Vec::from_iter(path.split("::").map(String::from));
        Some(offered_by_standard_library(&path)?.join(" "))
    }

    #[test]
    fn a_trait_offers_its_members_and_a_type_nothing() {
        let methods = in_source("pub trait Lax { fn a(); const B: u8; } trait Other { fn c(); }");
        assert_eq!(methods.unwrap(), "a B");
        assert_eq!(in_source("// trait Lax\npub struct Lax;").unwrap(), "");
        assert_eq!(in_standard_library("std::fmt::Display").unwrap(), "fmt");
        assert_eq!(in_standard_library("std::path::Path").unwrap(), "");
    }

    #[test]
    fn a_name_whose_members_are_out_of_sight_may_offer_anything() {
        for text in [
            "pub use other::Lax;",
            "struct Lax; pub use other::Strict as Lax;",
            "pub trait Lax { methods!(); }",
            "gated! { pub trait Lax { fn a(); } }",
        ] {
            assert_eq!(in_source(text), None, "{text}");
        }
        assert_eq!(in_standard_library("std::ops::Not"), None);
    }
}
