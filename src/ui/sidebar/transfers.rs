//! The transfers that are under way, each with its progress and a way to cancel it.

use egui::{Rect, Role, Sense, Ui, UiBuilder, WidgetInfo, vec2};

use crate::job::Progress;
use crate::ui::theme::{self, MARGIN, palette};
use crate::ui::widgets::{self, text_in};
use crate::words::size;
use crate::workbench::tasks::Task;
use crate::workbench::{Action, Workbench};

const ROW_HEIGHT: f32 = 52.0;
/// The others are in the status bar.
const MOST_SHOWN: usize = 3;

pub fn height(workbench: &Workbench) -> f32 {
    workbench.tasks().transfers().take(MOST_SHOWN).count() as f32 * ROW_HEIGHT
}

pub fn show(ui: &mut Ui, workbench: &Workbench, actions: &mut Vec<Action>) {
    for (task, progress) in workbench.tasks().transfers().take(MOST_SHOWN) {
        row(ui, task, progress, actions);
    }
}

fn row(ui: &mut Ui, task: &Task, progress: Progress, actions: &mut Vec<Action>) {
    let palette = palette(ui);
    let (whole, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::hover());
    let title = task.status.trim_end_matches('…');
    let amounts = format!("{} of {}", size(progress.bytes), size(progress.total_bytes));
    response.widget_info(|| WidgetInfo::labeled(Role::ProgressIndicator, true, format!("{title}: {amounts}")));
    ui.painter().hline(whole.x_range(), whole.top() + 0.5, palette.line());

    let inside = whole.shrink2(vec2(MARGIN.into(), 4.0));
    let (upper, lower) = inside.split_top_bottom_at_y(inside.top() + 22.0);
    text_in(ui, upper.with_max_x(upper.right() - 22.0), title, theme::small(), palette.text);
    let track = Rect::from_min_size(lower.min, vec2(lower.width(), 4.0));
    let share = progress.bytes as f32 / progress.total_bytes.max(1) as f32;
    ui.painter().rect_filled(track, 2.0, palette.button);
    ui.painter().rect_filled(track.with_max_x(track.left() + track.width() * share), 2.0, palette.accent);
    text_in(ui, lower.with_min_y(track.bottom() + 2.0), &amounts, theme::small(), palette.muted);

    let mut corner = ui.new_child(UiBuilder::new().max_rect(upper.with_min_x(upper.right() - 20.0)));
    if widgets::quiet(&mut corner, "×", "Cancel the transfer").clicked() {
        actions.push(Action::StopTask(task.id));
    }
}
