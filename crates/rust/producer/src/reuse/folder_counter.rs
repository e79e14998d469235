//! Recognises a static with which tests only number their temporary folders.
//!
//! No verdict depends on the name of such a folder, as none does on one that `tempfile` draws.

use lab_syntax::words;

use super::code::CodeFile;

/// Whether the static of this name is test code that is only counted up, for a temporary path.
pub(super) fn is_folder_counter(name: &str, files: &[&CodeFile]) -> bool {
    let mut is_found = false;
    for file in files {
        for item in file
            .items
            .iter()
            .filter(|item| item.mentions.words.contains(name))
        {
            if !file.is_test_code(item) || !only_names_paths(name, &file.text[item.span.clone()]) {
                return false;
            }
            is_found = true;
        }
    }
    is_found
}

/// Whether each use of a counter in this code takes the next number, and joins it to a path in a
/// function that asks for the temporary folder. On its way the number may pass through variables.
fn only_names_paths(counter: &str, code: &str) -> bool {
    let lines = code
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"));
    let code = Vec::from_iter(lines).join(" ");
    for function in code.split("fn ") {
        let mut carriers = vec![counter];
        for statement in function.split(';') {
            let carries = |text: &str| words(text).any(|word| carriers.contains(&word));
            if !carries(statement) || statement.contains(&format!("static {counter}: Atomic")) {
                continue;
            }
            let uses = words(statement).filter(|word| *word == counter).count();
            let draws = statement
                .matches(&format!("{counter}.fetch_add(1,"))
                .count();
            if uses != draws || !function.contains("temp_dir") {
                return false;
            }
            if !carries(&without_joined_parts(statement)) {
                continue;
            }
            match bound_number(statement, counter) {
                Some(variable) => carriers.push(variable),
                None => return false,
            }
        }
    }
    true
}

/// A statement less the argument of each call of `join`.
fn without_joined_parts(statement: &str) -> String {
    let (mut rest, mut depth) = (String::new(), 0);
    for sign in statement.chars() {
        match sign {
            '(' if depth > 0 || rest.ends_with(".join") => depth += 1,
            ')' if depth > 0 => depth -= 1,
            _ if depth == 0 => rest.push(sign),
            _ => {}
        }
    }
    rest
}

/// The variable that a statement binds to the counter's next number, or to a text.
fn bound_number<'a>(statement: &'a str, counter: &str) -> Option<&'a str> {
    let (before, binding) = statement.split_once("let ")?;
    let (variable, value) = binding.split_once(" = ")?;
    let value = value.trim_start();
    let is_plain = value.starts_with(counter) || value.starts_with("format!(");
    let is_alone = before.trim().is_empty() || before.trim_end().ends_with(['{', '}']);
    (is_plain && is_alone && words(variable).eq([variable])).then_some(variable)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(body: &str) -> bool {
        let code =
            format!("static NEXT: AtomicU8 = AtomicU8::new(0); fn new() -> Dir {{ {body} }}");
        only_names_paths("NEXT", &code.replace("DRAW", "NEXT.fetch_add(1, Relaxed)"))
    }

    #[test]
    fn a_number_may_reach_a_temporary_path_through_variables() {
        assert!(check("Dir(temp_dir().join(DRAW.to_string()))"));
        assert!(check(
            r#"let id = DRAW; let name = format!("a-{id}"); Dir(temp_dir().join(name))"#
        ));
    }

    #[test]
    fn a_counter_that_is_read_or_whose_number_goes_elsewhere_is_state() {
        for body in [
            "Dir(temp_dir().join(NEXT.load(Relaxed).to_string()))",
            "Dir(home().join(DRAW.to_string()))",
            "let id = DRAW; let path = temp_dir().join(id.to_string()); Dir(path, id)",
            "let id = DRAW; run(id, temp_dir().join(id.to_string()))",
            "let id = DRAW; Dir { path: temp_dir().join(id.to_string()), id }",
            "let user = User::new(DRAW); Dir(temp_dir())",
        ] {
            assert!(!check(body), "{body}");
        }
    }
}
