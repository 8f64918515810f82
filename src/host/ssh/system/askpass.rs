//! Brings ssh's questions to Kernelpad. For each, ssh starts the program that `SSH_ASKPASS` names: here a second
//! Kernelpad, which passes the question to the first over loopback and prints the answer. No secret is ever on a
//! command line or in a file.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use zeroize::Zeroizing;

/// Holds the port and a token, which keeps this computer's other users out.
const VARIABLE: &str = "KERNELPAD_ASKPASS";
const LONGEST_REQUEST: u64 = 64 << 10;
const REQUEST_LIMIT: Duration = Duration::from_secs(2);
/// Comes before an answer, to tell an empty one from none.
const ANSWERED: u8 = b'+';

/// If ssh started this process to ask a question, does that and returns the exit status.
pub fn pass_on_question() -> Option<u8> {
    let place = std::env::var(VARIABLE).ok()?;
    // A ProxyCommand inherits the variable, and may run Kernelpad with a command of its own.
    let [_, prompt] = std::env::args_os().collect::<Vec<_>>().try_into().ok()?;
    let relay = || -> io::Result<bool> {
        let (port, token) = place.split_once(' ').unwrap_or_default();
        let mut socket = TcpStream::connect((Ipv4Addr::LOCALHOST, port.parse().map_err(io::Error::other)?))?;
        let hint = std::env::var("SSH_ASKPASS_PROMPT").unwrap_or_default();
        socket.write_all(format!("{token}\n{hint}\n{}", prompt.to_string_lossy()).as_bytes())?;
        socket.shutdown(Shutdown::Write)?;
        let mut reply = Zeroizing::new(Vec::new());
        socket.read_to_end(&mut reply)?;
        let Some(answer) = reply.strip_prefix(&[ANSWERED]) else { return Ok(false) };
        io::stdout().write_all(answer)?;
        io::stdout().write_all(b"\n")?;
        Ok(true)
    };
    Some(if relay().unwrap_or(false) { 0 } else { 1 })
}

/// Takes questions while one login lasts.
pub struct Listener {
    socket: TcpListener,
    token: String,
}

/// One question. Dropping it declines to answer.
pub struct Request {
    socket: TcpStream,
    /// `confirm` for a question of yes or no, `none` for a mere notice, and otherwise empty.
    pub hint: String,
    pub prompt: String,
}

impl Listener {
    /// Makes the ssh that `command` starts ask here, through `program`.
    pub fn for_command(command: &mut Command, program: &Path) -> io::Result<Self> {
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        socket.set_nonblocking(true)?;
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(io::Error::other)?;
        let token = format!("{:032x}", u128::from_le_bytes(random));
        command.env(VARIABLE, format!("{} {token}", socket.local_addr()?.port()));
        command.env("SSH_ASKPASS", program).env("SSH_ASKPASS_REQUIRE", "force");
        // Before 8.4, ssh asks a program only if there seems to be a display.
        if std::env::var_os("DISPLAY").is_none() {
            command.env("DISPLAY", "none");
        }
        Ok(Self { socket, token })
    }

    /// Returns a question if one is waiting.
    pub fn poll(&self) -> Option<Request> {
        let (socket, _) = self.socket.accept().ok()?;
        socket.set_nonblocking(false).ok()?;
        socket.set_read_timeout(Some(REQUEST_LIMIT)).ok()?;
        let mut request = String::new();
        (&socket).take(LONGEST_REQUEST).read_to_string(&mut request).ok()?;
        let (hint, prompt) = request.strip_prefix(&self.token)?.strip_prefix('\n')?.split_once('\n')?;
        Some(Request { socket, hint: hint.into(), prompt: prompt.trim().into() })
    }
}

impl Request {
    pub fn answer(mut self, text: &str) {
        // If ssh has gone meanwhile, its own output says why.
        self.socket.write_all(&[ANSWERED]).and_then(|()| self.socket.write_all(text.as_bytes())).ok();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_caller_with_the_token_is_heard() {
        let listener = Listener::for_command(&mut Command::new("ssh"), Path::new("kernelpad")).unwrap();
        for (token, heard) in [("guess", None), ("", None), (&listener.token, Some("Password:"))] {
            let mut caller = TcpStream::connect(listener.socket.local_addr().unwrap()).unwrap();
            caller.write_all(format!("{token}\n\nPassword: ").as_bytes()).unwrap();
            caller.shutdown(Shutdown::Write).unwrap();
            listener.socket.set_nonblocking(false).unwrap();
            assert_eq!(listener.poll().map(|request| request.prompt).as_deref(), heard);
        }
    }
}
