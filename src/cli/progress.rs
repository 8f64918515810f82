//! The bar that a terminal shows during a transfer.

use indicatif::{ProgressBar, ProgressStyle};

use crate::job::Progress;

const TEMPLATE: &str =
    "{wide_bar:.green} {decimal_bytes} of {decimal_total_bytes}, {decimal_bytes_per_sec}, {eta} left";

/// It is drawn on stderr, and only if that is a terminal.
#[derive(Default)]
pub struct Bar(Option<ProgressBar>);

impl Bar {
    pub fn show(&mut self, progress: Progress) {
        let bar = self.0.get_or_insert_with(|| {
            let style = ProgressStyle::with_template(TEMPLATE).expect("the template is sound");
            ProgressBar::new(progress.total_bytes).with_style(style)
        });
        bar.set_length(progress.total_bytes);
        bar.set_position(progress.bytes);
    }

    /// Makes way for other text.
    pub fn clear(&mut self) {
        if let Some(bar) = self.0.take() {
            bar.finish_and_clear();
        }
    }
}
