//! The lines that a diff, or the work since a commit, has changed.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::Output;

use diffy::patch_set::{FileOperation, FilePatch, ParseOptions, PatchSet};
use diffy::{Hunk, Line};
use lab_model::text::without_bom;
use lab_producer::git::Git;
use lab_producer::{Changes, Error, files, last_lines};

use crate::project::Project;
use crate::project::sources::SourceFile;

const SUBMODULE_MODE: &str = "160000 ";

/// The numbers of the changed lines in each source file, by the file's name.
#[derive(Default)]
pub(crate) struct ChangedLines(HashMap<String, BTreeSet<u32>>);

impl ChangedLines {
    pub fn of(project: &Project, changes: &Changes) -> Result<Self, Error> {
        let mut lines = Self::default();
        let root = &project.pristine;
        match changes {
            Changes::Diff(text) => {
                // Git's paths start at the top of the repository, unless it is told otherwise.
                let is_top = |folder: &&Path| is_from_git(text) && folder.join(".git").exists();
                let here = std::env::current_dir().ok();
                let mut bases = Vec::from_iter(root.ancestors().find(is_top));
                bases.extend(here.as_deref());
                bases.extend(root.ancestors());
                lines.add_diff(project, text, &bases)?;
            }
            Changes::Since(revision) => lines.add_since(project, revision)?,
        }
        Ok(lines)
    }

    pub fn only(file: &str, line: u32) -> Self {
        Self([(file.into(), [line].into())].into())
    }

    /// Whether any line of this range in the file has changed.
    pub fn touch(&self, file: &str, lines: RangeInclusive<u32>) -> bool {
        let changed = self.0.get(file);
        changed.is_some_and(|changed| changed.range(lines).next().is_some())
    }

    /// Adds what differs from the merge base with a revision, and all of each untracked file.
    fn add_since(&mut self, project: &Project, revision: &str) -> Result<(), Error> {
        let git = Git::around(&project.pristine)?.map_err(|output| refusal(&output))?;
        let base = merge_base(project, &git, revision)?;
        let mut arguments = vec![
            "-c",
            "diff.suppressBlankEmpty=false",
            "diff",
            "--no-ext-diff",
            "--no-textconv",
            "--no-color",
            "--no-prefix",
            "--text",
            "--find-renames",
            "--submodule=diff",
            &base,
            "--",
            "*.rs",
        ];
        let index = ask(&git, &["ls-files", "-z", "--stage"])?;
        for entry in index.split('\0') {
            if entry.starts_with(SUBMODULE_MODE) {
                arguments.extend(entry.split_once('\t').map(|(_, path)| path));
            }
        }
        let diff = ask(&git, &arguments)?;
        if is_from_git(&diff) {
            self.add_diff(project, &diff, &[&git.folder])?;
        }
        let tracked = ask(
            &git,
            &["ls-files", "-z", "--recurse-submodules", "--", "*.rs"],
        )?;
        let tracked = tracked.split('\0').map(|path| git.folder.join(path));
        let tracked = BTreeSet::from_iter(tracked.flat_map(|path| path.canonicalize()));
        for file in &project.sources.files {
            if original(project, file).is_some_and(|path| !tracked.contains(&path)) {
                let all = 1..=file.source.line(file.source.text.len());
                self.0.insert(file.name.clone(), all.collect());
            }
        }
        Ok(())
    }

    /// Adds the lines that a unified diff changes. Its paths start at one of the `bases`.
    fn add_diff(&mut self, project: &Project, text: &str, bases: &[&Path]) -> Result<(), Error> {
        let text = without_bom(text).replace("\r\n", "\n");
        if text.trim().is_empty() {
            return Ok(());
        }
        // The parser takes the signature of a mailed patch for a removed line.
        let text = text.replace("end of file\n-- \n", "end of file\n");
        let options = if is_from_git(&text) {
            ParseOptions::gitdiff()
        } else {
            ParseOptions::unidiff()
        };
        let patches: Result<Vec<_>, _> = PatchSet::parse(&text, options).collect();
        let patches = patches.map_err(unreadable)?;
        // It also passes over what it does not know.
        let read: usize = patches.iter().map(|patch| hunks(patch).len()).sum();
        if read != text.lines().filter(|line| line.starts_with("@@")).count()
            || read == 0 && !is_from_git(&text)
        {
            return Err(unreadable("it is not all in one unified format"));
        }
        for patch in &patches {
            let path = match patch.operation() {
                FileOperation::Delete(_) => continue,
                FileOperation::Create(path) | FileOperation::Modify { modified: path, .. } => path,
                FileOperation::Rename { to, .. } | FileOperation::Copy { to, .. } => to,
            };
            if !path.ends_with(".rs") {
                continue;
            } else if patch.patch().is_binary() {
                return Err(Error::Input(format!(
                    "the diff takes {path} for binary; make it with --text"
                )));
            }
            let hunks = hunks(patch);
            if hunks.is_empty() {
                continue;
            }
            let found = locate(Path::new(&**path), hunks, bases)?;
            let is_found = |file: &&SourceFile| original(project, file).as_ref() == Some(&found);
            for file in project.sources.files.iter().filter(is_found) {
                let lines = self.0.entry(file.name.clone()).or_default();
                lines.extend(hunks.iter().flat_map(changed));
            }
        }
        Ok(())
    }
}

fn is_from_git(diff: &str) -> bool {
    diff.lines()
        .any(|line| without_bom(line).starts_with("diff --git "))
}

fn hunks<'a>(patch: &'a FilePatch<str>) -> &'a [Hunk<'a, str>] {
    patch.patch().as_text().map_or(&[], |text| text.hunks())
}

fn unreadable(cause: impl Display) -> Error {
    Error::Input(format!(
        "the diff cannot be read: {cause}; make it with `git diff --no-color` or `diff -u`"
    ))
}

/// The file that holds the new side of these hunks. The path may start with a prefix such as `b/`.
fn locate(path: &Path, hunks: &[Hunk<str>], bases: &[&Path]) -> Result<PathBuf, Error> {
    let forms = [path.to_owned(), path.iter().skip(1).collect()];
    let in_base = |base: &&Path| forms.each_ref().map(|form| base.join(form));
    let candidates = bases.iter().flat_map(in_base);
    let existing: Vec<PathBuf> = candidates.flat_map(|file| file.canonicalize()).collect();
    let holds_hunks = |file: &&PathBuf| {
        let text = String::from_utf8_lossy(&files::read(file).unwrap_or_default()).into_owned();
        let lines: Vec<&str> = text.lines().collect();
        hunks.iter().all(|hunk| {
            let mut new = hunk.lines().iter().filter_map(|line| match line {
                Line::Context(text) | Line::Insert(text) => Some(text.trim_end()),
                Line::Delete(_) => None,
            });
            let start = hunk.new_range().start().saturating_sub(1);
            let mut present = lines.iter().skip(start).map(|line| line.trim_end());
            new.all(|line| present.next() == Some(line))
        })
    };
    existing.iter().find(holds_hunks).cloned().ok_or_else(|| {
        let fault = if existing.is_empty() {
            "does not exist here"
        } else {
            "no longer holds its lines"
        };
        Error::Input(format!(
            "the diff changes {}, which {fault}; make the diff again from the code as it is",
            path.display()
        ))
    })
}

/// The numbers of the lines that a hunk adds, and of the two around each gap that it leaves.
fn changed(hunk: &Hunk<str>) -> Vec<u32> {
    let range = hunk.new_range();
    // An empty range names the line before it.
    let mut next = range.start() as u32 + u32::from(range.is_empty());
    let mut lines = Vec::new();
    let is_context = |line: &Line<str>| matches!(line, Line::Context(_));
    for run in hunk.lines().chunk_by(|a, b| is_context(a) == is_context(b)) {
        let is_kept = |line: &&Line<str>| !matches!(line, Line::Delete(_));
        let kept = run.iter().filter(is_kept).count() as u32;
        if kept == 0 {
            lines.extend([next.saturating_sub(1), next]);
        } else if !is_context(&run[0]) {
            lines.extend(next..next + kept);
        }
        next += kept;
    }
    lines
}

fn original(project: &Project, file: &SourceFile) -> Option<PathBuf> {
    let inside = files::relative(&file.path, &project.workspace);
    project.original.join(inside).canonicalize().ok()
}

/// The commit with which `git diff REVISION...` compares. Of several merge bases, that is the first.
fn merge_base(project: &Project, git: &Git, revision: &str) -> Result<String, Error> {
    let output = git.run(&["merge-base", "--all", "--end-of-options", revision, "HEAD"])?;
    let bases = String::from_utf8_lossy(&output.stdout);
    let Some(base) = bases.lines().next() else {
        if output.status.code() != Some(1) {
            return Err(refusal(&output));
        }
        let is_shallow = ask(git, &["rev-parse", "--is-shallow-repository"])?.trim() == "true";
        let fix = if is_shallow {
            "the clone is shallow, so run `git fetch --unshallow`"
        } else {
            "give --since a revision of this history"
        };
        return Err(Error::Input(format!(
            "`{revision}` and HEAD have no commit in common; {fix}"
        )));
    };
    if bases.lines().count() > 1 {
        project.progress.remark(&format!(
            "`{revision}` and HEAD have several merge bases; using {base}, as git diff does"
        ));
    }
    Ok(base.into())
}

fn ask(git: &Git, arguments: &[&str]) -> Result<String, Error> {
    let output = git.run(arguments)?;
    if output.status.success() {
        Ok(String::from_utf8_lossy(&output.stdout).into())
    } else {
        Err(refusal(&output))
    }
}

fn refusal(output: &Output) -> Error {
    Error::Input(format!(
        "git cannot tell what has changed: {}\nGive --since a revision of the repository that holds the subject.",
        last_lines(&output.stderr)
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(hunk: &str, expected: &[u32]) {
        let text = format!("--- a\n+++ b\n{hunk}");
        let patch = diffy::Patch::from_str(&text).unwrap();
        assert_eq!(changed(&patch.hunks()[0]), expected);
    }

    #[test]
    fn added_and_replaced_lines_are_changed() {
        check("@@ -4,2 +4,4 @@\n a\n+b\n+c\n d\n", &[5, 6]);
        check("@@ -4,3 +4,3 @@\n a\n-b\n+c\n d\n", &[5]);
    }

    #[test]
    fn a_removal_changes_the_lines_around_it() {
        check("@@ -4,3 +4,2 @@\n a\n-b\n c\n", &[4, 5]);
        check("@@ -5,1 +4,0 @@\n-b\n", &[4, 5]);
    }
}
