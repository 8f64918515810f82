//! Reads a file on a target again whenever it changes.

use std::time::Duration;

use super::Session;
use crate::cancel::Cancel;
use crate::finding::Result;
use crate::host::{RemotePath, Script, Shell};
use crate::picture::LARGEST_FILE;

const SCRIPT: &str = include_str!("../../native/scripts/pictures.sh");
const LONGEST_HEADING: usize = 200;

/// What a look at a file finds.
pub enum Look {
    Missing,
    Unchanged,
    /// Holds its size.
    TooLarge(u64),
    /// `stamp` differs whenever the file has been written. `age` is the time since then.
    Changed {
        bytes: Vec<u8>,
        stamp: String,
        age: Duration,
    },
}

/// One shell on the target, which sends its file when asked. Dropping it ends the shell.
pub struct FileReader {
    shell: Shell,
    unread: Vec<u8>,
}

impl FileReader {
    pub fn start(session: &Session, path: &RemotePath, cancel: &Cancel) -> Result<Self> {
        let mut script = Script::new(SCRIPT);
        script.call("send_when_changed", [path.as_str(), &LARGEST_FILE.to_string()]);
        Ok(Self { shell: Shell::start(&*session.host, &script, cancel)?, unread: Vec::new() })
    }

    pub fn look(&mut self, known_stamp: Option<&str>) -> Result<Look> {
        self.shell.upload(format!("{}\n", known_stamp.unwrap_or("none")).as_bytes())?;
        while !self.unread.contains(&b'\n') && self.unread.len() < LONGEST_HEADING {
            self.receive()?;
        }
        let end = self.unread.iter().position(|&byte| byte == b'\n').map_or(0, |at| at + 1);
        let heading = String::from_utf8_lossy(&self.take(end)?).into_owned();
        let number = |word: &str| word.parse::<u64>().unwrap_or_default();
        match heading.split_whitespace().collect::<Vec<_>>()[..] {
            ["missing"] => Ok(Look::Missing),
            ["unchanged"] => Ok(Look::Unchanged),
            ["large", size] => Ok(Look::TooLarge(number(size))),
            ["file", size, age, ref stamp @ ..] if number(size) <= LARGEST_FILE => Ok(Look::Changed {
                bytes: self.take(number(size) as usize)?,
                stamp: stamp.concat(),
                age: Duration::from_secs(number(age)),
            }),
            _ => Err(self.shell.failure("send the file")),
        }
    }

    fn receive(&mut self) -> Result<()> {
        let bytes = self.shell.next_bytes()?.ok_or_else(|| self.shell.failure("send the file"))?;
        self.unread.extend(bytes);
        Ok(())
    }

    fn take(&mut self, count: usize) -> Result<Vec<u8>> {
        while self.unread.len() < count {
            self.receive()?;
        }
        let rest = self.unread.split_off(count);
        Ok(std::mem::replace(&mut self.unread, rest))
    }
}
