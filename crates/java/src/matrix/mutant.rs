//! A mutant as PIT reports it, and its place in the source.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use lab_model::{Mutant, Viability};
use lab_producer::Error;

use crate::project::java_files::class_file;
use crate::run::{lines::MethodLine, table::Row};

/// A mutant that PIT has made of one instruction in a class file.
pub struct PitMutant {
    /// The mutant's id in reports. It stays the same when other methods are edited.
    pub id: String,
    /// The position of the mutated class's module in the build.
    pub module: usize,
    pub class: String,
    /// The name of the mutated method with its JVM descriptor, such as `add(II)I`.
    method: String,
    pub line: u32,
    instruction: u32,
    operator: String,
    description: String,
    /// The tests that killed the mutant in PIT's own run. `None` if PIT lost the results of single
    /// tests, as it does when it must end their JVM.
    pub killers: Option<Vec<String>>,
    /// A class path entry that holds only the mutated class.
    pub folder: PathBuf,
}

impl PitMutant {
    /// Reads a row that `Mutants.java` wrote. `place` is the module's path from the subject's root,
    /// which goes into the id because two modules may have classes of the same name.
    pub fn parse(row: &Row, module: usize, place: &Path, folder: PathBuf) -> Option<Self> {
        let [class, method, line, index, mutator, text, status, killers] = &row[..] else {
            return None;
        };
        let key = format!("{}{class} {method} {index} {mutator}", place.display());
        let operator = mutator.rsplit('.').next()?.trim_end_matches("Mutator");
        let has_killers = matches!(status.as_str(), "KILLED" | "SURVIVED" | "NO_COVERAGE");
        Some(Self {
            id: blake3::hash(key.as_bytes()).to_hex()[..12].into(),
            module,
            class: class.clone(),
            method: method.clone(),
            line: line.parse().ok()?,
            instruction: index.parse().ok()?,
            operator: operator.into(),
            description: text.clone(),
            killers: has_killers.then(|| killers.split_whitespace().map(Into::into).collect()),
            folder,
        })
    }

    /// The path of the mutated class file.
    pub fn file(&self) -> PathBuf {
        self.folder.join(class_file(&self.class))
    }
}

/// Pairs each of PIT's mutants with its description for reports, in source order. PIT has no source
/// text for an edit, so its description stands as the replacement.
pub fn locate(
    lines: &[MethodLine],
    pit_mutants: Vec<PitMutant>,
) -> Result<Vec<(Mutant, PitMutant)>, Error> {
    let mut methods: HashMap<_, Vec<_>> = HashMap::new();
    for found in lines {
        let method = (found.module, &found.class, &found.method);
        methods.entry(method).or_default().push(&found.line);
    }
    let mut located = Vec::new();
    for pit in pit_mutants {
        // A method that the compiler adds has no lines, and so no mutants.
        let Some(lines) = methods.get(&(pit.module, &pit.class, &pit.method)) else {
            tracing::debug!("mutant {} is dropped: {} is unmeasured", pit.id, pit.method);
            continue;
        };
        let Some(line) = lines.iter().find(|line| line.number == pit.line) else {
            return Err(Error::Unusable(format!(
                "PIT mutated line {} of {}, which the subject's class lacks; take the other copy \
                 of that class off its class path",
                pit.line, pit.class
            )));
        };
        let class = pit.class.rsplit('.').next().unwrap_or_default();
        let method = pit.method.split('(').next().unwrap_or_default();
        let mutant = Mutant {
            id: pit.id.clone(),
            file: line.file.clone(),
            line: pit.line,
            column: 1,
            covering_line: pit.line,
            compile_error: None,
            function: format!("{class}.{method}"),
            operator: pit.operator.clone(),
            original: String::new(),
            replacement: pit.description.clone(),
            viability: Viability::Viable,
        };
        located.push((mutant, pit));
    }
    located.sort_by_cached_key(|(mutant, pit)| {
        let in_line = (pit.method.clone(), pit.instruction, pit.id.clone());
        (mutant.file.clone(), pit.line, in_line)
    });
    Ok(located)
}

#[cfg(test)]
mod tests {
    use lab_model::Line;

    use super::*;

    /// Parses a row of the module at `place`, with commas between the cells.
    fn parse(row: &str, place: &str) -> Option<PitMutant> {
        let row = row.split(',').map(String::from).collect();
        PitMutant::parse(&row, 0, Path::new(place), "/m".into())
    }

    /// Checks `function operator` of each mutant, if only line 3 of `a.C.f()V` is measured.
    #[track_caller]
    fn check(rows: &[&str], expected: Option<&[&str]>) {
        let (class, method, file) = ("a.C".into(), "f()V".into(), "C.java".into());
        let line = Line { file, number: 3 };
        let lines = [MethodLine {
            module: 0,
            class,
            method,
            line,
        }];
        let mutants = rows.iter().map(|row| parse(row, "").unwrap()).collect();
        let name = |(mutant, _): (Mutant, _)| format!("{} {}", mutant.function, mutant.operator);
        let found = locate(&lines, mutants).ok();
        let found = found.map(|all| Vec::from_iter(all.into_iter().map(name)).join(","));
        assert_eq!(found, expected.map(|names| names.join(",")));
    }

    #[test]
    fn mutants_are_sorted_by_instruction_and_need_a_measured_line() {
        let rows = [
            "a.C,f()V,3,10,p.MathMutator,d,KILLED,",
            "a.C,bridge()V,1,1,p.MathMutator,d,KILLED,",
            "a.C,f()V,3,9,p.IncrementsMutator,d,KILLED,",
        ];
        check(&rows, Some(&["C.f Increments", "C.f Math"]));
        check(&["a.C,f()V,4,1,p.MathMutator,d,KILLED,"], None);
    }

    #[test]
    fn an_id_depends_on_the_module_and_not_on_the_line() {
        let id = |line, place| {
            parse(&format!("C,f,{line},1,M,d,KILLED,"), place)
                .unwrap()
                .id
        };
        assert_eq!(id(3, "core"), id(4, "core"));
        assert_ne!(id(3, "core"), id(3, "app"));
    }

    #[test]
    fn a_timeout_loses_the_killers() {
        let killers = |row| parse(row, "").unwrap().killers;
        assert_eq!(
            killers("C,f,3,1,M,d,KILLED,T#a T#b").unwrap(),
            ["T#a", "T#b"]
        );
        assert_eq!(killers("C,f,3,1,M,d,TIMED_OUT,"), None);
    }
}
