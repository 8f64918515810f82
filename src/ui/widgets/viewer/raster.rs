//! A texture that is drawn off the window's thread.

use egui::{Color32, ColorImage, Painter, Rect, TextureFilter, TextureHandle, TextureOptions, pos2};

use crate::workbench::workers::{Responder, Workers};

/// Pixels stay square when zoomed in, and blend when zoomed out.
const FILTERS: TextureOptions = TextureOptions { minification: TextureFilter::Linear, ..TextureOptions::NEAREST };

pub struct Raster<Request> {
    worker: Responder<Request, (Request, ColorImage)>,
    workers: Workers,
    requested: Option<Request>,
    latest: Option<(Request, TextureHandle)>,
}

impl<Request: Clone + PartialEq + Send + 'static> Raster<Request> {
    pub fn new(workers: &Workers, render: fn(&Request) -> ColorImage) -> Self {
        let worker = Responder::new(workers, "draw raster", move |request| {
            let image = render(&request);
            (request, image)
        });
        Self { worker, workers: workers.clone(), requested: None, latest: None }
    }

    /// Until the image for this request is ready, the last one is stretched to where `place_of` says it belongs now.
    pub fn draw(&mut self, painter: &Painter, request: Request, place_of: impl FnOnce(&Request) -> Option<Rect>) {
        if let Some((answered, image)) = self.worker.answer() {
            let texture = painter.ctx().load_texture("raster", image, FILTERS);
            // The old request may be the last owner of millions of values.
            if let Some((old, _)) = self.latest.replace((answered, texture)) {
                self.workers.discard(old);
            }
        }
        if !self.worker.is_busy() && self.requested.as_ref() != Some(&request) {
            self.worker.ask(self.requested.insert(request).clone());
        }
        if let Some((answered, texture)) = &self.latest
            && let Some(place) = place_of(answered)
        {
            painter.image(texture.id(), place, Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)), Color32::WHITE);
        }
    }
}
