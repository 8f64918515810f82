//! This computer's own shell, for the preview. alacritty_terminal makes its terminal on each system.

use std::path::PathBuf;

use alacritty_terminal::event::WindowSize;
use alacritty_terminal::event_loop::{EventLoop, EventLoopSender, Msg};
use alacritty_terminal::tty;
use crossbeam_channel::{Receiver, bounded, select_biased};

use super::emulator::Emulator;
use crate::cancel::Cancel;
use crate::finding::{Code, Failure, Result};
use crate::remote::pty::{Request, Size};
use crate::threads;

fn window_size(size: Size) -> WindowSize {
    WindowSize { num_lines: size.rows, num_cols: size.columns, cell_width: 0, cell_height: 0 }
}

fn not_started(cause: std::io::Error) -> Failure {
    Failure::new(Code::NoShell, format!("This computer's shell did not start: {cause}."), "Check your account's shell.")
}

/// Returns when the shell has ended.
pub fn serve(
    folder: Option<PathBuf>,
    size: Size,
    emulator: &Emulator,
    requests: Receiver<Request>,
    cancel: &Cancel,
) -> Result<()> {
    let mut options = tty::Options { working_directory: folder, ..tty::Options::default() };
    options.env.insert("TERM".into(), "xterm-256color".into());
    options.env.insert("COLORTERM".into(), "truecolor".into());
    // A Mac gives no locale to a program that the Finder has started.
    if cfg!(unix) && std::env::var_os("LANG").is_none() {
        options.env.insert("LANG".into(), if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" }.into());
    }
    let pty = tty::new(&options, window_size(size), 0).map_err(not_started)?;
    let event_loop =
        EventLoop::new(emulator.screen.clone(), emulator.listener.clone(), pty, true, false).map_err(not_started)?;

    let (_running, ended) = bounded(0);
    let sender = event_loop.channel();
    let cancel = cancel.clone();
    threads::spawn("terminal input", move || {
        forward(&requests, &sender, &ended, &cancel);
        sender.send(Msg::Shutdown).ok();
    });
    // Dropping what the thread gives back hangs up on the shell. Its panic must not look like the user's `exit`.
    if let Err(panic) = event_loop.spawn().join() {
        std::panic::resume_unwind(panic);
    }
    Ok(())
}

fn forward(requests: &Receiver<Request>, sender: &EventLoopSender, ended: &Receiver<()>, cancel: &Cancel) {
    loop {
        let request = select_biased! {
            recv(cancel.signal()) -> _ => return,
            recv(ended) -> _ => return,
            recv(requests) -> request => request,
        };
        let message = match request {
            Ok(Request::Keys(keys)) => Msg::Input(keys.into()),
            Ok(Request::Resize(size)) => Msg::Resize(window_size(size)),
            Err(_) => return,
        };
        sender.send(message).ok();
    }
}
