//! Small pieces that the panels share.

pub mod context_menu;
mod fixed_tabs;
pub mod icons;
pub mod list;
pub mod map;
mod number;
pub mod scrolling;
pub mod transcript;
pub mod viewer;

use egui::containers::menu::MenuConfig;
use egui::text::{CCursor, CCursorRange, LayoutJob, TextWrapping};
use egui::{
    Align, Button, Color32, FontId, Frame, Key, Layout, Margin, Modifiers, Rect, Response, RichText, Role, Sense,
    Stroke, TextEdit, Ui, WidgetInfo, pos2, vec2,
};

use super::theme::{self, MARGIN, RADIUS, palette};
use crate::finding::Finding;
use crate::words::{file_name, printable};
pub use fixed_tabs::{tabs, tabs_with_buttons};
pub use number::number;

/// What the ids of the editor's left and right text are made from.
pub const TEXT_AREAS: [&str; 2] = ["left text area", "right text area"];
/// Only so much of a line is ever laid out.
const LONGEST_SHOWN: usize = 2000;

pub fn shortened(text: &str) -> String {
    let end = text.floor_char_boundary(LONGEST_SHOWN);
    format!("{}{}", printable(text[..end].trim_end_matches('\r')), if end < text.len() { "…" } else { "" })
}

pub fn padded<R>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> R) -> R {
    Frame::new().inner_margin(Margin::symmetric(MARGIN, 4)).show(ui, contents).inner
}

/// Returns a `Ui` that fills a room, and draws nothing outside it. Its widgets' ids depend on `name` alone.
pub fn part(ui: &mut Ui, name: &str, room: Rect) -> Ui {
    let mut part = ui.new_child(egui::UiBuilder::new().scope_id(egui::Id::unique(name)).max_rect(room));
    part.shrink_clip_rect(room);
    part
}

/// Lays out from the right, in a row of its own height.
pub fn from_right<R>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> R) -> R {
    ui.with_layout(Layout::right_to_left(Align::Center), contents).inner
}

/// Makes the buttons that follow smaller.
pub fn compact(ui: &mut Ui, padding: egui::Vec2) {
    ui.spacing_mut().button_padding = padding;
    ui.spacing_mut().interact_size.y = 18.0;
}

/// Keeps the keys that would move the focus, and tells the input method where to put its window.
pub fn hold_keyboard(ui: &Ui, id: egui::Id, area: Rect, caret: Rect) {
    let filter = egui::EventFilter { tab: true, horizontal_arrows: true, vertical_arrows: true, escape: true };
    ui.memory_mut(|memory| memory.set_focus_lock_filter(id, filter));
    // The filter holds only from the second frame with the focus, which has to come before the next key.
    if !ui.memory(|memory| memory.had_focus_last_frame(id)) {
        ui.ctx().request_repaint();
    }
    let ime = egui::output::IMEOutput {
        purpose: egui::IMEPurpose::Normal,
        rect: area,
        cursor_rect: caret,
        should_interrupt_composition: false,
    };
    ui.output_mut(|output| output.ime = Some(ime));
}

pub fn heading(ui: &mut Ui, text: &str) {
    ui.label(
        RichText::new(text.to_uppercase()).font(theme::strong(10.5)).color(palette(ui).muted).extra_letter_spacing(0.6),
    );
}

pub fn muted(ui: &mut Ui, text: impl Into<String>) -> Response {
    ui.label(RichText::new(text).color(palette(ui).muted))
}

pub fn primary(ui: &Ui, text: &str) -> Button<'static> {
    Button::new(RichText::new(text).font(theme::strong(13.0)).color(palette(ui).on_accent))
        .fill(palette(ui).accent)
        .stroke(Stroke::new(1.0, palette(ui).accent))
}

pub fn quiet(ui: &mut Ui, symbol: &str, name: &str) -> Response {
    let button = Button::new(RichText::new(symbol).size(15.0).color(palette(ui).muted))
        .frame_when_inactive(false)
        .min_size(vec2(22.0, 22.0));
    let response = ui.scope(|ui| {
        compact(ui, vec2(5.0, 0.0));
        ui.add(button)
    });
    named(response.inner, name).on_hover_text(name)
}

/// Gives a button the name by which screen readers know it.
pub fn named(response: Response, name: &str) -> Response {
    response.widget_info(|| WidgetInfo::labeled(Role::Button, response.enabled(), name));
    response
}

pub fn field<'a>(text: &'a mut String, hint: &str) -> TextEdit<'a> {
    TextEdit::singleline(text).hint_text(hint).margin(Margin::symmetric(8, 6)).desired_width(f32::INFINITY)
}

/// Adds a text field that has no label beside it.
pub fn add_field(ui: &mut Ui, name: &str, field: TextEdit) -> Response {
    let response = ui.add(field);
    ui.ctx().accesskit_node_builder(response.id, |node| node.set_label(name));
    response
}

/// Gives a text field the keyboard, with these characters selected.
pub fn focus_with_selection(field: &Response, characters: std::ops::Range<usize>) {
    let mut state = TextEdit::load_state(&field.ctx, field.id).unwrap_or_default();
    state.cursor.set_char_range(Some(CCursorRange::two(CCursor::new(characters.start), CCursor::new(characters.end))));
    state.store(&field.ctx, field.id);
    field.request_focus();
    field.ctx.request_repaint();
}

/// Returns the modifiers that a key was pressed with, if it was. After a slow frame they may have been let go already.
pub fn pressed_with(context: &egui::Context, wanted: Key) -> Option<Modifiers> {
    context.input(|input| {
        input.events.iter().find_map(|event| match event {
            egui::Event::Key { key, pressed: true, modifiers, .. } if *key == wanted => Some(*modifiers),
            _ => None,
        })
    })
}

/// Whether Enter was pressed in a text field.
pub fn entered(response: &Response) -> bool {
    response.lost_focus() && response.ctx.input(|input| input.key_pressed(Key::Enter))
}

pub fn menu<R>(ui: &mut Ui, title: &str, contents: impl FnOnce(&mut Ui) -> R) {
    ui.menu_button(format!("{title} ▾"), |ui| menu_body(ui, contents));
}

pub fn menu_body<R>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> R) {
    compact(ui, vec2(10.0, 5.0));
    ui.spacing_mut().item_spacing.y = 2.0;
    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
    contents(ui);
    // egui closes a menu after a click, but not after an item is chosen by key.
    let closes_on_choice = MenuConfig::find(ui).close_behavior == egui::PopupCloseBehavior::CloseOnClick;
    if closes_on_choice && ui.input(|input| input.key_pressed(Key::Enter) || input.key_pressed(Key::Space)) {
        let focused = ui.memory(|memory| memory.focused()).and_then(|id| ui.ctx().read_response(id));
        if focused.is_some_and(|item| item.layer_id == ui.layer_id()) {
            ui.close();
        }
    }
}

/// A menu of values. Returns the one that was clicked.
pub fn choice<T: PartialEq>(
    ui: &mut Ui,
    prefix: &str,
    current: &T,
    options: impl IntoIterator<Item = (T, String)>,
) -> Option<T> {
    let options: Vec<_> = options.into_iter().collect();
    let title = options.iter().find(|option| option.0 == *current).map_or("…", |option| &option.1);
    let mut chosen = None;
    menu(ui, &format!("{prefix}{}", title.split(" — ").next().unwrap_or(title)), |ui| {
        for (value, name) in options {
            if ui.selectable_label(value == *current, name).clicked() {
                chosen = Some(value);
            }
        }
    });
    chosen
}

/// One line, cut with … where it does not fit. Returns where it ends.
pub fn text_in(ui: &Ui, rect: Rect, text: &str, font: FontId, colour: Color32) -> f32 {
    let mut job = LayoutJob::simple_singleline(shortened(text), font, colour);
    job.wrap = TextWrapping::truncate_at_width(rect.width().max(1.0));
    let galley = ui.painter().layout_job(job);
    let end = rect.left() + galley.size().x;
    ui.painter().galley(pos2(rect.left(), rect.center().y - galley.size().y / 2.0), galley, colour);
    end
}

/// Draws `folder/file:line`, and returns where it ends. If that does not fit, the folders are left out.
pub fn place_in(ui: &Ui, rect: Rect, place: &str, colour: Color32) -> f32 {
    text_in(ui, rect, place_that_fits(ui, place, rect.width()), theme::code(), colour)
}

pub fn place_that_fits<'a>(ui: &Ui, place: &'a str, room: f32) -> &'a str {
    let width = ui.painter().layout_no_wrap(shortened(place), theme::code(), Color32::WHITE).size().x;
    if width > room { file_name(place) } else { place }
}

/// Lights a row up, and returns the room inside its margins.
pub fn row_background(ui: &Ui, response: &Response, name: &str, selected: bool) -> Rect {
    response.widget_info(|| WidgetInfo::selected(Role::ListItem, true, selected, name));
    if selected || response.hovered() || response.has_focus() {
        ui.painter().rect_filled(
            response.rect,
            0.0,
            palette(ui).selected_row.gamma_multiply(if selected { 1.0 } else { 0.5 }),
        );
    }
    response.rect.shrink2(vec2(MARGIN.into(), 0.0))
}

pub fn fold_arrow(ui: &Ui, centre: egui::Pos2, is_unfolded: bool) {
    let arms =
        if is_unfolded { [(-3.5, -1.5), (0.0, 2.0), (3.5, -1.5)] } else { [(-1.5, -3.5), (2.0, 0.0), (-1.5, 3.5)] };
    ui.painter().line(arms.map(|(x, y)| centre + vec2(x, y)).into(), Stroke::new(1.3, palette(ui).muted));
}

pub fn tab_bar(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    let bar = Rect::from_min_size(ui.cursor().min, vec2(ui.available_width(), 33.0));
    ui.painter().rect_filled(bar, 0.0, palette(ui).panel);
    ui.painter().hline(bar.x_range(), bar.bottom() - 0.5, palette(ui).line());
    let mut inside = ui.new_child(egui::UiBuilder::new().max_rect(bar).layout(Layout::left_to_right(Align::Center)));
    inside.spacing_mut().item_spacing.x = 0.0;
    contents(&mut inside);
    ui.advance_cursor_after_rect(bar.with_max_y(bar.bottom() - ui.spacing().item_spacing.y));
}

fn tab_width(ui: &Ui, title: &str) -> f32 {
    ui.painter().layout_no_wrap(title.into(), theme::body(), Color32::WHITE).size().x + 2.0 * f32::from(MARGIN)
}

/// `spare` is room kept free after the title; a negative one is taken from both margins.
pub fn tab(ui: &mut Ui, title: &str, selected: bool, spare: f32) -> Response {
    let (rect, response) = ui.allocate_exact_size(vec2(tab_width(ui, title) + spare, 33.0), Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::Tab, true, selected, title));
    let colour =
        if selected || response.hovered() || response.has_focus() { palette(ui).text } else { palette(ui).muted };
    text_in(ui, rect.with_min_x(rect.left() + f32::from(MARGIN) + spare.min(0.0) / 2.0), title, theme::body(), colour);
    if selected {
        ui.painter().hline(rect.x_range(), rect.bottom() - 1.0, Stroke::new(2.0, palette(ui).accent));
    }
    response
}

pub fn empty(ui: &mut Ui, title: &str, advice: &str) {
    ui.add_space((ui.available_height() * 0.3 - 20.0).max(10.0));
    padded(ui, |ui| {
        ui.vertical_centered(|ui| {
            ui.label(RichText::new(title).font(theme::strong(14.0)));
            muted(ui, advice);
        })
    });
}

/// Wrapped text that can be selected. What stands between backticks is set as code, without them.
pub fn prose(ui: &mut Ui, text: &str, colour: Color32) {
    let text = shortened(text);
    // The linker's `name' has no closing backtick.
    let is_paired = text.matches('`').count().is_multiple_of(2) && !text.contains("reference to `");
    let pieces: Vec<_> = if is_paired { text.split('`').collect() } else { vec![&text] };
    let mut job = LayoutJob::default();
    for (index, piece) in pieces.into_iter().enumerate() {
        let font = if index % 2 == 0 { theme::body() } else { FontId::monospace(12.0) };
        job.append(piece, 0.0, egui::TextFormat { valign: Align::Center, ..egui::TextFormat::simple(font, colour) });
    }
    ui.add(egui::Label::new(job).wrap().selectable(true));
}

/// What happened and the fix, with `buttons` under them.
pub fn card(ui: &mut Ui, finding: &Finding, buttons: impl FnOnce(&mut Ui)) {
    let colour = palette(ui).severity(finding.severity);
    Frame::new()
        .fill(colour.gamma_multiply(0.1))
        .stroke(Stroke::new(1.0, colour.gamma_multiply(0.5)))
        .corner_radius(RADIUS)
        .inner_margin(10)
        .show(ui, |ui| {
            ui.set_width(ui.available_width());
            ui.spacing_mut().item_spacing.y = 5.0;
            prose(ui, &finding.message, palette(ui).text);
            if !finding.fix.is_empty() {
                prose(ui, &finding.fix, palette(ui).muted);
            }
            compact(ui, vec2(9.0, 3.0));
            buttons(ui);
        });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_loses_its_folders_before_its_line() {
        let context = egui::Context::default();
        theme::install(&context);
        let output = context.run_ui(Default::default(), |ui| {
            assert_eq!(place_that_fits(ui, "kernels/scan/naive.cu:17", 300.0), "kernels/scan/naive.cu:17");
            assert_eq!(place_that_fits(ui, "kernels/scan/naive.cu:17", 120.0), "naive.cu:17");
        });
        output.drop_without_applying_deltas();
    }
}
