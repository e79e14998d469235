//! LCOV and Cobertura, against counts that were worked out by hand.

use std::process::Command;

use crate::fixture::{Fixture, succeed};

const BRANCHING: &str = "\
pub fn sign(n: i32) -> i32 {
    if n < 0 {
        return -1;
    }
    match n {
        0 => 0,
        _ => 1,
    }
}
pub struct Pair<A, B>(A, B);
impl<A, B> Pair<A, B> {
    pub fn pick(is_first: bool) -> u8 {
        if is_first { 1 } else { 2 }
    }
}
#[test] fn negative() { sign(-1); }
#[test] fn one() { sign(1); }
#[test] fn two() { sign(2); }
";

#[test]
fn lcov_counts_the_tests_of_each_function_branch_and_line() {
    let expected = "TN: SF:src/lib.rs \
        FN:1,sign FN:12,Pair<A;B>::pick FNDA:3,sign FNDA:0,Pair<A;B>::pick FNF:2 FNH:1 \
        BRDA:2,0,0,2 BRDA:2,0,1,1 BRDA:5,0,0,0 BRDA:5,0,1,2 BRDA:13,0,0,- BRDA:13,0,1,- BRF:6 BRH:3 \
        DA:2,3 DA:3,1 DA:5,2 DA:6,0 DA:7,2 DA:13,0 LF:6 LH:4 end_of_record";
    let text = Fixture::library(BRANCHING).text("coverage --format lcov");
    assert_eq!(text.replace(' ', ""), expected.replace(' ', "\n") + "\n");
}

#[test]
fn cobertura_has_the_same_counts_and_keeps_names_as_text() {
    let fixture = Fixture::library("#[path = \"a <b> & 'c'.rs\"] pub mod inner;")
        .with("src/a <b> & 'c'.rs", BRANCHING);
    let text = fixture.text("coverage --format cobertura");
    let document = roxmltree::Document::parse(&text).unwrap();
    let all = |tag: &str, attribute: &str| {
        let nodes = document.descendants().filter(|node| node.has_tag_name(tag));
        Vec::from_iter(nodes.filter_map(|node| node.attribute(attribute)))
    };
    let totals = [
        "lines-covered",
        "lines-valid",
        "branches-covered",
        "branches-valid",
    ];
    assert_eq!(
        totals.map(|name| all("coverage", name)[0]),
        ["4", "6", "3", "6"]
    );
    assert_eq!(all("class", "filename"), ["src/a <b> & 'c'.rs"]);
    assert_eq!(all("method", "line-rate"), ["1", "0"]);
    assert_eq!(
        all("line", "condition-coverage"),
        ["100% (2/2)", "50% (1/2)", "0% (0/2)"]
    );
    assert_eq!(all("line", "hits")[2..], ["3", "1", "2", "0", "2", "0"]);
}

#[test]
#[ignore = "needs genhtml"]
fn genhtml_reads_the_lcov_file() {
    let fixture = Fixture::library(BRANCHING);
    fixture.write("../lcov.info", fixture.text("coverage --format lcov"));
    let mut genhtml = Command::new("genhtml");
    genhtml.args(["../lcov.info", "--branch-coverage", "-o", "../pages"]);
    let text = succeed(genhtml.current_dir(fixture.path("")));
    for total in ["4 of 6 lines", "1 of 2 functions", "3 of 6 branches"] {
        assert!(text.contains(total), "{text}");
    }
}
