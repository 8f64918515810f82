//! Turns the part of a picture that is in view into a texture, so that the picture itself may be of any size.

use std::ops::Range;
use std::sync::Arc;

use egui::{Color32, ColorImage};

use super::shading::{Colours, Scale};
use crate::picture::{Format, Picture, Pixel, Sample};

/// A texture with no more pixels than this holds the whole picture, so that panning never waits for it.
const SMALL_TEXTURE: usize = 1 << 19;
/// Up to this many pixels on a side are averaged for each one of the texture.
const MOST_AVERAGED: usize = 3;
const EQUAL: Color32 = Color32::from_gray(8);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Channels {
    /// The first three, as red, green and blue.
    Colour,
    /// Grey or colour, seen through the last channel.
    WithAlpha,
    One(usize),
}

impl Channels {
    /// The first is the usual one. Only an image file's last channel is known to be alpha.
    pub fn offered_for(picture: &Picture) -> Vec<Self> {
        let is_image = matches!(picture.format, Format::Image { .. });
        let mut offered = match picture.channels() {
            2 if is_image => vec![Self::WithAlpha],
            3 => vec![Self::Colour],
            4 if is_image => vec![Self::WithAlpha, Self::Colour],
            4 => vec![Self::Colour, Self::WithAlpha],
            _ => Vec::new(),
        };
        offered.extend((0..picture.channels()).map(Self::One));
        offered
    }

    /// The channels that make the colour, which alpha is not among.
    pub fn range(self, picture: &Picture) -> Range<usize> {
        match self {
            Self::Colour => 0..3,
            Self::WithAlpha => 0..picture.channels() - 1,
            Self::One(channel) => channel..channel + 1,
        }
    }

    /// Photographs look as they do anywhere else, and other numbers are spread over the heat scale.
    pub fn usual_scale(self, picture: &Picture) -> Scale {
        let values = picture.census(self.range(picture)).range.unwrap_or_default();
        let is_colour = self.range(picture).len() == 3;
        let is_bytes = picture.sample() == Sample::U8;
        let range = match picture.format {
            Format::Image { white, .. } if is_bytes || is_colour => (0.0, white),
            Format::Image { .. } => values,
            Format::Raw(_) if is_bytes => (0.0, 255.0),
            _ if is_colour && is_bytes => (0.0, 255.0),
            _ if is_colour && values.0 >= 0.0 && values.1 <= 1.0 => (0.0, 1.0),
            _ if is_colour => values,
            _ => return Scale { colours: Colours::Heat, range: values },
        };
        Scale { colours: Colours::Grey, range }
    }
}

/// A picture, and how it is coloured.
#[derive(Clone)]
pub struct Layer {
    pub picture: Arc<Picture>,
    pub channels: Channels,
    pub scale: Scale,
    /// For a picture of errors, the pixels that must show however far it is zoomed out.
    pub unequal: Option<Arc<Vec<Pixel>>>,
}

impl PartialEq for Layer {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.picture, &other.picture) && self.channels == other.channels && self.scale == other.scale
    }
}

impl Layer {
    pub fn colour(&self, pixel: Pixel) -> Color32 {
        let shown = self.channels.range(&self.picture);
        let value = |channel| self.picture.value(pixel, channel);
        let colour = if shown.len() == 3 {
            let [Some(red), Some(green), Some(blue)] = [0, 1, 2].map(value) else { return Color32::TRANSPARENT };
            if let Some(odd) = [red, green, blue].into_iter().find(|part| !part.is_finite()) {
                return self.scale.colour(odd);
            }
            Color32::from_rgb(self.scale.brightness(red), self.scale.brightness(green), self.scale.brightness(blue))
        } else {
            match value(shown.start) {
                None => return Color32::TRANSPARENT,
                Some(0.0) if self.unequal.is_some() => EQUAL,
                Some(number) => self.scale.colour(number),
            }
        };
        if self.channels != Channels::WithAlpha {
            return colour;
        }
        let opaque = match self.picture.sample() {
            Sample::U8 => 255.0,
            Sample::U16 => 65535.0,
            _ => 1.0,
        };
        let chequer = Color32::from_gray(if (pixel[0] / 8 + pixel[1] / 8).is_multiple_of(2) { 100 } else { 140 });
        chequer.lerp_to_gamma(colour, (value(shown.end).unwrap_or(opaque) / opaque).clamp(0.0, 1.0) as f32)
    }

    /// The NaNs, infinities and errors among the shown channels that would be lost when zoomed out.
    pub fn marks(&self) -> impl Iterator<Item = Pixel> {
        let shown = self.channels.range(&self.picture);
        let is_odd = move |pixel: &Pixel| {
            shown.clone().any(|channel| self.picture.value(*pixel, channel).is_some_and(|value| !value.is_finite()))
        };
        let unequal = self.unequal.iter().flat_map(|pixels| pixels.iter().copied());
        unequal.chain(self.picture.not_finite().iter().copied().filter(is_odd))
    }

    /// The mean of the square that has this corner.
    fn blend(&self, corner: Pixel, side: usize) -> Color32 {
        let [width, height] = self.picture.size();
        let stride = side.div_ceil(MOST_AVERAGED);
        let mut sums = [0_u32; 4];
        let mut count = 0;
        for y in (corner[1]..height.min(corner[1] + side)).step_by(stride) {
            for x in (corner[0]..width.min(corner[0] + side)).step_by(stride) {
                for (sum, part) in sums.iter_mut().zip(self.colour([x, y]).to_array()) {
                    *sum += u32::from(part);
                }
                count += 1;
            }
        }
        let [red, green, blue, alpha] = sums.map(|sum| (sum / count.max(1)) as u8);
        Color32::from_rgba_premultiplied(red, green, blue, alpha)
    }
}

/// A part of a layer, with one pixel of the texture for each `step` by `step` of the picture.
#[derive(Clone, PartialEq)]
pub struct Request {
    pub layer: Layer,
    pub start: Pixel,
    size: [usize; 2],
    step: usize,
}

impl Request {
    /// `in_view` has the corners of what is on the screen, and `scale` is in the screen's own pixels.
    pub fn new(layer: Layer, in_view: [Pixel; 2], scale: f64, longest_side: usize) -> Self {
        let whole = layer.picture.size();
        let span = (in_view[1][0] - in_view[0][0]).max(in_view[1][1] - in_view[0][1]);
        let step = ((1.0 / scale) as usize).max(span.div_ceil(longest_side - 2)).max(1);
        let whole_texture = whole.map(|side| side.div_ceil(step));
        if whole_texture[0] * whole_texture[1] <= SMALL_TEXTURE
            && whole_texture.iter().all(|&side| side <= longest_side)
        {
            return Self { layer, start: [0, 0], size: whole_texture, step };
        }
        let start = in_view[0].map(|side| side / step * step);
        let size = [0, 1].map(|axis| (in_view[1][axis] - start[axis]).div_ceil(step).max(1));
        Self { layer, start, size, step }
    }

    pub fn end(&self) -> Pixel {
        [0, 1].map(|axis| self.start[axis] + self.size[axis] * self.step)
    }

    pub fn render(&self) -> ColorImage {
        let Self { layer, start, size, step } = self;
        let mut pixels = Vec::with_capacity(size[0] * size[1]);
        for row in 0..size[1] {
            for column in 0..size[0] {
                let corner = [start[0] + column * step, start[1] + row * step];
                pixels.push(if *step == 1 { layer.colour(corner) } else { layer.blend(corner, *step) });
            }
        }
        let end = self.end();
        for [x, y] in layer.marks() {
            if (start[0]..end[0]).contains(&x) && (start[1]..end[1]).contains(&y) {
                pixels[(y - start[1]) / step * size[0] + (x - start[0]) / step] = layer.colour([x, y]);
            }
        }
        ColorImage::new(*size, pixels)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ui::theme;

    fn layer_of(values: &[f64], width: usize) -> Layer {
        let scale = Scale { colours: Colours::Grey, range: (0.0, 255.0) };
        Layer { picture: Arc::new(Picture::of_values(values, width)), channels: Channels::One(0), scale, unequal: None }
    }

    #[test]
    fn a_picture_wider_than_any_texture_shows_its_one_nan_and_each_pixel() {
        let mut values = vec![7.0; 200_000];
        values[199_998] = f64::NAN;
        let layer = layer_of(&values, 100_000);
        for scale in [0.005, 1.0] {
            let whole = Request::new(layer.clone(), [[0, 0], [100_000, 2]], scale, 2048).render();
            assert!(whole.width() <= 2048);
            assert_eq!(whole.pixels().iter().filter(|pixel| **pixel == theme::NOT_A_NUMBER).count(), 1);
        }
        let end = Request::new(layer, [[99_998, 0], [100_000, 2]], 50.0, 2048).render();
        let grey = Color32::from_gray(7);
        assert_eq!(end.pixels(), [grey, grey, theme::NOT_A_NUMBER, grey]);
    }

    #[test]
    fn zoomed_out_pixels_are_averaged() {
        let layer = layer_of(&[0.0, 200.0, 200.0, 0.0], 2);
        assert_eq!(Request::new(layer, [[0, 0], [2, 2]], 0.5, 2048).render().pixels(), [Color32::from_gray(100)]);
    }
}
