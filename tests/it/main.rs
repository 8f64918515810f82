//! The product as users meet it: through a real sshd, nvcc and cuda-gdb. `tests/run` installs them.
#![cfg(target_os = "linux")]

mod architecture;
mod bad_days;
mod building;
mod by_hand;
mod command_line;
mod commands;
mod debugging;
mod fixing;
mod getting_there;
mod gpu;
mod health;
mod inspecting;
mod jetson_driver;
mod launching;
mod linking;
mod logging_in;
mod missing_files;
mod own_builds;
mod peek;
mod presets;
mod preview;
mod preview_checks;
mod preview_trace;
mod probe;
mod projects;
mod ptx_step;
mod python;
mod reaching;
mod record_text;
mod registers;
mod running;
mod spool;
mod stopping;
mod stored_formats;
mod studies;
mod support;
mod target_files;
mod toolkits;
mod trace_words;
mod tracing;
#[cfg(feature = "gui")]
mod window;
