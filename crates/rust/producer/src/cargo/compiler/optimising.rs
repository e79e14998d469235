//! Optimises the dependencies of a build whose tests will run very often.
//!
//! Cargo is asked only for an unusual number of codegen units, which marks the crates that are built
//! for the tests and gives them files of their own. The wrapper then does the rest. So build scripts
//! see the user's profile, proc macros compile as quickly as before, and plain edits stay plain.

use std::ffi::OsString;

use super::compilation::values;

const MARK: &str = "codegen-units=255";

/// The flag of cargo that marks the crates of a profile.
pub(crate) fn marking_flag(profile: &str) -> String {
    format!("--config=profile.{profile}.{MARK}")
}

/// Takes the mark out of the options that cargo has `given` to rustc, and optimises a marked crate
/// that is no member. `expanded` holds the given options with each `@file` replaced by its contents.
pub(super) fn amend(given: &mut Vec<OsString>, expanded: &[String], is_member: bool) {
    let Some(at) = given.windows(2).position(|pair| pair == ["-C", MARK]) else {
        return;
    };
    given.drain(at..at + 2);
    let is_given = |name: &str| {
        let mut options = values(expanded, "-C").chain(values(expanded, "--codegen"));
        options.any(|option| option.replace('_', "-").starts_with(name))
    };
    if is_member || is_given("opt-level") || expanded.iter().any(|option| option == "-O") {
        return;
    }
    given.extend(["-Copt-level=1", "-Clto=off"].map(OsString::from));
    // They are on by default only in unoptimised code, and the checks for overflow follow them.
    if !is_given("debug-assertions") {
        given.push("-Cdebug-assertions=on".into());
    }
}

#[cfg(test)]
mod tests {
    use std::ffi::OsStr;

    use super::*;

    #[track_caller]
    fn check(given: &str, is_member: bool, expected: &str) {
        let words = Vec::from_iter(given.replace("MARK", MARK).split(' ').map(String::from));
        let mut options = Vec::from_iter(words.iter().map(OsString::from));
        amend(&mut options, &words, is_member);
        assert_eq!(options.join(OsStr::new(" ")), expected);
    }

    #[test]
    fn a_marked_dependency_is_optimised_and_keeps_its_checks() {
        let optimised = "-Copt-level=1 -Clto=off";
        let expected = format!("a.rs {optimised} -Cdebug-assertions=on");
        check("a.rs -C MARK", false, &expected);
        let expected = format!("-C debug-assertions=off {optimised}");
        check("-C MARK -C debug-assertions=off", false, &expected);
    }

    #[test]
    fn members_unmarked_crates_and_levels_of_the_user_are_left_alone() {
        check("a.rs -C MARK", true, "a.rs");
        check("a.rs", false, "a.rs");
        check("-C MARK -Copt-level=0", false, "-Copt-level=0");
        check("-C MARK -O", false, "-O");
    }
}
