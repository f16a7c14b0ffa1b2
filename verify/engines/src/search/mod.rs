//! The strategies that decide which thread takes each step. They see only the steps' footprints.

pub mod bounded;
pub mod exhaustive;
mod partial_order;
pub mod replay;
pub mod sampled;
pub mod sleep_set;
pub mod strategy;
