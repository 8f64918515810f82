//! How a target is doing: the doctor, and the monitor.

pub mod doctor;
pub mod monitor;
