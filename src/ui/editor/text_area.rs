//! The text itself. Only the lines in view are highlighted, laid out and drawn.

use std::rc::Rc;

use egui::{CursorIcon, FontId, Id, Key, Modifiers, Rect, Role, ScrollArea, Sense, Ui, WidgetInfo, vec2};

use super::input::Input;
use super::marks::{self, Marks};
use super::page::{Page, row_height};
use super::paint::Scene;
use super::pointer::{self, Pointing};
use super::{reader, signature, suggestions, text_menu, traces};
use crate::python::is_python;
use crate::syntax::brackets;
use crate::text::{Buffer, Version, Wrapping};
use crate::ui::widgets;
use crate::workbench::editor::document::Reveal;
use crate::workbench::editor::documents::Side;
use crate::workbench::editor::edit::BRACKET_REACH;
use crate::workbench::{Action, Workbench};

const TOP_MARGIN: f32 = 6.0;
const FEWEST_COLUMNS: usize = 12;

#[derive(Default)]
pub struct TextArea {
    input: Input,
    /// Of the widest line seen in the named document; measuring all would mean laying all out.
    widest: (String, f32),
    brackets: Option<[usize; 2]>,
    /// The text and the cursor that `brackets` were found for.
    brackets_of: Option<(Version, usize)>,
    wrapping: Rc<Wrapping>,
    /// The text and the number of columns that `wrapping` is for.
    wrapping_of: Option<(Version, usize)>,
    /// The font's size and where lines were wrapped. A change moves every row, so the cursor is shown again.
    last_look: Option<(f32, Option<usize>)>,
}

pub fn id(side: Side) -> Id {
    widgets::TEXT_AREAS.map(Id::unique)[side as usize]
}

impl TextArea {
    pub fn take_keys(&mut self, ui: &Ui, workbench: &mut Workbench) {
        let id = id(workbench.documents().active_side());
        if workbench.documents().active().is_some_and(|document| document.wants_reveal == Some(Reveal::Focus)) {
            ui.memory_mut(|memory| memory.request_focus(id));
        }
        // Tab types, so the keyboard needs another way out.
        if has_keys(ui, workbench) && ui.input_mut(|input| input.consume_key(Modifiers::SHIFT, Key::Escape)) {
            ui.memory_mut(|memory| memory.surrender_focus(id));
        }
        if has_keys(ui, workbench) {
            let rows = ui.available_height() / row_height(workbench.preferences().workspace().editing.font_points());
            self.input.apply_events(ui, workbench, (rows as isize - 1).max(1));
        } else {
            self.input.composing.clear();
            *workbench.editor_mut().completion_mut() = None;
        }
    }

    /// Only the active side takes the pointer and the keys.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        side: Side,
        workbench: &mut Workbench,
        actions: &mut Vec<Action>,
    ) -> Option<(Pointing, Marks)> {
        let editing = workbench.preferences().workspace().editing;
        let is_active = side == workbench.documents().active_side();
        let has_bars = traces::has_bars(workbench, workbench.documents().on_side(side)?);
        let bar_room = if has_bars { traces::BAR_ROOM } else { 0.0 };
        let document = workbench.editor_mut().on_side_mut(side)?;
        let wants_reveal = document.wants_reveal.take();
        let rope = document.buffer.rope().clone();
        let view = ui.available_rect_before_wrap();
        let font = FontId::monospace(editing.font_points());
        let glyph_width = ui.fonts_mut(|fonts| fonts.glyph_width(&font, '0'));
        let gutter = rope.len_lines().to_string().len().max(2) as f32 * glyph_width + 40.0 + bar_room;
        let columns = (((view.width() - gutter - 14.0) / glyph_width) as usize).max(FEWEST_COLUMNS);
        self.input.wraps_at = editing.wraps_lines.then_some(columns);
        let look = (editing.font_points(), self.input.wraps_at);
        let has_new_look = self.last_look.replace(look).is_some_and(|last| last != look);
        if self.widest.0 != document.name || has_new_look {
            self.widest = (document.name.clone(), 0.0);
        }
        let wrapping = self.wrapping(&document.buffer);
        let area = ScrollArea::both().id_salt(&document.name).auto_shrink(false).animated(false);
        let scrolled = area.show_viewport(ui, |ui, _| {
            let origin = ui.max_rect().min + vec2(gutter, TOP_MARGIN);
            let text_left = view.left() + gutter;
            let row_height = row_height(font.size);
            let page = Page { view, origin, text_left, bar_room, font, glyph_width, row_height, rope, wrapping };
            let response = ui
                .interact(view.with_min_x(page.text_left - 8.0), id(side), Sense::click_and_drag())
                .on_hover_cursor(CursorIcon::Text);
            // Only now, since making the response gives the keyboard up after a click elsewhere.
            if is_active && wants_reveal == Some(Reveal::Focus) {
                response.request_focus();
            }
            let marks = marks::collect(workbench, workbench.documents().on_side(side)?, page.lines_in_view());
            let document = workbench.editor_mut().on_side_mut(side)?;
            let buffer = &mut document.buffer;
            let mut pointing = pointer::in_gutter(ui, &page, &marks);
            if is_active {
                pointing = pointing
                    .or(pointer::in_text(ui, &response, &page, buffer))
                    .or_else(|| pointer::hovered(ui, &response, &page));
                reader::describe(ui, &response, &page, buffer);
            } else {
                response
                    .widget_info(|| WidgetInfo::labeled(Role::Document, true, format!("Beside: {}", document.name)));
            }

            let caret = page.caret(ui, buffer.cursor());
            let has_one_cursor = buffer.selections().len() == 1;
            let widest_in_view = self.draw(ui, side, &page, workbench, &marks, actions)?;
            self.widest.1 = self.widest.1.max(widest_in_view).max(caret.left() - origin.x);
            let width = if editing.wraps_lines { 0.0 } else { gutter + self.widest.1 + 40.0 };
            ui.set_min_size(vec2(width, (page.row_count() + 3) as f32 * row_height));
            if wants_reveal.is_some() || has_new_look || response.dragged() {
                reveal(ui, &page, caret, response.dragged());
            }
            if !is_active {
                return None;
            }
            let mut menu_place = None;
            if has_keys(ui, workbench) {
                menu_place = Some(page.view.clamp(caret.left_bottom()));
                widgets::hold_keyboard(ui, id(side), page.view, caret);
                // It would cover the lines of the other cursors.
                if has_one_cursor && let Some(help) = workbench.language().signature() {
                    signature::show(ui, page.view, caret, help);
                }
            }
            text_menu::show(&response, menu_place, workbench, actions);
            actions.extend(suggestions::show(ui, &page, workbench));
            Some((pointing?, marks))
        });
        scrolled.inner
    }

    fn wrapping(&mut self, buffer: &Buffer) -> Rc<Wrapping> {
        let wanted = self.input.wraps_at.map(|columns| (buffer.version(), columns));
        if self.wrapping_of != wanted {
            self.wrapping_of = wanted;
            self.wrapping = Rc::new(match self.input.wraps_at {
                Some(columns) => Wrapping::new(buffer.rope(), columns),
                None => Wrapping::default(),
            });
        }
        self.wrapping.clone()
    }

    /// Returns the width of the widest line in view.
    fn draw(
        &mut self,
        ui: &Ui,
        side: Side,
        page: &Page,
        workbench: &mut Workbench,
        marks: &Marks,
        actions: &mut Vec<Action>,
    ) -> Option<f32> {
        let mut spans = Vec::new();
        if let Some((highlighter, rope)) = workbench.editor_mut().on_side_mut(side)?.current_highlighter() {
            // After a far jump, the lines above are read in frames that no key waits for.
            if ui.input(|input| input.events.is_empty()) {
                highlighter.catch_up(rope, page.lines_in_view().start);
            }
            spans = highlighter.spans(rope, page.lines_in_view()).to_vec();
            if highlighter.is_guess() {
                ui.ctx().request_repaint();
            }
        }
        let document = workbench.documents().on_side(side)?;
        let buffer = &document.buffer;
        let is_active = side == workbench.documents().active_side();
        let has_focus = is_active && has_keys(ui, workbench);
        let scene = Scene {
            page,
            buffer,
            marks,
            changes: workbench.editor().changed_lines(document),
            matches: if is_active { workbench.editor().find().ranges() } else { &[] },
            brackets: if has_focus { self.brackets_at_cursor(buffer, &document.name) } else { None },
            has_focus,
            composing: &self.input.composing,
        };
        Some(scene.draw(ui, &spans, actions))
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
    !workbench.is_asking() && ui.memory(|memory| memory.has_focus(id(workbench.documents().active_side())))
}

fn reveal(ui: &Ui, page: &Page, caret: Rect, is_dragging: bool) {
    let is_far = !page.view.expand(3.0 * page.row_height).y_range().contains(caret.center().y);
    // After a jump, the line comes to the middle.
    let around = match (is_dragging, is_far) {
        (true, _) => 0.0,
        (_, true) => page.view.height() / 2.0 - page.row_height,
        _ => 2.0 * page.row_height,
    };
    let gutter = page.text_left - page.view.left();
    // The starts of the lines come back into view whenever the cursor allows that.
    let fits_unscrolled = caret.right() + 24.0 - page.origin.x < page.view.width() - gutter - 16.0;
    let left = if fits_unscrolled && !is_dragging { page.origin.x } else { caret.left() - 24.0 };
    ui.scroll_to_rect(caret.expand2(vec2(24.0, around)).with_min_x(left - gutter), None);
}
