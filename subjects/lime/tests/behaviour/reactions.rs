//! Reactions, and the operations that wait.

use lime::{template, tuple, Error, Failure, Mode};

use crate::support::{any_number, at, line, seen, Log, FAR};

#[test]
fn a_once_reaction_fires_for_one_tuple_and_ends() {
    let (mut lime, [ann]) = line([0]);
    let log = Log::default();
    let id = lime
        .react(ann.space, any_number(), Mode::Once, log.callback())
        .unwrap();
    lime.out(ann.space, tuple![1]).unwrap();
    lime.out(ann.space, tuple![2]).unwrap();
    assert_eq!(log.get(), [1]);
    assert!(!lime.cancel(id));
}

#[test]
fn a_reaction_fires_for_old_and_new_tuples_even_if_they_are_equal() {
    let (mut lime, [ann]) = line([0]);
    let log = Log::default();
    lime.out(ann.space, tuple![1]).unwrap();
    lime.react(ann.space, any_number(), Mode::OncePerTuple, log.callback())
        .unwrap();
    assert_eq!(log.get(), [1]);
    lime.out(ann.space, tuple!["other"]).unwrap();
    lime.out(ann.space, tuple![1]).unwrap();
    assert_eq!(log.get(), [1, 1]);
}

#[test]
fn a_tuple_that_leaves_and_returns_fires_only_once() {
    let (mut lime, [ann, bob]) = line([0, FAR]);
    let log = Log::default();
    lime.react(ann.space, any_number(), Mode::OncePerTuple, log.callback())
        .unwrap();
    lime.out(bob.space, tuple![1]).unwrap();
    assert_eq!(log.get(), []);
    for x in [5, FAR, 5] {
        lime.place(bob.host, at(x)).unwrap();
        assert_eq!(log.get(), [1]);
    }
}

#[test]
fn a_cancelled_reaction_is_silent_and_others_go_on() {
    let (mut lime, [ann]) = line([0]);
    let (cancelled, kept) = (Log::default(), Log::default());
    let id = lime
        .react(
            ann.space,
            any_number(),
            Mode::OncePerTuple,
            cancelled.callback(),
        )
        .unwrap();
    lime.react(ann.space, any_number(), Mode::OncePerTuple, kept.callback())
        .unwrap();
    lime.out(ann.space, tuple![1]).unwrap();
    assert!(lime.cancel(id));
    lime.out(ann.space, tuple![2]).unwrap();
    assert_eq!((cancelled.get(), kept.get()), (vec![1], vec![1, 2]));
}

#[test]
fn rd_waits_for_a_host_to_come_online_and_leaves_the_tuple() {
    let (mut lime, [ann, bob]) = line([0, 5]);
    let log = Log::default();
    lime.set_online(bob.host, false).unwrap();
    lime.out(bob.space, tuple![1]).unwrap();
    lime.rd(ann.space, any_number(), log.callback()).unwrap();
    assert_eq!(log.get(), []);
    lime.set_online(bob.host, true).unwrap();
    assert_eq!(log.get(), [1]);
    assert_eq!(seen(&lime, bob.space), [1]);
}

#[test]
fn waiting_ins_get_one_tuple_each_in_the_order_that_they_asked() {
    let (mut lime, [ann, bob]) = line([0, 5]);
    let (first, second) = (Log::default(), Log::default());
    lime.in_(bob.space, any_number(), first.callback()).unwrap();
    lime.in_(ann.space, any_number(), second.callback())
        .unwrap();
    for number in 1..=3 {
        lime.out(ann.space, tuple![number]).unwrap();
    }
    assert_eq!((first.get(), second.get()), (vec![1], vec![2]));
    assert_eq!(seen(&lime, ann.space), [3]);
}

#[test]
fn a_callback_can_answer_the_agent_whose_tuple_it_saw() {
    let (mut lime, [server, client]) = line([0, FAR]);
    let answers = Log::default();
    let requests = any_number().held_by(client.agent);
    lime.in_(server.space, requests, move |lime, request| {
        let square = request.int(0).unwrap().pow(2);
        lime.out_to(server.space, request.holder, tuple![square])?;
        Ok(())
    })
    .unwrap();
    lime.out(client.space, tuple![7]).unwrap();
    lime.rd(client.space, template![49], answers.callback())
        .unwrap();
    lime.set_cable(server.host, client.host, true).unwrap();
    assert_eq!(answers.get(), [49]);
}

#[test]
fn a_callback_returns_before_the_reactions_that_it_enables_fire() {
    let (mut lime, [ann]) = line([0]);
    let log = Log::default();
    lime.rd(ann.space, template![2], log.callback()).unwrap();
    let writer = log.clone();
    lime.rd(ann.space, template![1], move |lime, _| {
        lime.out(ann.space, tuple![2])?;
        writer.push(1);
        Ok(())
    })
    .unwrap();
    lime.out(ann.space, tuple![1]).unwrap();
    assert_eq!(log.get(), [1, 2]);
}

#[test]
fn a_tuple_that_one_callback_takes_fires_no_later_reaction() {
    let (mut lime, [ann]) = line([0]);
    let log = Log::default();
    lime.react(ann.space, template![1], Mode::Once, move |lime, _| {
        lime.inp(ann.space, &template![1])?;
        Ok(())
    })
    .unwrap();
    lime.react(ann.space, any_number(), Mode::OncePerTuple, log.callback())
        .unwrap();
    lime.out(ann.space, tuple![1]).unwrap();
    lime.out(ann.space, tuple![2]).unwrap();
    assert_eq!(log.get(), [2]);
}

#[test]
fn a_failing_callback_is_reported_once_and_disturbs_no_other() {
    let (mut lime, [ann]) = line([0]);
    let log = Log::default();
    let error = Error::Application("broken".into());
    let returned = error.clone();
    let reaction = lime
        .react(ann.space, any_number(), Mode::OncePerTuple, move |_, _| {
            Err(returned.clone())
        })
        .unwrap();
    lime.react(ann.space, any_number(), Mode::OncePerTuple, log.callback())
        .unwrap();
    lime.out(ann.space, tuple![1]).unwrap();
    lime.out(ann.space, tuple![2]).unwrap();
    assert_eq!(log.get(), [1, 2]);
    assert_eq!(lime.take_failures(), [Failure { reaction, error }]);
    assert_eq!(lime.take_failures(), []);
}

#[test]
fn a_reaction_that_feeds_itself_is_stopped_at_the_limit() {
    let (mut lime, [ann]) = line([0]);
    lime.set_cascade_limit(3);
    let reaction = lime
        .react(
            ann.space,
            any_number(),
            Mode::OncePerTuple,
            move |lime, entry| {
                lime.out(ann.space, tuple![entry.int(0).unwrap() + 1])?;
                Ok(())
            },
        )
        .unwrap();
    lime.out(ann.space, tuple![0]).unwrap();
    assert_eq!(seen(&lime, ann.space), [0, 1, 2, 3]);
    let error = Error::Runaway;
    assert_eq!(lime.take_failures(), [Failure { reaction, error }]);
}

#[test]
fn reactions_that_callbacks_register_count_against_the_limit() {
    let (mut lime, [ann]) = line([0]);
    let log = Log::default();
    let inner = log.clone();
    lime.set_cascade_limit(2);
    lime.out(ann.space, tuple![1]).unwrap();
    lime.rd(ann.space, any_number(), move |lime, _| {
        for _ in 0..5 {
            lime.rd(ann.space, any_number(), inner.callback())?;
        }
        Ok(())
    })
    .unwrap();
    assert_eq!(log.get(), [1, 1]);
    assert_eq!(lime.take_failures()[0].error, Error::Runaway);
}
