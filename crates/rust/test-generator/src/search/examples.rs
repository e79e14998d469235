//! The strings in the subject's source from which a search may start.

use std::collections::BTreeSet;

use lab_rust_producer::Builder;

const MAX_EXAMPLE_BYTES: usize = 80;

/// Collects the string literals in tests, docs and constants, as examples of valid input.
pub fn string_examples(builder: &Builder) -> Vec<String> {
    let mut found = BTreeSet::new();
    for file in &builder.sources.files {
        let mut text = file.source.text.clone().into_bytes();
        for (function, ..) in file.functions() {
            text[function.inside.clone()].fill(b'\n');
        }
        let text = String::from_utf8_lossy(&text);
        found.extend(text.lines().flat_map(literals).map(String::from));
    }
    found.into_iter().collect()
}

fn literals(line: &str) -> impl Iterator<Item = &str> {
    let is_attribute = line.trim_start().starts_with('#');
    let quoted = line.split('"').skip(1).step_by(2);
    let closed = quoted.take(line.matches('"').count() / 2);
    closed.filter(move |text| {
        !is_attribute && text.len() <= MAX_EXAMPLE_BYTES && !text.contains('\\')
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(line: &str, expected: &[&str]) {
        assert_eq!(Vec::from_iter(literals(line)), expected);
    }

    #[test]
    fn only_plain_closed_literals_are_examples() {
        check(r#"parse("1h", "a\n", "2m", "open"#, &["1h", "2m"]);
        check(r#"  #[cfg(feature = "std")]"#, &[]);
    }
}
