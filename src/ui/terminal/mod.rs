//! The widget that shows a terminal, and gives it the keyboard and the mouse.

mod cells;
pub mod colours;
mod keyboard;
mod keys;
pub mod links;
mod paint;
mod pointer;

use alacritty_terminal::grid::Scroll;
use alacritty_terminal::term::TermMode;
use egui::{
    Button, Context, CursorIcon, Id, Key, KeyboardShortcut, Modifiers, Rect, Response, Role, Sense, Ui, WidgetInfo,
    vec2,
};

use super::theme::MARGIN;
use super::widgets::{self, context_menu};
use crate::workbench::terminals::emulator::Screen;
use crate::workbench::terminals::{Terminal, TerminalAction};
use crate::workbench::{Action, Workbench};
use cells::Cells;
use keyboard::{Keyboard, copy_selection, leaves_to_window};
use pointer::{Pointer, SCROLL_BAR_WIDTH};

fn id() -> Id {
    Id::unique("terminal")
}

pub fn has_keyboard(context: &Context) -> bool {
    context.memory(|memory| memory.has_focus(id()))
}

/// Whether these keys go to a terminal now, rather than to a command of the window's.
pub fn takes(context: &Context, shortcut: KeyboardShortcut) -> bool {
    // The shortcut for zooming out also matches Ctrl+_, which undoes in a shell and goes to a line in nano.
    let is_underscore = shortcut.logical_key == Key::Minus && context.input(has_ctrl_underscore);
    has_keyboard(context) && (is_underscore || !leaves_to_window(shortcut, context.os()))
}

fn has_ctrl_underscore(input: &egui::InputState) -> bool {
    input.events.iter().any(|event| {
        matches!(event, egui::Event::Key { key: Key::Minus, modifiers, .. } if modifiers.ctrl && modifiers.shift)
    })
}

#[derive(Default)]
pub struct TerminalView {
    keyboard: Keyboard,
    pointer: Pointer,
    /// How many of the workbench's requests for the keyboard have been followed.
    focus_requests: u64,
}

impl TerminalView {
    /// Fills the room that is left in `ui`.
    pub fn show(&mut self, ui: &mut Ui, terminal: &Terminal, workbench: &Workbench, actions: &mut Vec<Action>) {
        let whole = ui.available_rect_before_wrap();
        let area = whole.with_max_x(whole.right() - SCROLL_BAR_WIDTH);
        let mut cells = Cells::fitting(ui, Rect::from_min_max(area.min + vec2(MARGIN.into(), 4.0), area.max));
        if cells.size != terminal.size {
            actions.push(TerminalAction::Resize(cells.size).into());
        }
        // The screen gets its new size only after this frame.
        cells.size = terminal.size;
        let response = ui.interact(area, id(), Sense::click_and_drag()).on_hover_cursor(CursorIcon::Text);
        self.follow_focus_requests(&response, workbench);
        let mut screen = terminal.emulator.screen.lock();

        let has_keys = response.has_focus() && !workbench.is_asking();
        let wants_menu = has_keys && ui.input(|input| input.events.iter().any(context_menu::is_its_key));
        if has_keys && !wants_menu {
            for action in self.keyboard.read(ui.ctx(), &mut screen) {
                let reopens = terminal.has_ended() && matches!(&action, TerminalAction::Type(keys) if keys == b"\r");
                actions.push(if reopens { TerminalAction::Reopen } else { action }.into());
            }
        }
        let mut reports = self.pointer.read(ui, &response, &cells, &mut screen);
        let has_focus = response.has_focus();
        if screen.is_focused != has_focus {
            screen.is_focused = has_focus;
            if screen.mode().contains(TermMode::FOCUS_IN_OUT) {
                reports.extend(if has_focus { b"\x1b[I" } else { b"\x1b[O" });
            }
        }
        if !reports.is_empty() {
            actions.push(TerminalAction::Report(reports).into());
        }

        pointer::scroll_bar(ui, whole.with_min_x(area.right()).shrink2(vec2(0.0, 3.0)), &mut screen);
        paint::draw(ui, &screen, &cells, has_focus);
        if has_focus {
            let cursor = paint::cursor_rect(&screen, &cells);
            widgets::hold_keyboard(ui, id(), area, cursor);
            if !self.keyboard.composing.is_empty() {
                paint::draw_draft(ui, &self.keyboard.composing, cursor);
            }
        }
        let held = ui.input(|input| input.modifiers);
        let is_mouse_taken = pointer::goes_to_program(&screen, held);
        if !is_mouse_taken || wants_menu || response.context_menu_opened() {
            let caret = if wants_menu { Some(paint::cursor_rect(&screen, &cells).left_bottom()) } else { None };
            context_menu::show_at(&response, caret, |ui| self.menu(ui, &response, &mut screen));
        }
        let lines = links::shown_lines(&screen, &cells);
        drop(screen);
        if !is_mouse_taken {
            actions.extend(links::show_all(ui, &lines, workbench.files()));
        }
        response.widget_info(|| WidgetInfo::labeled(Role::Terminal, true, "Terminal screen"));
        ui.ctx().accesskit_node_builder(id(), |node| {
            node.set_value(lines.iter().map(|line| line.text.as_str()).collect::<Vec<_>>().join("\n"));
        });
    }

    fn follow_focus_requests(&mut self, response: &Response, workbench: &Workbench) {
        // A dialog, such as the one for the password, has the keyboard first.
        if self.focus_requests != workbench.terminals().focus_requests() && !workbench.is_asking() {
            self.focus_requests = workbench.terminals().focus_requests();
            response.request_focus();
        }
    }

    fn menu(&mut self, ui: &mut Ui, response: &Response, screen: &mut Screen) {
        let held = if ui.ctx().os().is_mac() { Modifiers::COMMAND } else { Modifiers::CTRL | Modifiers::SHIFT };
        let context = ui.ctx().clone();
        let mut item = |title: &str, key: Option<Key>, is_enabled| {
            let keys = key.map(|key| context.format_shortcut(&KeyboardShortcut::new(held, key))).unwrap_or_default();
            let is_chosen = ui.add_enabled(is_enabled, Button::new(title).shortcut_text(keys)).clicked();
            if is_chosen {
                response.request_focus();
            }
            is_chosen
        };
        if item("Copy", Some(Key::C), screen.selection.as_ref().is_some_and(|selection| !selection.is_empty())) {
            copy_selection(&context, screen);
        }
        if item("Paste", Some(Key::V), true) {
            self.keyboard.ask_for_paste(&context);
        }
        if item("Select all", Some(Key::A), true) {
            pointer::select_all(screen);
        }
        if item("Clear the scrollback", None, true) {
            screen.selection = None;
            screen.scroll_display(Scroll::Bottom);
            screen.grid_mut().clear_history();
        }
    }
}
