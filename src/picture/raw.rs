//! Bytes with no header, such as a buffer that was saved with `fwrite`.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::sample::Sample;
use super::{Format, Picture, Storage, has_extension, square_width};
use crate::cuda::diagnostics::pattern;
use crate::words::file_name;

pub const MOST_RAW_CHANNELS: usize = 4;

/// A width or a number of channels of 0 has not been chosen, and is taken from the file's name and size.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct RawLayout {
    pub width: usize,
    pub sample: Sample,
    pub channels: usize,
    /// The bytes to skip at the start.
    pub offset: usize,
    pub is_big_endian: bool,
}

/// Reads the width from a name such as `frame_640x480.raw`.
fn width_in_name(name: &str) -> Option<usize> {
    static SIZE: LazyLock<Regex> = LazyLock::new(|| pattern(r"([1-9][0-9]*)x[1-9]"));
    SIZE.captures(file_name(name))?[1].parse().ok()
}

fn channels_in_name(name: &str) -> usize {
    if has_extension(name, &["rgba"]) {
        4
    } else if has_extension(name, &["rgb"]) {
        3
    } else {
        1
    }
}

/// Any layout gives a picture, so that the controls that correct it stay on the screen.
pub(super) fn decode(name: &str, bytes: &Arc<Vec<u8>>, mut layout: RawLayout) -> Picture {
    if layout.channels == 0 {
        layout.channels = channels_in_name(name);
    }
    layout.offset = layout.offset.min(bytes.len());
    let pixels = (bytes.len() - layout.offset).div_ceil(layout.channels * layout.sample.size()).max(1);
    if layout.width == 0 {
        layout.width = width_in_name(name).unwrap_or(square_width(pixels));
    }
    let width = layout.width.min(pixels);
    let size = [width, pixels.div_ceil(width)];
    let storage = Storage {
        offset: layout.offset,
        is_big_endian: layout.is_big_endian,
        ..Storage::interleaved(size, layout.channels, layout.sample)
    };
    Picture::new(Format::Raw(layout), bytes.clone(), storage)
}
