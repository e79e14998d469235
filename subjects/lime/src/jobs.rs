//! An application: an office hands out jobs to field workers, who are often out of reach.
//!
//! The office offers `("job", number, skill)`. An idle worker takes one, and addresses
//! `("taken", number, name)` and later `("done", number, name)` to the office.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use crate::error::{Error, Result};
use crate::ids::{AgentId, SpaceId};
use crate::reaction::Mode;
use crate::system::Lime;
use crate::template::Field;
use crate::{template, tuple};

/// What an office knows of a job.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    /// On offer.
    Open,
    /// Taken by the worker of this name.
    Taken(String),
    /// Finished by the worker of this name, as the office learnt at this tick.
    Done(String, u64),
}

/// Offers jobs, and keeps a ledger of what workers report.
pub struct Office {
    agent: AgentId,
    space: SpaceId,
    posted: i64,
    ledger: Rc<RefCell<BTreeMap<i64, Status>>>,
}

impl Office {
    /// Makes an agent an office.
    pub fn open(lime: &mut Lime, agent: AgentId) -> Result<Self> {
        let space = join(lime, agent)?;
        let ledger = Rc::new(RefCell::new(BTreeMap::new()));
        for kind in ["taken", "done"] {
            let ledger = Rc::clone(&ledger);
            let reports = template![kind, Field::Int, Field::Text].held_by(agent);
            lime.react(
                space,
                reports.clone(),
                Mode::OncePerTuple,
                move |lime, report| {
                    lime.inp(space, &reports)?;
                    let (Some(job), Some(name)) = (report.int(1), report.text(2)) else {
                        return Ok(());
                    };
                    let news = match kind {
                        "taken" => Status::Taken(name.to_owned()),
                        _ => Status::Done(name.to_owned(), lime.now()),
                    };
                    ledger
                        .borrow_mut()
                        .entry(job)
                        .and_modify(|status| *status = news);
                    Ok(())
                },
            )?;
        }
        Ok(Self {
            agent,
            space,
            posted: 0,
            ledger,
        })
    }

    /// Offers a job to workers with this skill, and returns its number.
    pub fn post(&mut self, lime: &mut Lime, skill: &str) -> Result<i64> {
        self.posted += 1;
        let job = self.posted;
        // A worker may report before `out` returns, so the ledger comes first.
        self.ledger.borrow_mut().insert(job, Status::Open);
        if let Err(error) = lime.out(self.space, tuple!["job", job, skill]) {
            self.ledger.borrow_mut().remove(&job);
            return Err(error);
        }
        Ok(job)
    }

    /// Withdraws a job. Returns whether it was still on offer.
    pub fn withdraw(&mut self, lime: &mut Lime, job: i64) -> Result<bool> {
        let offer = template!["job", job, Field::Text].held_by(self.agent);
        let withdrawn = lime.inp(self.space, &offer)?.is_some();
        if withdrawn {
            self.ledger.borrow_mut().remove(&job);
        }
        Ok(withdrawn)
    }

    /// What is known of a job that was posted and not withdrawn.
    pub fn status(&self, job: i64) -> Option<Status> {
        self.ledger.borrow().get(&job).cloned()
    }
}

/// Does one job at a time, for any office that it meets.
pub struct Worker {
    space: SpaceId,
    name: String,
    skill: String,
    /// The job in hand, and the office that it came from.
    current: Rc<Cell<Option<(i64, AgentId)>>>,
}

impl Worker {
    /// Makes an agent a worker, who waits for a job.
    pub fn hire(lime: &mut Lime, agent: AgentId, name: &str, skill: &str) -> Result<Self> {
        let worker = Self {
            space: join(lime, agent)?,
            name: name.to_owned(),
            skill: skill.to_owned(),
            current: Rc::default(),
        };
        worker.wait_for_job(lime)?;
        Ok(worker)
    }

    /// The number of the job in hand.
    pub fn job(&self) -> Option<i64> {
        self.current.get().map(|(job, _)| job)
    }

    /// Reports the job in hand as done, and waits for the next.
    pub fn finish(&self, lime: &mut Lime) -> Result<()> {
        let Some((job, office)) = self.current.get() else {
            return Err(Error::Application(format!("{} has no job", self.name)));
        };
        lime.out_to(self.space, office, tuple!["done", job, self.name.as_str()])?;
        self.current.set(None);
        self.wait_for_job(lime)
    }

    fn wait_for_job(&self, lime: &mut Lime) -> Result<()> {
        let (space, name, current) = (self.space, self.name.clone(), Rc::clone(&self.current));
        let offers = template!["job", Field::Int, self.skill.as_str()];
        lime.in_(space, offers, move |lime, offer| {
            if let Some(job) = offer.int(1) {
                current.set(Some((job, offer.holder)));
                lime.out_to(space, offer.holder, tuple!["taken", job, name.as_str()])?;
            }
            Ok(())
        })?;
        Ok(())
    }
}

fn join(lime: &mut Lime, agent: AgentId) -> Result<SpaceId> {
    let space = lime.add_space(agent, "jobs")?;
    lime.set_shared(space, true)?;
    Ok(space)
}
