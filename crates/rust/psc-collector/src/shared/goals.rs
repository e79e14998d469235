//! The goals of the criteria of shared state, and how what hooks log maps to them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use lab_model::{Observations, Observed, Omission, Omitted, Site, kind};
use lab_runtime::access::{self, Reading};

use super::declarations::Declarations;
use super::found::{ActionBody, Event};
use super::goal_list::{Draft, GoalList};
use super::live::{Census, LiveHook, PlaceKey};
use super::plan::SharedState;
use crate::article::with_article;
use crate::marks::program::Program;
use crate::probes::Probes;

/// The most pairs of a write and a read that one place may have.
const MAX_PAIRS: usize = 10_000;
const TOO_MANY_PAIRS: &str = "it has more than 10,000 pairs of a write and a read";
const TOO_MANY_PLACES: &str = "a test writes more objects than can be traced";

/// The goals of shared state in a build, and those that each test meets.
pub struct SharedGoals {
    /// What is not traced.
    pub omissions: Vec<Omission>,
    slots: Vec<u32>,
    uses: GoalList,
    situations: GoalList,
    situation_defs: GoalList,
    action_uses: GoalList,
    /// For the slot of each read or deciding call, the slots of the dispatches that it decides on.
    decides_on: HashMap<u32, Vec<u32>>,
    accesses: Observations,
}

/// The live hooks of a subject, sorted for the questions that goals ask.
struct Index<'a> {
    /// The accesses of each place that has pairs.
    places: BTreeMap<&'a PlaceKey, Vec<&'a LiveHook<'a>>>,
    of_functions: HashMap<usize, Vec<&'a LiveHook<'a>>>,
}

impl SharedGoals {
    /// Lists the goals, once the build has succeeded. Each file comes with its name in reports.
    pub fn of<'a>(state: &SharedState, files: &[(&'a str, &'a Probes<'a>)]) -> Self {
        let census = Census::of(&state.declarations, files);
        let mut omissions = Vec::from_iter(census.omissions());
        let index = Index::of(&state.declarations, &census.live, &mut omissions);
        let (uses, action_uses) = index.pairs(&census.live);
        let (mut situations, mut situation_defs) = (Draft::default(), Draft::default());
        let mut decides_on = HashMap::<_, Vec<_>>::new();
        for live in &census.live {
            let name = live.function_name;
            let phrase = match &live.hook.event {
                Event::Action {
                    body: ActionBody::Closure(_),
                    ..
                } => format!("has the closure in `{name}` called back"),
                Event::Action { .. } => format!("has `{name}` called back"),
                Event::Dispatch { .. } => format!("has `{name}` call this callback"),
                Event::Access(_) | Event::Deciding(_) => continue,
            };
            situations.add((live.slot, 0), live, phrase);
            let mut context = BTreeSet::new();
            for part in index.deciding_on(live) {
                decides_on.entry(part.slot).or_default().push(live.slot);
                let reads = index
                    .run_by(part)
                    .chain([part])
                    .filter(|inner| inner.reads());
                context.extend(reads.filter_map(|read| read.place.as_ref()));
            }
            let accesses = context
                .into_iter()
                .filter_map(|place| index.places.get(place));
            for write in accesses.flatten().filter(|access| access.writes()) {
                let phrase = format!(
                    "decides on this callback of `{name}` by {}",
                    written(write, live)
                );
                situation_defs.add((write.slot, live.slot), live, phrase);
            }
        }
        Self {
            slots: census.live.iter().map(|live| live.slot).collect(),
            uses: uses.finish(),
            situations: situations.finish(),
            situation_defs: situation_defs.finish(),
            action_uses: action_uses.finish(),
            accesses: index.statements(),
            decides_on,
            omissions,
        }
    }

    /// Has the hooks log what they see.
    pub fn add_to(&self, program: &mut Program) {
        for &slot in &self.slots {
            program.add_hook(slot);
        }
    }

    /// Adds the next test, by the slot and the value of each entry that its hooks have logged.
    pub fn add_test(&mut self, name: &str, logged: &[(u32, u64)]) {
        let [
            mut uses,
            mut situations,
            mut situation_defs,
            mut action_uses,
        ] = [const { Vec::new() }; 4];
        let mut has_overflowed = false;
        for &(slot, value) in logged {
            if value == access::OVERFLOW {
                has_overflowed = true;
            } else if let Some(reading) = Reading::from_value(value) {
                uses.push((reading.writer, slot));
                if reading.is_across_actions {
                    action_uses.push((reading.writer, slot));
                }
                let parts = reading.deciding.into_iter().chain([slot]);
                let dispatches = parts
                    .filter_map(|part| self.decides_on.get(&part))
                    .flatten();
                situation_defs.extend(dispatches.map(|&dispatch| (reading.writer, dispatch)));
            } else {
                situations.push((slot, 0));
            }
        }
        if has_overflowed {
            self.omissions
                .push(Omission::new(Omitted::Access, name, TOO_MANY_PLACES));
        }
        self.uses.add_test(&uses);
        self.situations.add_test(&situations);
        self.situation_defs.add_test(&situation_defs);
        self.action_uses.add_test(&action_uses);
        self.accesses.add_test(Vec::new());
    }

    /// Returns each kind of observation that has a site.
    pub fn into_observed(self) -> Observed {
        let all = [
            (kind::STATE_USES, self.uses.observations),
            (kind::SITUATIONS, self.situations.observations),
            (kind::SITUATION_DEFS, self.situation_defs.observations),
            (kind::ACTION_USES, self.action_uses.observations),
            (kind::ACCESSES, self.accesses),
        ];
        let present = all
            .into_iter()
            .filter(|(_, observations)| !observations.sites.is_empty());
        present
            .map(|(kind, observations)| (kind.into(), observations))
            .collect()
    }
}

impl<'a> Index<'a> {
    fn of(
        declarations: &'a Declarations,
        all: &'a [LiveHook<'a>],
        omissions: &mut Vec<Omission>,
    ) -> Self {
        let (mut places, mut of_functions) =
            (BTreeMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for live in all {
            of_functions.entry(live.function).or_default().push(live);
            if let Some(place) = &live.place {
                places.entry(place).or_default().push(live);
            }
        }
        places.retain(|place: &&PlaceKey, accesses: &mut Vec<&LiveHook>| {
            let reads = accesses.iter().filter(|access| access.reads()).count();
            let pairs = reads * accesses.iter().filter(|access| access.writes()).count();
            if pairs > MAX_PAIRS {
                let omission =
                    Omission::new(Omitted::Access, place.label(declarations), TOO_MANY_PAIRS);
                omissions.push(Omission {
                    amount: accesses.len() as u32,
                    ..omission
                });
            }
            (1..=MAX_PAIRS).contains(&pairs)
        });
        Self {
            places,
            of_functions,
        }
    }

    /// All pairs of a write and a read of one place, and those that two actions may make.
    fn pairs(&self, all: &'a [LiveHook<'a>]) -> (Draft<'a>, Draft<'a>) {
        // Two actions that may run an access are enough to tell that one differs from any other.
        let mut actions = HashMap::<u32, Vec<u32>>::new();
        for action in all {
            if !matches!(
                action.hook.event,
                Event::Action {
                    is_async: false,
                    ..
                }
            ) {
                continue;
            }
            let siblings = self.of_functions[&action.function].iter().copied();
            let own = siblings.filter(|live| live.hook.action == action.hook.action);
            for live in own.chain(self.run_by(action)) {
                let known = actions.entry(live.slot).or_default();
                if known.len() < 2 && !known.contains(&action.slot) {
                    known.push(action.slot);
                }
            }
        }
        let (mut uses, mut action_uses) = (Draft::default(), Draft::default());
        for accesses in self.places.values() {
            for read in accesses.iter().filter(|access| access.reads()) {
                for write in accesses.iter().filter(|access| access.writes()) {
                    let (key, written) = ((write.slot, read.slot), written(write, read));
                    uses.add(key, read, format!("reads {written}"));
                    if let Some((one, other)) =
                        actions.get(&write.slot).zip(actions.get(&read.slot))
                        && (one.len() > 1 || one != other)
                    {
                        action_uses.add(
                            key,
                            read,
                            format!("reads in one action {written} in another"),
                        );
                    }
                }
            }
        }
        (uses, action_uses)
    }

    /// The hooks of the functions that an action or a deciding call may run, outside their actions.
    fn run_by(&self, caller: &LiveHook<'a>) -> impl Iterator<Item = &'a LiveHook<'a>> {
        let functions = caller.hook.reaches.iter();
        let hooks = functions.filter_map(|function| self.of_functions.get(function));
        hooks
            .flatten()
            .copied()
            .filter(|live| live.hook.action.is_none())
    }

    /// The reads and the calls that decide on a dispatch. For any other hook there are none.
    fn deciding_on(&self, dispatch: &LiveHook) -> Vec<&'a LiveHook<'a>> {
        let Event::Dispatch { slice, .. } = &dispatch.hook.event else {
            return Vec::new();
        };
        let decides = |live: &&LiveHook| {
            let span = match &live.hook.event {
                Event::Deciding(call) => call.clone(),
                _ if live.reads() => live.hook.offset..live.hook.offset + 1,
                _ => return false,
            };
            live.hook.action == dispatch.hook.action
                && slice.iter().any(|part| lab_syntax::contains(part, &span))
        };
        Vec::from_iter(
            self.of_functions[&dispatch.function]
                .iter()
                .copied()
                .filter(decides),
        )
    }

    /// The statements and conditions that hold an access of some pair.
    fn statements(&self) -> Observations {
        let mut ranges = BTreeSet::new();
        for live in self.places.values().flatten() {
            if let Some(access) = live.hook.access() {
                let position = |offset| (live.source.line(offset), live.source.column(offset));
                ranges.insert((
                    live.file,
                    position(access.statement.start),
                    position(access.statement.end),
                ));
            }
        }
        let mut statements = Observations::default();
        for (file, start, end) in ranges {
            statements.add_site(Site::name_of_range(file, start, end), 0);
        }
        statements
    }
}

/// Names a write for a goal at another hook, as in "a `Bank.total` that `open` wrote at line 7".
fn written(write: &LiveHook, goal: &LiveHook) -> String {
    let (place, function, line) = (
        with_article(&write.label),
        write.function_name,
        write.line(),
    );
    if write.file == goal.file {
        format!("{place} that `{function}` wrote at line {line}")
    } else {
        format!("{place} that `{function}` wrote at {}:{line}", write.file)
    }
}
