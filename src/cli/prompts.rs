//! Questions asked at a terminal. With none, every answer is no.

use std::io::{IsTerminal, stdin};

use zeroize::Zeroizing;

use crate::host::ssh::{Answer, Question};
use crate::words::printable;

pub fn answer(question: &Question) -> Answer {
    if !stdin().is_terminal() {
        return Answer::Refuse;
    }
    match question {
        Question::HostKey { host, fingerprint, known } => {
            let (notice, consent) = match known.as_slice() {
                [] => (format!("{host} is new to Kernelpad. Its host key is {fingerprint}."), "yes"),
                known => (
                    format!(
                        "The host key of {host} has CHANGED from {} to {fingerprint}. Someone may be posing as it.",
                        known.join(" or ")
                    ),
                    "replace",
                ),
            };
            let typed = read_line(&format!("{notice}\nType {consent} to trust it: "));
            if typed.is_ok_and(|typed| typed.trim() == consent) { Answer::Trust } else { Answer::Refuse }
        }
        Question::Consent { prompt } => {
            let typed = read_line(&format!("{}\nType yes to agree: ", printable(prompt)));
            if typed.is_ok_and(|typed| typed.trim() == "yes") { Answer::Trust } else { Answer::Refuse }
        }
        Question::Secret { prompt, echo, was_wrong } => {
            let prompt = format!("{}{}: ", if *was_wrong { "That was not accepted.\n" } else { "" }, printable(prompt));
            let typed = if *echo { read_line(&prompt) } else { rpassword::prompt_password(prompt) };
            typed.map_or(Answer::Refuse, |secret| Answer::Secret(Zeroizing::new(secret)))
        }
    }
}

fn read_line(prompt: &str) -> std::io::Result<String> {
    eprint!("{prompt}");
    stdin().lines().next().unwrap_or(Err(std::io::ErrorKind::UnexpectedEof.into()))
}
