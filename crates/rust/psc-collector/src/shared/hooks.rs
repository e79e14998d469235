//! Writes the hooks of one function, with no change to evaluation, moves or the life of temporaries.
//!
//! A hook is the first argument of a function that passes its second on. A block would end the
//! temporaries in it, and hide the type that the code around it expects.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use lab_runtime::access;
use lab_syntax::{Edits, Span, Text};

use super::found::{Access, ActionBody, Address, BOUND, Event, Found, Wrap};
use crate::field_checks::deref_check;

const REJECTED: &str = "it does not compile with tracing";

/// The hooks of one function. One that is withdrawn keeps its slot.
#[derive(Default)]
pub(crate) struct Hooks {
    pub(super) found: Found,
    /// How often the hooks have been placed.
    renderings: usize,
    /// For each hook that has been spared, the rendering in which it first drew an error.
    spared: HashMap<usize, usize>,
}

impl Hooks {
    pub fn slots(&self) -> u32 {
        self.found.hooks.len() as u32
    }

    pub fn withdraw(&mut self, position: usize) {
        self.found.hooks[position].obstacle = Some(REJECTED);
    }

    /// Gives a hook that has drawn an error one more rendering. False if it has had that.
    pub fn spare(&mut self, position: usize) -> bool {
        *self.spared.entry(position).or_insert(self.renderings) == self.renderings
    }

    /// Withdraws every hook. False if none was left.
    pub fn withdraw_all(&mut self) -> bool {
        let mut had_any = false;
        for hook in &mut self.found.hooks {
            had_any |= hook.obstacle.is_none();
            hook.obstacle.get_or_insert(REJECTED);
        }
        had_any
    }

    /// Inserts the hooks, numbered from `first_slot`. `tag` labels inserted text by the position of
    /// its hook, and by whether it is a check that never runs.
    pub fn place<T>(
        &mut self,
        edits: &mut Edits<T>,
        first_slot: u32,
        tag: impl Fn(usize, bool) -> T,
    ) {
        self.renderings += 1;
        for (position, hook) in self.found.hooks.iter().enumerate() {
            if hook.obstacle.is_some() {
                continue;
            }
            let slot = first_slot + position as u32;
            let call = |name: &str| Text::from(format!("::__lab::shared::{name}({slot})"));
            let (span, before, after) = match &hook.event {
                Event::Access(access) => {
                    let check = access.deref_check.as_ref();
                    let check = check.map(|(root, fields)| {
                        Text::tagged(deref_check(root, fields), tag(position, true))
                    });
                    if let Some(span) = &access.completed_by {
                        let (span, before, after) =
                            self.passing(span, "sealing", slot.to_string().into());
                        let [before, after] =
                            [before, after].map(|text| Text::tagged(text, tag(position, false)));
                        edits.wrap(&span, before, after);
                    }
                    self.around_access(access, begin(access, slot, check))
                }
                Event::Dispatch { call: span, .. } => {
                    self.passing(span, "within", call("dispatch"))
                }
                Event::Deciding(span) => self.passing(span, "within", call("deciding")),
                Event::Action { body, is_async } => {
                    // An async action may go on in another thread, so only its start is noted.
                    let binding = if *is_async {
                        " let _ = "
                    } else {
                        " let __lab_action = "
                    };
                    let statement = Text::from(binding).and(call("action")).and("; ");
                    match body {
                        ActionBody::Closure(span) => (
                            span.clone(),
                            Text::from("{").and(statement).and("("),
                            ") }".into(),
                        ),
                        ActionBody::Function(offset) => {
                            edits.insert(*offset, Text::tagged(statement, tag(position, false)));
                            continue;
                        }
                    }
                }
            };
            let [before, after] =
                [before, after].map(|text| Text::tagged(text, tag(position, false)));
            edits.wrap(&span, before, after);
        }
    }

    /// The span to wrap for an access, and the text before and after it.
    fn around_access<T>(&self, access: &Access, begin: Text<T>) -> (Span, Text<T>, Text<T>) {
        let borrow = |is_mutable: &bool| if *is_mutable { "&mut " } else { "&" };
        let arm = |begin| {
            Text::from(format!(") {{ {BOUND} => ::__lab::shared::then("))
                .and(begin)
                .and(format!(", {BOUND}) }})"))
        };
        match &access.wrap {
            Wrap::Value(span) => self.passing(span, "then", begin),
            Wrap::Place { span, is_mutable } => {
                let before = Text::from("(*::__lab::shared::then(").and(begin);
                (
                    span.clone(),
                    before.and(format!(", {}", borrow(is_mutable))),
                    "))".into(),
                )
            }
            Wrap::Owner(span) => (span.clone(), "(match (".into(), arm(begin)),
            Wrap::Element { span, is_mutable } => (
                span.clone(),
                format!("(*match ({}", borrow(is_mutable)).into(),
                arm(begin),
            ),
        }
    }

    /// Passes the value in a span through a function of the runtime, after this first argument.
    fn passing<T>(&self, span: &Span, function: &str, first: Text<T>) -> (Span, Text<T>, Text<T>) {
        // Under `&`, the expected type may be that of the value's `Deref`. A tuple hides it.
        let is_borrowed = self.found.borrowed.contains(span);
        let (open, close) = if is_borrowed {
            ("(", "),).0 ")
        } else {
            ("", ")")
        };
        let before = Text::from(format!("{open} ::__lab::shared::{function}("));
        (span.clone(), before.and(first).and(", "), close.into())
    }
}

/// The call that tells the runtime that an access begins.
fn begin<T>(access: &Access, slot: u32, check: Option<Text<T>>) -> Text<T> {
    let (effect, mut code) = (access.effect, u64::from(slot) << access::FLAG_BITS);
    let has_bytes = !matches!(access.address, Address::Static { .. });
    let ends_last = matches!(access.wrap, Wrap::Value(_));
    for (flag, is_set) in [
        (access::READS_FIRST, effect.reads && !effect.waits),
        (access::READS_LAST, effect.reads && effect.waits),
        (access::WRITES, effect.writes),
        (access::SEALS, effect.is_complete && has_bytes && ends_last),
    ] {
        code |= flag * u64::from(is_set);
    }
    if let Some(name) = access.target.field_name().filter(|_| !effect.waits) {
        code |= name_bits(name);
    }
    let code = match check {
        Some(check) => Text::from("{ ").and(check).and(format!("{code} }}")),
        None => code.to_string().into(),
    };
    let (function, place) = match &access.address {
        Address::Plain(place) => ("field", format!("&raw const {place}")),
        Address::Cell(place) => ("cell", format!("&{place}")),
        Address::Static {
            number,
            is_thread_local,
        } => ("global", format!("{number}, {is_thread_local}")),
    };
    Text::from(format!("::__lab::shared::{function}("))
        .and(code)
        .and(format!(", {place})"))
}

/// The part of an access's code that stands for the name of its field. It is never 0.
fn name_bits(name: &str) -> u64 {
    let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(name);
    hash & access::NAME | 1 << access::NAME.trailing_zeros()
}
