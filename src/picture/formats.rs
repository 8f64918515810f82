//! PNG, JPEG, BMP and the Netpbm formats.

use std::io::Cursor;
use std::sync::Arc;

use image::codecs::pnm::{PnmDecoder, PnmSubtype, SampleEncoding};
use image::{ImageDecoder, ImageError, ImageFormat, ImageReader};

use super::sample::Sample;
use super::{Format, LARGEST_FILE, Picture, Storage, check_size, damaged, too_large};
use crate::finding::{Code, Failure, Result};
use crate::words::grouped;

const MOST_UNPACKED_BYTES: u64 = 2 * LARGEST_FILE;

/// A BMP's two letters are not enough, since raw data may well begin with them.
pub(super) fn has_signature(bytes: &[u8]) -> bool {
    matches!(
        bytes,
        [0x89, b'P', b'N', b'G', ..] | [0xff, 0xd8, 0xff, ..] | [b'P', b'1'..=b'7', b' ' | b'\r' | b'\n', ..]
    )
}

pub(super) fn decode(bytes: &Arc<Vec<u8>>) -> Result<Picture> {
    // PowerShell's `>` saves a printed PPM as UTF-16.
    if encoding_rs::Encoding::for_bom(bytes).is_some() {
        return decode_netpbm(&Arc::new(encoding_rs::UTF_8.decode(bytes).0.into_owned().into_bytes()));
    }
    match image::guess_format(bytes) {
        Ok(ImageFormat::Png) => unpack(bytes, ImageFormat::Png, "PNG"),
        Ok(ImageFormat::Bmp) => unpack(bytes, ImageFormat::Bmp, "BMP"),
        // The decoder would fill the rest with grey.
        Ok(ImageFormat::Jpeg) if !is_whole_jpeg(bytes) => Err(damaged("its end is missing")),
        Ok(ImageFormat::Jpeg) => unpack(bytes, ImageFormat::Jpeg, "JPEG"),
        Ok(ImageFormat::Pnm) => decode_netpbm(bytes),
        Ok(other) => Err(unsupported(format!("it is a {} file", format!("{other:?}").to_uppercase()))),
        Err(_) => Err(damaged("it does not begin as a picture does")),
    }
}

fn unsupported(cause: String) -> Failure {
    let message = format!("This picture cannot be shown: {}.", cause.trim_end_matches('.'));
    Failure::new(Code::UnsupportedPicture, message, "Save it as PNG, JPEG, BMP, PGM, PPM or .npy.")
}

fn refusal(error: ImageError) -> Failure {
    match error {
        ImageError::Unsupported(cause) => unsupported(cause.to_string()),
        ImageError::Limits(cause) => too_large(cause.to_string().to_lowercase()),
        ImageError::IoError(_) => damaged("its end is missing"),
        other => damaged(other),
    }
}

/// Whether the end marker follows the first scan. A thumbnail in an earlier segment has one of its own.
fn is_whole_jpeg(bytes: &[u8]) -> bool {
    const START_OF_SCAN: u8 = 0xda;
    let mut rest = &bytes[2..];
    while let [first, marker, high, low, ..] = *rest {
        let skipped = match (first, marker) {
            (0xff, START_OF_SCAN) => return memchr::memmem::find(rest, b"\xff\xd9").is_some(),
            (0xff, 0xc0..=0xfe) => 2 + usize::from(u16::from_be_bytes([high, low])),
            _ => 1,
        };
        rest = rest.get(skipped..).unwrap_or_default();
    }
    false
}

/// Refuses what is too large from its header alone.
fn storage_of(decoder: &impl ImageDecoder) -> Result<Storage> {
    let (width, height) = decoder.dimensions();
    let size = [width as usize, height as usize];
    check_size(size)?;
    if decoder.total_bytes() > MOST_UNPACKED_BYTES {
        return Err(too_large(format!("its pixels would take {} MB", grouped(decoder.total_bytes() >> 20))));
    }
    let colour = decoder.color_type();
    let sample = if colour.bytes_per_pixel() == colour.channel_count() { Sample::U8 } else { Sample::U16 };
    Ok(Storage::interleaved(size, colour.channel_count().into(), sample))
}

fn read_pixels(decoder: impl ImageDecoder) -> Result<Vec<u8>> {
    let mut pixels = vec![0; decoder.total_bytes() as usize];
    decoder.read_image(&mut pixels).map_err(refusal)?;
    Ok(pixels)
}

fn largest_value(sample: Sample) -> f64 {
    if sample == Sample::U8 { u8::MAX.into() } else { u16::MAX.into() }
}

fn unpack(bytes: &[u8], format: ImageFormat, name: &'static str) -> Result<Picture> {
    let decoder = ImageReader::with_format(Cursor::new(bytes), format).into_decoder().map_err(refusal)?;
    let storage = storage_of(&decoder)?;
    let format = Format::Image { name, white: largest_value(storage.sample) };
    Ok(Picture::new(format, Arc::new(read_pixels(decoder)?), storage))
}

/// Keeps the values that the file has. The decoder would stretch a 10-bit or 12-bit picture's to 16 bits.
fn decode_netpbm(bytes: &Arc<Vec<u8>>) -> Result<Picture> {
    let decoder = PnmDecoder::new(&bytes[..]).map_err(refusal)?;
    let storage = storage_of(&decoder)?;
    let name = match decoder.subtype() {
        PnmSubtype::Bitmap(_) => return unpack(bytes, ImageFormat::Pnm, "PBM"),
        PnmSubtype::Graymap(_) => "PGM",
        PnmSubtype::Pixmap(_) => "PPM",
        PnmSubtype::ArbitraryMap => "PAM",
    };
    let white = f64::from(decoder.header().maximal_sample());
    let format = Format::Image { name, white };
    if decoder.subtype().sample_encoding() == SampleEncoding::Ascii {
        return decode_numbers(decoder.into_inner().0, format, storage);
    }
    let needed = decoder.total_bytes();
    let present = decoder.into_inner().0.len();
    if (present as u64) < needed {
        return Err(damaged(format!("it has {} of its {} bytes of pixels", grouped(present as u64), grouped(needed))));
    }
    Ok(Picture::new(format, bytes.clone(), Storage { offset: bytes.len() - present, is_big_endian: true, ..storage }))
}

/// Reads the values of a text PGM or PPM. A faulty kernel prints some that are negative or above the header's largest.
/// The decoder would refuse those, but they are what the user has to see.
fn decode_numbers(text: &[u8], format: Format, storage: Storage) -> Result<Picture> {
    let Storage { size, channels, sample, .. } = storage;
    let needed = size[0] * size[1] * channels;
    let mut values = Vec::new();
    for word in text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).take(needed) {
        let word = String::from_utf8_lossy(word);
        let Ok(value) = word.parse::<i32>() else {
            let pixel = values.len() / channels;
            let place = format!("x {}, y {}", pixel % size[0], pixel / size[0]);
            return Err(damaged(format!("at {place} it has {:?} for a value", format!("{word:.20}"))));
        };
        values.push(value);
    }
    if values.len() < needed {
        return Err(damaged(format!(
            "it has {} of its {} values",
            grouped(values.len() as u64),
            grouped(needed as u64)
        )));
    }
    let is_in_range = values.iter().all(|&value| (0.0..=largest_value(sample)).contains(&f64::from(value)));
    let sample = if is_in_range { sample } else { Sample::I32 };
    let bytes = values.iter().flat_map(|value| value.to_le_bytes().into_iter().take(sample.size())).collect();
    let storage = Storage { is_big_endian: false, ..Storage::interleaved(size, channels, sample) };
    Ok(Picture::new(format, Arc::new(bytes), storage))
}
