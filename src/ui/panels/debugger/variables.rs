//! Locals and watches as trees, and the call stack.

use egui::{Response, ScrollArea, Sense, Ui, vec2};

use crate::debug::{Context, Focus, Location, Scope, Variable};
use crate::ui::theme::{self, ROW_HEIGHT, palette};
use crate::ui::widgets::{self, add_field, entered, field, heading, muted, padded, row_background, shortened, text_in};
use crate::workbench::debugger::DebugAction;
use crate::workbench::debugger::session::Session;

pub fn row(ui: &mut Ui) -> Response {
    ui.allocate_response(vec2(ui.available_width(), ROW_HEIGHT), Sense::click())
}

pub fn show(ui: &mut Ui, session: &Session, context: &Context, watch: &mut String, asked: &mut Vec<DebugAction>) {
    ScrollArea::vertical().id_salt("variables").auto_shrink(false).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        let variables = &session.variables;
        if variables.is_empty() {
            padded(ui, |ui| muted(ui, "No variables here."));
        }
        for (index, variable) in variables.iter().enumerate() {
            if variable.is_watch && index.checked_sub(1).is_none_or(|before| !variables[before].is_watch) {
                ui.add_space(6.0);
                padded(ui, |ui| heading(ui, "Watches"));
            }
            let is_open = variables.get(index + 1).is_some_and(|next| next.depth > variable.depth);
            let response = row(ui);
            if ui.is_rect_visible(response.rect) {
                draw(ui, &response, variable, is_open, session.has_changed(variable));
                if response.clicked() && variable.has_members {
                    asked.push(DebugAction::Expand(variable.path.clone()));
                }
                let whole = shortened(&format!("{}\n{}", variable.value, variable.type_name));
                response
                    .on_hover_text(whole)
                    .context_menu(|ui| widgets::menu_body(ui, |ui| menu(ui, variable, context, asked)));
            }
        }
        padded(ui, |ui| {
            if entered(&add_field(ui, "Watch", field(watch, "Watch an expression").font(theme::code()))) {
                asked.push(DebugAction::Watch(std::mem::take(watch)));
            }
        });

        ui.add_space(8.0);
        padded(ui, |ui| heading(ui, "Call stack"));
        for frame in &context.frames {
            let response = row(ui);
            let place = frame.site.as_ref().map(|site| format!("{}:{}", site.file, site.line)).unwrap_or_default();
            let rect = row_background(
                ui,
                &response,
                &format!("Frame {} {place}", frame.function),
                frame.level == context.level,
            );
            let colour = if frame.site.is_some() { palette(ui).text } else { palette(ui).faint };
            let end = text_in(ui, rect.with_max_x(rect.right() - 120.0), &frame.function, theme::code(), colour);
            text_in(ui, rect.with_min_x(end + 14.0), &place, theme::code(), palette(ui).muted);
            if response.clicked() {
                asked.push(DebugAction::Focus(Focus::Frame(frame.level)));
            }
        }
    });
}

fn draw(ui: &Ui, response: &Response, variable: &Variable, is_open: bool, has_changed: bool) {
    let palette = palette(ui);
    let name =
        format!("{} = {}{}", variable.name, shortened(&variable.value), if has_changed { " (changed)" } else { "" });
    let rect = row_background(ui, response, &name, false);
    let start = rect.left() + 14.0 * variable.depth as f32;
    let [name_end, value_end] = [0.27, 0.74].map(|share| rect.left() + rect.width() * share);
    if variable.has_members {
        text_in(ui, rect.with_min_x(start), if is_open { "▾" } else { "▸" }, theme::code(), palette.muted);
    }
    text_in(ui, rect.with_min_x(start + 14.0).with_max_x(name_end - 6.0), &variable.name, theme::code(), palette.text);
    let colour = if has_changed {
        palette.warning
    } else if variable.value.starts_with('<') {
        palette.faint
    } else {
        palette.text
    };
    if !is_open || !variable.value.starts_with('{') {
        text_in(ui, rect.with_min_x(name_end).with_max_x(value_end - 10.0), &variable.value, theme::code(), colour);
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
    let lengths =
        variable.type_name.split('[').skip(1).filter_map(|part| part.trim_end_matches(']').parse::<usize>().ok());
    if context.kernel.is_some() && ui.button("Show across threads").clicked() {
        asked.push(DebugAction::Across(expression.clone(), Scope::Grid));
    }
    if variable.has_members && ui.button("View as an array").clicked() {
        asked.push(DebugAction::ShowArray(location.clone(), lengths.reduce(usize::saturating_mul).unwrap_or(256)));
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
