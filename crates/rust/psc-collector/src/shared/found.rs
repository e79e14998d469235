//! What a function does with shared state and callbacks, as far as its syntax tells.

use std::collections::{HashMap, HashSet};

use lab_syntax::Span;

/// The hooks and the calls of one function.
#[derive(Default)]
pub(crate) struct Found {
    /// Of two hooks that wrap one span, the earlier is the outer.
    pub hooks: Vec<Hook>,
    pub calls: Vec<Call>,
    /// The names of the fields that are mentioned and not accessed, by their offsets.
    pub passed: HashMap<usize, String>,
    /// The names of the functions that are handed over as callbacks.
    pub registered: Vec<String>,
    /// The spans of the calls whose results are borrowed at once, as in `&cell.borrow()`.
    pub borrowed: HashSet<Span>,
    /// The names of two fields into which one cell is put.
    pub shared_cells: Vec<(String, String)>,
}

/// Something that the runtime is told of.
pub(crate) struct Hook {
    pub event: Event,
    /// The offset of what the hook is about, such as the name of a field.
    pub offset: usize,
    /// The position of the hook that starts the innermost action around this one.
    pub action: Option<usize>,
    /// Why the hook cannot be inserted, if that is so.
    pub obstacle: Option<&'static str>,
    /// The numbers of the functions that an action or a deciding call may run.
    pub reaches: Vec<usize>,
}

pub(crate) enum Event {
    Access(Access),
    /// A callback starts.
    Action {
        body: ActionBody,
        is_async: bool,
    },
    /// A callback is called. The code that decides on that lies in the spans of `slice`.
    Dispatch {
        call: Span,
        slice: Vec<Span>,
        /// For a call that only has the name of a listener's method, what the compiler must confirm.
        listener: Option<ListenerCall>,
    },
    /// The call in this span helps to decide on a dispatch.
    Deciding(Span),
}

/// A call that may be of a method of a trait which the subject stores as an object.
pub(crate) struct ListenerCall {
    /// The span of the method's name.
    pub name: Span,
    /// The numbers of the methods that it may mean.
    pub methods: Vec<usize>,
}

pub(crate) enum ActionBody {
    Closure(Span),
    /// The statements of a function start at this offset.
    Function(usize),
}

/// A read or a write of a place.
pub(crate) struct Access {
    pub target: Target,
    pub effect: Effect,
    pub address: Address,
    pub wrap: Wrap,
    /// The span of the expression that makes the write, if the access has ended before that.
    pub completed_by: Option<Span>,
    /// A variable and its fields, if the compiler must vouch that naming them calls no `Deref`.
    pub deref_check: Option<(String, Vec<String>)>,
    /// The span of the innermost statement or condition around the access.
    pub statement: Span,
}

/// The place of an access.
#[derive(Clone)]
pub(crate) enum Target {
    /// The field whose name stands at this offset. The compiler tells which struct it belongs to.
    /// The declarations may give its number too.
    Field {
        name: String,
        offset: usize,
        declared: Option<usize>,
    },
    /// A field that is not named, as its whole struct is replaced.
    Replaced { name: String, number: usize },
    /// The static with this number.
    Static(usize),
    /// A variable that holds a cell, and is declared at this offset.
    Variable { name: String, offset: usize },
}

/// What an access does to its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Effect {
    pub reads: bool,
    pub writes: bool,
    /// Whether the place has its new value once the access is over, as no borrow is handed out.
    pub is_complete: bool,
    /// Whether the access may wait for a lock, and so reads only when it is over.
    pub waits: bool,
}

/// How the runtime tells one instance of a place from another.
pub(crate) enum Address {
    /// By the address of the place that this code names.
    Plain(String),
    /// By the address of the cell that the place which this code names holds or points to.
    Cell(String),
    /// By the number of a static.
    Static {
        number: usize,
        is_thread_local: bool,
    },
}

/// The expression that an access is inserted around.
#[derive(Clone)]
pub(crate) enum Wrap {
    /// An expression that gives a value, and names the place by a variable.
    Value(Span),
    /// An expression that must stay a place, such as what a `match` tests.
    Place { span: Span, is_mutable: bool },
    /// A value, such as a call's result, that has the field. The address starts at [`BOUND`].
    Owner(Span),
    /// An element of a collection that has the field. The address starts at [`BOUND`].
    Element { span: Span, is_mutable: bool },
}

/// The obstacle of a mention of a place that no hook can stand at.
pub(crate) const NOT_AN_EXPRESSION: &str =
    "it stands in a pattern, or in the input or a rule of a macro";

/// The variable that holds the owner of a field, which must be evaluated only once.
pub(crate) const BOUND: &str = "__lab_owner";

/// A call of a function or a method by its name.
pub(crate) struct Call {
    pub span: Span,
    pub name: String,
    /// The name of the type that the function belongs to, if the syntax tells it.
    pub owner: Option<String>,
    pub is_method: bool,
    /// How many arguments the call has, with its receiver.
    pub arguments: usize,
    /// The position of the hook that starts the innermost action around the call.
    pub action: Option<usize>,
}

impl Effect {
    pub const READ: Self = Self {
        reads: true,
        writes: false,
        is_complete: false,
        waits: false,
    };
    /// Reads the place, and hands out a borrow through which it may change.
    pub const LEND: Self = Self {
        writes: true,
        ..Self::READ
    };
    pub const UPDATE: Self = Self {
        is_complete: true,
        ..Self::LEND
    };
    pub const OVERWRITE: Self = Self {
        reads: false,
        ..Self::UPDATE
    };
}

impl Target {
    pub fn field_name(&self) -> Option<&str> {
        match self {
            Self::Field { name, .. } | Self::Replaced { name, .. } => Some(name),
            Self::Static(_) | Self::Variable { .. } => None,
        }
    }
}

impl Hook {
    pub fn access(&self) -> Option<&Access> {
        match &self.event {
            Event::Access(access) => Some(access),
            _ => None,
        }
    }
}
