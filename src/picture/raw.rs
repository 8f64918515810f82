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
    /// Until one is chosen, it is taken from the file's name.
    pub sample: Option<Sample>,
    pub channels: usize,
    /// The bytes to skip at the start.
    pub offset: usize,
    pub is_big_endian: bool,
}

/// Reads the width and the height from a name such as `frame_640x480.raw`.
fn size_in_name(name: &str) -> Option<[usize; 2]> {
    static SIZE: LazyLock<Regex> = LazyLock::new(|| pattern(r"([1-9][0-9]*)x([1-9][0-9]*)"));
    let found = SIZE.captures(file_name(name))?;
    Some([found[1].parse().ok()?, found[2].parse().ok()?])
}

/// Finds a type as NumPy, Rust or NPP spells it: `float32`, `f32` or `32f`.
fn sample_in_name(name: &str) -> Option<Sample> {
    let name = file_name(name).to_lowercase();
    let words: Vec<_> = name.split(['_', '-', '.', ' ']).collect();
    Sample::ALL.into_iter().find(|sample| {
        let letter = &sample.name()[..1];
        let bits = 8 * sample.size();
        let in_npp = format!("{bits}{}", letter.replace('i', "s"));
        [sample.name(), &format!("{letter}{bits}"), &in_npp].iter().any(|spelling| words.contains(spelling))
    })
}

/// Without a telling extension, it is the number with which `samples` fill the size in the name exactly.
fn channels_of(name: &str, samples: usize) -> usize {
    if has_extension(name, &["rgba"]) {
        return 4;
    }
    if has_extension(name, &["rgb"]) {
        return 3;
    }
    match size_in_name(name) {
        Some([width, height]) if !has_extension(name, &["gray"]) => {
            let fits = |channels: &usize| width.saturating_mul(height).saturating_mul(*channels) == samples;
            (1..=MOST_RAW_CHANNELS).find(fits).unwrap_or(1)
        }
        _ => 1,
    }
}

/// Any layout gives a picture, so that the controls that correct it stay on the screen.
pub(super) fn decode(name: &str, bytes: &Arc<Vec<u8>>, mut layout: RawLayout) -> Picture {
    let sample = layout.sample.or_else(|| sample_in_name(name)).unwrap_or_default();
    layout.sample = Some(sample);
    layout.offset = layout.offset.min(bytes.len());
    let samples = (bytes.len() - layout.offset).div_ceil(sample.size());
    if layout.channels == 0 {
        layout.channels = channels_of(name, samples);
    }
    let pixels = samples.div_ceil(layout.channels).max(1);
    if layout.width == 0 {
        layout.width = size_in_name(name).map_or(square_width(pixels), |[width, _]| width);
    }
    let width = layout.width.min(pixels);
    let size = [width, pixels.div_ceil(width)];
    let storage = Storage {
        offset: layout.offset,
        is_big_endian: layout.is_big_endian,
        ..Storage::interleaved(size, layout.channels, sample)
    };
    Picture::new(Format::Raw(layout), bytes.clone(), storage)
}
