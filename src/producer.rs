//! The languages that `lab` measures.

use lab_producer::{Error, Producer, Subject, producer_of};

/// A folder with the manifests of several is taken by the first.
pub const PRODUCERS: &[&dyn Producer] =
    &[&lab_rust_producer::Rust, &lab_java_producer::JavaProducer];

/// Whether Rust's producer measures the subject.
pub fn is_rust(subject: &Subject) -> bool {
    producer_of(PRODUCERS, &subject.origin).is_some_and(|producer| producer.language() == "Rust")
}

/// `what` ends with its verb.
pub fn require_rust(subject: &Subject, what: &str) -> Result<(), Error> {
    if is_rust(subject) {
        return Ok(());
    }
    Err(Error::Input(format!(
        "{what} only for Rust; docs/java.md says what works for Java"
    )))
}
