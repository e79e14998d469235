//! Makes the SQL mutants of one file, and names the SQL that gets none.

use std::collections::BTreeMap;

use lab_syntax::{Function, Origin, Source, Span, Unmeasured};

use super::recognition::{self, Reading};
use super::rules;
use super::statement::Statement;
use super::strings::{self, StringInCode};
use super::text::Text;
use crate::mutant::{Form, Mutant};
use crate::operator::Operator;

/// The most bytes that the edited copies of one string may take in all.
const MAX_COPIED_BYTES: usize = 16 << 20;

const UNPARSED: &str = "it is SQL that does not parse, and gets no `sql` mutants";
const IN_FILE: &str = "its SQL lies in a file of its own, and gets no `sql` mutants";
const TOO_LARGE: &str = "it is SQL too large to copy for each `sql` mutant; split the string";

/// What the strings of one file hold of SQL.
#[derive(Default)]
pub(crate) struct Survey<'a> {
    strings: Vec<SqlString<'a>>,
}

/// A string that holds SQL.
pub(crate) struct SqlString<'a> {
    function: &'a Function,
    /// The span from the first literal of the string to the last.
    pub span: Span,
    /// The mutants, as yet without ids.
    pub mutants: Vec<Mutant>,
    pub left_out: Vec<Unmeasured>,
    has_statement: bool,
}

impl<'a> Survey<'a> {
    /// Searches the functions of a file. `redefined` lists the macros that its package defines.
    pub fn of(source: &'a Source, redefined: &[String]) -> Self {
        if !recognition::may_hold_sql(&source.text) {
            return Self::default();
        }
        // A closure or a macro's input may count as a function of its own, and then keeps its strings.
        let mut functions = Vec::from_iter(&source.functions);
        functions.sort_by_key(|function| function.span.len());
        let mut found = BTreeMap::new();
        for function in functions {
            for string in strings::find(function, redefined) {
                let start = string.parts[0].start;
                found.entry(start).or_insert((function, string));
            }
        }
        let read_all = |reads_parts| {
            let read = |(function, string): &(&'a Function, StringInCode)| {
                SqlString::read(&source.text, function, string, reads_parts)
            };
            Vec::from_iter(found.values().filter_map(read))
        };
        let mut strings = read_all(false);
        if strings.iter().any(|string| string.has_statement) {
            strings = read_all(true);
        }
        Self { strings }
    }

    pub fn strings_of(&self, function: &Function) -> impl Iterator<Item = &SqlString<'a>> {
        let strings = self.strings.iter();
        strings.filter(move |string| std::ptr::eq(string.function, function))
    }
}

impl<'a> SqlString<'a> {
    /// Reads a string of a `file`. `None` if it holds no SQL.
    fn read(
        file: &str,
        function: &'a Function,
        string: &StringInCode,
        reads_parts: bool,
    ) -> Option<Self> {
        let span = string.parts[0].start..string.parts.last()?.end;
        let read_as = |is_template| {
            let mut found = Self {
                function,
                span: span.clone(),
                mutants: Vec::new(),
                left_out: Vec::new(),
                has_statement: false,
            };
            let text = Text::read(file, &string.parts, is_template);
            if string.is_given_to_macro && text.value.ends_with(".sql") {
                found.leave_out(span.clone(), IN_FILE);
            }
            for statement in Statement::split(&text.value) {
                found.add(file, &text, &statement, &string.form, reads_parts);
            }
            found
        };
        let mut found = read_as(string.is_template);
        // The program itself may replace a `{table}`, or have a macro do so.
        if !found.left_out.is_empty() && !string.is_template {
            let filled_in = read_as(true);
            if filled_in.left_out.len() < found.left_out.len() {
                found = filled_in;
            }
        }
        if found.mutants.len() * span.len() > MAX_COPIED_BYTES {
            found.mutants.clear();
            found.leave_out(span, TOO_LARGE);
        }
        let is_sql = found.has_statement || !found.mutants.is_empty() || !found.left_out.is_empty();
        is_sql.then_some(found)
    }

    fn add(
        &mut self,
        file: &str,
        text: &Text,
        statement: &Statement,
        form: &Form,
        reads_parts: bool,
    ) {
        let mut reading = recognition::read_statement(statement);
        if !matches!(reading, Reading::Other) {
            self.has_statement = true;
        } else if reads_parts {
            reading = recognition::read_part(statement);
        }
        let (sql, is_condition) = match reading {
            Reading::Statement(sql) | Reading::Clause(sql) => (sql, false),
            // Only a switch tells `a = ?` as a condition from the same text after a `SET` elsewhere.
            Reading::Condition(sql) if self.function.origin != Origin::Constant => (sql, true),
            Reading::Unparsed => return self.leave_out(text.origin(&statement.span), UNPARSED),
            Reading::Condition(_) | Reading::Other => return,
        };
        let first = self.mutants.len();
        for edit in rules::edits(&sql, is_condition) {
            let Some(edited) = edit.applied_to(&sql) else {
                continue;
            };
            let mut earlier = self.mutants[first..].iter();
            if earlier.any(|mutant| mutant.sql.as_ref() == Some(&edited)) {
                continue;
            }
            let [before, after] = &edit.around;
            let source = text.edited_source(file, &edit.shown, &edit.replaced, &edit.new);
            self.mutants.push(Mutant {
                id: String::new(),
                operator: Operator::Sql,
                span: text.origin(&edit.shown),
                replacement: format!("{before}{source}{after}"),
                sql: Some(edited),
                form: form.clone(),
                skipped: None,
            });
        }
    }

    fn leave_out(&mut self, span: Span, reason: &'static str) {
        let name = self.function.name.clone();
        self.left_out.push(Unmeasured { span, name, reason });
    }
}
