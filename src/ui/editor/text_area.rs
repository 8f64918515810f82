//! The text itself. Only the lines in view are highlighted, laid out and drawn.

use egui::{CursorIcon, Id, Key, Modifiers, Rect, ScrollArea, Sense, Ui, vec2};

use super::input::Input;
use super::marks::{self, Marks};
use super::page::{LINE_HEIGHT, Page};
use super::paint::Scene;
use super::pointer::{self, Pointing};
use super::{reader, suggestions};
use crate::python::is_python;
use crate::syntax::brackets;
use crate::text::{Buffer, Version};
use crate::ui::{theme, widgets};
use crate::workbench::editor::document::Reveal;
use crate::workbench::editor::edit::BRACKET_REACH;
use crate::workbench::{Action, Workbench};

const TOP_MARGIN: f32 = 6.0;

#[derive(Default)]
pub struct TextArea {
    input: Input,
    /// Of the widest line seen in the named document; measuring all would mean laying all out.
    widest: (String, f32),
    brackets: Option<[usize; 2]>,
    /// The text and the cursor that `brackets` were found for.
    brackets_of: Option<(Version, usize)>,
}

fn id() -> Id {
    Id::unique("text area")
}

impl TextArea {
    pub fn take_keys(&mut self, ui: &Ui, workbench: &mut Workbench) {
        if workbench.documents().active().is_some_and(|document| document.wants_reveal == Some(Reveal::Focus)) {
            ui.memory_mut(|memory| memory.request_focus(id()));
        }
        // Tab types, so the keyboard needs another way out.
        if has_keys(ui, workbench) && ui.input_mut(|input| input.consume_key(Modifiers::SHIFT, Key::Escape)) {
            ui.memory_mut(|memory| memory.surrender_focus(id()));
        }
        if has_keys(ui, workbench) {
            self.input.apply_events(ui, workbench, ((ui.available_height() / LINE_HEIGHT) as isize - 1).max(1));
        } else {
            self.input.composing.clear();
            *workbench.editor_mut().completion_mut() = None;
        }
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        workbench: &mut Workbench,
        actions: &mut Vec<Action>,
    ) -> Option<(Pointing, Marks)> {
        let document = workbench.editor_mut().active_mut()?;
        if self.widest.0 != document.name {
            self.widest = (document.name.clone(), 0.0);
        }
        let wants_reveal = document.wants_reveal.take();
        let rope = document.buffer.rope().clone();
        let view = ui.available_rect_before_wrap();
        let line_count = rope.len_lines();
        let glyph_width = ui.fonts_mut(|fonts| fonts.glyph_width(&theme::code(), '0'));
        let gutter = line_count.to_string().len().max(2) as f32 * glyph_width + 40.0;
        let area = ScrollArea::both().id_salt(&document.name).auto_shrink(false).animated(false);
        let scrolled = area.show_viewport(ui, |ui, _| {
            let origin = ui.max_rect().min + vec2(gutter, TOP_MARGIN);
            let page = Page { view, origin, text_left: view.left() + gutter, glyph_width, rope };
            let response = ui
                .interact(view.with_min_x(page.text_left - 8.0), id(), Sense::click_and_drag())
                .on_hover_cursor(CursorIcon::Text);
            // Only now, since making the response gives the keyboard up after a click elsewhere.
            if wants_reveal == Some(Reveal::Focus) {
                response.request_focus();
            }
            let marks = marks::collect(workbench, page.lines_in_view());
            let buffer = &mut workbench.editor_mut().active_mut()?.buffer;
            let pointing = pointer::in_gutter(ui, &page, &marks)
                .or(pointer::in_text(ui, &response, &page, buffer))
                .or_else(|| pointer::hovered(ui, &response, &page));
            reader::describe(ui, &response, &page, buffer);

            let caret = page.caret(ui, buffer.cursor());
            let widest_in_view = self.draw(ui, &page, workbench, &marks)?;
            self.widest.1 = self.widest.1.max(widest_in_view).max(caret.left() - origin.x);
            ui.set_min_size(vec2(gutter + self.widest.1 + 40.0, (line_count + 3) as f32 * LINE_HEIGHT));
            if wants_reveal.is_some() || response.dragged() {
                reveal(ui, &page, caret, response.dragged());
            }
            if has_keys(ui, workbench) {
                widgets::hold_keyboard(ui, id(), page.view, caret);
            }
            actions.extend(suggestions::show(ui, &page, workbench));
            Some((pointing?, marks))
        });
        scrolled.inner
    }

    /// Returns the width of the widest line in view.
    fn draw(&mut self, ui: &Ui, page: &Page, workbench: &mut Workbench, marks: &Marks) -> Option<f32> {
        let mut spans = Vec::new();
        if let Some((highlighter, rope)) = workbench.editor_mut().active_mut()?.current_highlighter() {
            // After a far jump, the lines above are read in frames that no key waits for.
            if ui.input(|input| input.events.is_empty()) {
                highlighter.catch_up(rope, page.lines_in_view().start);
            }
            spans = highlighter.spans(rope, page.lines_in_view()).to_vec();
            if highlighter.is_guess() {
                ui.ctx().request_repaint();
            }
        }
        let document = workbench.documents().active()?;
        let buffer = &document.buffer;
        let has_focus = has_keys(ui, workbench);
        let scene = Scene {
            page,
            buffer,
            marks,
            changes: workbench.editor().changed_lines(),
            matches: workbench.editor().find().ranges(),
            brackets: if has_focus { self.brackets_at_cursor(buffer, &document.name) } else { None },
            has_focus,
            composing: &self.input.composing,
        };
        Some(scene.draw(ui, &spans))
    }

    fn brackets_at_cursor(&mut self, buffer: &Buffer, file: &str) -> Option<[usize; 2]> {
        let now = (buffer.version(), buffer.cursor());
        if self.brackets_of.replace(now) != Some(now) {
            self.brackets = brackets::pair_at(buffer.rope(), buffer.cursor(), BRACKET_REACH, is_python(file));
        }
        self.brackets
    }
}

fn has_keys(ui: &Ui, workbench: &Workbench) -> bool {
    !workbench.is_asking() && ui.memory(|memory| memory.has_focus(id()))
}

fn reveal(ui: &Ui, page: &Page, caret: Rect, is_dragging: bool) {
    let is_far = !page.view.expand(3.0 * LINE_HEIGHT).y_range().contains(caret.center().y);
    // After a jump, the line comes to the middle.
    let around = match (is_dragging, is_far) {
        (true, _) => 0.0,
        (_, true) => page.view.height() / 2.0 - LINE_HEIGHT,
        _ => 2.0 * LINE_HEIGHT,
    };
    let gutter = page.text_left - page.view.left();
    ui.scroll_to_rect(caret.expand2(vec2(24.0, around)).with_min_x(caret.left() - gutter - 24.0), None);
}
