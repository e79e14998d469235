//! Measurements and suites as versioned Parquet.
