//! Makes the goals of the five criteria, and notes which tests meet them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use lab_model::{Observation, Observations, Observed, Omission, Omitted, Site};
use lab_runtime::sql::plan::gap;
use lab_runtime::sql::schema::Schema;
use lab_runtime::sql::tokens::{Token, outline, starts, tokenize};

use super::entity::Entity;
use super::literals::{Literal, fingerprint};
use super::owners::{Code, Owner, Owners, TracedTest};

/// The most characters of a statement that its name shows.
const NAME_LENGTH: usize = 100;
const DOUBTFUL: &str = "several functions may have run it, and it counts for the one begun last";

/// A function that writes and one that reads, by their positions, and what may pass between them.
type Goal = (usize, usize, Entity);

/// The measurement of a subject's use of its databases.
#[derive(Default)]
pub struct Associations {
    /// The observations of each criterion that has goals, with one site for each goal.
    pub observed: Observed,
    /// The statements that could not be traced in full.
    pub omissions: Vec<Omission>,
}

/// What the functions of a subject may do to its databases.
struct Survey<'a> {
    owners: Owners<'a>,
    schema: Schema,
    /// The functions that may define each entity, and those that may use it.
    accesses: BTreeMap<Entity, [BTreeSet<usize>; 2]>,
    /// The function and the line of each statement with a gap, its name, and the reason.
    gaps: BTreeSet<(usize, u32, String, String)>,
}

/// Pairs the functions of a subject by the statements that its tests ran, and by those in its
/// literals that none ran. A subject whose tests never read a schema gets no observations.
pub fn associate(code: &Code, tests: &[TracedTest]) -> Associations {
    let mut survey = Survey::new(code, tests);
    let mut met = Vec::new();
    // The fingerprints of the statements with an owner that ran in the tests which entered each function.
    let mut ran = vec![HashSet::new(); code.functions.len()];
    for test in tests {
        let owners = survey.add_test(test);
        let goal = |(writer, reader, entity): &(usize, usize, Entity)| {
            Some((owners[*writer]?, owners[*reader]?, entity.clone()))
        };
        met.push(test.trace.pairs.iter().filter_map(goal).collect());
        let statements = test.trace.statements.iter().zip(&owners);
        let owned = statements.filter(|(_, owner)| owner.is_some());
        let texts = HashSet::<&str>::from_iter(owned.map(|(statement, _)| &*statement.text));
        let texts = Vec::from_iter(texts.into_iter().map(|text| fingerprint(&tokenize(text))));
        for function in test
            .entered
            .iter()
            .filter(|at| !survey.owners.literals[**at].is_empty())
        {
            ran[*function].extend(texts.iter().cloned());
        }
    }
    if tests.iter().any(|test| !test.trace.declarations.is_empty()) {
        survey.add_literals_that_never_ran(&ran);
    }
    Associations {
        observed: survey.observed(&met),
        omissions: survey.omissions(),
    }
}

impl<'a> Survey<'a> {
    fn new(code: &'a Code, tests: &[TracedTest]) -> Self {
        let (owners, mut schema) = (Owners::new(code), Schema::default());
        for sql in owners
            .literals
            .iter()
            .flatten()
            .filter_map(Literal::declaration)
        {
            schema.add("main", &sql);
        }
        for sql in tests.iter().flat_map(|test| &test.trace.declarations) {
            schema.add("main", sql);
        }
        Self {
            accesses: BTreeMap::new(),
            gaps: BTreeSet::new(),
            owners,
            schema,
        }
    }

    /// Takes in the statements of a test, and returns the function to which each belongs.
    fn add_test(&mut self, test: &TracedTest) -> Vec<Option<usize>> {
        let mut functions = Vec::new();
        for statement in &test.trace.statements {
            let accesses = [&statement.defined, &statement.used];
            let has_access = accesses.iter().any(|entities| !entities.is_empty());
            let matters = has_access || !statement.gaps.is_empty();
            let owner = matters.then(|| self.owners.of(statement, test)).flatten();
            functions.push(owner.map(|owner| owner.function));
            if let Some(owner) = owner {
                let doubt = (owner.is_doubtful && has_access).then_some(DOUBTFUL);
                let gaps = statement.gaps.iter().map(|reason| &**reason).chain(doubt);
                let accesses = accesses.map(|entities| entities.iter().cloned().collect());
                self.add(owner, &tokenize(&statement.text), accesses, gaps);
            }
        }
        functions
    }

    fn add_literals_that_never_ran(&mut self, ran: &[HashSet<String>]) {
        let literals = std::mem::take(&mut self.owners.literals);
        for (function, literals) in literals.iter().enumerate() {
            for literal in literals {
                let has_run = ran[function].iter().any(|text| literal.begins(text));
                if !has_run && !starts(&literal.tokens, "CREATE") {
                    self.add_literal(function, literal);
                }
            }
        }
    }

    fn add_literal(&mut self, function: usize, literal: &Literal) {
        let plan = lab_runtime::sql::plan(&literal.tokens, &self.schema);
        let (mut defined, mut used) = (Vec::new(), Vec::new());
        for write in &plan.writes {
            let (table, is_virtual) = (&write.table.name, write.table.is_virtual());
            defined.extend(Entity::defined(
                table,
                &write.columns,
                is_virtual,
                write.action,
            ));
        }
        for read in plan.reads.iter().filter(|read| read.is_use()) {
            let (table, is_virtual) = (&read.table.name, read.table.is_virtual());
            used.extend(Entity::of_columns(table, &read.columns, is_virtual));
        }
        // A message such as "update loans first" starts like a statement too.
        let has_keyword = literal
            .tokens
            .iter()
            .any(|token| token.is_any("FROM INTO SET"));
        let is_shouted =
            matches!(&literal.tokens[0], Token::Word(verb) if *verb == verb.to_ascii_uppercase());
        if has_keyword {
            let is_unknown = is_shouted && plan.gaps.contains(gap::UNKNOWN_TABLE);
            let gaps = is_unknown.then_some(gap::UNKNOWN_TABLE).into_iter();
            let owner = Owner {
                function,
                line: literal.line,
                is_doubtful: false,
            };
            self.add(owner, &literal.tokens, [defined, used], gaps);
        }
    }

    /// Notes what a statement may define and use, and why some of it is not traced.
    fn add<'b>(
        &mut self,
        owner: Owner,
        statement: &[Token],
        accesses: [Vec<Entity>; 2],
        gaps: impl Iterator<Item = &'b str>,
    ) {
        for (side, entities) in accesses.into_iter().enumerate() {
            for entity in entities {
                self.accesses.entry(entity).or_default()[side].insert(owner.function);
            }
        }
        for reason in gaps {
            let mut name = outline(statement, &|name| self.schema.has_name(name));
            if let Some((end, _)) = name.char_indices().nth(NAME_LENGTH) {
                name.replace_range(end.., "…");
            }
            self.gaps
                .insert((owner.function, owner.line, name, reason.into()));
        }
    }

    /// One site for each goal, sorted by the place of its reader. `met` has the goals of each test.
    fn observed(&self, met: &[Vec<Goal>]) -> Observed {
        let functions = &self.owners.code.functions;
        let (mut goals, mut writers_by_name) = (Vec::new(), HashMap::<_, HashSet<_>>::new());
        for (entity, [writers, readers]) in &self.accesses {
            for writer in writers {
                writers_by_name
                    .entry(&functions[*writer].name)
                    .or_default()
                    .insert(writer);
                goals.extend(
                    readers
                        .iter()
                        .map(|reader| (*writer, *reader, entity.clone())),
                );
            }
        }
        let place = |function: usize| {
            (
                &functions[function].file,
                functions[function].line,
                function,
            )
        };
        goals.sort_by_key(|(writer, reader, _)| (place(*reader), place(*writer)));

        let (mut observed, mut sites) = (Observed::new(), HashMap::new());
        for goal in goals {
            let (writer, reader, entity) = (&functions[goal.0], &functions[goal.1], &goal.2);
            let mut writer_name = format!("`{}`", writer.name);
            if writers_by_name[&writer.name].len() > 1 {
                writer_name += &format!(" at {}:{}", writer.file, writer.line);
            }
            let phrase = entity.phrase(&writer_name, &format!("`{}`", reader.name));
            let observations: &mut Observations =
                observed.entry(entity.criterion().into()).or_default();
            let site =
                observations.add_site(Site::name_at(&reader.file, reader.line, 1, &phrase), 1);
            sites.insert(goal, site);
        }
        for (criterion, observations) in &mut observed {
            for goals in met {
                let own = goals
                    .iter()
                    .filter(|(.., entity)| entity.criterion() == criterion);
                let sites = own.filter_map(|goal| sites.get(goal));
                observations.add_test(sites.map(|&site| Observation { site, value: 0 }).collect());
            }
        }
        observed
    }

    fn omissions(&self) -> Vec<Omission> {
        let omission = |(function, line, name, reason): &(usize, u32, String, String)| {
            let file = &self.owners.code.functions[*function].file;
            Omission::new(Omitted::Access, name, reason).at(file, *line, 1)
        };
        self.gaps.iter().map(omission).collect()
    }
}
