use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;

use super::*;
use crate::config::Folders;

struct Mac {
    harness: Harness<'static, WithMenuBar>,
    clicks: crossbeam_channel::Sender<MenuId>,
    _home: tempfile::TempDir,
}

impl Mac {
    /// On a file that holds `old`, after `new ` has been typed.
    fn after_typing() -> Self {
        let home = tempfile::tempdir().unwrap();
        let file = home.path().join("a.cu");
        std::fs::write(&file, "old").unwrap();
        let window = Window::new(Folders::new(home.path().join("own"), home.path().join("ssh")), Some(file));
        let (clicks, chosen) = unbounded();
        let bar = WithMenuBar { chosen, ..WithMenuBar::new(window, &Context::default()).unwrap() };
        let builder = Harness::builder().with_size([1440.0, 860.0]).with_os(egui::os::OperatingSystem::Mac);
        let mut harness = builder.build_ui_state(
            |ui, bar: &mut WithMenuBar| {
                bar.perform_chosen(ui.ctx());
                bar.window.show(ui);
                bar.follow_workbench(ui.ctx());
            },
            bar,
        );
        let started = std::time::Instant::now();
        while harness.query_by_label("Editor").is_none() {
            assert!(started.elapsed().as_secs() < 120, "the file did not open");
            harness.step();
        }
        harness.run_steps(3);
        harness.event(Event::Text("new ".into()));
        harness.run_steps(2);
        Self { harness, clicks, _home: home }
    }

    fn item(&self, title: &str) -> &MenuItem {
        let mut titled = self.harness.state().items.iter().filter(|(item, _)| item.text() == title);
        let (item, _) = titled.next().unwrap_or_else(|| panic!("no item {title}"));
        assert!(titled.next().is_none(), "two items {title}");
        item
    }

    fn choose(&mut self, title: &str) {
        self.clicks.send(self.item(title).id().clone()).unwrap();
        self.harness.run_steps(3);
    }

    fn workbench(&self) -> &Workbench {
        &self.harness.state().window.screen.as_ref().unwrap().workbench
    }

    fn text(&self) -> String {
        self.workbench().documents().active().unwrap().buffer.rope().to_string()
    }
}

#[test]
fn every_command_has_one_item_that_follows_the_workbench() {
    let mut mac = Mac::after_typing();
    for (_, command) in commands::all().filter(|(_, command)| *command != Command::Quit) {
        mac.item(&command.title(mac.workbench()));
    }
    assert!(mac.item("Save").is_enabled() && !mac.item("Stop").is_enabled());
    mac.choose("Light theme");
    mac.item("Dark theme");
}

#[test]
fn quit_asks_about_unsaved_files_and_the_question_blocks_other_items() {
    let mut mac = Mac::after_typing();
    mac.choose("Quit Kernelpad");
    assert!(matches!(mac.workbench().dialog(), Some(crate::workbench::dialogs::Dialog::Unsaved(..))));
    assert!(!mac.workbench().should_quit() && !mac.item("Save").is_enabled());
    mac.choose("Delete line");
    assert_eq!(mac.text(), "new old");
}

#[test]
fn the_text_items_reach_the_field_that_has_the_keyboard() {
    let mut mac = Mac::after_typing();
    mac.choose("Undo");
    assert_eq!(mac.text(), "old");
    mac.choose("Redo");
    assert_eq!(mac.text(), "new old");
    mac.choose("Select all");
    mac.harness.event(Event::Text("x".into()));
    mac.harness.step();
    assert_eq!(mac.text(), "x");
}
