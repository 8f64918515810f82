//! The product as users meet it: through a real sshd, nvcc and cuda-gdb. `tests/run` installs them.
#![cfg(target_os = "linux")]

mod architecture;
mod bad_days;
mod building;
mod by_hand;
mod command_line;
mod debugging;
mod fixing;
mod getting_there;
mod gpu;
mod health;
mod jetson_driver;
mod launching;
mod logging_in;
mod own_builds;
mod preview;
mod probe;
mod projects;
mod reaching;
mod registers;
mod running;
mod spool;
mod stored_formats;
mod studies;
mod support;
mod toolkits;
#[cfg(feature = "gui")]
mod window;
