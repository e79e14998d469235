use super::found::{Branching, Next, Step};
use crate::source::file::Source;

/// Walks the body of a function with the parameter `a`. No part that has a `cfg` is compiled.
fn find(body: &str) -> Branching {
    let source = Source::parse(format!("fn f(a: u8) {{ {body} }}")).unwrap();
    Branching::of(&source.functions[0], &[], &|_| false)
}

/// `expected` lists the paths from the entry, each up to its end or its first back edge. On a path,
/// `a=` is a definition, `a` a use, `a?` a p-use, and a number the outcome of a decision.
#[track_caller]
fn check(body: &str, expected: &[&str]) {
    let found = find(body);
    let name = |variable: usize| &found.variables[variable].name;
    let (mut paths, mut pending) = (Vec::new(), vec![(found.routines[0].entry, String::new())]);
    while let Some((node, mut path)) = pending.pop() {
        let node = &found.nodes[node];
        path += &match node.step {
            Step::Define(number) => format!(" {}=", name(found.definitions[number].variable)),
            Step::Use(number) => {
                let used = &found.uses[number];
                format!(
                    " {}{}",
                    name(used.variable),
                    used.predicate.map_or("", |_| "?")
                )
            }
            Step::Outcome(_, outcome) => format!(" {outcome}"),
            Step::Repeat => " again".into(),
            _ => String::new(),
        };
        let is_mark = |&next: &usize| matches!(found.nodes[next].step, Step::Mark(_));
        assert!(node.successors.len() < 2 || node.successors.iter().all(is_mark));
        if node.successors.is_empty() || node.step == Step::Repeat {
            paths.push(path.strip_prefix(" a=").unwrap().trim().to_owned());
        } else {
            pending.extend(node.successors.iter().map(|&next| (next, path.clone())));
        }
    }
    paths.sort();
    assert_eq!(paths, expected);
}

#[test]
fn each_outcome_of_a_decision_is_a_path() {
    check("if a { a = 1 } g(a)", &["a? 0 a", "a? 1 a= a"]);
    check("match a { B(b) => b, _ => {} }", &["a? 0 b= b", "a? 1"]);
    check("let B(b) = a else { return }; b", &["a? 0", "a? 1 b= b"]);
    check("let b = a?;", &["a 0", "a 1 b="]);
    check("x && a;", &["", "a"]);
}

#[test]
fn a_guard_that_fails_leads_to_the_next_arm() {
    check(
        "match x { b if b => {} _ => {} }",
        &["1", "b= b? 0 1", "b= b? 1 0"],
    );
}

#[test]
fn loops_go_back_to_their_heads_and_jumps_to_their_targets() {
    check("while a { a -= 1 }", &["a? 0", "a? 1 a a= again"]);
    check("for b in a { continue; b; }", &["a 0", "a 1 b= again"]);
    check("'outer: loop { loop { break 'outer } } a", &["a"]);
}

#[test]
fn a_part_of_a_variable_is_used_and_defined_and_a_closure_uses_what_it_captures() {
    check("a.x = 1;", &["a a="]);
    check("let b; (a, b) = x;", &["a= b="]);
    check("g(|b| if b { a + a });", &["a"]);
}

#[test]
fn a_macro_uses_the_variables_that_it_names() {
    check("println!(\"{:a$}\");", &["a"]);
    check("other!(a, a);", &["a"]);
    check("other!(x.a, a::b, a!());", &[""]);
}

#[test]
fn code_that_is_not_compiled_has_marks_but_lies_on_no_path() {
    check("#[cfg(x)] let a = 1; #[cfg(x)] return; a", &["a"]);
    assert_eq!(find("#[cfg(x)] if a {}").marks, find("if a {}").marks);
}

#[test]
fn conditions_lead_on_by_short_circuit() {
    let (fails, holds) = (Next::Outcome(false), Next::Outcome(true));
    let expected = [
        [fails, Next::Condition(1)],
        [Next::Condition(2), fails],
        [holds, fails],
    ];
    assert_eq!(
        find("if x && !(y || z) {}").decisions[0].conditions,
        expected
    );
}

#[test]
fn decisions_that_no_mark_can_show_are_reported() {
    for body in [
        "matches!(a, B if c);",
        "match a { B if let C = c => {} }",
        "while a { other!(break) }",
        "loop { other!() } a",
        &format!("if a {} {{}}", "&& a ".repeat(31)),
    ] {
        assert_eq!(find(body).unmarked.len(), 1, "{body}");
    }
}
