//! Edits of a text at byte offsets, and the way back from the result to what was inserted.

use std::cmp::Reverse;

use crate::span::{Span, contains};

/// Text to insert. Parts of it carry tags, by which a compiler's error is traced to its cause.
pub struct Text<T> {
    text: String,
    tags: Vec<(Span, T)>,
}

/// Changes to one text. Wrapped spans must nest or lie apart.
pub struct Edits<T> {
    pieces: Vec<Piece<T>>,
}

/// A text with its edits applied, which can map its spans back to the original.
pub struct Rendered<T> {
    /// The edited text.
    pub text: String,
    tags: Vec<(Span, T)>,
    /// Each stretch that was kept: its start in the edited text, and its span in the original.
    kept: Vec<(usize, Span)>,
}

struct Piece<T> {
    /// The span of the original text that this edit replaces, which is empty for an insertion.
    span: Span,
    order: Order,
    text: Text<T>,
}

/// The order of edits at one offset. The first number is the length of the wrapped span.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Order {
    Close(usize, Reverse<usize>),
    Insert,
    Open(Reverse<usize>),
    Replace,
}

impl<T> Text<T> {
    /// Labels a whole text with `tag`, to trace compiler errors to it. Tags on its parts stay.
    pub fn tagged(text: impl Into<Self>, tag: T) -> Self {
        let mut tagged = text.into();
        tagged.tags.push((0..tagged.text.len(), tag));
        tagged
    }

    /// Appends another text, with its tags.
    #[must_use]
    pub fn and(mut self, more: impl Into<Self>) -> Self {
        let (more, start) = (more.into(), self.text.len());
        let shift = |(span, tag): (Span, T)| (start + span.start..start + span.end, tag);
        self.tags.extend(more.tags.into_iter().map(shift));
        self.text += &more.text;
        self
    }
}

impl<T> From<String> for Text<T> {
    fn from(text: String) -> Self {
        let tags = Vec::new();
        Self { text, tags }
    }
}

impl<T> From<&str> for Text<T> {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl<T> Default for Edits<T> {
    fn default() -> Self {
        Self { pieces: Vec::new() }
    }
}

impl<T> Edits<T> {
    /// Inserts text at an offset, outside whatever is wrapped there and after earlier insertions.
    pub fn insert(&mut self, offset: usize, text: impl Into<Text<T>>) {
        self.push(offset..offset, Order::Insert, text.into());
    }

    /// Surrounds a span. Of two wrappers of one span, the earlier is the outer.
    pub fn wrap(&mut self, span: &Span, before: impl Into<Text<T>>, after: impl Into<Text<T>>) {
        let close = Order::Close(span.len(), Reverse(self.pieces.len()));
        let open = Order::Open(Reverse(span.len()));
        self.push(span.start..span.start, open, before.into());
        self.push(span.end..span.end, close, after.into());
    }

    /// Replaces a span, and drops the edits strictly inside it.
    pub fn replace(&mut self, span: &Span, text: impl Into<Text<T>>) {
        self.push(span.clone(), Order::Replace, text.into());
    }

    /// How many edits there are so far, for [`Self::drop_within`].
    pub fn count(&self) -> usize {
        self.pieces.len()
    }

    /// Takes back the edits in these spans and at their ends, apart from the first `kept` edits.
    pub fn drop_within(&mut self, kept: usize, spans: &[Span]) {
        let is_within = |piece: &mut Piece<T>| spans.iter().any(|span| contains(span, &piece.span));
        self.pieces.extract_if(kept.., is_within).for_each(drop);
    }

    /// Applies the edits to the part `within` of the original text. All must lie in that part.
    pub fn apply(mut self, original: &str, within: Span) -> Rendered<T> {
        let pieces = &mut self.pieces;
        pieces.sort_by(|a, b| (a.span.start, &a.order).cmp(&(b.span.start, &b.order)));
        let mut output = Text::from("");
        let mut kept = Vec::new();
        let mut done = within.start;
        self.insert(within.end, "");
        for piece in self.pieces {
            if piece.span.start >= done {
                kept.push((output.text.len(), done..piece.span.start));
                output.text += &original[done..piece.span.start];
                output = output.and(piece.text);
                done = piece.span.end;
            }
        }
        Rendered {
            text: output.text,
            tags: output.tags,
            kept,
        }
    }

    fn push(&mut self, span: Span, order: Order, text: Text<T>) {
        self.pieces.push(Piece { span, order, text });
    }
}

impl<T> Default for Rendered<T> {
    fn default() -> Self {
        Edits::default().apply("", 0..0)
    }
}

impl<T> Rendered<T> {
    /// The tag of the smallest tagged part that holds this span of the edited text.
    pub fn tag_at(&self, span: &Span) -> Option<&T> {
        let around = self.tags.iter().filter(|(part, _)| contains(part, span));
        around
            .min_by_key(|(part, _)| part.len())
            .map(|(_, tag)| tag)
    }

    /// Maps a span of the edited text back to the original. Inserted text shrinks to its offset.
    pub fn original(&self, span: &Span) -> Span {
        let offset = |offset: usize| {
            let after = self.kept.partition_point(|(start, _)| *start <= offset);
            let (start, kept) = &self.kept[after - 1];
            kept.end.min(kept.start + (offset - start))
        };
        offset(span.start)..offset(span.end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edits_at_one_offset_nest() {
        let mut edits = Edits::<()>::default();
        edits.wrap(&(0..1), "(", ")");
        edits.wrap(&(0..3), "[", "]");
        edits.wrap(&(0..3), "{", "}");
        edits.wrap(&(2..3), "<", ">");
        edits.replace(&(1..2), "-");
        edits.insert(0, "1;");
        edits.insert(0, "2;");
        edits.insert(3, ";3");
        assert_eq!(edits.apply("a+b", 0..3).text, "1;2;[{(a)-<b>}];3");
    }

    #[test]
    fn a_span_of_the_result_leads_to_its_tag_and_its_origin() {
        let mut edits = Edits::default();
        let call = Text::from("f(").and(Text::tagged("x", "read")).and(");");
        edits.insert(2, Text::tagged(call, "probe"));
        let rendered = edits.apply("a;b;", 0..4);
        assert_eq!(rendered.text, "a;f(x);b;");
        assert_eq!(rendered.tag_at(&(4..5)), Some(&"read"));
        assert_eq!(rendered.tag_at(&(2..5)), Some(&"probe"));
        assert_eq!(rendered.tag_at(&(7..8)), None);
        assert_eq!(rendered.original(&(4..8)), 2..3);
    }
}
