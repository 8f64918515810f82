//! Search in the project, which takes the sidebar's place.

use egui::{Key, Modifiers, Rect, RichText, Ui};

use crate::ui::theme::{self, palette};
use crate::ui::widgets::list::{List, Rows};
use crate::ui::widgets::{self, from_right, heading, padded, row_background, text_in};
use crate::workbench::editor::document::Reveal;
use crate::workbench::files::tree::split;
use crate::workbench::place::Place;
use crate::workbench::project::ProjectAction;
use crate::workbench::project::search::{Row, Search, SearchAction};
use crate::workbench::{Action, Workbench};

#[derive(Default)]
pub struct SearchPanel {
    list: List,
    selected: Option<usize>,
}

impl SearchPanel {
    pub fn show(&mut self, ui: &mut Ui, workbench: &mut Workbench, actions: &mut Vec<Action>) {
        padded(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 6.0;
            ui.horizontal(|ui| {
                heading(ui, "Search");
                let close = from_right(ui, |ui| widgets::quiet(ui, "×", "Close the search"));
                if close.clicked() {
                    actions.push(SearchAction::Close.into());
                }
            });
            self.query(ui, workbench.search_mut(), actions);
            replace_buttons(ui, workbench, actions);
            summary(ui, workbench.search(), actions);
        });

        let rows = workbench.search().rows();
        let selected = self.selected.filter(|&row| row < rows.len());
        let shape = Rows { name: "Matches", count: rows.len(), selected, height: ui.available_height() };
        let mut is_clicked = false;
        let picked = self.list.show(ui, shape, |ui, row, index| {
            is_clicked |= row.clicked();
            draw(ui, row, &rows[index], selected == Some(index));
        });
        self.selected = picked.or(selected);
        // Arrow keys only look; a click or Enter goes there.
        let focus = is_clicked || (self.list.has_focus && ui.input(|input| input.key_pressed(Key::Enter)));
        if (focus || picked.is_some())
            && let Some(place) = self.selected.and_then(|row| first_place(&rows[row..]))
        {
            let reveal = if focus { Reveal::Focus } else { Reveal::Scroll };
            actions.push(ProjectAction::GoTo(place, reveal).into());
        }
    }

    fn query(&mut self, ui: &mut Ui, search: &mut Search, actions: &mut Vec<Action>) {
        let before = search.query.clone();
        let query = &mut search.query;
        let field = widgets::add_field(ui, "Search for", widgets::field(&mut query.text, "Text to find"));
        if std::mem::take(&mut search.wants_focus) {
            widgets::focus_with_selection(&field, 0..query.text.chars().count());
        }
        if search.shows_replacement {
            let is_in_query = field.has_focus();
            let field = widgets::add_field(ui, "Replacement", widgets::field(&mut search.replacement, "Replace with"));
            // After Tab, typing takes the place of the last replacement. A click places the cursor instead.
            if field.gained_focus() && !ui.input(|input| input.pointer.any_down() || input.pointer.any_released()) {
                widgets::focus_with_selection(&field, 0..search.replacement.chars().count());
            }
            let is_in_field = is_in_query || field.has_focus();
            if is_in_field && ui.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::Enter)) {
                actions.push(SearchAction::ReplaceAll.into());
            } else if widgets::entered(&field) {
                actions.push(SearchAction::ReplaceAll.into());
                field.request_focus();
            } else if field.lost_focus() && ui.input(|input| input.key_pressed(Key::Escape)) {
                actions.push(SearchAction::Close.into());
            }
        }
        ui.horizontal_wrapped(|ui| {
            widgets::compact(ui, egui::vec2(6.0, 2.0));
            ui.spacing_mut().item_spacing.x = 4.0;
            for (is_on, symbol, name) in [
                (&mut query.match_case, "Aa", "Match case in the project"),
                (&mut query.whole_word, "Word", "Whole words in the project"),
                (&mut query.is_regex, ".*", "Regular expression in the project"),
            ] {
                let toggle = ui.toggle_value(is_on, RichText::new(symbol).font(theme::small()));
                ui.ctx().accesskit_node_builder(toggle.id, |node| node.set_label(name));
                toggle.on_hover_text(name.trim_end_matches(" in the project"));
            }
            let toggle = ui.toggle_value(&mut search.shows_replacement, RichText::new("Replace").font(theme::small()));
            ui.ctx().accesskit_node_builder(toggle.id, |node| node.set_label("Replace in the project"));
        });
        let is_pressed = |key| ui.input(|input| input.key_pressed(key));
        if *query != before || widgets::entered(&field) {
            self.selected = None;
            self.list.rewind();
            actions.push(SearchAction::Start.into());
            search.wants_focus = widgets::entered(&field);
        } else if field.lost_focus() && is_pressed(Key::Escape) {
            actions.push(SearchAction::Close.into());
        } else if field.has_focus() && is_pressed(Key::ArrowDown) {
            self.list.wants_focus = true;
        }
    }
}

fn replace_buttons(ui: &mut Ui, workbench: &Workbench, actions: &mut Vec<Action>) {
    let search = workbench.search();
    if !search.shows_replacement {
        return;
    }
    ui.horizontal(|ui| {
        widgets::compact(ui, egui::vec2(9.0, 3.0));
        let replace = ui.add_enabled(search.can_replace(), egui::Button::new("Replace all"));
        if widgets::named(replace, "Replace all in the project").clicked() {
            actions.push(SearchAction::ReplaceAll.into());
        }
        let can_undo = search.can_undo_replace(workbench.documents());
        if can_undo && widgets::named(ui.button("Undo"), "Undo the replacement").clicked() {
            actions.push(SearchAction::UndoReplace.into());
        }
    });
}

fn first_place(rows: &[Row]) -> Option<Place> {
    rows.iter().find_map(|row| if let Row::Line { place, .. } = row { Some(place.clone()) } else { None })
}

fn summary(ui: &mut Ui, search: &Search, actions: &mut Vec<Action>) {
    let (text, colour) = match search.summary() {
        _ if search.is_running() => ("Searching…", palette(ui).muted),
        None => ("Type to search every file, with your unsaved edits.", palette(ui).muted),
        Some(Ok(found)) => (found.as_str(), palette(ui).muted),
        Some(Err(mistake)) => (mistake.as_str(), palette(ui).error),
    };
    widgets::compact(ui, egui::vec2(6.0, 0.0));
    ui.horizontal_wrapped(|ui| {
        ui.label(RichText::new(text).font(theme::small()).color(colour));
        if search.is_running() && widgets::named(ui.small_button("Stop"), "Stop searching").clicked() {
            actions.push(SearchAction::Stop.into());
        }
    });
}

fn draw(ui: &Ui, response: &egui::Response, row: &Row, is_selected: bool) {
    let palette = palette(ui);
    match row {
        Row::File(file) => {
            let rect = row_background(ui, response, &format!("In {file}"), is_selected);
            let (folder, name) = split(file);
            let end = text_in(ui, rect, name, theme::strong(12.5), palette.text);
            text_in(ui, rect.with_min_x(end + 6.0), folder, theme::small(), palette.muted);
        }
        Row::Line { place, excerpt, found } => {
            let number = (place.line + 1).to_string();
            let rect = row_background(ui, response, &format!("Match {}:{number} {excerpt}", place.file), is_selected);
            let left = text_in(ui, rect, &number, theme::small(), palette.faint).max(rect.left() + 18.0) + 6.0;
            let font = egui::FontId::proportional(12.0);
            let width = |text: &str| ui.painter().layout_no_wrap(text.into(), font.clone(), palette.text).size().x;
            // In a narrow sidebar, what comes before the match gives way to it.
            let mut before = excerpt[..found.start].to_owned();
            let room = rect.right() - left - width(&excerpt[found.clone()]) - 8.0;
            while before.chars().count() > 2 && width(&before) > room {
                before = format!("…{}", before.chars().skip(2).collect::<String>());
            }
            let start = left + width(&before);
            let end = (start + width(&excerpt[found.clone()])).min(rect.right());
            let lit = Rect::from_x_y_ranges(start..=end, rect.shrink(4.0).y_range());
            let excerpt = &format!("{before}{}", &excerpt[found.start..]);
            ui.painter().rect_filled(lit, 2.0, palette.warning.gamma_multiply(0.3));
            text_in(ui, rect.with_min_x(left).with_max_x(rect.right() + 6.0), excerpt, font, palette.text);
        }
    }
}
