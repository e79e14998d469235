//! Decides, for a whole subject, whether its shared state is traced and which hooks it gets.

use std::collections::{HashMap, HashSet};

use lab_syntax::{Function, ObservationPoints, Origin, Source, Span, contains, print};
use tracing::debug;

use super::aliases::representatives;
use super::call_graph::CallGraph;
use super::declarations::Declarations;
use super::finding::Finder;
use super::found::{ActionBody, Event, Found, Hook, Target};
use super::place::PlaceKind;
use crate::probes::Probes;

const IN_TEST_CODE: &str = "only tests compile it";
/// The obstacle of a hook that could be in no goal. Nobody is told of it.
const NEEDLESS: &str = "it is in no pair";
const IN_CONST: &str = "it stands in a `const fn`";
const AWAITS: &str = "it awaits within the call of a callback";

/// The fields and statics of a subject, through which data flow is traced.
pub struct SharedState {
    pub(super) declarations: Declarations,
}

impl SharedState {
    /// Reads the declarations of these files, each with its position among all files. Gives `None`
    /// if they store no cell and no callback, unless plain fields are to be traced `always`.
    pub fn of(sources: &[(usize, &Source)], always: bool) -> Option<Self> {
        let declarations = Declarations::of(sources);
        debug!(
            declarations.has_shared_state,
            always, "looked for shared state"
        );
        (always || declarations.has_shared_state).then_some(Self { declarations })
    }

    /// Adds hooks to the functions of all files.
    pub fn add_hooks(&self, files: &mut [Probes]) {
        let (mut functions, mut all) = (Vec::new(), Vec::new());
        for (number, file) in files.iter().enumerate() {
            for probed in &file.functions {
                let (function, flow) = (probed.function, probed.flow);
                let mut found = Found::default();
                if can_have_hooks(function) {
                    found =
                        Finder::new(&self.declarations, number, (function, flow), file.redefined)
                            .find();
                }
                leave_out_obstacles(&mut found, (function, flow), &file.source.text);
                functions.push(function);
                all.push(found);
            }
        }
        self.add_action_functions(&functions, &mut all);
        let paired = keep_paired(&self.declarations, &mut all);
        let graph = CallGraph::new(functions.clone(), &all);
        let reads = Vec::from_iter(all.iter().map(reads_outside_actions));
        let mut all = all.into_iter();
        for (number, file) in files.iter_mut().enumerate() {
            for (probed, mut found) in file.functions.iter_mut().zip(&mut all) {
                follow_calls(&mut found, &graph, &reads, &file.source.text);
                probed.hooks.found = found;
            }
            for (place, declared) in self.declarations.places.iter().enumerate() {
                let is_plain = matches!(declared.kind, PlaceKind::Field { is_plain: true, .. });
                if declared.file == number && is_plain && paired.contains(&declared.name) {
                    file.mentions.marked.push((declared.offset, place));
                }
            }
            let listeners = self.declarations.listener_methods.iter().enumerate();
            for (listener, (_, method)) in listeners.filter(|(_, (own, _))| *own == number) {
                let mark = method.offset.map(|offset| (offset, listener));
                file.listener_calls.marked.extend(mark);
            }
        }
    }

    /// Makes an action of each function that is called back as a whole.
    fn add_action_functions(&self, functions: &[&Function], all: &mut [Found]) {
        let registered = all.iter().flat_map(|found| found.registered.clone());
        let registered = HashSet::<String>::from_iter(registered);
        for (function, found) in functions.iter().zip(all) {
            let name = print(&function.signature.ident);
            let is_action = match function.implements.as_deref() {
                Some("Wake" | "ArcWake") => true,
                Some(of) => {
                    self.declarations.listener_traits.contains(of) || name.starts_with("poll")
                }
                None => registered.contains(&name) && function.signature.constness.is_none(),
            };
            if !is_action || !can_have_hooks(function) {
                continue;
            }
            let action = Some(found.hooks.len());
            let of_hooks = found.hooks.iter_mut().map(|hook| &mut hook.action);
            for inner in of_hooks.chain(found.calls.iter_mut().map(|call| &mut call.action)) {
                *inner = inner.or(action);
            }
            found.hooks.push(Hook {
                event: Event::Action {
                    body: ActionBody::Function(function.inside.start),
                    is_async: function.signature.asyncness.is_some(),
                },
                offset: function.span.start,
                obstacle: None,
                reaches: Vec::new(),
                action,
            });
        }
    }
}

/// Whether a function is an ordinary one, which no macro writes or is given.
fn can_have_hooks(function: &Function) -> bool {
    function.origin == Origin::Function && !function.is_in_macro && !function.is_given_to_macro()
}

/// Whether a hook with this obstacle is worth naming to the user.
pub(super) fn is_loss(obstacle: &str) -> bool {
    obstacle != NEEDLESS && obstacle != IN_TEST_CODE
}

fn leave_out_obstacles(
    found: &mut Found,
    (function, flow): (&Function, &ObservationPoints),
    text: &str,
) {
    for hook in &mut found.hooks {
        if flow
            .test_only
            .iter()
            .any(|span| span.contains(&hook.offset))
        {
            hook.obstacle = Some(IN_TEST_CODE);
        } else if let Event::Dispatch { call, .. } = &hook.event {
            if function.signature.constness.is_some() {
                hook.obstacle = Some(IN_CONST);
            } else if awaits(call, text) {
                hook.obstacle = Some(AWAITS);
            }
        }
    }
}

/// Whether code may be suspended. What the runtime notes of a thread would then outlast it.
fn awaits(span: &Span, text: &str) -> bool {
    lab_syntax::words(&text[span.clone()]).any(|word| word == "await")
}

/// Gives up the accesses to each place that no code writes, as far as its name tells. Returns the
/// names of the other fields.
fn keep_paired(declarations: &Declarations, all: &mut [Found]) -> HashSet<String> {
    let key = |function: usize, target: &Target| match target {
        Target::Field { name, .. } | Target::Replaced { name, .. } => (name.clone(), None),
        Target::Static(number) => (String::new(), Some((usize::MAX, *number))),
        Target::Variable { offset, .. } => (String::new(), Some((function, *offset))),
    };
    let mut is_written = HashMap::<_, bool>::new();
    for (function, found) in all.iter().enumerate() {
        let hooks = found
            .hooks
            .iter()
            .filter(|hook| hook.obstacle.is_none_or(is_loss));
        for access in hooks.filter_map(Hook::access) {
            *is_written.entry(key(function, &access.target)).or_default() |= access.effect.writes;
        }
    }
    let first = representatives(declarations, &*all);
    let key_of = |number: usize| (declarations.places[number].name.clone(), None);
    let written = (0..first.len()).filter(|&number| is_written.get(&key_of(number)) == Some(&true));
    let written = HashSet::<usize>::from_iter(written.map(|number| first[number]));
    for number in (0..first.len()).filter(|&number| written.contains(&first[number])) {
        is_written.insert(key_of(number), true);
    }
    for (function, found) in all.iter_mut().enumerate() {
        for hook in &mut found.hooks {
            let key = hook.access().map(|access| key(function, &access.target));
            if key.is_some_and(|key| is_written.get(&key) != Some(&true)) {
                hook.obstacle = Some(NEEDLESS);
            }
        }
    }
    let written = is_written.into_iter().filter(|(_, is_written)| *is_written);
    written.map(|((name, _), _)| name).collect()
}

fn reads_outside_actions(found: &Found) -> bool {
    let own = found
        .hooks
        .iter()
        .filter(|hook| hook.obstacle.is_none() && hook.action.is_none());
    own.filter_map(Hook::access)
        .any(|access| access.effect.reads)
}

/// Notes what each action may run, and adds a hook to each call that decides on a dispatch and may
/// run a function that `reads` state.
fn follow_calls(found: &mut Found, graph: &CallGraph, reads: &[bool], text: &str) {
    let mut slices = Vec::new();
    for (position, hook) in found.hooks.iter_mut().enumerate() {
        match &hook.event {
            Event::Action { .. } => {
                let calls = found.calls.iter();
                hook.reaches = graph.reach(calls.filter(|call| call.action == Some(position)));
            }
            Event::Dispatch { slice, .. } if hook.obstacle.is_none() => {
                slices.extend(slice.iter().map(|part| (hook.action, part.clone())));
            }
            _ => {}
        }
    }
    for call in &found.calls {
        let holds_call = |(action, part): &(Option<usize>, Span)| {
            *action == call.action && contains(part, &call.span)
        };
        if !slices.iter().any(holds_call) || awaits(&call.span, text) {
            continue;
        }
        let reaches = graph.reach([call]);
        if reaches.iter().any(|&function| reads[function]) {
            found.hooks.push(Hook {
                event: Event::Deciding(call.span.clone()),
                offset: call.span.start,
                action: call.action,
                obstacle: None,
                reaches,
            });
        }
    }
}
