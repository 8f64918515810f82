//! How two pictures differ, value by value as they are stored.

use std::sync::Arc;

use super::sample::Sample;
use super::{Format, Marks, Picture, Pixel, Storage};

pub struct Difference {
    /// For each pixel, the largest error among its channels. It is NaN where only one of the two has a number.
    pub errors: Arc<Picture>,
    pub unequal: u64,
    /// The largest finite error, and the first pixel that has it.
    pub largest: Option<(f64, Pixel)>,
    /// A pixel from each neighbourhood that has unequal ones.
    pub marks: Arc<Vec<Pixel>>,
}

/// Returns `None` where the sizes or the channels differ. Where only one has an alpha channel, that is left out.
pub fn compare(one: &Picture, other: &Picture) -> Option<Difference> {
    let channels = one.channels().min(other.channels());
    let have_same_colours =
        one.channels() == other.channels() || (channels, one.channels() + other.channels()) == (3, 7);
    if one.size() != other.size() || !have_same_colours {
        return None;
    }
    // Floats take half the memory, and hold the errors of all narrower types.
    let is_narrow = one.sample().size().max(other.sample().size()) <= 2;
    let sample = if is_narrow { Sample::F32 } else { Sample::F64 };
    let mut bytes = Vec::with_capacity(one.size()[0] * one.size()[1] * sample.size());
    let mut unequal = 0;
    let mut largest = None;
    let mut marks = Marks::default();
    for pixel in one.pixels() {
        let errors = (0..channels).map(|channel| error_at(one, other, pixel, channel));
        // In this order NaN comes after every number.
        let error = errors.max_by(f64::total_cmp).unwrap_or_default();
        if is_narrow {
            bytes.extend((error as f32).to_ne_bytes());
        } else {
            bytes.extend(error.to_ne_bytes());
        }
        if error == 0.0 {
            continue;
        }
        unequal += 1;
        marks.add(pixel, one.size());
        if error.is_finite() && largest.is_none_or(|(so_far, _)| error > so_far) {
            largest = Some((error, pixel));
        }
    }
    let errors = Picture::new(Format::Row, Arc::new(bytes), Storage::interleaved(one.size(), 1, sample));
    Some(Difference { errors: Arc::new(errors), unequal, largest, marks: Arc::new(marks.pixels) })
}

fn error_at(one: &Picture, other: &Picture, pixel: Pixel, channel: usize) -> f64 {
    let (bits, other_bits) = match (one.bits(pixel, channel), other.bits(pixel, channel)) {
        (Some(bits), Some(other_bits)) => (bits, other_bits),
        (None, None) => return 0.0,
        _ => return f64::NAN.abs(),
    };
    if let Some(integer) = one.sample().long_integer(bits)
        && let Some(other_integer) = other.sample().long_integer(other_bits)
    {
        return integer.abs_diff(other_integer) as f64;
    }
    let value = one.sample().value(bits);
    let other_value = other.sample().value(other_bits);
    if value == other_value || (value.is_nan() && other_value.is_nan()) { 0.0 } else { (value - other_value).abs() }
}
