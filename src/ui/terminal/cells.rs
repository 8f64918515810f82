//! Where a terminal's cells are in the window.

use egui::emath::GuiRounding;
use egui::{Pos2, Rect, Ui, Vec2, vec2};

use crate::remote::pty::Size;
use crate::ui::theme;

pub struct Cells {
    origin: Pos2,
    /// Of one cell. It is whole pixels, so that every letter is equally sharp.
    pub cell: Vec2,
    pub size: Size,
}

impl Cells {
    pub fn fitting(ui: &Ui, room: Rect) -> Self {
        let font = theme::code();
        let cell = ui.fonts_mut(|fonts| vec2(fonts.glyph_width(&font, '0'), fonts.row_height(&font)));
        let cell = cell.round_to_pixels(ui.pixels_per_point());
        let count = room.size() / cell;
        // A wide character needs two columns.
        let size = Size { rows: (count.y as u16).max(1), columns: (count.x as u16).max(2) };
        Self { origin: room.min.round_to_pixels(ui.pixels_per_point()), cell, size }
    }

    pub fn rect(&self, row: usize, columns: std::ops::Range<usize>) -> Rect {
        let corner = self.origin + vec2(columns.start as f32, row as f32) * self.cell;
        Rect::from_min_size(corner, vec2(columns.len() as f32, 1.0) * self.cell)
    }

    /// The row and the column of the nearest cell.
    pub fn at(&self, position: Pos2) -> (usize, usize) {
        let place = (position - self.origin) / self.cell;
        let row = (place.y as usize).min(usize::from(self.size.rows) - 1);
        let column = (place.x as usize).min(usize::from(self.size.columns) - 1);
        (row, column)
    }
}
