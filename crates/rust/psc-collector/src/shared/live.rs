//! The hooks that a successful build holds, each with its place, and those that it lacks.

use std::collections::{BTreeSet, HashSet};

use lab_model::{Omission, Omitted};
use lab_syntax::{InputState, Source, Span, contains};

use super::aliases::representatives;
use super::declarations::Declarations;
use super::found::{Address, Event, Hook, NOT_AN_EXPRESSION, Target};
use super::plan::is_loss;
use crate::probes::Probes;

const UNPROBED: &str = "its function does not compile with probes";
const SEEN_BY_MACRO: &str = "a macro sees its struct, so only uses through a typed variable count";

/// A place with goals.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum PlaceKey {
    /// The field or the static with this number.
    Declared(usize),
    /// A variable, by the number of its function, its offset and its name.
    Variable(usize, usize, String),
}

/// A hook that is compiled into the build.
pub(super) struct LiveHook<'a> {
    pub hook: &'a Hook,
    pub slot: u32,
    pub file: &'a str,
    pub source: &'a Source,
    /// The number of the hook's function, through all files, and its name.
    pub function: usize,
    pub function_name: &'a str,
    /// The place of an access, unless it turned out to be a field of another crate.
    /// Fields that may point to one cell have one place.
    pub place: Option<PlaceKey>,
    /// The name of the field, the static or the variable that an access names.
    pub label: String,
}

/// What has become of the hooks of a subject.
#[derive(Default)]
pub(super) struct Census<'a> {
    pub live: Vec<LiveHook<'a>>,
    /// What is not traced. It is worth naming if it has no place, or if its place is written.
    lost: Vec<(Option<PlaceKey>, Omission)>,
    written: HashSet<PlaceKey>,
    /// The numbers of the listeners' methods whose calls the compiler has told.
    marked_listeners: HashSet<usize>,
}

impl<'a> Census<'a> {
    pub fn of(declarations: &Declarations, files: &[(&'a str, &'a Probes<'a>)]) -> Self {
        let marked = files.iter().flat_map(|(_, probes)| &probes.mentions.marked);
        let marked = HashSet::<usize>::from_iter(marked.map(|(_, field)| *field));
        let listeners = files
            .iter()
            .flat_map(|(_, probes)| &probes.listener_calls.marked);
        let mut this = Self {
            marked_listeners: listeners.map(|(_, method)| *method).collect(),
            ..Self::default()
        };
        let mut function = 0;
        for &file in files {
            for index in 0..file.1.functions.len() {
                this.add_function(declarations, &marked, file, (index, function));
                function += 1;
            }
        }
        for (number, place) in declarations.places.iter().enumerate() {
            if place.owner().is_some() && !marked.contains(&number) {
                let (file, probes) = files[place.file];
                let omission = Omission::new(Omitted::Access, place.label(), SEEN_BY_MACRO);
                let omission = omission.at(file, probes.source.line(place.offset), 1);
                this.lost.push((Some(PlaceKey::Declared(number)), omission));
            }
        }
        let functions = files.iter().flat_map(|(_, probes)| &probes.functions);
        let first = representatives(declarations, functions.map(|probed| &probed.hooks.found));
        for live in &mut this.live {
            if let Some(PlaceKey::Declared(number)) = &mut live.place {
                *number = first[*number];
            }
        }
        this
    }

    /// The accesses, actions and dispatches that could be in a goal, and are not traced.
    pub fn omissions(&self) -> BTreeSet<Omission> {
        let matters = |place: &Option<PlaceKey>| {
            place
                .as_ref()
                .is_none_or(|place| self.written.contains(place))
        };
        let lost = self.lost.iter().filter(|(place, _)| matters(place));
        lost.map(|(_, omission)| omission.clone()).collect()
    }

    /// Whether a seeming dispatch calls another method with the name of a listener's, such as `len`.
    fn calls_namesake(&self, hook: &Hook, probes: &Probes) -> bool {
        let Event::Dispatch {
            listener: Some(call),
            ..
        } = &hook.event
        else {
            return false;
        };
        let mut methods = call.methods.iter();
        methods.all(|method| self.marked_listeners.contains(method))
            && probes.listener_calls.within(&call.name).is_empty()
    }

    /// Adds the function at `index` in its file, which has this number through all files.
    fn add_function(
        &mut self,
        declarations: &Declarations,
        marked: &HashSet<usize>,
        (file, probes): (&'a str, &'a Probes<'a>),
        (index, function): (usize, usize),
    ) {
        let (probed, source) = (&probes.functions[index], probes.source);
        let (found, whole) = (&probed.hooks.found, &probed.function.span);
        let mut mentions = probes.mentions.within(whole);
        let inner = source.functions.iter().map(|other| &other.span);
        let inner = Vec::from_iter(inner.filter(|span| *span != whole && contains(whole, span)));
        let is_foreign = |span: &Span| {
            inner
                .iter()
                .copied()
                .chain(&probed.flow.test_only)
                .any(|other| contains(other, span))
        };
        mentions.retain(|(span, _)| !is_foreign(span));
        let mention = |offset: usize, name: &str| {
            // The mention in a struct literal starts with the name, and any other ends with it.
            mentions.iter().position(|(span, field)| {
                let is_in_literal = found.passed.contains_key(&span.start);
                let rest = source.text.get(offset + name.len()..span.end);
                let is_at_end = rest.is_some_and(|rest| {
                    rest.chars().all(|sign| sign == ')' || sign.is_whitespace())
                });
                let is_there = if is_in_literal {
                    span.start == offset
                } else {
                    span.start < offset && is_at_end
                };
                is_there && declarations.places[*field].name == name
            })
        };
        let passed = found.passed.iter();
        let mut explained =
            HashSet::<usize>::from_iter(passed.filter_map(|(offset, name)| mention(*offset, name)));
        let label = |place: &PlaceKey| place.label(declarations);
        let is_probed = probed.level.lines && probed.inputs.of_body() == InputState::Open;
        for (slot, hook) in (probed.first_hook()..).zip(&found.hooks) {
            if self.calls_namesake(hook, probes) {
                continue;
            }
            let span = hook.offset..hook.offset + 1;
            let place = hook.access().and_then(|access| match &access.target {
                Target::Field {
                    name,
                    offset,
                    declared,
                } => {
                    let position = mention(*offset, name);
                    explained.extend(position);
                    let unmarked = declared.filter(|field| !marked.contains(field));
                    let field = position.map(|position| mentions[position].1).or(unmarked)?;
                    // A field may share its name with a cell, and then be taken for one, or not.
                    let is_cell = declarations.is_cell(&declarations.places[field].content.name);
                    let is_misread = is_cell && matches!(access.address, Address::Plain(_));
                    (!is_misread || !access.effect.reads).then_some(PlaceKey::Declared(field))
                }
                Target::Replaced { number, .. } | Target::Static(number) => {
                    Some(PlaceKey::Declared(*number))
                }
                Target::Variable { name, offset } => {
                    Some(PlaceKey::Variable(function, *offset, name.clone()))
                }
            });
            let is_compiled = !is_probed || probes.markers.is_compiled(index, probed.flow, &span);
            let obstacle = hook.obstacle.or((!is_probed).then_some(UNPROBED));
            if !is_compiled || obstacle.is_some_and(|obstacle| !is_loss(obstacle)) {
                continue;
            }
            if hook.access().is_some_and(|access| access.effect.writes) {
                self.written.extend(place.clone());
            }
            let function_name = &probed.function.name;
            match obstacle {
                None => self.live.push(LiveHook {
                    hook,
                    slot,
                    file,
                    source,
                    function,
                    function_name,
                    label: place.as_ref().map(label).unwrap_or_default(),
                    place,
                }),
                Some(_) if hook.access().is_some() && place.is_none() => {}
                Some(reason) => {
                    let name = place.as_ref().map_or(function_name.clone(), label);
                    let omission = Omission::new(Omitted::Access, name, reason);
                    self.lost
                        .push((place, omission.at(file, source.line(hook.offset), 1)));
                }
            }
        }
        for (position, (span, field)) in mentions.iter().enumerate() {
            if !explained.contains(&position) {
                let place = PlaceKey::Declared(*field);
                let omission = Omission::new(Omitted::Access, label(&place), NOT_AN_EXPRESSION);
                self.lost
                    .push((Some(place), omission.at(file, source.line(span.end), 1)));
            }
        }
    }
}

impl PlaceKey {
    pub fn label(&self, declarations: &Declarations) -> String {
        match self {
            Self::Declared(number) => declarations.places[*number].label(),
            Self::Variable(.., name) => name.clone(),
        }
    }
}

impl LiveHook<'_> {
    pub fn line(&self) -> u32 {
        self.source.line(self.hook.offset)
    }

    pub fn reads(&self) -> bool {
        self.hook.access().is_some_and(|access| access.effect.reads)
    }

    pub fn writes(&self) -> bool {
        self.hook
            .access()
            .is_some_and(|access| access.effect.writes)
    }
}
