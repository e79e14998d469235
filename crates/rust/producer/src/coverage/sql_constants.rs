//! Tells which constant, static or macro with SQL a name in a function means.

use std::path::Path;

use lab_syntax::Identifier;

/// A string that holds SQL, in a constant, a static or the rules of a macro.
pub(super) struct SqlConstant<'a> {
    pub file: &'a str,
    /// The item's path within its file.
    pub path: &'a str,
    pub text: String,
}

/// The strings of the item that a function names. Of namesakes that is the one whose module or type
/// qualifies the name, or else the nearest.
pub(super) fn named_by<'a>(
    constants: &'a [SqlConstant<'a>],
    identifier: &Identifier,
    (file, function): (&str, &str),
) -> Vec<&'a str> {
    let closeness = |constant: &SqlConstant| {
        let is_qualified = identifier.qualifier.as_deref() == Some(constant.parent());
        let segments = constant.path.split("::").zip(function.split("::"));
        let shared = segments.take_while(|(one, other)| one == other).count();
        let is_near = constant.file == file;
        let is_outer = shared + 1 == constant.path.split("::").count();
        (is_qualified, is_near, is_outer, shared)
    };
    let mut namesakes = Vec::from_iter(constants);
    namesakes.retain(|constant| constant.name() == identifier.name);
    let best = namesakes.iter().map(|constant| closeness(constant)).max();
    namesakes.retain(|constant| Some(closeness(constant)) == best);
    namesakes.iter().map(|constant| &*constant.text).collect()
}

impl SqlConstant<'_> {
    fn name(&self) -> &str {
        let last = self.path.rsplit("::").next().unwrap_or_default();
        last.trim_end_matches('!')
    }

    /// The name of the module or the type that holds the item.
    fn parent(&self) -> &str {
        let module = self.file.trim_end_matches("/mod.rs");
        let stem = Path::new(module).file_stem().and_then(|stem| stem.to_str());
        self.path.rsplit("::").nth(1).or(stem).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(qualifier: Option<&str>, place: (&str, &str), expected: &str) {
        let constant = |(file, path, text): (_, _, &str)| SqlConstant {
            text: text.into(),
            file,
            path,
        };
        let constants = [
            ("src/lib.rs", "GET", "top"),
            ("src/lib.rs", "a::GET", "a"),
            ("src/lib.rs", "b::GET", "b"),
            ("src/users/mod.rs", "GET", "users"),
        ]
        .map(constant);
        let identifier = Identifier {
            offset: 0,
            name: "GET".into(),
            qualifier: qualifier.map(String::from),
        };
        assert_eq!(named_by(&constants, &identifier, place), [expected]);
    }

    #[test]
    fn of_namesakes_the_qualified_one_is_meant_or_else_the_nearest() {
        check(None, ("src/lib.rs", "a::get"), "a");
        check(None, ("src/lib.rs", "c::get"), "top");
        check(None, ("src/users/mod.rs", "get"), "users");
        check(Some("b"), ("src/lib.rs", "a::get"), "b");
        check(Some("users"), ("src/lib.rs", "get"), "users");
    }
}
