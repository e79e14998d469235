use super::{ChangeSet, Changes, CompileError, Layout};

type Files<'a> = &'a [(&'a str, &'a str)];

/// The name of each change that may be a fix, with the files in which only that one is undone.
fn undone(fixed: Files, old: Files) -> Vec<(String, String)> {
    let changes = Changes::between(fixed, old);
    let mut found = Vec::new();
    for (id, change) in changes.list.iter().enumerate() {
        if change.may_be_fix {
            let files = changes.undo(&ChangeSet::from([id]), Layout::AsWritten);
            found.push((change.place.name.clone(), files[0].1.clone()));
        }
    }
    found
}

#[track_caller]
fn check(fixed: &str, old: &str, expected: &[(&str, &str)]) {
    let found = undone(&[("src/lib.rs", fixed)], &[("src/lib.rs", old)]);
    let found = Vec::from_iter(found.iter().map(|(name, text)| (&**name, &**text)));
    assert_eq!(found, expected);
}

/// Checks that two versions differ only in the declaration with this name.
#[track_caller]
fn check_one(fixed: &str, old: &str, name: &str) {
    check(fixed, old, &[(name, old)]);
}

#[test]
fn layout_comments_visibility_and_inert_attributes_are_no_change() {
    check(
        "\u{feff}/// New.\r\n#[inline]\r\npub const fn f(\r\n a: u8,\r\n) -> &str { // x\r\n g(a,); \"a\r\nb\" }",
        "/// Old.\nfn f(a: u8) -> &str { /* y */ g(a); \"a\nb\" }",
        &[],
    );
    check_one("fn f() { g((1,)) }", "fn f() { g((1)) }", "f");
}

#[test]
fn tests_and_doc_comments_stay_as_in_the_fixed_version() {
    check(
        "/// New.\npub fn f() { 2 } #[test] fn t() { 2 } #[cfg(test)] mod m { fn g() { 2 } }",
        "/// Old.\nfn f() { 1 } #[test] fn t() { 1 } #[cfg(test)] mod m { fn g() { 1 } }",
        &[(
            "f",
            "/// New.\npub fn f() { 1 } #[test] fn t() { 2 } #[cfg(test)] mod m { fn g() { 2 } }",
        )],
    );
}

#[test]
fn namesakes_are_told_apart_by_their_impl_and_their_cfg_in_any_order() {
    check(
        "impl<T> B<T> { fn f() { 4 } } impl X for A { fn f() { 3 } } impl A { fn f() { 1 } }",
        "impl A { fn f() { 1 } } impl<T> B<T> { fn f() { 4 } } impl X for A { fn f() { 2 } }",
        &[(
            "<A as X>::f",
            "impl<T> B<T> { fn f() { 4 } } impl X for A { fn f() { 2 } } impl A { fn f() { 1 } }",
        )],
    );
    check(
        "#[cfg(unix)] fn f() { 1 } #[cfg(windows)] fn f() { 1 }",
        "#[cfg(windows)] fn f() { 1 } #[cfg(unix)] fn f() { 0 }",
        &[(
            "f",
            "#[cfg(unix)] fn f() { 0 } #[cfg(windows)] fn f() { 1 }",
        )],
    );
}

#[test]
fn a_nested_function_is_one_change() {
    let code = |inner, outer| format!("fn f() {{ fn g() {{ {inner} }} g() + {outer} }}");
    check_one(&code(2, 1), &code(1, 1), "f::g");
    check_one(&code(2, 2), &code(1, 1), "f");
}

#[test]
fn constants_types_and_macros_are_changes() {
    check_one("const A: S = S { a: 2 };", "const A: S = S { a: 1 };", "A");
    check_one("enum E { A, B }", "enum E { B, A }", "E");
    let rules = |value| format!("macro_rules! m {{ ($a:expr) => {{ $a + {value} }}; }}");
    check_one(&rules(2), &rules(1), "m!");
    check_one("table!(a, b, 2);", "table!(a, b, 1);", "table!");
}

#[test]
fn a_function_in_a_macro_is_put_back_without_the_tests_beside_it() {
    let code = |value, test| {
        format!(
            "macro_rules! m {{ ($($t:ty),*) => {{ $(impl X for $t {{ fn f() {{ {value} }} }})* \
             #[test] fn t() {{ {test} }} }} }}"
        )
    };
    check(
        &code(2, 2),
        &code(1, 1),
        &[("m!::<$t as X>::f", &code(1, 2))],
    );
    let branches = |value| {
        format!("cfg_if! {{ if #[cfg(a)] {{ fn f() {{ 0 }} }} else {{ fn f() {{ {value} }} }} }}")
    };
    check_one(&branches(2), &branches(1), "f");
}

#[test]
fn a_new_override_or_destructor_is_a_change_and_a_new_function_is_none() {
    check(
        "impl X for A {fn f() {}} impl Drop for A {fn drop() {}} fn g() {}",
        "impl X for A {}",
        &[
            (
                "<A as X>::f",
                "impl X for A {} impl Drop for A {fn drop() {}} fn g() {}",
            ),
            ("<A as Drop>", "impl X for A {fn f() {}}  fn g() {}"),
        ],
    );
}

#[test]
fn a_function_is_followed_into_another_file() {
    let found = undone(
        &[("src/a.rs", "fn g() {}"), ("src/c.rs", "fn f() { a + 2 }")],
        &[("src/a.rs", "fn g() {} fn f() { a + 1 }")],
    );
    assert_eq!(found, [("f".into(), "fn f() { a + 1 }".into())]);
}

#[test]
fn old_code_takes_the_lines_of_the_code_that_it_replaces() {
    let fixed = [("lib.rs", "fn f() { 2 }\nfn g() {\n2\n}\nlast!();")];
    let old = [("lib.rs", "fn f() { // x\n1\n}\nfn g() { 1 }\nlast!();")];
    let files = Changes::between(&fixed, &old).undo(&ChangeSet::from([0, 1]), Layout::SameLines);
    assert_eq!(files[0].1, " fn f () { 1 } \nfn g() { 1 }\n\n\nlast!();");
}

#[test]
fn what_an_error_misses_comes_back_and_nothing_else() {
    let fixed = [("lib.rs", "fn f() { 2 }")];
    let old = [(
        "lib.rs",
        "use a::{B, C}; fn f() { g(B) } fn g() {} fn h() {}",
    )];
    let changes = Changes::between(&fixed, &old);
    let error = CompileError {
        message: "cannot find `g`, nor `B`".into(),
        places: vec![(0, 1)],
        ..CompileError::default()
    };
    let found = changes.companions(&ChangeSet::from([0]), &[error]);
    let files = changes.undo(&found, Layout::AsWritten);
    assert_eq!(files[0].1, "fn f() { 2 }\nuse a::B as B;\n\nfn g() {}\n");
}

#[test]
fn what_cannot_be_undone_is_named() {
    let macro_of_tests = "macro_rules! t { ($a:expr) => { #[test] fn t() { $a } } }";
    let fixed = format!("use a::max as pick; {macro_of_tests} t!(2);");
    let old = format!("use a::min as pick; {macro_of_tests} t!(1);");
    let (fixed, old) = ([("lib.rs", &*fixed)], [("lib.rs", &*old)]);
    let changes = Changes::between(&fixed, &old);
    let names = Vec::from_iter(changes.unrestorable.iter().map(|part| &part.place.name));
    assert_eq!(names, ["use pick", "t!"]);
    assert!(changes.list.is_empty());
}
