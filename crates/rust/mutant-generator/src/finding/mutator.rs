//! Turns the edits of a file's functions into mutants: chosen by a preset, with ids, or skipped.

use std::collections::HashMap;

use lab_syntax::{Flow, Function, Source, contains};

use crate::{Mutant, Operator, OperatorSet, finder};

const SKIP_COMMENT: &str = "// lab: skip";

/// Lists the mutants of one file.
pub struct Mutator<'a> {
    path: &'a str,
    source: &'a Source,
    redefined: &'a [String],
    preset: OperatorSet,
    /// The operators that comments skip, by line. With none named, all are skipped.
    skips: HashMap<u32, Vec<Operator>>,
}

/// A skip comment that cannot be followed.
#[derive(Debug, thiserror::Error)]
#[error(
    "line {line} skips `{name}`, which is no operator; write `{SKIP_COMMENT}`, or name operators as \
     in `{SKIP_COMMENT}(boundary, constant)`"
)]
pub struct SkipError {
    line: u32,
    name: String,
}

impl<'a> Mutator<'a> {
    /// `path` names the file. `redefined` lists the macros that its package defines.
    pub fn new(
        path: &'a str,
        source: &'a Source,
        redefined: &'a [String],
        preset: OperatorSet,
    ) -> Result<Self, SkipError> {
        let mut skips: HashMap<u32, Vec<Operator>> = HashMap::new();
        for (text, line) in source.text.lines().zip(1..) {
            let Some((code, rest)) = text.split_once(SKIP_COMMENT) else {
                continue;
            };
            let names = rest
                .trim_start()
                .strip_prefix('(')
                .and_then(|it| it.split(')').next());
            let operator = |name: &str| {
                let name = name.trim().to_owned();
                Operator::from_name(&name).ok_or(SkipError { line, name })
            };
            // Odd quotes before it put it in a string, and a slash in a comment.
            if code
                .replace("'\"'", "")
                .replace("\\\"", "")
                .matches('"')
                .count()
                % 2
                == 0
                && !code.trim_start().starts_with('/')
            {
                let operators = names.into_iter().flat_map(|it| it.split(',')).map(operator);
                let target = if code.trim().is_empty() {
                    line + 1
                } else {
                    line
                };
                skips.insert(target, operators.collect::<Result<_, _>>()?);
            }
        }
        Ok(Self {
            path,
            source,
            redefined,
            preset,
            skips,
        })
    }

    /// The mutants of one function, in source order.
    pub fn mutants(&self, function: &Function, flow: &Flow) -> Vec<Mutant> {
        let text = &self.source.text;
        let mut counts = HashMap::new();
        let mut mutants = Vec::new();
        for (mut mutant, presets) in finder::find(function, self.source, self.redefined) {
            // Edits outside the preset are counted too, so that an id is the same in every preset.
            let [original, replacement] = [&text[mutant.span.clone()], &mutant.replacement]
                .map(|it| it.split_whitespace().collect::<String>());
            let edit = [self.path, &function.name, &original, &replacement].join("\0");
            let count = counts
                .entry(edit.clone())
                .and_modify(|it| *it += 1)
                .or_insert(1);
            let digest =
                blake3::hash(format!("{edit}\0{}\0{count}", function.namesakes).as_bytes());
            mutant.id = digest.to_hex()[..12].into();
            mutant.skipped = self.skip_reason(function, flow, &mutant);
            let is_test = flow.test_only.iter().any(|it| contains(it, &mutant.span));
            if (self.preset == OperatorSet::All || presets.contains(&self.preset)) && !is_test {
                mutants.push(mutant);
            }
        }
        mutants
    }

    fn skip_reason(
        &self,
        function: &Function,
        flow: &Flow,
        mutant: &Mutant,
    ) -> Option<&'static str> {
        let is_named = |it: &Vec<Operator>| it.is_empty() || it.contains(&mutant.operator);
        if function.skips_mutants || flow.skipped.iter().any(|it| contains(it, &mutant.span)) {
            Some("it is skipped by `mutants::skip`")
        } else {
            let comment = self.skips.get(&self.source.line(mutant.span.start));
            comment
                .is_some_and(is_named)
                .then_some("it is skipped by a comment")
        }
    }
}
