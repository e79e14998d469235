//! The source of the library that lab links into the code it measures.
