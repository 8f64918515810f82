//! Locals and watches as trees.

use egui::{Button, DragValue, Response, Ui, vec2};

use super::panes::row;
use crate::debug::{ArrayRequest, Context, Location, PAGE_LENGTH, Scope, Variable};
use crate::ui::theme::{self, palette};
use crate::ui::widgets::{self, add_field, entered, field, heading, muted, padded, row_background, shortened, text_in};
use crate::words::grouped;
use crate::workbench::debugger::session::Session;
use crate::workbench::debugger::{ArrayForm, DebugAction};

const INDENT: f32 = 14.0;

pub fn show(ui: &mut Ui, session: &Session, context: &Context, watch: &mut String, asked: &mut Vec<DebugAction>) {
    let variables = &session.variables;
    if variables.is_empty() {
        let why = if session.is_attached { " A Release build keeps none; the Debug configuration does." } else { "" };
        padded(ui, |ui| muted(ui, format!("No variables here.{why}")));
    }
    let names_width = width_of_names(ui, variables);
    for (index, variable) in variables.iter().enumerate() {
        if variable.is_watch && index.checked_sub(1).is_none_or(|before| !variables[before].is_watch) {
            ui.add_space(6.0);
            padded(ui, |ui| heading(ui, "Watches"));
        }
        let is_open = variables.get(index + 1).is_some_and(|next| next.depth > variable.depth);
        let response = row(ui);
        if ui.is_rect_visible(response.rect) {
            draw(ui, &response, variable, names_width, is_open, session.has_changed(variable));
            if response.clicked() && variable.has_members {
                asked.push(DebugAction::Expand(variable.path.clone()));
            }
            let whole = shortened(&format!("{}: {}\n{}", variable.name, variable.type_name, variable.value));
            let response = response.on_hover_text(whole);
            widgets::context_menu::show(&response, response.has_focus(), |ui| menu(ui, variable, context, asked));
        }
        if is_open && let Some(length) = variable.length.filter(|&length| length > PAGE_LENGTH) {
            padded(ui, |ui| ui.horizontal(|ui| pager(ui, variable, length, asked)));
        }
    }
    padded(ui, |ui| {
        // Its own id keeps the keyboard with it while rows are added above.
        let text = field(watch, "Watch an expression").id(egui::Id::unique("watch")).font(theme::code());
        let response = add_field(ui, "Watch", text);
        if entered(&response) {
            asked.push(DebugAction::Watch(std::mem::take(watch)));
            response.request_focus();
        }
    });
}

/// Chooses which elements of a long container are listed.
fn pager(ui: &mut Ui, variable: &Variable, length: u64, asked: &mut Vec<DebugAction>) {
    widgets::compact(ui, vec2(8.0, 2.0));
    ui.add_space(INDENT * (variable.depth + 2) as f32);
    let mut first = variable.first;
    if ui.add_enabled(first > 0, Button::new("Previous")).clicked() {
        first = first.saturating_sub(PAGE_LENGTH);
    }
    if ui.add_enabled(first + PAGE_LENGTH < length, Button::new("Next")).clicked() {
        first += PAGE_LENGTH;
    }
    let label = muted(ui, "From").id;
    let number = DragValue::new(&mut first).range(0..=length - 1).speed(0.0).update_while_editing(false);
    ui.add(number).labelled_by(label);
    muted(ui, format!("of {}", grouped(length)));
    if first != variable.first {
        asked.push(DebugAction::ShowPage(variable.path.clone(), first));
    }
}

/// How much room the longest name needs. Members are left out, so that unfolding a variable moves no column.
fn width_of_names(ui: &Ui, variables: &[Variable]) -> f32 {
    let outermost = variables.iter().filter(|variable| variable.depth == 0);
    let longest = outermost.map(|variable| variable.name.chars().count()).max().unwrap_or(0);
    let glyph_width = ui.ctx().fonts_mut(|fonts| fonts.glyph_width(&theme::code(), '0'));
    INDENT + (longest + 1) as f32 * glyph_width
}

fn draw(ui: &Ui, response: &Response, variable: &Variable, names_width: f32, is_open: bool, has_changed: bool) {
    let palette = palette(ui);
    let length = variable.length.map(|length| format!("length {}", grouped(length)));
    let mut name = format!("{} = {}", variable.name, shortened(&variable.value));
    if has_changed {
        name += " (changed)";
    }
    if let Some(length) = &length {
        name += &format!(", {length}");
    }
    let rect = row_background(ui, response, &name, false);
    let start = rect.left() + INDENT * variable.depth as f32;
    let names_share = (names_width / rect.width().max(1.0)).clamp(0.27, 0.4);
    let name_end = rect.left() + rect.width() * names_share;
    // The types give way to long names, and the values keep their room.
    let value_end = name_end + rect.width() * 0.47;
    if variable.has_members {
        text_in(ui, rect.with_min_x(start), if is_open { "▾" } else { "▸" }, theme::code(), palette.muted);
    }
    text_in(
        ui,
        rect.with_min_x(start + INDENT).with_max_x(name_end - 6.0),
        &variable.name,
        theme::code(),
        palette.text,
    );
    let colour = if has_changed {
        palette.warning
    } else if variable.value.starts_with('<') {
        palette.faint
    } else {
        palette.text
    };
    let mut value_start = name_end;
    if let Some(length) = &length {
        value_start = text_in(ui, rect.with_min_x(name_end), length, theme::small(), palette.muted) + 8.0;
    }
    if !is_open || !variable.value.starts_with('{') {
        text_in(ui, rect.with_min_x(value_start).with_max_x(value_end - 10.0), &variable.value, theme::code(), colour);
    }
    // The user cares which memory a variable is in, but not where a pointer itself is kept.
    let type_name = ["@generic ", " @parameter", "@parameter ", "@register ", " @register", "@local ", " @local"]
        .iter()
        .fold(variable.type_name.clone(), |name, noise| name.replace(noise, ""));
    text_in(ui, rect.with_min_x(value_end), &type_name.replace('@', ""), theme::small(), palette.muted);
}

fn menu(ui: &mut Ui, variable: &Variable, context: &Context, asked: &mut Vec<DebugAction>) {
    let expression = &variable.expression;
    let location = Location { expression: variable.expression.clone(), on_gpu: false };
    if context.kernel.is_some() && ui.button("Show across threads").clicked() {
        asked.push(DebugAction::Across(expression.clone(), Scope::Grid));
    }
    for (form, title) in [(ArrayForm::Table, "View as an array"), (ArrayForm::Picture, "View as picture")] {
        if variable.has_members && ui.button(title).clicked() {
            let request = ArrayRequest { expression: expression.clone(), ..ArrayRequest::default() };
            asked.push(DebugAction::ShowArray(request, form));
        }
    }
    if ui.button("View its memory").clicked() {
        asked.push(DebugAction::ShowMemory(location));
    }
    if variable.is_watch && variable.depth == 0 {
        if ui.button("Remove the watch").clicked() {
            asked.push(DebugAction::Unwatch(expression.clone()));
        }
    } else if ui.button("Watch").clicked() {
        asked.push(DebugAction::Watch(expression.clone()));
    }
    if ui.button("Copy the value").clicked() {
        ui.ctx().copy_text(variable.value.clone());
    }
}
