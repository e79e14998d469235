//! The application.

use lime::jobs::{Office, Status, Worker};
use lime::{HostId, Lime};

use crate::support::{at, FAR, RANGE};

fn office_at(lime: &mut Lime, x: u16) -> Office {
    let host = lime.add_host(at(x));
    let agent = lime.add_agent(host).unwrap();
    Office::open(lime, agent).unwrap()
}

fn plumber_at(lime: &mut Lime, x: u16, name: &str) -> (Worker, HostId) {
    let van = lime.add_host(at(x));
    let agent = lime.add_agent(van).unwrap();
    (Worker::hire(lime, agent, name, "plumbing").unwrap(), van)
}

#[test]
fn a_job_goes_only_to_a_worker_with_its_skill() {
    let mut lime = Lime::new(RANGE, 0);
    let mut office = office_at(&mut lime, 0);
    let (ada, _) = plumber_at(&mut lime, 5, "Ada");
    let fuse = office.post(&mut lime, "wiring").unwrap();
    let leak = office.post(&mut lime, "plumbing").unwrap();
    assert_eq!(ada.job(), Some(leak));
    assert_eq!(office.status(fuse), Some(Status::Open));
    assert_eq!(office.status(leak), Some(Status::Taken("Ada".into())));
}

#[test]
fn two_workers_never_get_the_same_job() {
    let mut lime = Lime::new(RANGE, 0);
    let mut office = office_at(&mut lime, 0);
    let (ada, _) = plumber_at(&mut lime, 5, "Ada");
    let (ben, _) = plumber_at(&mut lime, 5, "Ben");
    let leak = office.post(&mut lime, "plumbing").unwrap();
    assert_eq!((ada.job(), ben.job()), (Some(leak), None));
}

#[test]
fn a_busy_worker_takes_the_next_job_on_finishing() {
    let mut lime = Lime::new(RANGE, 0);
    let mut office = office_at(&mut lime, 0);
    let (ada, _) = plumber_at(&mut lime, 5, "Ada");
    let leak = office.post(&mut lime, "plumbing").unwrap();
    let tap = office.post(&mut lime, "plumbing").unwrap();
    assert_eq!(office.status(tap), Some(Status::Open));
    ada.finish(&mut lime).unwrap();
    assert_eq!(office.status(leak), Some(Status::Done("Ada".into(), 0)));
    assert_eq!(ada.job(), Some(tap));
}

#[test]
fn work_done_out_of_reach_is_booked_when_the_worker_returns() {
    let mut lime = Lime::new(RANGE, 0);
    let mut office = office_at(&mut lime, 0);
    let (ada, van) = plumber_at(&mut lime, 5, "Ada");
    let leak = office.post(&mut lime, "plumbing").unwrap();
    lime.place(van, at(FAR)).unwrap();
    ada.finish(&mut lime).unwrap();
    lime.tick();
    assert_eq!(ada.job(), None);
    assert_eq!(office.status(leak), Some(Status::Taken("Ada".into())));
    lime.place(van, at(5)).unwrap();
    assert_eq!(office.status(leak), Some(Status::Done("Ada".into(), 1)));
}

#[test]
fn a_job_can_be_withdrawn_only_until_it_is_taken() {
    let mut lime = Lime::new(RANGE, 0);
    let mut office = office_at(&mut lime, 0);
    let leak = office.post(&mut lime, "plumbing").unwrap();
    let tap = office.post(&mut lime, "plumbing").unwrap();
    assert_eq!(office.withdraw(&mut lime, leak), Ok(true));
    plumber_at(&mut lime, 5, "Ada");
    assert_eq!(office.withdraw(&mut lime, tap), Ok(false));
    assert_eq!(office.status(leak), None);
    assert_eq!(office.status(tap), Some(Status::Taken("Ada".into())));
}

#[test]
fn a_report_reaches_only_the_office_that_posted_the_job() {
    let mut lime = Lime::new(RANGE, 0);
    let (mut north, mut south) = (office_at(&mut lime, 0), office_at(&mut lime, 5));
    let fuse = north.post(&mut lime, "wiring").unwrap();
    let leak = south.post(&mut lime, "plumbing").unwrap();
    let (ada, _) = plumber_at(&mut lime, 5, "Ada");
    ada.finish(&mut lime).unwrap();
    assert_eq!(fuse, leak, "each office numbers its own jobs");
    assert_eq!(north.status(fuse), Some(Status::Open));
    assert_eq!(south.status(leak), Some(Status::Done("Ada".into(), 0)));
}

#[test]
fn an_idle_worker_has_nothing_to_finish() {
    let mut lime = Lime::new(RANGE, 0);
    let (ada, _) = plumber_at(&mut lime, 0, "Ada");
    assert_eq!(
        ada.finish(&mut lime).unwrap_err().to_string(),
        "Ada has no job"
    );
}
