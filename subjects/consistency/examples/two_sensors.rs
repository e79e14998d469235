//! Two sensors locate three people. The cheap one drifts, and the manager has it corrected.

use std::cell::RefCell;
use std::rc::Rc;

use consistency::{
    policy, Admission, Checker, Error, Formula, Manager, Ontology, Pattern, Simulation, Strategy,
};

fn main() -> Result<(), Error> {
    let mut checker = Checker::new(Strategy::Incremental, Ontology::default());
    checker.define_pattern("located", Pattern::of("in").within(0))?;
    let same_person = Formula::atom(["a", "b"], |[a, b]| a.subject == b.subject);
    let same_room = Formula::atom(["a", "b"], |[a, b]| a.object == b.object);
    let inner = Formula::forall("b", "located", same_person.implies(same_room));
    checker.add_rule("one place", Formula::forall("a", "located", inner))?;

    let mut manager = Manager::new(checker);
    let world = Rc::new(RefCell::new(Simulation::new(7, &["ann", "bob", "cy"], 5)?));
    for (sensor, drift_percent) in [("infrared", 0), ("radio", 10)] {
        world.borrow_mut().add_sensor(sensor, drift_percent)?;
        let world = Rc::clone(&world);
        manager.add_source(sensor, move |instruction| {
            println!("      {sensor} is told: {instruction:?}");
            world
                .borrow_mut()
                .instruct(sensor, instruction)
                .expect("the sensor was added");
        })?;
    }
    manager.on_inconsistency("one place", |found| {
        let claims = found.contexts.values();
        let claims = claims.map(|claim| {
            format!(
                "{} puts {} in {}",
                claim.source, claim.subject, claim.object
            )
        });
        println!(
            "{:3} s {}",
            found.time,
            Vec::from_iter(claims).join(", but ")
        );
    })?;
    manager.resolve_with(
        "one place",
        policy::blame_source(policy::trust(&["infrared"]), 5, 10),
    )?;

    let (mut accepted, mut submitted) = (0, 0);
    for second in 1..=60 {
        let reports = world.borrow_mut().tick();
        manager.advance_to(second)?;
        for report in reports {
            submitted += 1;
            accepted += u32::from(matches!(manager.submit(report)?, Admission::Accepted(_)));
        }
    }
    println!("{accepted} of {submitted} contexts reached the application");
    Ok(())
}
