//! Cargo's flags that choose the targets whose tests are run.

use cargo_metadata::Target;
use lab_producer::{Selection, globs};

/// The flags with which `cargo test` builds the selected test binaries. With `--doc` there are none.
pub(super) fn flags(selection: &Selection) -> Vec<String> {
    if selection.all_targets {
        return vec!["--all-targets".into()];
    }
    let by_default = !selection.names_binaries() && !selection.doc;
    let mut flags = Vec::new();
    for (flag, is_set) in [
        ("--tests", selection.all_tests || by_default),
        // `--tests` takes in the library, and works in a package that has none.
        ("--lib", selection.lib && !selection.all_tests),
        ("--bins", selection.bins),
        ("--examples", selection.examples),
        ("--benches", selection.benches),
    ] {
        if is_set {
            flags.push(flag.into());
        }
    }
    for (kind, names) in named_targets(selection) {
        flags.extend(names.iter().map(|name| format!("--{kind}={name}")));
    }
    flags
}

/// The names and globs that a selection gives for each kind of target.
pub(crate) fn named_targets(selection: &Selection) -> [(&'static str, &[String]); 4] {
    [
        ("test", &selection.test),
        ("bin", &selection.bin),
        ("example", &selection.example),
        ("bench", &selection.bench),
    ]
}

/// The name of a target's table in the manifest, which is also its flag.
pub(crate) fn target_kind(target: &Target) -> &'static str {
    if target.is_test() {
        "test"
    } else if target.is_bin() {
        "bin"
    } else if target.is_example() {
        "example"
    } else if target.is_bench() {
        "bench"
    } else {
        "lib"
    }
}

/// Whether the selection runs the tests of this target, if cargo builds them.
pub(crate) fn tests_target(selection: &Selection, target: &Target) -> bool {
    if !selection.names_binaries() {
        return target.test && !selection.doc;
    }
    let kind = target_kind(target);
    let is_named = named_targets(selection).iter().any(|(own, names)| {
        *own == kind && names.iter().any(|name| globs::names(name, &target.name))
    });
    // The metadata do not tell `bench = false`, but cargo then builds no test binary.
    let is_of_kind = match kind {
        "lib" => selection.lib || selection.benches,
        "bin" => selection.bins || selection.benches,
        "example" => selection.examples,
        "bench" => selection.benches,
        _ => false,
    };
    let is_taken = selection.all_targets || selection.all_tests && target.test;
    (is_named || is_of_kind || is_taken) && !target.is_custom_build()
}

#[cfg(test)]
mod tests {
    #[track_caller]
    fn check(settings: &str, expected: &[&str]) {
        assert_eq!(super::flags(&toml::from_str(settings).unwrap()), expected);
    }

    #[test]
    fn targets_add_up_and_doctests_need_no_binary() {
        check("", &["--tests"]);
        check("lib = true\ntest = ['api']", &["--lib", "--test=api"]);
        check("doc = true", &[]);
    }
}
