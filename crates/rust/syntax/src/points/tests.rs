use super::found::ObservationPoints;
use crate::source::file::Source;

fn find(file: &str, edition: u16) -> ObservationPoints {
    let source = Source::parse(file.into()).unwrap();
    ObservationPoints::of(&source.functions[0], &source, edition, &[])
}

/// The number of the point at which the call `here()` starts.
fn here(file: &str, found: &ObservationPoints) -> usize {
    let offset = file.find("here()").unwrap();
    found
        .points
        .iter()
        .rposition(|point| point.offset == offset)
        .unwrap()
}

/// `expected` is what a probe reads before the call `here()`, or `None` if no path leads there.
#[track_caller]
fn check_in(edition: u16, body: &str, expected: Option<&str>) {
    let file = format!("fn f(a: u8) {{ {body} }}");
    let found = find(&file, edition);
    let point = here(&file, &found);
    let reads = Vec::from_iter(found.points[point].reads.iter().map(|read| read.place()));
    let is_reachable = found.reachable(|_| false).contains(&point);
    assert_eq!(is_reachable.then(|| reads.join(" ")).as_deref(), expected);
}

#[track_caller]
fn check(body: &str, expected: Option<&str>) {
    check_in(2024, body, expected);
}

#[test]
fn a_variable_is_read_only_within_its_scope() {
    check("let b = 1; { let c = 2; } here(); let d = 3;", Some("a b"));
    check("let b = 1; let a = 2; here();", Some("b a"));
    check("if let Some(b) = x { here() }", Some("a b"));
    check("if let Some(b) = x {} else { here() }", Some("a"));
    check("let Some(b) = x else { here() };", Some("a"));
    check("match x { B(b) => {} C(c, None) => here() }", Some("a c"));
    check("for b in x {} while let C(c) = x { here() }", Some("a c"));
}

#[test]
fn a_variable_is_read_only_once_every_path_has_assigned_it() {
    check("let b; if x { b = 1; } here();", Some("a"));
    check(
        "let b; if x { b = 1; } else { return } here();",
        Some("a b"),
    );
    check("let b; x && { b = 1; y }; here();", Some("a"));
    check("let b; loop { (b, _) = x; break } here();", Some("a b"));
    check("let b; #[cfg(x)] { b = 1; } here();", Some("a"));
}

#[test]
fn a_jump_leads_to_its_own_target() {
    check("loop { loop { break } } here();", None);
    check("'outer: loop { loop { break 'outer } } here();", Some("a"));
    check("loop { 'block: { break 'block } } here();", None);
    check("loop { continue; here(); }", None);
    check("let _ = || return; here();", Some("a"));
    check("panic!(); here();", None);
    check("loop { unknown!(); } here();", Some("a"));
}

#[test]
fn a_closure_reads_only_what_it_captures() {
    check("let b = 1; g(|c| { here(); a.x.y; });", Some("a.x.y c"));
    check("g(|| { here(); a.x.y; a.x; });", Some("a.x"));
    check("g(|| { here(); let (_, b) = a; });", Some("a.1"));
    check("g(|| { here(); println!(\"{a}\"); });", Some("a"));
    check("g(|| { here(); #[cfg(x)] h(a); });", Some(""));
    check_in(2018, "g(|| { here(); a.x.y; });", Some("a"));
}

#[test]
fn a_value_is_live_until_its_last_use_or_the_next_assignment() {
    for (body, expected) in [
        ("here(); g(a);", true),
        ("g(a); here();", false),
        ("here(); a = 1; g(a);", false),
        ("loop { g(a); here(); }", true),
    ] {
        let file = format!("fn f(a: u8) {{ {body} }}");
        let found = find(&file, 2024);
        let point = here(&file, &found);
        let variable = found.points[point].reads[0].variable;
        assert_eq!(found.is_live(point, variable), expected, "{body}");
    }
}

#[test]
fn only_a_call_in_unsafe_code_is_a_hazard() {
    assert_eq!(find("fn f() { p.read(); a; }", 2024).after_hazards(), []);
    let found = find("fn f() { a; unsafe { p.read() } b; }", 2024);
    assert_eq!(found.after_hazards(), [2]);
}

#[test]
fn a_gate_has_the_predicates_around_it_and_test_code_has_no_points() {
    let found = find(
        "fn f() { #[cfg(a)] { #[cfg(b)] x(); } #[cfg(test)] y(); }",
        2024,
    );
    let gates = Vec::from_iter(found.gates.iter().map(|gate| gate.cfg.join(" ")));
    assert_eq!(gates, ["", "a", "a b"]);
    assert_eq!((found.points.len(), found.test_only.len()), (1, 1));
}
