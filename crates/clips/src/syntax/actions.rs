//! Finds the calls that stand where an action does. Elsewhere `(halt)` may be a fact or a pattern.

use super::form::Form;

/// Each action of a sequence, followed by those in its branches and loops.
pub fn all_in(sequence: &[Form]) -> Vec<&Form> {
    let mut found = Vec::new();
    for action in sequence.iter().filter(|form| form.is_list()) {
        found.push(action);
        if action.head() != "switch" {
            found.extend(all_in(body(action)));
            continue;
        }
        for case in action.items_from(2) {
            let first = if case.head() == "case" { 2 } else { 1 };
            found.extend(all_in(case.items_from(first)));
        }
    }
    found
}

/// All actions of a construct, or of a command, which is one itself.
pub fn of_top_level(form: &Form) -> Vec<&Form> {
    match form.head() {
        "defrule" => {
            let arrow = form.items_from(0).iter().position(|item| item.is("=>"));
            all_in(arrow.map_or(&[], |arrow| form.items_from(arrow)))
        }
        _ if is_procedure(form) => all_in(form.items_from(2)),
        _ if form.is_construct() => Vec::new(),
        _ => all_in(std::slice::from_ref(form)),
    }
}

/// Whether a construct is a function, a method or a message handler.
pub fn is_procedure(form: &Form) -> bool {
    ["deffunction", "defmethod", "defmessage-handler"].contains(&form.head())
}

/// The actions that a branch or a loop holds, among keywords such as `else`.
fn body(action: &Form) -> &[Form] {
    match action.head() {
        "progn" => action.items_from(1),
        "if" | "while" | "loop-for-count" | "progn$" => action.items_from(2),
        "foreach" => action.items_from(3),
        query if query.starts_with("do-for-") || query.starts_with("delayed-do-for-") => {
            action.items_from(3)
        }
        _ => &[],
    }
}

#[cfg(test)]
mod tests {
    use super::super::reader::read;
    use super::*;

    #[test]
    fn conditions_facts_and_arguments_are_no_actions() {
        let text =
            "(defrule r (halt) => (assert (run)) (if (a) then (b (c)) else (while (d) do (e)))
                    (switch (f) (case (g) then (h)) (default (i))))";
        let forms = read(text).unwrap();
        let heads = Vec::from_iter(of_top_level(&forms[0]).into_iter().map(Form::head));
        assert_eq!(heads.join(" "), "assert if b while e switch h i");
    }
}
