//! Measures an experiment's subjects as shards on a Slurm cluster.

mod cluster_run;
mod job_array;

pub use cluster_run::ClusterRun;
pub use job_array::cancel_for_exit;
