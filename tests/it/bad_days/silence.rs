//! A link that goes silent for good, as when a laptop changes network: the target never hears that it has gone.

use std::time::Duration;

use super::{SHOWS_NOTES, side_by_side, through_proxy};
use crate::support::window::Screen;
use crate::support::{Computer, Proxy, Sshd, is_running, wait_until};

const LOST: &str = "connection to the target was lost";

fn in_a_sync(computer: &Computer, _: &Sshd, proxy: &Proxy) {
    let says = |word| format!("#include <stdio.h>\nint main() {{ puts(\"built \" {word}); }}\n");
    let mut screen = Screen::on_project(computer, &[("a.cpp", &says("\"first\""))]);
    screen.click("Run");
    screen.wait_for("Finished");
    // Any part of this header compiles.
    let header = format!("#define WORD \"half\"\n{}#undef WORD\n#define WORD \"whole\"\n", "\n".repeat(6 << 20));
    computer.write_all("p", &[("word.h", &header), ("a.cpp", &format!("#include \"word.h\"\n{}", says("WORD")))]);
    proxy.silence_after(1 << 20);
    screen.click("Run");
    screen.wait_for(LOST);
    screen.click("Run");
    screen.wait_for("Finished");
    assert!(screen.has("built whole"), "{:?}", screen.texts());
}

fn in_a_build(computer: &Computer, sshd: &Sshd, proxy: &Proxy) {
    let makefile = "a: a.cpp\n\t@echo so far; test -e ~/quick || sleep 600\n\tg++ a.cpp -o a\n";
    let mut screen = Screen::on_project(computer, &[("a.cpp", "int main() { return 7; }"), ("Makefile", makefile)]);
    screen.click("Run");
    screen.wait_for("so far");
    proxy.silence_after(0);
    screen.wait_for(LOST);
    assert!(screen.shows("so far"));
    std::fs::write(sshd.path("home/quick"), "").unwrap();
    screen.click("Run");
    screen.wait_for("exit code 7");
    assert!(sshd.processes_of_sessions().iter().all(|process| process.name != "sleep"));
}

fn with_a_program(button: &str, computer: &Computer, sshd: &Sshd, proxy: &Proxy) {
    let mut screen = Screen::on_project(computer, &[("a.cpp", SHOWS_NOTES), ("notes", "first")]);
    screen.set_arguments("stay");
    screen.click("Break in main");
    screen.click(button);
    screen.wait_for("notes say first.");
    let program = sshd.descendants().into_iter().find(|process| process.name == "a").unwrap();
    proxy.silence_after(0);
    screen.wait_for(LOST);
    assert!(screen.shows("notes say first."));
    computer.write("p/notes", "second");
    screen.click(button);
    screen.wait_for("notes say second.");
    wait_until("the first program ends", || !is_running(&program.id));
}

#[test]
fn it_is_noticed_in_any_job_output_is_kept_and_the_next_click_works() {
    let cases: [fn(&Computer, &Sshd, &Proxy); 4] = [
        in_a_sync,
        in_a_build,
        |computer, sshd, proxy| with_a_program("Run", computer, sshd, proxy),
        |computer, sshd, proxy| with_a_program("Debug", computer, sshd, proxy),
    ];
    side_by_side(cases, |case| {
        let (computer, sshd, proxy) = through_proxy(Duration::ZERO);
        case(&computer, &sshd, &proxy);
        proxy.cut();
        super::wait_until_nothing_is_left(&sshd);
    });
}
