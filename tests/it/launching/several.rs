use serde_json::Value;

use crate::support::{Computer, NEW_CUDA, Outcome, in_repo};

fn on_both(computer: &Computer, arguments: &[&str]) -> Outcome {
    computer.json(&[&["run", "--target", "preview", "--target", "box"], arguments].concat())
}

#[test]
fn each_event_names_its_target_and_the_runs_are_compared() {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    let hello = in_repo("kernels/hello.cu");
    // With its GPU hidden, only the preview's threads print.
    let run = on_both(&computer, &[&hello, "--env", "CUDA_VISIBLE_DEVICES=", "--save", "a.kprun"]).expect(1);
    let events = run.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let before_comparing: Vec<_> = events.take_while(|event| event["event"] != "comparing").collect();
    assert!(!before_comparing.is_empty() && before_comparing.iter().all(|event| event["target"].is_string()));
    let targets = |name| run.events(name).iter().map(|event| event["target"].to_string()).collect::<Vec<_>>();
    assert_eq!((targets("kernel_line"), targets("exit").len()), (vec!["\"preview\"".into(); 6], 2));
    let saved = computer.json(&["compare", "a-preview.kprun", "a-box.kprun"]).expect(1);
    assert!(run.stdout.ends_with(&saved.stdout) && run.events("line_differs").len() == 6);

    computer.write("a.cpp", "#include <stdio.h>\nint main() { printf(\"got %c\", getchar()); }\n");
    let input = std::fs::File::open(computer.write("input", "x")).unwrap();
    let same = Outcome::of(computer.command(&["run", "a.cpp", "--target", "box", "--target", "preview"]).stdin(input));
    let said = same.expect(0).stdout;
    assert!(
        ["[box] got x\n", "[preview] got x\n", "Neither run has a launch"].iter().all(|part| said.contains(part)),
        "{said}"
    );

    std::fs::write(sshd.path("authorized"), "").unwrap();
    let partly = on_both(&computer, &["a.cpp"]).expect(125);
    assert_eq!([&partly.event("finding")["target"], &partly.event("exit")["target"]], ["box", "preview"]);
    on_both(&computer, &["a.cpp", "--target", "box"]).expect(2).finding("usage", "named twice");
    on_both(&computer, &["a.cpp", "--detach"]).expect(2).finding("usage", "one target");
}
