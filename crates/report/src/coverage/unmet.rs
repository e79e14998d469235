//! The goals that no test meets, as text, as a table and as JSON.

use lab_model::UnmetGoal;
use serde::Serialize;

use crate::{Table, counted, one_line};

/// How many goals of each set of criteria the short text lists.
const MAX_LISTED: usize = 3;
const TITLE: &str = "Goals that no test meets";

/// An entry of the list `unmet_goals` in the JSON of `lab coverage`.
#[derive(Serialize)]
pub struct UnmetGoalJson<'a> {
    criterion: &'a str,
    file: Option<&'a str>,
    line: Option<u32>,
    goal: String,
}

/// Lists the goals under their criteria. Unless it `is_whole`, it has only the first few of each.
pub fn unmet_text(goals: &[UnmetGoal], is_whole: bool) -> String {
    let most = if is_whole { usize::MAX } else { MAX_LISTED };
    let mut groups: Vec<Vec<&UnmetGoal>> = Vec::new();
    for goal in goals {
        match groups
            .iter_mut()
            .find(|group| group[0].criteria == goal.criteria)
        {
            Some(group) => group.push(goal),
            None => groups.push(vec![goal]),
        }
    }
    let mut lines = Vec::new();
    for group in groups {
        lines.push(format!("{TITLE}, of {}", group[0].criteria.join(" and ")));
        for goal in group.iter().take(most) {
            let place = place(goal).map_or(String::new(), |place| format!("{place}: "));
            lines.push(one_line(&format!("  {place}{}", goal.sentence())));
        }
        if group.len() > most {
            let others = counted(group.len() - most, "other");
            lines.push(format!("  and {others}, which --long lists"));
        }
    }
    lines.join("\n")
}

/// A table of all the goals.
pub fn unmet_table(goals: &[UnmetGoal]) -> Table {
    let row = |goal: &UnmetGoal| {
        let place = place(goal).unwrap_or_default();
        vec![goal.criteria.join(", "), place, goal.sentence()]
    };
    Table::new(&["Criterion", "Place", "Goal"], 3, goals.iter().map(row)).titled(TITLE)
}

/// One entry for each goal of each criterion.
pub fn unmet_json<'a>(goals: &[UnmetGoal<'a>]) -> Vec<UnmetGoalJson<'a>> {
    let mut entries = Vec::new();
    for goal in goals {
        entries.extend(goal.criteria.iter().map(|criterion| UnmetGoalJson {
            criterion,
            file: goal.place.map(|(file, _)| file),
            line: goal.place.map(|(_, line)| line),
            goal: goal.sentence(),
        }));
    }
    entries
}

fn place(goal: &UnmetGoal) -> Option<String> {
    goal.place.map(|(file, line)| format!("{file}:{line}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_short_text_has_a_few_goals_of_each_criterion() {
        let goal = |criterion, line| UnmetGoal {
            criteria: vec![criterion],
            place: Some(("a.rs", line)),
            phrase: "reads `x`",
        };
        let mut goals = Vec::from_iter((1..6).map(|line| goal("one", line)));
        goals.insert(1, goal("two", 9));
        let expected = "\
Goals that no test meets, of one
  a.rs:1: no test reads `x`
  a.rs:2: no test reads `x`
  a.rs:3: no test reads `x`
  and 2 others, which --long lists
Goals that no test meets, of two
  a.rs:9: no test reads `x`";
        assert_eq!(unmet_text(&goals, false), expected);
        assert_eq!(unmet_text(&goals, true).lines().count(), 8);
        assert_eq!(unmet_text(&[], false), "");
    }
}
