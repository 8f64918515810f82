//! How numbers become colours, and the legend in which the user chooses that.

use egui::{Color32, DragValue, Popup, PopupCloseBehavior, Rect, RichText, Sense, StrokeKind, Ui, vec2};

use super::camera::ZOOM_BUTTONS_WIDTH;
use crate::ui::theme::{self, palette};
use crate::ui::widgets;
use crate::words::grouped;

const BAR_STEPS: u8 = 48;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Colours {
    Heat,
    Grey,
    /// Blue below the middle, and red above it.
    Diverging,
}

/// The colours, and the values at their two ends.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Scale {
    pub colours: Colours,
    pub range: (f64, f64),
}

impl Scale {
    pub fn colour(&self, value: f64) -> Color32 {
        if value.is_nan() {
            theme::NOT_A_NUMBER
        } else if value.is_infinite() {
            theme::INFINITE
        } else {
            self.colour_at(theme::share_of(value, self.range))
        }
    }

    pub fn brightness(&self, value: f64) -> u8 {
        (theme::share_of(value, self.range) * 255.0).round() as u8
    }

    fn colour_at(&self, share: f64) -> Color32 {
        match self.colours {
            Colours::Heat => theme::heat(share),
            Colours::Grey => Color32::from_gray((share * 255.0).round() as u8),
            Colours::Diverging => theme::diverging(share),
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum Range {
    #[default]
    Usual,
    OfValues,
    Fixed(f64, f64),
}

/// What the user has chosen in place of the usual scale.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Shading {
    colours: Option<Colours>,
    range: Range,
}

impl Shading {
    /// `values` is the range of the values that are shown.
    pub fn scale(&self, usual: Scale, values: (f64, f64)) -> Scale {
        let colours = self.colours.unwrap_or(usual.colours);
        let range = match self.range {
            Range::Usual if colours == Colours::Diverging && usual.range.0 < 0.0 => {
                let furthest = usual.range.1.max(-usual.range.0);
                (-furthest, furthest)
            }
            Range::Usual => usual.range,
            Range::OfValues => values,
            Range::Fixed(low, high) => (low, high),
        };
        Scale { colours, range }
    }

    /// Draws the scale, which opens a menu. A picture in red, green and blue has no colours to choose.
    pub fn legend(&mut self, ui: &mut Ui, scale: Scale, offers_colours: bool) {
        let low = legend_text(ui, number_text(scale.range.0));
        let (bar, _) = ui.allocate_exact_size(vec2(96.0, 10.0), Sense::hover());
        for step in 0..BAR_STEPS {
            let stripe = Rect::from_min_size(bar.min + vec2(f32::from(step) * 2.0, 0.0), vec2(2.0, 10.0));
            ui.painter().rect_filled(stripe, 0.0, scale.colour_at(f64::from(step) / f64::from(BAR_STEPS - 1)));
        }
        legend_text(ui, number_text(scale.range.1));
        let whole = low.union(legend_text(ui, "▾".into())).expand2(vec2(4.0, 3.0));
        ui.add_space(6.0);

        let name = "Colours and range";
        let button =
            widgets::named(ui.interact(whole, ui.scope_id().with(name), Sense::click()), name).on_hover_text(name);
        if button.hovered() || button.has_focus() {
            ui.painter().rect_stroke(whole, 4.0, (1.0, palette(ui).faint), StrokeKind::Inside);
        }
        let menu = Popup::menu(&button).close_behavior(PopupCloseBehavior::CloseOnClickOutside);
        menu.show(|ui| widgets::menu_body(ui, |ui| self.menu(ui, scale, offers_colours)));
    }

    fn menu(&mut self, ui: &mut Ui, scale: Scale, offers_colours: bool) {
        let before = *self;
        if offers_colours {
            let choices = [(Colours::Heat, "Heat"), (Colours::Grey, "Grey"), (Colours::Diverging, "Blue to red")];
            for (colours, name) in choices {
                if ui.selectable_label(scale.colours == colours, name).clicked() {
                    self.colours = Some(colours);
                }
            }
            ui.separator();
        }
        ui.selectable_value(&mut self.range, Range::Usual, "Automatic range");
        ui.selectable_value(&mut self.range, Range::OfValues, "Lowest to highest value");
        let (mut low, mut high) = scale.range;
        let speed = if low < high { (high - low) / 200.0 } else { 0.01 };
        ui.add_space(4.0);
        ui.spacing_mut().interact_size.y = 28.0;
        ui.horizontal(|ui| {
            // A menu would draw the fields as plain text.
            ui.visuals_mut().widgets.inactive.weak_bg_fill = palette(ui).button;
            ui.add_space(10.0);
            for (name, end) in [("From", &mut low), ("to", &mut high)] {
                let label = widgets::muted(ui, name).id;
                let field = DragValue::new(end).speed(speed).update_while_editing(false);
                ui.add(field.custom_formatter(|number, _| number_text(number))).labelled_by(label);
            }
        });
        if (low, high) != scale.range && low.is_finite() && high.is_finite() {
            self.range = Range::Fixed(low, high);
        }
        if *self != before {
            ui.ctx().request_repaint();
        }
    }
}

pub fn number_text(number: f64) -> String {
    let plain = number.to_string();
    if plain.len() <= 10 {
        plain
    } else if (0.1..1e4).contains(&number.abs()) {
        format!("{number:.5}")
    } else {
        format!("{number:.4e}")
    }
}

/// Lays out a legend's entries, and leaves room for the zoom buttons.
pub fn legend_row(ui: &mut Ui, entries: impl FnOnce(&mut Ui)) {
    ui.spacing_mut().interact_size.y = 14.0;
    ui.horizontal_wrapped(|ui| {
        ui.set_max_width((ui.available_width() - ZOOM_BUTTONS_WIDTH).max(0.0));
        ui.spacing_mut().item_spacing = vec2(5.0, 3.0);
        entries(ui);
    });
}

pub fn legend_text(ui: &mut Ui, text: String) -> Rect {
    ui.add(egui::Label::new(RichText::new(text).font(theme::small()).color(palette(ui).muted)).extend()).rect
}

/// An entry with no fill is an outline.
pub fn legend_entry(ui: &mut Ui, fill: Option<Color32>, name: String) {
    let (swatch, _) = ui.allocate_exact_size(vec2(10.0, 10.0), Sense::hover());
    let outline = (1.0, fill.unwrap_or(palette(ui).faint));
    ui.painter().rect(swatch, 2.0, fill.unwrap_or_default(), outline, StrokeKind::Inside);
    legend_text(ui, name);
    ui.add_space(6.0);
}

pub fn legend_of_non_finite(ui: &mut Ui, nan: u64, infinite: u64) {
    for (count, fill, name) in [(nan, theme::NOT_A_NUMBER, "NaN"), (infinite, theme::INFINITE, "infinite")] {
        if count > 0 {
            legend_entry(ui, Some(fill), format!("{} {name}", grouped(count)));
        }
    }
}

/// Black or white, whichever can be read on this colour.
pub fn ink_on(fill: Color32) -> Color32 {
    if fill.intensity() > 0.55 { Color32::BLACK } else { Color32::WHITE }
}
