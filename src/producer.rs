//! The languages that `lab` measures.

use lab_producer::{Error, Producer, Subject, producer_of};

/// The back ends that measure projects, one for each language. A folder with the manifests of
/// several languages goes to the first.
pub const PRODUCERS: &[&dyn Producer] =
    &[&lab_rust_producer::Rust, &lab_java_producer::JavaProducer];

/// Fails unless the subject is in Rust. `what` starts the message, as in "this command is".
pub fn require_rust(subject: &Subject, what: &str) -> Result<(), Error> {
    subject.require_project("this command")?;
    if producer_of(PRODUCERS, &subject.origin).is_some_and(|producer| producer.language() == "Rust")
    {
        return Ok(());
    }
    Err(Error::Input(format!(
        "{what} only for Rust; docs/java.md says what works for Java"
    )))
}
