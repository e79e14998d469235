//! Places in a text.

/// A range of byte offsets into a text.
pub type Span = std::ops::Range<usize>;

/// Whether `inner` lies within `outer`. A span contains itself.
pub fn contains(outer: &Span, inner: &Span) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}
