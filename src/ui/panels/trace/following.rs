//! The steps of the thread that is followed.

use egui::{Button, Color32, CursorIcon, Response, RichText, Role, Sense, Slider, Ui, WidgetInfo, vec2};

use crate::output::ThreadId;
use crate::trace::recording::Space;
use crate::trace::steps::{Action as StepAction, Step};
use crate::trace::writes::Writer;
use crate::trace::{Coverage, Trace};
use crate::ui::theme::{self, palette};
use crate::ui::widgets::list::{List, Rows};
use crate::ui::widgets::{self, compact, from_right, heading, muted, padded, row_background, text_in};
use crate::words::grouped;
use crate::workbench::runs::tracing::TraceAction;
use crate::workbench::runs::tracing::following::Following;
use crate::workbench::{Action, Workbench};

/// The room that a row keeps for "→ false".
const OUTCOME_WIDTH: f32 = 72.0;

pub fn show(ui: &mut Ui, list: &mut List, workbench: &Workbench, actions: &mut Vec<Action>) {
    let tracing = workbench.runs().tracing();
    let Some(trace) = tracing.steps().map(|steps| &steps.trace) else { return };
    let Some(following) = &tracing.following else { return padded(ui, |ui| invite(ui, trace, workbench, actions)) };
    padded(ui, |ui| {
        compact(ui, vec2(10.0, 4.0));
        ui.horizontal(|ui| {
            from_right(ui, |ui| {
                if widgets::quiet(ui, "×", "Stop following").clicked() {
                    actions.push(TraceAction::StopFollowing.into());
                }
                map_button(ui, tracing.shows_map, actions);
                ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
                    heading(ui, "Following");
                    ui.add(egui::Label::new(trace.recording.shape.describe(following.thread)).truncate());
                });
            });
        });
        if !following.steps.is_empty() {
            controls(ui, following, actions);
        }
        offer_to_record(ui, following, workbench, actions);
    });
    let rows = Rows {
        name: "Steps",
        count: following.steps.len(),
        selected: Some(following.index),
        height: ui.available_height(),
    };
    let mut link = None;
    let picked = list.show(ui, rows, |ui, row, index| {
        if let Some(action) = draw_step(ui, row, trace, following, index) {
            link = Some(action);
        }
    });
    actions.extend(link.or(picked.map(TraceAction::SelectStep)).map(Action::from));
}

fn map_button(ui: &mut Ui, shows_map: bool, actions: &mut Vec<Action>) {
    if ui.button(if shows_map { "Show memory" } else { "Pick on map" }).clicked() {
        actions.push(TraceAction::ShowMap(!shows_map).into());
    }
}

fn invite(ui: &mut Ui, trace: &Trace, workbench: &Workbench, actions: &mut Vec<Action>) {
    let tracing = workbench.runs().tracing();
    ui.horizontal(|ui| {
        if ui.add(widgets::primary(ui, "Follow a thread")).clicked() {
            actions.push(TraceAction::ShowMap(true).into());
            actions.push(TraceAction::Follow(ThreadId { block: trace.recording.first_block, thread: 0 }).into());
        }
        map_button(ui, tracing.shows_map, actions);
    });
    let more = if tracing.lacks_variables() { " The program runs once more, to record its variables." } else { "" };
    muted(ui, format!("Step through what one thread did, forwards and backwards.{more}"));
}

fn controls(ui: &mut Ui, following: &Following, actions: &mut Vec<Action>) {
    let last = following.steps.len() - 1;
    let mut index = following.index;
    ui.horizontal(|ui| {
        if ui.add_enabled(index > 0, Button::new("Back")).clicked() {
            index -= 1;
        }
        if ui.add_enabled(index < last, Button::new("Next")).clicked() {
            index += 1;
        }
        ui.spacing_mut().slider_width = (ui.available_width() - 120.0).max(40.0);
        ui.visuals_mut().selection.bg_fill = palette(ui).followed;
        let slider = ui.add(Slider::new(&mut index, 0..=last).show_value(false).trailing_fill(true));
        ui.ctx().accesskit_node_builder(slider.id, |node| node.set_label("Step"));
        muted(ui, format!("{} of {}", grouped(following.index as u64 + 1), grouped(last as u64 + 1)));
    });
    if index != following.index {
        actions.push(TraceAction::SelectStep(index).into());
    }
}

/// Says what the recording lacks of this thread, and offers the run that would add it.
fn offer_to_record(ui: &mut Ui, following: &Following, workbench: &Workbench, actions: &mut Vec<Action>) {
    let tracing = workbench.runs().tracing();
    let has_variables_coming = workbench.runs().is_recording_variables();
    let is_first_warp = tracing.steps().is_some_and(|steps| steps.trace.is_in_first_warp(following.thread));
    let lack = match following.coverage {
        _ if has_variables_coming => "Running the program again, to record its variables…",
        Coverage::Outside => "This thread is outside the recording.",
        Coverage::Start => "The recording was full after these steps.",
        Coverage::Whole if tracing.lacks_variables() => "This recording has no variables.",
        Coverage::Whole if following.steps.is_empty() => "This thread took no step.",
        Coverage::Whole => return,
    };
    let would_add = tracing.lacks_variables() || (following.coverage != Coverage::Whole && !is_first_warp);
    ui.horizontal_wrapped(|ui| {
        ui.label(RichText::new(lack).color(palette(ui).muted));
        if would_add && tracing.can_run_again() && !has_variables_coming {
            let button = ui.add_enabled(workbench.runs().can_trace(), Button::new("Run again and record it"));
            if button.clicked() {
                actions.push(TraceAction::Record(following.thread).into());
            }
        }
    });
}

/// Returns the action of the step's link, if that was clicked.
fn draw_step(ui: &Ui, row: &Response, trace: &Trace, following: &Following, index: usize) -> Option<TraceAction> {
    let palette = palette(ui);
    let step = &following.steps[index];
    let text = trace.step_text(step);
    let rect = row_background(ui, row, &format!("{} {text}", step.site.line), index == following.index);
    let is_to_come = index > following.index;
    let is_quiet = is_to_come || matches!(step.action, StepAction::Line(_) | StepAction::Parameter(..));
    text_in(
        ui,
        rect,
        &step.site.line.to_string(),
        theme::code(),
        if is_to_come { palette.faint } else { palette.muted },
    );
    let colour = if is_quiet { palette.muted } else { palette.text };
    let room = rect.with_min_x(rect.left() + 42.0);
    if let StepAction::Branch(head, is_true) = &step.action {
        // A long condition is cut short, and its outcome is not.
        let end = text_in(ui, room.with_max_x(room.right() - OUTCOME_WIDTH), head, theme::code(), colour);
        text_in(ui, room.with_min_x(end + 8.0), &format!("→ {is_true}"), theme::code(), palette.followed);
        return None;
    }
    let end = text_in(ui, room, &text, theme::code(), colour);

    let Remark { text, colour, hint, action } = remark_on(ui, trace, step)?;
    let room = rect.with_min_x(end + 14.0);
    let end = text_in(ui, room, &text, theme::body(), colour);
    let sense = if action.is_some() { Sense::CLICK } else { Sense::hover() };
    let link = ui.interact(room.with_max_x(end), row.id.with("writer"), sense);
    let link = link.on_hover_text(hint.as_ref().unwrap_or(&text));
    link.widget_info(|| WidgetInfo::labeled(if action.is_some() { Role::Link } else { Role::Label }, true, &text));
    let action = action?;
    link.on_hover_cursor(CursorIcon::PointingHand).clicked().then_some(action)
}

/// What there is to say of where an access went and who wrote there.
struct Remark {
    text: String,
    colour: Color32,
    hint: Option<String>,
    /// What a click on it does.
    action: Option<TraceAction>,
}

fn remark_on(ui: &Ui, trace: &Trace, step: &Step) -> Option<Remark> {
    let palette = palette(ui);
    let &StepAction::Access { space, address, width, .. } = &step.action else { return None };
    if trace.regions.locate(space, address, width).is_outside {
        return Some(Remark { text: "out of bounds".into(), colour: palette.error, hint: None, action: None });
    }
    let writer = trace.writer_of(step)?;
    let text = trace.writer_text(&writer, space, Some(step.moment.thread.block));
    if let Some(nearest) = trace.missed_write(step, &writer) {
        return Some(Remark {
            text: format!("{text}; see line {}", nearest.site.line),
            colour: palette.warning,
            hint: Some(format!("The {}. Click to see which threads skipped that line.", nearest.text())),
            action: Some(TraceAction::ShowLineOfSteps(nearest.site)),
        });
    }
    let (colour, moment) = match writer {
        Writer::Known(moment) => (palette.followed, Some(moment)),
        Writer::Unordered(moments) => (palette.warning, moments.first().copied()),
        Writer::Nobody if space == Space::Shared => (palette.warning, None),
        Writer::Nobody | Writer::NotRecorded => (palette.faint, None),
    };
    Some(Remark { text, colour, hint: None, action: moment.map(TraceAction::GoTo) })
}
