use lab_model::OperatorSet;
use lab_syntax::{Diagnostic, ObservationPoints, Rewrite, Source, syn};

use super::fate::{Fate, Obstacle};
use super::switches::Switches;
use crate::finding::mutator::Mutator;

/// Embeds the `pit` mutants of a file's first function, and plays the compiler. In each round it
/// reports an error with a code at the first place where the rendering has some text. `expected`
/// tells of each mutant whether it ends behind a `small` switch, in a `copy`, or withdrawn.
#[track_caller]
fn check(file: &str, errors: &[(&str, &str)], expected: &[&str]) {
    let source = Source::parse(file.into()).unwrap();
    let function = &source.functions[0];
    let points = ObservationPoints::of(function, &source, 2024, &[]);
    let mutator = Mutator::new("lib.rs", &source, &[], OperatorSet::Pit).unwrap();
    let functions = vec![(function, &points, mutator.mutants(function, &points))];
    let mut switches = Switches::new(&source, 0, functions.clone());
    for (code, place) in errors {
        let error = diagnostic(code, &switches.render(1, &mut 0), place);
        assert!(switches.withdraw(&error) || switches.retreat(0));
    }
    let text = switches.render(1, &mut 0);
    syn::parse_file(&text).unwrap();
    assert_eq!(text.lines().count(), file.lines().count());
    assert!(switches.note(&diagnostic("deprecated", &text, "COMPILED")));
    let fates = switches.fates().into_iter().map(|(.., fate)| match fate {
        Fate::Built(switch) if switch.reach == switch.site => "small",
        Fate::Built(_) => "copy",
        Fate::Unviable => "unviable",
        Fate::Unmeasured(Obstacle::Items) => "items",
        Fate::Unmeasured(Obstacle::HiddenType) => "hidden",
        Fate::Unmeasured(_) => "unmeasured",
        Fate::Skipped(_) | Fate::Absent => "skipped",
    });
    assert_eq!(Vec::from_iter(fates), expected);

    let mut later = Switches::new(&source, 0, functions);
    later.recall(&switches.judgements().collect());
    assert_eq!(later.render(1, &mut 0), text, "a later build starts here");
}

fn diagnostic(code: &str, text: &str, place: &str) -> Diagnostic {
    let start = text.find(place).unwrap();
    let span = start..start + place.len();
    Diagnostic {
        code: code.into(),
        primary: vec![span],
        ..Diagnostic::default()
    }
}

const SUM: &str = "fn f() {\n let _ = a + b;\n let _ = c * d;\n}";

#[test]
fn a_missing_operator_makes_its_mutant_unviable_at_once() {
    check(SUM, &[], &["small", "small"]);
    check(SUM, &[("E0369", "- __lab_r")], &["unviable", "small"]);
}

#[test]
fn after_another_error_the_mutant_is_judged_again_in_a_copy_of_the_body() {
    let first = ("E0308", "- __lab_r");
    check(SUM, &[first], &["copy", "small"]);
    check(SUM, &[first, ("E0308", "a - b")], &["unviable", "small"]);
    check(SUM, &[first, ("E0119", "a - b")], &["items", "small"]);
}

#[test]
fn an_error_in_a_switch_or_its_operand_moves_only_that_switch() {
    check(SUM, &[("E0382", "* __lab_r")], &["small", "copy"]);
    let named = "fn f() { let _ = left + b; let _ = c * d; }";
    check(named, &[("E0382", "left")], &["copy", "small"]);
}

#[test]
fn an_error_at_no_switch_moves_all_mutants_and_then_withdraws_them() {
    check(SUM, &[("E0000", "fn f")], &["copy", "copy"]);
    check(SUM, &[("E0000", "fn f"); 2], &["unmeasured", "unmeasured"]);
}

#[test]
fn some_mutants_are_settled_without_the_compiler() {
    check("fn f() { a as u8 >> b; }", &[], &["unviable"]);
    check("fn f() { a + b; } // lab: skip", &[], &["skipped"]);
    let hiding = "fn f() -> impl T { a + b }";
    check(hiding, &[("E0308", "- __lab_r")], &["hidden"]);
}

#[test]
fn an_edit_from_which_a_type_may_be_inferred_starts_in_a_copy() {
    check("fn f() { let v = Vec::new(); v.push(a); }", &[], &["copy"]);
    check(
        "fn f() { let v: V = V::new(); v.push(a); }",
        &[],
        &["small"],
    );
}

#[test]
fn a_mutant_in_code_that_is_not_compiled_has_no_fate() {
    check("fn f() { #[cfg(off)] { a + b; } c * d; }", &[], &["small"]);
}

#[test]
fn an_edit_that_cannot_tell_an_open_type_keeps_its_small_switch() {
    check(
        "fn f() { let v = Vec::new(); g(v.len()); }",
        &[],
        &["small"],
    );
    check("fn f() { { let v = Vec::new(); } g(v); }", &[], &["small"]);
    check(
        "fn f() { let v = Vec::new(); g(S { v: w.v }); }",
        &[],
        &["small"],
    );
    let branching = |last: &str| {
        format!(
            "fn f() {{ let v = match a {{ A => T::A(Vec::new()), B => T::B, C => {last} }}; g(v); }}"
        )
    };
    check(&branching("T::C"), &[], &["small"]);
    check(&branching("w"), &[], &["copy"]);
}

#[test]
fn an_edit_in_a_closure_starts_in_a_copy_only_if_it_may_release_a_value_with_a_destructor() {
    check("fn f(a: Rc<u8>) { let _ = || { g(a); }; }", &[], &["copy"]);
    check("fn f(a: &mut V) { let _ = || { g(a); }; }", &[], &["small"]);
}
