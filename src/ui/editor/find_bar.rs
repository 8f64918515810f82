//! Find and replace, above the text.

use egui::text::{CCursor, CCursorRange};
use egui::{Button, Frame, Id, Key, Margin, Rect, Response, RichText, Role, TextEdit, Ui, WidgetInfo, vec2};

use crate::ui::theme::{self, palette};
use crate::ui::widgets;
use crate::words::{counted, grouped};
use crate::workbench::Workbench;
use crate::workbench::editor::edit::Edit;
use crate::workbench::editor::find::{Find, FindStep};

/// What the count and the buttons take, to the right of the fields.
const BESIDE_FIELDS: f32 = 290.0;

/// Its steps happen at once, so that they keep their order among typed text.
pub fn show(ui: &mut Ui, workbench: &mut Workbench) {
    let Some(selection) = workbench.documents().active().map(|document| document.buffer.selection()) else { return };
    let find = workbench.editor_mut().find_mut();
    if !find.is_open() {
        return;
    }
    let mut steps = Vec::new();
    let tally = match find.result() {
        Some(Ok(matches)) if !find.query.text.is_empty() => match matches.index_of(&selection) {
            _ if matches.ranges.is_empty() => "No matches".into(),
            Some(index) => format!("{} of {}", grouped(index as u64 + 1), grouped(matches.ranges.len() as u64)),
            None => counted(matches.ranges.len() as u64, "match"),
        },
        _ => String::new(),
    };
    let bar = Frame::new().fill(palette(ui).panel).inner_margin(Margin::symmetric(8, 6)).show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.spacing_mut().item_spacing = vec2(4.0, 5.0);
        let width = (ui.available_width() - BESIDE_FIELDS).clamp(70.0, 420.0);
        let query = ui.horizontal(|ui| find_row(ui, find, width, &tally, &mut steps)).inner;
        if find.shows_replacement {
            ui.horizontal(|ui| replace_row(ui, find, query, &mut steps));
        }
        if let Some(Err(message)) = find.result() {
            ui.label(RichText::new(message).color(palette(ui).error));
        }
    });
    let bar = bar.response.rect;
    ui.painter().hline(bar.x_range(), bar.bottom() - 0.5, palette(ui).line());
    ui.add_space(-ui.spacing().item_spacing.y);
    for step in steps {
        workbench.act(Edit::Find(step));
        ui.ctx().request_repaint();
    }
}

fn query_id() -> Id {
    Id::unique("find")
}

fn replacement_id() -> Id {
    Id::unique("replacement")
}

/// Returns where its field is.
fn find_row(ui: &mut Ui, find: &mut Find, width: f32, tally: &str, steps: &mut Vec<FindStep>) -> Rect {
    let (symbol, name) = if find.shows_replacement { ("▾", "Hide replace") } else { ("▸", "Show replace") };
    find.shows_replacement ^= widgets::quiet(ui, symbol, name).clicked();
    if std::mem::take(&mut find.wants_focus) {
        let mut state = TextEdit::load_state(ui.ctx(), query_id()).unwrap_or_default();
        let all = CCursorRange::two(CCursor::new(0), CCursor::new(find.query.text.chars().count()));
        state.cursor.set_char_range(Some(all));
        state.store(ui.ctx(), query_id());
        ui.memory_mut(|memory| memory.request_focus(query_id()));
    }
    // Tab goes straight to the other field; Shift+Tab from there reaches the options.
    let is_tab = widgets::pressed_with(ui.ctx(), Key::Tab).is_some_and(|held| !held.shift);
    if is_tab && find.shows_replacement && ui.memory(|memory| memory.has_focus(query_id())) {
        ui.memory_mut(|memory| {
            memory.move_focus(egui::FocusDirection::None);
            memory.request_focus(replacement_id());
        });
    }
    let before = find.query.clone();
    let response = field(ui, "Find", query_id(), &mut find.query.text, width, steps);
    let query = &mut find.query;
    for (symbol, name, is_on) in [
        ("Aa", "Match case", &mut query.match_case),
        ("\\b", "Whole word", &mut query.whole_word),
        (".*", "Regular expression", &mut query.is_regex),
    ] {
        if toggle(ui, symbol, name, is_on) {
            response.request_focus();
        }
    }
    if *query != before {
        steps.push(FindStep::Nearest);
    }
    if let Some(held) = entered_with(&response) {
        steps.push(if held.shift { FindStep::Previous } else { FindStep::Next });
    }
    widgets::from_right(ui, |ui| {
        for (symbol, name, step) in [
            ("×", "Close the find bar", FindStep::Close),
            ("↓", "Next match", FindStep::Next),
            ("↑", "Previous match", FindStep::Previous),
        ] {
            if widgets::quiet(ui, symbol, name).clicked() {
                steps.push(step);
            }
        }
        ui.add(egui::Label::new(RichText::new(tally).font(theme::small()).color(palette(ui).muted)).truncate());
    });
    response.rect
}

fn replace_row(ui: &mut Ui, find: &mut Find, query: Rect, steps: &mut Vec<FindStep>) {
    ui.add_space(query.left() - ui.cursor().left());
    let response = field(ui, "Replace with", replacement_id(), &mut find.replacement, query.width(), steps);
    widgets::compact(ui, vec2(9.0, 4.0));
    for (title, step) in [("Replace", FindStep::Replace), ("Replace all", FindStep::ReplaceAll)] {
        if ui.add_enabled(!find.ranges().is_empty(), Button::new(title)).clicked() {
            steps.push(step);
        }
    }
    if let Some(held) = entered_with(&response) {
        steps.push(if held.command { FindStep::ReplaceAll } else { FindStep::Replace });
    }
}

/// It keeps the keyboard after Enter, and closes the bar on Escape.
fn field(ui: &mut Ui, name: &str, id: Id, text: &mut String, width: f32, steps: &mut Vec<FindStep>) -> Response {
    let field =
        widgets::field(text, &format!("{name}…")).id(id).font(theme::code()).desired_width(width).return_key(None);
    let response = widgets::add_field(ui, name, field);
    if response.lost_focus() && ui.input(|input| input.key_pressed(Key::Escape)) {
        steps.push(FindStep::Close);
    }
    response
}

fn entered_with(field: &Response) -> Option<egui::Modifiers> {
    if field.has_focus() { widgets::pressed_with(&field.ctx, Key::Enter) } else { None }
}

/// Returns whether it was switched.
fn toggle(ui: &mut Ui, symbol: &str, name: &str, is_on: &mut bool) -> bool {
    widgets::compact(ui, vec2(5.0, 3.0));
    let text =
        RichText::new(symbol).font(theme::code()).color(if *is_on { palette(ui).text } else { palette(ui).muted });
    let response = ui.add(Button::selectable(*is_on, text)).on_hover_text(name);
    *is_on ^= response.clicked();
    response.widget_info(|| WidgetInfo::selected(Role::CheckBox, true, *is_on, name));
    response.clicked()
}
