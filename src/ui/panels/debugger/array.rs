//! An array as a table, a plot or an image.

use std::sync::Arc;

use egui::{DragValue, Rect, Sense, Ui, vec2};

use super::panes::LocationField;
use crate::debug::{Context, MOST_ELEMENTS};
use crate::picture::{Picture, square_width};
use crate::ui::theme::{self, palette};
use crate::ui::widgets::list::{List, Rows};
use crate::ui::widgets::viewer::shading::number_text;
use crate::ui::widgets::viewer::{LEGEND_HEIGHT, Subject, Viewer, width_field};
use crate::ui::widgets::{self, choice, from_right, muted, padded, row_background, text_in};
use crate::words::counted;
use crate::workbench::debugger::{DebugAction, Debugger};
use crate::workbench::workers::Workers;

const READOUT_HEIGHT: f32 = 24.0;
const PLOT_COLUMNS: usize = 1024;

#[derive(Clone, Copy, Default, PartialEq)]
enum Form {
    #[default]
    Table,
    Plot,
    Image,
}

/// What is worked out once for each array and width.
struct Prepared {
    values: Arc<Vec<f64>>,
    range: (f64, f64),
    /// The lowest and highest finite value of each stretch.
    envelope: Vec<Option<(f64, f64)>>,
    picture: Arc<Picture>,
}

pub struct ArrayPane {
    location: LocationField,
    count: Option<usize>,
    /// It is 0 until the user chooses one.
    width: usize,
    form: Form,
    table: List,
    viewer: Viewer,
    prepared: Option<Prepared>,
}

fn range_of(values: &[f64]) -> Option<(f64, f64)> {
    values
        .iter()
        .filter(|value| value.is_finite())
        .map(|&value| (value, value))
        .reduce(|(low, high), (value, _)| (low.min(value), high.max(value)))
}

impl Prepared {
    fn new(values: &Arc<Vec<f64>>, width: usize) -> Self {
        Self {
            values: values.clone(),
            range: range_of(values).unwrap_or_default(),
            envelope: values.chunks(values.len().div_ceil(PLOT_COLUMNS)).map(range_of).collect(),
            picture: Arc::new(Picture::of_values(values, width)),
        }
    }
}

impl ArrayPane {
    pub fn new(workers: &Workers) -> Self {
        Self {
            location: LocationField::default(),
            count: None,
            width: 0,
            form: Form::default(),
            table: List::default(),
            viewer: Viewer::new(workers),
            prepared: None,
        }
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        debugger: &Debugger,
        values: &Arc<Vec<f64>>,
        context: &Context,
        asked: &mut Vec<DebugAction>,
    ) {
        let (location, asked_count) = debugger.array();
        let mut count = self.count.unwrap_or(if asked_count == 0 { 256 } else { asked_count });
        padded(ui, |ui| {
            let entered = self.location.show(ui, location, context, "An array or a pointer");
            ui.horizontal(|ui| {
                let label = muted(ui, "Elements").id;
                let counter = ui.add(DragValue::new(&mut count).range(1..=MOST_ELEMENTS)).labelled_by(label);
                self.count = (counter.dragged() || counter.has_focus()).then_some(count);
                let changed = (self.count.is_none() && count != asked_count && !location.expression.is_empty())
                    .then(|| location.clone());
                if let Some(location) = entered.or(changed) {
                    asked.push(DebugAction::ShowArray(location, count));
                }
                if self.form == Form::Image {
                    width_field(ui, &mut self.width, square_width(values.len()));
                }
                let forms = [(Form::Table, "Table"), (Form::Plot, "Plot"), (Form::Image, "Image")]
                    .map(|(form, name)| (form, name.to_owned()));
                self.form = from_right(ui, |ui| choice(ui, "", &self.form, forms)).unwrap_or(self.form);
            });
        });
        if values.is_empty() {
            padded(ui, |ui| muted(ui, "Name an array or a pointer, and press Enter."));
            return;
        }
        let width = if self.width == 0 { square_width(values.len()) } else { self.width.min(values.len()) };
        self.prepared.take_if(|prepared| !Arc::ptr_eq(&prepared.values, values) || prepared.picture.size()[0] != width);
        let prepared = self.prepared.get_or_insert_with(|| Prepared::new(values, width));
        let (low, high) = prepared.range;
        padded(ui, |ui| {
            muted(
                ui,
                format!("{} from {} to {}", counted(values.len() as u64, "value"), number_text(low), number_text(high)),
            )
        });
        match self.form {
            Form::Table => table(ui, &mut self.table, values),
            Form::Plot => padded(ui, |ui| plot(ui, prepared)),
            Form::Image => padded(ui, |ui| {
                let size = ui.available_size() - vec2(0.0, LEGEND_HEIGHT + READOUT_HEIGHT);
                self.viewer.show(ui, "Array image", size, Subject::Picture(&prepared.picture));
                self.viewer.readout(ui, &prepared.picture, None);
            }),
        }
    }
}

fn table(ui: &mut Ui, list: &mut List, values: &[f64]) {
    let columns = if ui.available_width() > 760.0 { 8 } else { 4 };
    list.show(
        ui,
        Rows {
            name: "Array values",
            count: values.len().div_ceil(columns),
            selected: None,
            height: ui.available_height(),
        },
        |ui, row, index| {
            let texts: Vec<_> =
                values[index * columns..].iter().take(columns).map(|&value| number_text(value)).collect();
            let rect = row_background(ui, row, &format!("[{}] {}", index * columns, texts.join(" ")), false);
            text_in(ui, rect, &format!("[{}]", index * columns), theme::code(), palette(ui).muted);
            for (column, text) in texts.iter().enumerate() {
                text_in(
                    ui,
                    rect.with_min_x(rect.left() + 80.0 + column as f32 * (rect.width() - 80.0) / columns as f32),
                    text,
                    theme::code(),
                    palette(ui).text,
                );
            }
        },
    );
}

/// Names the value at `index` beside the pointer.
fn show_hovered_value(response: egui::Response, values: &[f64], index: Option<usize>) {
    if let Some((index, value)) = index.and_then(|index| Some((index, values.get(index)?))) {
        // Beyond this, the last digits of an integer have been rounded away.
        let text = if value.abs() < 9e15 { value.to_string() } else { number_text(*value) };
        response.on_hover_text_at_pointer(format!("[{index}] = {text}"));
    }
}

fn plot(ui: &mut Ui, prepared: &Prepared) {
    let (frame, response) = ui.allocate_exact_size(ui.available_size() - vec2(0.0, 10.0), Sense::hover());
    ui.painter().rect_filled(frame, theme::RADIUS, palette(ui).well);
    let rect = frame.shrink(10.0);
    let last = prepared.envelope.len().max(2) - 1;
    let point = |column: usize, value| {
        rect.lerp_inside(vec2(column as f32 / last as f32, 1.0 - theme::share_of(value, prepared.range) as f32))
    };
    let mut before = None;
    for (column, stretch) in prepared.envelope.iter().enumerate() {
        let Some((low, high)) = stretch.map(|(low, high)| (point(column, low), point(column, high))) else {
            ui.painter().vline(point(column, 0.0).x, rect.y_range(), (1.0, theme::NOT_A_NUMBER));
            before = None;
            continue;
        };
        ui.painter().line_segment([before.replace(high).unwrap_or(low), low], (1.3, palette(ui).accent));
        ui.painter().rect_filled(Rect::from_two_pos(low, high).expand(0.8), 0.0, palette(ui).accent);
    }
    let index = response.hover_pos().map(|pointer| {
        ((pointer.x - rect.left()) / rect.width() * (prepared.values.len() - 1) as f32).round() as usize
    });
    show_hovered_value(widgets::named(response, "Array plot"), &prepared.values, index);
}
