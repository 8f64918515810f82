//! Drives the real window, with no display.

use std::time::{Duration, Instant};

use egui::{Key, Modifiers};
use egui_kittest::kittest::{NodeT, Queryable};
use egui_kittest::{Harness, HarnessBuilder, Node};
use kernelpad::{Folders, Window};

use super::{Computer, PATIENCE};

/// A wait gives up once the window has had nothing under way, and has not changed, for this long.
const LONGEST_IDLE: Duration = Duration::from_secs(6);

impl Computer {
    /// Gives this computer's windows a real clangd, which otherwise they lack. Each start adds a line to `clangd-pids`.
    pub fn install_clangd(&self) {
        // clangd indexes only on idle cores, whatever it is told, and other tests leave none.
        let source = self.write("priority.c", "int pthread_setschedparam() { return 0; }");
        super::Outcome::of(self.program("cc").args(["-shared", "-fPIC", "-o", "priority.so", &source])).expect(0);
        let script = format!(
            "[ \"$1\" = --version ] || echo $$ >>{home}/clangd-pids\n\
            mkdir -p {home}/clangd-temp\n\
            TMPDIR={home}/clangd-temp LD_PRELOAD={home}/priority.so exec {tools}/bin/clangd \"$@\"",
            home = self.folder.path().display(),
            tools = super::toolkit("clangd"),
        );
        self.write_program("clangd", &script);
    }

    /// The running test again, in a process with this computer's home and bin, where [`Self::of_parent`] is `Some`.
    pub fn rerun_test(&self) -> std::process::Command {
        let mut command = self.program(std::env::current_exe().unwrap().to_str().unwrap());
        command.args(["--exact", std::thread::current().name().unwrap()]);
        command.env("XDG_DATA_HOME", self.path("data")).env("KERNELPAD_TEST_COMPUTER", self.folder.path());
        command
    }

    /// Saves a target for tests that never connect to it.
    pub fn add_unreachable_target(&self, name: &str) {
        self.json(&["target", "add", name, "me@127.0.0.1:1"]).expect(0);
    }

    /// In the folder `child` of the computer that reran this test.
    pub fn of_parent() -> Option<Self> {
        let parent = std::env::var_os("KERNELPAD_TEST_COMPUTER")?;
        let folder = tempfile::Builder::new().prefix("child").rand_bytes(0).tempdir_in(parent).unwrap();
        Some(Self { folder, is_users: false, compiler: None })
    }
}

pub struct Screen(pub Harness<'static, Window>);

impl Screen {
    pub fn open(computer: &Computer, path: Option<&str>) -> Self {
        Self::build(Harness::builder(), computer, path)
    }

    fn build(builder: HarnessBuilder<Window>, computer: &Computer, path: Option<&str>) -> Self {
        let window = Window::new(
            Folders::new(computer.path("settings"), computer.ssh_folder())
                .with_program(env!("CARGO_BIN_EXE_kernelpad").into())
                .with_clangd(computer.path("clangd")),
            path.map(|path| computer.path(path)),
        );
        let builder =
            builder.with_size([1440.0, 860.0]).with_os(egui::os::OperatingSystem::Nix).with_step_dt(1.0 / 60.0);
        Self(builder.build_ui_state(|ui, window: &mut Window| window.show(ui), window))
    }

    /// Writes these files into the folder `p`, and opens it.
    pub fn on_project(computer: &Computer, files: &[(&str, &str)]) -> Self {
        files.iter().for_each(|(name, text)| drop(computer.write(&format!("p/{name}"), text)));
        // The harness lacks the system's fonts, which draw Chinese.
        let mut screen = Self::build(Harness::builder().allow_missing_glyphs(), computer, Some("p"));
        screen.node("Editor");
        screen
    }

    /// Every name and text on the screen.
    pub fn texts(&self) -> Vec<String> {
        let nodes = self.0.root().children_recursive().map(|node| node.accesskit_node());
        let nodes = nodes.filter(|node| node.role() != egui::accesskit::Role::TextRun);
        nodes.filter_map(|node| node.label().or(node.value())).collect()
    }

    pub fn shows(&self, text: &str) -> bool {
        self.texts().iter().any(|shown| shown.contains(text))
    }

    #[track_caller]
    pub fn wait_until(&mut self, what: &str, is_so: impl Fn(&Self) -> bool) {
        let started = Instant::now();
        let mut last_change = started;
        let mut last_texts = Vec::new();
        self.0.step();
        while !is_so(self) {
            if !self.0.state().is_idle() {
                last_change = Instant::now();
            } else if self.texts() != last_texts {
                last_change = Instant::now();
                last_texts = self.texts();
            }
            let has_hope = last_change.elapsed() < LONGEST_IDLE && started.elapsed() < PATIENCE;
            assert!(has_hope, "waited in vain for {what} in {:#?}", self.texts());
            std::thread::sleep(Duration::from_millis(2));
            self.0.step();
        }
    }

    #[track_caller]
    pub fn wait_for(&mut self, text: &str) {
        self.wait_until(text, |screen| screen.shows(text));
    }

    /// The last enabled widget with this name, or else with one that starts so; dialogs come last.
    fn find<'a>(&'a self, name: &'a str) -> Option<Node<'a>> {
        let candidates =
            || self.0.query_all_by_label_contains(name).filter(|node| !node.accesskit_node().is_disabled());
        let label = |node: &Node| node.accesskit_node().label().unwrap_or_default();
        candidates()
            .rfind(|node| label(node) == name)
            .or_else(|| candidates().rfind(|node| label(node).starts_with(name)))
    }

    #[track_caller]
    pub fn node<'a>(&'a mut self, name: &'a str) -> Node<'a> {
        self.wait_until(name, |screen| screen.find(name).is_some());
        // What has just appeared may still move.
        self.0.run_steps(3);
        self.find(name).unwrap()
    }

    #[track_caller]
    pub fn click(&mut self, name: &str) {
        self.node(name).click();
        self.0.run_steps(3);
    }

    /// Clicks a tab of the right panel, which may be among those that do not fit.
    #[track_caller]
    pub fn click_right_tab(&mut self, name: &str) {
        self.node("Hide the right panel");
        if !self.has(name) {
            self.click("More in the right panel");
        }
        self.click(name);
    }

    pub fn click_at(&mut self, position: egui::Pos2) {
        self.0.hover_at(position);
        self.0.drag_at(position);
        self.0.drop_at(position);
        self.0.run_steps(3);
    }

    pub fn right_click_at(&mut self, pos: egui::Pos2) {
        self.0.hover_at(pos);
        for pressed in [true, false] {
            let button = egui::PointerButton::Secondary;
            self.0.event(egui::Event::PointerButton { pos, button, pressed, modifiers: Modifiers::NONE });
        }
        self.0.run_steps(3);
    }

    /// The place of a character in the editor, which is not scrolled; both count from 1.
    pub fn in_editor(&mut self, line: u16, column: i16) -> egui::Pos2 {
        self.node("Editor").rect().min + egui::vec2(4.0 + 7.8 * f32::from(column), 20.0 * f32::from(line) - 4.0)
    }

    pub fn toggle_breakpoint(&mut self, line: u16) {
        let gutter = self.in_editor(line, -4);
        self.click_at(gutter);
    }

    /// Replaces what a field holds.
    #[track_caller]
    pub fn fill(&mut self, name: &str, text: &str) {
        self.node(name).focus();
        self.0.step();
        self.press(Modifiers::COMMAND, Key::A);
        self.key(Key::Backspace);
        self.type_text(text);
    }

    pub fn type_text(&mut self, text: &str) {
        self.0.event(egui::Event::Text(text.into()));
        self.0.step();
    }

    pub fn key(&mut self, key: Key) {
        self.press(Modifiers::NONE, key);
    }

    pub fn press(&mut self, modifiers: Modifiers, key: Key) {
        self.0.key_press_modifiers(modifiers, key);
        // Keys are held back while the focus moves, so the next one is not sent before that.
        self.0.run_steps(4);
    }

    /// Opens the palette, types, and takes the first offer.
    pub fn go(&mut self, typed: &str) {
        self.press(Modifiers::COMMAND, Key::P);
        self.node("Palette");
        self.type_text(typed);
        self.key(Key::Enter);
        self.wait_until("the palette to close", |screen| screen.find("Palette").is_none());
        self.0.run_steps(3);
    }

    /// Replaces all of a file's text in the editor.
    pub fn retype(&mut self, file: &str, text: &str) {
        self.go(file);
        self.press(Modifiers::COMMAND, Key::A);
        self.0.event(egui::Event::Paste(text.into()));
        self.0.step();
    }

    pub fn has(&self, name: &str) -> bool {
        self.texts().iter().any(|shown| shown == name)
    }

    /// Waits until the cursor's line reads so.
    #[track_caller]
    pub fn wait_for_line(&mut self, text: &str) {
        self.wait_until(text, |screen| {
            screen.find("Editor").and_then(|editor| editor.value()).is_some_and(|line| line.trim_end() == text)
        });
    }

    pub fn set_arguments(&mut self, arguments: &str) {
        self.click("Run settings…");
        self.fill("Arguments", arguments);
        self.click("Done");
    }

    pub fn open_path(&mut self, path: &str) {
        self.press(Modifiers::COMMAND, Key::L);
        self.fill("Path", path);
        self.key(Key::Enter);
    }
}
