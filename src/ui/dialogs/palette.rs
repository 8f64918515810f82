//! One field that goes to files, lines and symbols, and runs commands.

use std::path::PathBuf;

use egui::{Align2, Area, Frame, Id, Key, Modifiers, Order, RichText, Ui, vec2};

use super::close;
use crate::ui::commands::{self, Command};
use crate::ui::key_queue;
use crate::ui::theme::{self, ROW_HEIGHT, palette};
use crate::ui::widgets::list::{List, Rows};
use crate::ui::widgets::{self, padded, row_background, text_in};
use crate::workbench::dialogs::Dialog;
use crate::workbench::dialogs::palette::{
    BESIDE, COMMANDS, CONFIGURATIONS, Found, LINE, PROJECTS, Palette, REFERENCES, SYMBOLS, TARGETS, rank,
};
use crate::workbench::editor::document::Reveal;
use crate::workbench::place::Place;
use crate::workbench::project::ProjectAction;
use crate::workbench::runs::options::OptionsAction;
use crate::workbench::targets::TargetAction;
use crate::workbench::{Action, Workbench};

const MOST_ROWS: usize = 12;

#[derive(Clone)]
enum Effect {
    Run(Command),
    Show(String),
    ShowBeside(String, Option<Place>),
    GoTo(Place),
    ChooseTarget(String),
    ChooseConfiguration(String),
    OpenProject(PathBuf),
    /// A command that does not apply now.
    None,
}

#[derive(Clone)]
struct Offer {
    title: String,
    detail: String,
    keys: String,
    effect: Effect,
}

#[derive(Default)]
pub struct PaletteBox {
    list: List,
    /// The text as the last frame left it. Other text comes from a command, such as that for recent projects.
    last_typed: String,
}

impl PaletteBox {
    pub fn show(&mut self, ui: &Ui, workbench: &mut Workbench, actions: &mut Vec<Action>) {
        // Out of the workbench while it is drawn, since its commands read the workbench.
        let Some(Dialog::Palette(mut state)) =
            workbench.dialog_mut().take_if(|dialog| matches!(dialog, Dialog::Palette(_)))
        else {
            return;
        };
        let area =
            Area::new(Id::unique("palette")).order(Order::Foreground).anchor(Align2::CENTER_TOP, vec2(0.0, 54.0));
        let shown = area.fade_in(false).show(ui.ctx(), |ui| {
            Frame::popup(ui.style()).inner_margin(egui::Margin::symmetric(0, 8)).corner_radius(10).show(ui, |ui| {
                ui.set_width(560.0_f32.min(ui.ctx().content_rect().width() - 40.0));
                ui.spacing_mut().item_spacing.y = 4.0;
                self.contents(ui, &mut state, workbench)
            })
        });
        let is_dismissed = ui.input(|input| {
            let is_outside = input.pointer.press_origin().is_some_and(|at| !shown.response.rect.contains(at));
            (input.pointer.any_pressed() && is_outside) || input.key_pressed(Key::Escape)
        });
        *workbench.dialog_mut() = Some(Dialog::Palette(state));
        let mut place_beside = None;
        let action = match shown.inner.inner {
            Some(Effect::Run(command)) => command.action(workbench),
            Some(Effect::Show(file)) => Some(ProjectAction::Show(file).into()),
            Some(Effect::ShowBeside(file, place)) => {
                place_beside = place;
                Some(ProjectAction::ShowBeside(file).into())
            }
            Some(Effect::GoTo(place)) => Some(ProjectAction::GoTo(place, Reveal::Focus).into()),
            Some(Effect::ChooseTarget(name)) => Some(TargetAction::Choose(name).into()),
            Some(Effect::ChooseConfiguration(name)) => Some(OptionsAction::ChooseConfiguration(name).into()),
            Some(Effect::OpenProject(path)) => Some(Action::Open(path)),
            Some(Effect::None) | None => None,
        };
        if action.is_some() || is_dismissed {
            actions.push(close());
        }
        actions.extend(action);
        if let Some(place) = place_beside {
            actions.push(ProjectAction::GoTo(place, Reveal::Focus).into());
        }
    }

    fn contents(&mut self, ui: &mut Ui, state: &mut Palette, workbench: &Workbench) -> Option<Effect> {
        let pressed = |key| ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key)) as isize;
        let step = pressed(Key::ArrowDown) - pressed(Key::ArrowUp);
        state.is_accepted |= pressed(Key::Enter) > 0;

        let hint = "file or file:line:column, > for commands, @ for symbols, : for a line";
        let is_replaced = self.last_typed != state.typed;
        let field = padded(ui, |ui| widgets::add_field(ui, "Palette", widgets::field(&mut state.typed, hint)));
        self.last_typed.clone_from(&state.typed);
        if !field.has_focus() || ui.is_sizing_pass() || is_replaced {
            let end = state.typed.chars().count();
            widgets::focus_with_selection(&field, end..end);
        }
        if field.changed() {
            state.selected = 0;
        }

        let offers = offers(ui, state, workbench);
        let last = offers.len().saturating_sub(1);
        state.selected = (state.selected.min(last) as isize + step).rem_euclid(last as isize + 1) as usize;
        if offers.is_empty() {
            padded(ui, |ui| ui.label(RichText::new(advice(state, workbench)).color(palette(ui).muted)));
        }
        let height = offers.len().min(MOST_ROWS) as f32 * ROW_HEIGHT;
        let rows = Rows { name: "Offers", count: offers.len(), selected: Some(state.selected), height };
        let clicked = self.list.show(ui, rows, |ui, row, index| draw(ui, row, &offers[index], index == state.selected));
        let accepted = (state.is_answered() && std::mem::take(&mut state.is_accepted)).then_some(state.selected);
        if state.is_accepted {
            // What is typed after Enter is for the file that is still being looked for.
            key_queue::hold(ui.ctx());
        }
        Some(offers.get(clicked.or(accepted)?)?.effect.clone())
    }
}

fn offers(ui: &Ui, state: &Palette, workbench: &Workbench) -> Vec<Offer> {
    let plain = |title, detail, effect| Offer { title, detail, keys: String::new(), effect };
    let ranked = |typed, all: Vec<Offer>| rank(typed, &all, |offer| &offer.title).into_iter().cloned().collect();
    let mark = |is_chosen| String::from(if is_chosen { "chosen" } else { "" });
    if let Some(typed) = state.typed.strip_prefix(TARGETS) {
        let chosen = workbench.targets().current().name;
        let names = workbench.targets().all().map(|target| target.name);
        ranked(typed, names.map(|name| plain(name.clone(), mark(name == chosen), Effect::ChooseTarget(name))).collect())
    } else if let Some(typed) = state.typed.strip_prefix(CONFIGURATIONS) {
        let options = workbench.runs().options();
        let chosen = options.configuration_name(workbench.preferences());
        let offer =
            |(name, title): (String, String)| plain(title, mark(name == chosen), Effect::ChooseConfiguration(name));
        ranked(typed, options.configurations().into_iter().map(offer).collect())
    } else if let Some(typed) = state.typed.strip_prefix(PROJECTS) {
        let open = workbench.files().project().map(|project| project.path());
        let recent = workbench.preferences().workspace().recent_projects.iter();
        let offer = |path: &PathBuf| {
            let name = path.file_name().unwrap_or(path.as_os_str()).display().to_string();
            plain(name, path.display().to_string(), Effect::OpenProject(path.clone()))
        };
        ranked(typed, recent.filter(|path| Some(*path) != open.as_ref()).map(offer).collect())
    } else if let Some(typed) = state.typed.strip_prefix(COMMANDS) {
        let offer = |(section, command): (&str, Command)| Offer {
            title: command.title(workbench),
            detail: section.into(),
            keys: command.keys(ui),
            effect: if command.is_enabled(workbench) { Effect::Run(command) } else { Effect::None },
        };
        let all: Vec<_> = commands::all().map(offer).collect();
        let mut ranked: Vec<_> = rank(typed, &all, |offer| &offer.title).into_iter().cloned().collect();
        // While something is typed the best match stays first, so that Enter never runs another in its place.
        ranked.sort_by_key(|offer| typed.trim().is_empty() && matches!(offer.effect, Effect::None));
        ranked
    } else if let Some(typed) = state.typed.strip_prefix(LINE) {
        let offer = workbench.documents().active().and_then(|document| {
            let place = Place::from_typed(&document.name, typed)?;
            let title = format!("Go to line {}", (place.line + 1).min(document.buffer.rope().len_lines()));
            Some(plain(title, document.name.clone(), Effect::GoTo(place)))
        });
        offer.into_iter().collect()
    } else {
        let offer = |Found { title, detail, file, place, .. }| match place {
            _ if state.typed.starts_with(BESIDE) => plain(title, detail, Effect::ShowBeside(file, place)),
            Some(place) => plain(title, detail, Effect::GoTo(place)),
            None => plain(title, detail, Effect::Show(file)),
        };
        state.found().iter().cloned().map(offer).collect()
    }
}

fn advice(state: &Palette, workbench: &Workbench) -> String {
    match (state.typed.get(..1).unwrap_or_default(), workbench.documents().active()) {
        _ if !state.is_answered() => "Looking…".into(),
        _ if state.typed == PROJECTS => "No other project has been opened yet.".into(),
        _ if state.typed.starts_with(REFERENCES) => "No reference has that in its line or its file's name.".into(),
        (COMMANDS, _) if state.typed.contains(": ") => "None matches. Try fewer letters.".into(),
        (COMMANDS, _) => "No command matches. Try fewer letters.".into(),
        (SYMBOLS, _) => "No kernel, function, type or macro matches. Try fewer letters.".into(),
        (LINE, Some(document)) => {
            format!("Type a line from 1 to {}, or line:column.", document.buffer.rope().len_lines())
        }
        (LINE, None) => "Open a file first.".into(),
        _ => "No file matches. Try fewer letters.".into(),
    }
}

fn draw(ui: &Ui, row: &egui::Response, offer: &Offer, is_selected: bool) {
    let palette = palette(ui);
    let rect = row_background(
        ui,
        row,
        format!("Offer {} {} {}", offer.title, offer.detail, offer.keys).trim_end(),
        is_selected,
    );
    let keys = ui.painter().text(rect.right_center(), Align2::RIGHT_CENTER, &offer.keys, theme::small(), palette.muted);
    let room = rect.with_min_x(rect.left() + 8.0).with_max_x(keys.left() - 8.0);
    let colour = if matches!(offer.effect, Effect::None) { palette.faint } else { palette.text };
    let end = text_in(ui, room, &offer.title, theme::body(), colour);
    text_in(ui, room.with_min_x(end + 10.0), &offer.detail, theme::small(), palette.faint);
}
