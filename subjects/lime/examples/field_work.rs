//! A plumber takes a job, finishes it out of reach, and wanders until the report gets through.

use lime::jobs::{Office, Worker};
use lime::{Lime, Point, Result};

fn main() -> Result<()> {
    let mut lime = Lime::new(50, 7);
    let depot = lime.add_host(Point::new(0, 0));
    let van = lime.add_host(Point::new(200, 200));
    let clerk = lime.add_agent(depot)?;
    let plumber = lime.add_agent(van)?;
    let mut office = Office::open(&mut lime, clerk)?;
    let ada = Worker::hire(&mut lime, plumber, "Ada", "plumbing")?;

    let leak = office.post(&mut lime, "plumbing")?;
    println!(
        "A leak is posted while the van is away: {:?}",
        office.status(leak)
    );

    lime.place(van, Point::new(30, 0))?;
    println!("The van passes the depot: {:?}", office.status(leak));

    lime.place(van, Point::new(150, 120))?;
    ada.finish(&mut lime)?;
    println!("Ada mends it, out of reach: {:?}", office.status(leak));

    lime.roam(van, Point::new(150, 150), 20)?;
    while !lime.are_connected(van, depot)? {
        lime.tick();
    }
    println!("The van roams back into range: {:?}", office.status(leak));

    lime.migrate(clerk, van)?;
    lime.set_online(van, false)?;
    let tap = office.post(&mut lime, "plumbing")?;
    println!(
        "The office migrates to the van, and needs no radio: {:?}",
        office.status(tap)
    );
    Ok(())
}
