//! Child processes that are capped and never outlive their parent.
