//! NumPy's `.npy` arrays.

use std::sync::Arc;

use npyz::{DType, Endianness, NpyHeader, TypeChar, TypeStr};

use super::sample::Sample;
use super::{Format, Picture, Reading, Storage, check_size, damaged, square_width};
use crate::finding::{Code, Failure, Result};
use crate::threads::catch_panic;
use crate::words::grouped;

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";
/// An axis that is no longer than this is taken for the channels.
const MOST_COLOUR_CHANNELS: usize = 4;
const MOST_CHANNELS: usize = 1024;
/// NumPy itself refuses a longer one.
const LONGEST_HEADER: usize = 10_000;

#[derive(Clone, Copy)]
struct Axis {
    length: usize,
    /// In bytes.
    stride: usize,
}

const ABSENT: Axis = Axis { length: 1, stride: 0 };

fn unsupported(what: String) -> Failure {
    let message = format!("This array cannot be shown: {what}.");
    Failure::new(Code::UnsupportedPicture, message, "Save integers, floats, complex numbers or booleans.")
}

/// Returns the type of a value's parts, of which a complex number has two.
fn sample_of(kind: &TypeStr) -> Option<Sample> {
    Some(match (kind.type_char(), kind.size_field()) {
        (TypeChar::Bool | TypeChar::Uint, 1) => Sample::U8,
        (TypeChar::Uint, 2) => Sample::U16,
        (TypeChar::Uint, 4) => Sample::U32,
        (TypeChar::Uint, 8) => Sample::U64,
        (TypeChar::Int, 1) => Sample::I8,
        (TypeChar::Int, 2) => Sample::I16,
        (TypeChar::Int, 4) => Sample::I32,
        (TypeChar::Int, 8) => Sample::I64,
        (TypeChar::Float, 2) => Sample::F16,
        (TypeChar::Float, 4) | (TypeChar::Complex, 8) => Sample::F32,
        (TypeChar::Float, 8) | (TypeChar::Complex, 16) => Sample::F64,
        _ => return None,
    })
}

/// Returns the header, and the offset of the values.
fn read_header(bytes: &[u8]) -> Result<(NpyHeader, usize)> {
    let start = &bytes[..bytes.len().min(LONGEST_HEADER)];
    let mut rest = start;
    // The library multiplies the shape's sides unchecked.
    let header = catch_panic(|| NpyHeader::from_reader(&mut rest).map_err(damaged));
    Ok((header.map_err(|_| damaged("its header cannot be read"))?, start.len() - rest.len()))
}

/// Returns the axes that are longer than 1, once it is certain that the file has all their values.
fn axes_of(header: &NpyHeader, value_size: usize, present: usize) -> Result<Vec<Axis>> {
    let needed = header.shape().iter().fold(value_size as u64, |total, &length| total.saturating_mul(length));
    if needed == 0 {
        return Err(unsupported("it is empty".into()));
    }
    if needed > present as u64 {
        return Err(damaged(format!("it has {} of its {} bytes of values", grouped(present as u64), grouped(needed))));
    }
    let axes = header.shape().iter().zip(header.strides()).filter(|(length, _)| **length > 1);
    Ok(axes.map(|(&length, &stride)| Axis { length: length as usize, stride: stride as usize * value_size }).collect())
}

pub(super) fn decode(bytes: &Arc<Vec<u8>>, reading: Reading) -> Result<Picture> {
    let (header, mut offset) = read_header(bytes)?;
    let DType::Plain(kind) = header.dtype() else { return Err(unsupported("it holds records".into())) };
    let sample = sample_of(&kind).ok_or_else(|| unsupported(format!("its type is {kind}")))?;
    let mut axes = axes_of(&header, kind.size_field() as usize, bytes.len() - offset)?;
    let is_complex = kind.type_char() == TypeChar::Complex;
    let mut channel = if is_complex { Axis { length: 2, stride: sample.size() } } else { ABSENT };

    let mut channels_first = None;
    if axes.len() >= 3 && !is_complex {
        let is_first = reading.channels_first.unwrap_or(axes[axes.len() - 1].length > MOST_COLOUR_CHANNELS);
        channel = axes.remove(axes.len() - if is_first { 3 } else { 1 });
        channels_first = Some(is_first);
    }
    // So long an axis is a stack of pictures, such as a data set.
    if channel.length > MOST_CHANNELS {
        axes.insert(axes.len() - 2, std::mem::replace(&mut channel, ABSENT));
    }

    let mut x = axes.pop().unwrap_or(Axis { length: 1, stride: kind.size_field() as usize });
    let (y, format) = match axes.pop() {
        Some(y) => {
            let layers = axes.iter().map(|axis| axis.length).product();
            offset += offset_of_layer(&axes, reading.layer.min(layers - 1));
            (y, Format::Array { shape: header.shape().to_vec(), layers, channels_first })
        }
        None => {
            let count = x.length;
            x.length = if reading.raw.width == 0 { square_width(count) } else { reading.raw.width.min(count) };
            (Axis { length: count.div_ceil(x.length), stride: x.length * x.stride }, Format::Row)
        }
    };
    let storage = Storage {
        size: [x.length, y.length],
        channels: channel.length,
        sample,
        is_big_endian: kind.endianness() == Endianness::Big,
        offset,
        strides: [x.stride, y.stride, channel.stride],
    };
    check_size(storage.size)?;
    Ok(Picture::new(format, bytes.clone(), storage))
}

/// Layers are counted with the last of their axes running fastest.
fn offset_of_layer(axes: &[Axis], mut layer: usize) -> usize {
    let mut offset = 0;
    for axis in axes.iter().rev() {
        offset += layer % axis.length * axis.stride;
        layer /= axis.length;
    }
    offset
}
