//! One edit as a unified diff. A general diff would compare the whole file for each mutant.

use std::ops::Range;

use lab_mutant_generator::padded;

const CONTEXT_LINES: usize = 3;

/// The one hunk that puts `replacement` in the place of `span`, which starts on `line` of the text.
pub(super) fn hunk(text: &str, span: &Range<usize>, line: u32, replacement: &str) -> String {
    let start = text[..span.start].rfind('\n').map_or(0, |at| at + 1);
    let end = text[span.end..]
        .find('\n')
        .map_or(text.len(), |at| span.end + at + 1);
    let replacement = padded(text, span, replacement);
    let edited = [&text[start..span.start], &replacement, &text[span.end..end]].concat();

    let mut above = Vec::from_iter(
        text[..start]
            .split_inclusive('\n')
            .rev()
            .take(CONTEXT_LINES),
    );
    above.reverse();
    let below = Vec::from_iter(text[end..].split_inclusive('\n').take(CONTEXT_LINES));
    let [old, new] =
        [&text[start..end], &edited].map(|part| Vec::from_iter(part.split_inclusive('\n')));
    let (first, context) = (line as usize - above.len(), above.len() + below.len());
    let mut hunk = format!(
        "@@ -{first},{} +{first},{} @@\n",
        context + old.len(),
        context + new.len()
    );
    for (sign, lines) in [(' ', above), ('-', old), ('+', new), (' ', below)] {
        for line in lines {
            hunk += &format!("{sign}{line}");
            if !line.ends_with('\n') {
                hunk += "\n\\ No newline at end of file\n";
            }
        }
    }
    hunk
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_edit_of_a_text_applies_as_a_patch() {
        let text = "a b\nc\n\nd e\nf\ng\nh\ni j";
        for start in 0..text.len() {
            for end in start + 1..=text.len() {
                let line = text[..start].matches('\n').count() as u32 + 1;
                let diff = format!("--- a\n+++ b\n{}", hunk(text, &(start..end), line, "()"));
                let patched = diffy::apply(text, &diffy::Patch::from_str(&diff).unwrap());
                assert_eq!(
                    patched.unwrap(),
                    [&text[..start], "()", &text[end..]].concat()
                );
            }
        }
    }
}
