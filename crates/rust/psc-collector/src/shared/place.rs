//! A field or a static, as its declaration describes it.

/// A field of a struct, or a static.
pub(super) struct Place {
    pub name: String,
    pub kind: PlaceKind,
    /// The position of the file among those of the subject.
    pub file: usize,
    pub offset: usize,
    pub content: Content,
    /// Whether a cell lies anywhere in the type, as in `Vec<AtomicU8>`.
    pub holds_cell: bool,
    /// The text of the type, if that points to a cell.
    pub cell_pointer: Option<String>,
}

#[derive(PartialEq, Eq)]
pub(super) enum PlaceKind {
    /// A field of the struct with this name, to which an attribute may be added if it `is_plain`.
    Field {
        owner: String,
        is_plain: bool,
    },
    Static {
        is_thread_local: bool,
    },
}

/// The outermost part of a type that is no pointer.
#[derive(Clone, Default)]
pub(super) struct Content {
    /// The name of that part, which is empty for a tuple, a type parameter and the like.
    pub name: String,
    pub is_behind_pointer: bool,
}

impl Place {
    /// The name of the struct, if the place is a field.
    pub fn owner(&self) -> Option<&str> {
        match &self.kind {
            PlaceKind::Field { owner, .. } => Some(owner),
            PlaceKind::Static { .. } => None,
        }
    }

    /// The name of the place in reports, such as `Account.balance`.
    pub fn label(&self) -> String {
        match &self.kind {
            PlaceKind::Field { owner, .. } => format!("{owner}.{}", self.name),
            PlaceKind::Static { .. } => self.name.clone(),
        }
    }
}
