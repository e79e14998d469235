//! The mutants of small statements, listed by hand.

use lab_model::OperatorSet;
use lab_syntax::{ObservationPoints, Source};

use crate::{Mutant, Mutator, Operator};

/// The SQL mutants of a file that are not skipped, and the SQL that is named as left out.
fn survey(file: &str) -> (Vec<Mutant>, Vec<&str>) {
    let source = Source::parse(file.into()).unwrap();
    let mutator = Mutator::new("lib.rs", &source, &[], OperatorSet::All).unwrap();
    let (mut mutants, mut left_out) = (Vec::new(), Vec::new());
    for function in &source.functions {
        let points = ObservationPoints::of(function, &source, 2024, &[]);
        mutants.extend(mutator.mutants(function, &points));
        let parts = mutator.unmutated_sql(function, &points);
        left_out.extend(parts.iter().map(|part| &file[part.span.clone()]));
    }
    mutants.retain(|mutant| mutant.operator == Operator::Sql && mutant.skipped.is_none());
    (mutants, left_out)
}

/// `expected` lists each mutant of the file as `original -> replacement`.
#[track_caller]
fn check_file(file: &str, expected: &[&str]) {
    let describe = |mutant: Mutant| format!("{} -> {}", &file[mutant.span], mutant.replacement);
    let (mutants, left_out) = survey(file);
    assert_eq!(Vec::from_iter(mutants.into_iter().map(describe)), expected);
    assert_eq!(left_out, [""; 0]);
}

#[track_caller]
fn check_code(code: &str, expected: &[&str]) {
    check_file(&format!("fn f() {{ {code}; }}"), expected);
}

#[track_caller]
fn check(sql: &str, expected: &[&str]) {
    check_code(&format!("run({sql:?})"), expected);
}

#[test]
fn a_comparison_is_negated_and_has_its_boundary_moved() {
    check(
        "SELECT t.a < 1, b <> ?, f(c) = 2 FROM t",
        &[
            "t.a < 1 -> t.a <= 1",
            "t.a < 1 -> t.a >= 1",
            "b <> ? -> b = ?",
            "f(c) = 2 -> f(c) <> 2",
        ],
    );
}

#[test]
fn tests_for_null_and_other_predicates_are_negated() {
    check(
        "SELECT a IS NULL, b IS NOT NULL, c NOT IN (1), d LIKE ?, NOT e, like(a, b) FROM t",
        &[
            "a IS NULL -> a IS NOT NULL",
            "b IS NOT NULL -> b IS NULL",
            "c NOT IN (1) -> c IN (1)",
            "d LIKE ? -> d NOT LIKE ?",
            "NOT e -> e",
        ],
    );
}

#[test]
fn each_operand_of_and_and_or_is_dropped_and_keeps_its_parameters() {
    check(
        "DELETE FROM t WHERE a AND (f(?2) OR c BETWEEN 1 AND 2)",
        &[
            "a -> TRUE",
            "AND -> OR",
            "(f(?2) OR c BETWEEN 1 AND 2) -> (TRUE OR (f(?2) OR c BETWEEN 1 AND 2))",
            "f(?2) -> (FALSE AND f(?2))",
            "OR -> AND",
            "c BETWEEN 1 -> c NOT BETWEEN 1",
            "c BETWEEN 1 AND 2 -> FALSE",
        ],
    );
}

#[test]
fn joins_turn_from_inner_to_outer_and_back() {
    check(
        "SELECT * FROM a JOIN b USING (x) LEFT OUTER JOIN c ON y CROSS JOIN d",
        &[
            "JOIN -> LEFT JOIN",
            "LEFT OUTER JOIN -> INNER JOIN",
            "y -> TRUE",
        ],
    );
}

#[test]
fn order_and_limits_are_changed_and_dropped() {
    check(
        "select a from t order by a desc, b limit 1",
        &[
            "order by a desc, b -> ",
            "a desc -> a asc",
            "b -> b desc",
            "limit 1 -> limit 2",
            "limit 1 -> ",
        ],
    );
    check(
        "SELECT a FROM t LIMIT :n OFFSET @m",
        &["LIMIT :n -> LIMIT :n + 1", "OFFSET @m -> OFFSET @m + 1"],
    );
}

#[test]
fn aggregates_are_swapped_and_distinct_is_dropped() {
    check(
        "SELECT DISTINCT MIN(a), SUM(b), COUNT(*) FROM t UNION SELECT AVG(a), COUNT(b), 0 FROM u",
        &[
            "DISTINCT MIN(a) -> MIN(a)",
            "MIN(a) -> MAX(a)",
            "SUM(b) -> MAX(b)",
            "COUNT(*) -> COUNT(DISTINCT 1)",
            "UNION -> UNION ALL",
            "AVG(a) -> TOTAL(a)",
            "COUNT(b) -> COUNT(DISTINCT b)",
            "COUNT(b) -> COUNT(*)",
        ],
    );
}

#[test]
fn a_dropped_item_of_a_set_leaves_its_column_as_it_was() {
    check(
        r#"UPDATE t SET a = a + 1, "b"=?1"#,
        &[
            "a = a + 1 -> a = a",
            r#"\"b\"=?1 -> \"b\"= CASE WHEN TRUE THEN \"b\" ELSE ?1 END"#,
        ],
    );
}

#[test]
fn conflict_clauses_are_swapped_and_dropped() {
    check(
        "INSERT OR REPLACE INTO t VALUES (?)",
        &[
            "INSERT OR REPLACE -> INSERT OR IGNORE",
            "INSERT OR REPLACE -> INSERT",
        ],
    );
    check(
        "INSERT INTO t VALUES (?) ON CONFLICT (a) DO UPDATE SET b = 1",
        &[
            "ON CONFLICT (a) DO UPDATE SET b = 1 -> ",
            "DO UPDATE SET b = 1 -> DO NOTHING",
            "b = 1 -> b = b",
        ],
    );
    check(
        "INSERT INTO t VALUES (?) ON CONFLICT (t.a) DO NOTHING",
        &["ON CONFLICT (t.a) DO NOTHING -> "],
    );
}

#[test]
fn each_constraint_is_dropped() {
    check(
        "CREATE TABLE IF NOT EXISTS t (a INT NOT NULL DEFAULT 0, b REFERENCES u ON DELETE SET NULL, \
         UNIQUE (a, b)); CREATE UNIQUE INDEX i ON t (a); ALTER TABLE t ADD c TEXT CHECK (c)",
        &[
            "a INT NOT NULL -> a INT",
            "a INT NOT NULL DEFAULT 0 -> a INT NOT NULL",
            "b REFERENCES u ON DELETE SET NULL -> b",
            "ON DELETE SET NULL -> ",
            "UNIQUE (a, b) -> CHECK (TRUE)",
            "CREATE UNIQUE INDEX -> CREATE INDEX",
            "c TEXT CHECK (c) -> c TEXT",
        ],
    );
}

#[test]
fn strings_and_comments_within_the_sql_stay_as_they_are() {
    check(
        "SELECT 'a < b;' /* OR */, \"é AND\" FROM t -- LIMIT 1\nWHERE c",
        &["c -> TRUE"],
    );
}

#[test]
fn the_body_of_a_trigger_is_edited() {
    check(
        "BEGIN; CREATE TRIGGER IF NOT EXISTS g AFTER DELETE ON t BEGIN DELETE FROM u WHERE a; END; COMMIT",
        &["a -> TRUE"],
    );
}

#[test]
fn forms_of_sqlite_that_the_parser_lacks_are_edited() {
    check(
        "(SELECT * FROM t WHERE a ISNULL)",
        &["a ISNULL -> TRUE", "ISNULL -> NOTNULL"],
    );
    check(
        "CREATE TABLE t (a, UNIQUE (a) ON CONFLICT FAIL)",
        &[
            "UNIQUE (a) ON CONFLICT FAIL -> CHECK (TRUE)",
            "ON CONFLICT FAIL -> ON CONFLICT IGNORE",
            "ON CONFLICT FAIL -> ",
        ],
    );
}

#[test]
fn an_edit_keeps_the_line_breaks_and_the_seams_of_its_string() {
    check_code(
        "run(r#\"SELECT a FROM t ORDER\r\n BY a DESC\"#)",
        &["ORDER\r\n BY a DESC -> \r\n", "a DESC -> a ASC"],
    );
    check_code(
        "run(\"DELETE FROM t WHERE f(a, \\\n  b)\")",
        &["f(a, \\\n  b) -> TRUE\\\n  "],
    );
    check_code(
        r#"run(concat!("DELETE FROM ", table!(), " WHERE f(", r"a)"))"#,
        &[r#"f(", r"a) -> TRUE", r""#],
    );
}

#[test]
fn the_holes_of_a_template_are_kept_like_parameters() {
    check_code(
        r#"format!("SELECT {columns} FROM t_{} WHERE f({a}) ORDER BY b {direction} {limit}", 1)"#,
        &["f({a}) -> (TRUE OR f({a}))"],
    );
    check_code(
        r#"format!("DELETE FROM t WHERE a = {a}")"#,
        &["a = {a} -> a <> {a}", "a = {a} -> TRUE OR a = {a}"],
    );
}

#[test]
fn constants_and_the_input_of_macros_are_searched_once() {
    check_file(
        r#"const A: &str = "DELETE FROM t WHERE a";
        static B: Lazy<Q> = Lazy::new(|| run("DELETE FROM t WHERE b"));
        fn f() { sqlx::query_as!(Row, "DELETE FROM t WHERE c", g("DELETE FROM t WHERE d")); }"#,
        &["a -> TRUE", "b -> TRUE", "c -> TRUE", "d -> TRUE"],
    );
}

#[test]
fn clauses_and_conditions_count_only_in_a_file_with_a_statement() {
    let parts = r#"add(" AND a"); add("b = :b"); add("c = 1"); add("and more")"#;
    check_code(parts, &[]);
    check_code(
        &format!(r#"add("SELECT * FROM t"); {parts}"#),
        &[
            "AND -> OR",
            "a -> TRUE",
            "b = :b -> b <> :b",
            "b = :b -> (TRUE OR b = :b)",
        ],
    );
}

#[test]
fn prose_is_no_sql() {
    for prose in [
        "select a file or a folder",
        "Select files and folders from disk",
        "select files and folders from disk",
        "select file(s) or folder(s)",
        "Select an option from the menu where it is not grey",
        "update the set of keys (or fail)",
        "Update failed: set x = 1 and retry",
        "Delete from list?",
        "SELECT failed",
        "insert into the tree, if it isn't there",
        "create table failed: {}",
        "with a key, select as you like",
    ] {
        check(prose, &[]);
    }
}

#[test]
fn messages_patterns_and_test_code_are_passed_over() {
    let sql = "\"DELETE FROM t WHERE a\"";
    check_code(
        &format!(
            "g().expect({sql}); println!({sql}); log::warn!({sql}); match a {{ {sql} => () }}"
        ),
        &[],
    );
    check_code(&format!("#[cfg(test)] {{ run({sql}) }}"), &[]);
}

#[test]
fn sql_that_gets_no_mutants_is_named_and_spares_its_neighbours() {
    let (mutants, left_out) = survey(
        r#"fn f() { run("SELECT a FROM t WHERE (; DELETE FROM t WHERE b"); include_str!("up.sql"); }"#,
    );
    assert_eq!(mutants.len(), 1);
    assert_eq!(left_out, ["SELECT a FROM t WHERE (", "\"up.sql\""]);
}

#[test]
fn a_comment_at_the_start_of_a_string_skips_all_its_lines() {
    check_code("\n// lab: skip(sql)\nrun(\"DELETE FROM t\nWHERE a\")", &[]);
}

#[test]
fn sql_changes_the_id_of_no_other_mutant() {
    let id_of_last = |sql: &str| {
        let source = Source::parse(format!("fn f() {{ g({sql:?}, a && true); }}")).unwrap();
        let (function, preset) = (&source.functions[0], OperatorSet::All);
        let points = ObservationPoints::of(function, &source, 2024, &[]);
        let mutator = Mutator::new("lib.rs", &source, &[], preset).unwrap();
        mutator.mutants(function, &points).pop().unwrap().id
    };
    assert_eq!(
        id_of_last("select a from t where b = 1 or true"),
        id_of_last("")
    );
}
