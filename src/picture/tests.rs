use std::io::Cursor;

use image::{DynamicImage, ImageBuffer, ImageFormat, Luma, Rgb};
use proptest::prelude::*;

use super::compare::compare;
use super::*;

fn decode_as(name: &str, bytes: &[u8], reading: Reading) -> Result<Picture> {
    Picture::decode(name, &Arc::new(bytes.to_vec()), reading)
}

fn decode(name: &str, bytes: &[u8]) -> Result<Picture> {
    decode_as(name, bytes, Reading::default())
}

/// Spells out a picture: `,` parts channels, a space parts pixels and ` / ` parts rows.
fn spelled(picture: &Picture) -> String {
    let pixel = |x, y| {
        let channels = (0..picture.channels()).map(|channel| picture.text([x, y], channel).unwrap_or("-".into()));
        channels.collect::<Vec<_>>().join(",")
    };
    let row = |y| (0..picture.size()[0]).map(|x| pixel(x, y)).collect::<Vec<_>>().join(" ");
    (0..picture.size()[1]).map(row).collect::<Vec<_>>().join(" / ")
}

fn encoded(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    image.into().write_to(&mut file, format).unwrap();
    file.into_inner()
}

fn npy(kind: &str, is_fortran: bool, shape: &str, values: &[u8]) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let header = format!("{{'descr': '{kind}', 'fortran_order': {order}, 'shape': ({shape}), }}\n");
    [npy::MAGIC, &[1, 0], &(header.len() as u16).to_le_bytes(), header.as_bytes(), values].concat()
}

fn whole_files() -> Vec<(&'static str, Vec<u8>)> {
    let colours = ImageBuffer::from_fn(16, 9, |x, y| Rgb([(x * 15) as u8, (y * 28) as u8, (x * y) as u8]));
    vec![
        ("a.png", encoded(colours.clone(), ImageFormat::Png)),
        ("a.jpg", encoded(colours.clone(), ImageFormat::Jpeg)),
        ("a.bmp", encoded(colours.clone(), ImageFormat::Bmp)),
        ("a.ppm", [&b"P6\n16 9\n255\n"[..], colours.as_raw()].concat()),
        ("a.npy", npy("|u1", false, "9, 16, 3", colours.as_raw())),
        ("text.ppm", format!("P3\n16 9\n255\n{}", "10 200 3\n".repeat(16 * 9)).into()),
    ]
}

#[test]
fn values_are_those_of_the_file() {
    let deep = encoded(ImageBuffer::from_fn(2, 1, |x, _| Luma([258 + 65_000 * x as u16])), ImageFormat::Png);
    let counting: Vec<u8> = (0..24).collect();
    let floats = [0.1_f32, f32::NAN, -1e30, f32::INFINITY].map(f32::to_le_bytes).concat();
    let cases: [(&str, Vec<u8>, &str); 18] = [
        ("deep.png", deep.clone(), "258 65258"),
        ("no-extension", deep, "258 65258"),
        ("twelve-bit.pgm", b"P5 2 1 4095\n\x01\x02\x0f\xff".into(), "258 4095"),
        ("text.PGM", b"P2\r\n# note\r\n3 1\r\n1023\r\n1 511 1023\r\n".into(), "1 511 1023"),
        ("utf-16.pgm", "\u{feff}P2 1 1 9 7\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect(), "7"),
        ("unnamed", b"P2 2 1 255 4 5".into(), "4 5"),
        ("text.ppm", b"P3 1 1 100 1 50 99".into(), "1,50,99"),
        ("too-bright.ppm", b"P3 1 1 255 256 -2147483648 7\nTook 3 s".into(), "256,-2147483648,7"),
        ("above-white.pgm", b"P2 2 1 100 200 100".into(), "200 100"),
        ("c.npy", npy("|u1", false, "2, 3", &counting), "0 1 2 / 3 4 5"),
        ("fortran.npy", npy("|u1", true, "2, 3", &counting), "0 2 4 / 1 3 5"),
        ("last.npy", npy("|u1", false, "1, 2, 2, 3", &counting), "0,1,2 3,4,5 / 6,7,8 9,10,11"),
        ("first.npy", npy("|u1", false, "2, 2, 5", &counting), "0,10 1,11 2,12 3,13 4,14 / 5,15 6,16 7,17 8,18 9,19"),
        ("row.npy", npy(">i2", false, "3,", &[255, 254, 1, 0, 0, 7]), "-2 / 256 / 7"),
        ("floats.npy", npy("<f4", false, "2, 2", &floats), "0.1 NaN / -1e30 inf"),
        ("complex.npy", npy("<c8", false, "", &floats), "0.1,NaN"),
        ("half.npy", npy("<f2", false, "1,", &[0, 0x3e]), "1.5"),
        ("long.npy", npy("<u8", false, "1,", &[255; 8]), "18446744073709551615"),
    ];
    for (name, bytes, expected) in cases {
        assert_eq!(spelled(&decode(name, &bytes).unwrap()), expected, "{name}");
    }
}

#[test]
fn the_user_says_what_a_file_leaves_open() {
    let counting: Vec<u8> = (0..24).collect();
    let raw = RawLayout { width: 2, sample: Some(Sample::U16), channels: 2, offset: 1, is_big_endian: true };
    let picture = decode_as("a.bin", &counting[..13], Reading { raw, ..Reading::default() }).unwrap();
    assert_eq!(spelled(&picture), "258,772 1286,1800 / 2314,2828 -,-");
    assert_eq!(decode("frame_4x2.rgb", &counting).unwrap().describe(), "4 × 2 × 3 · uint8");
    assert_eq!(spelled(&decode("a.raw", b"BM\0\x01").unwrap()), "66 77 / 0 1");

    let batch = npy("|u1", false, "2, 2, 2, 2", &counting);
    let reading = Reading { channels_first: Some(true), layer: 1, ..Reading::default() };
    assert_eq!(spelled(&decode_as("a.npy", &batch, reading).unwrap()), "8,12 9,13 / 10,14 11,15");
    let stack = npy("|u1", false, "1500, 2, 2", &counting.repeat(250));
    assert_eq!(spelled(&decode_as("a.npy", &stack, reading).unwrap()), "4 5 / 6 7");
}

#[test]
fn a_raw_files_name_and_size_give_its_layout() {
    for (name, length, expected) in [
        ("teapot_4x2_8u.raw", 24, "4 × 2 × 3 · uint8"),
        ("depth_4x2_f32.raw", 32, "4 × 2 · float32"),
        ("flow-4x2.FLOAT32.bin", 64, "4 × 2 × 2 · float32"),
        ("scan_4x2_16s.raw", 16, "4 × 2 · int16"),
        ("nv12_4x2.raw", 12, "4 × 3 · uint8"),
        ("frames_4x2.gray", 24, "4 × 6 · uint8"),
        ("f32/buf32.raw", 16, "4 × 4 · uint8"),
    ] {
        assert_eq!(decode(name, &vec![0; length]).unwrap().describe(), expected, "{name}");
    }
    let raw = RawLayout { sample: Some(Sample::U8), ..RawLayout::default() };
    let chosen = decode_as("depth_4x2_f32.raw", &[0; 32], Reading { raw, ..Reading::default() }).unwrap();
    assert_eq!(chosen.describe(), "4 × 2 × 4 · uint8");
}

#[test]
fn a_text_picture_is_refused_with_the_place_of_its_fault() {
    let refusal = |text: &str| decode("a.pgm", text.as_bytes()).err().unwrap().message;
    assert!(refusal("P2 2 2 255 1 2 nan 4").contains(r#"at x 0, y 1 it has "nan""#));
    assert!(refusal("P2 2 2 255 1 2 3").contains("3 of its 4 values"));
}

#[test]
fn a_half_written_file_never_gives_a_wrong_picture() {
    for (name, bytes) in whole_files() {
        let whole = decode(name, &bytes).unwrap();
        assert_eq!((whole.size(), whole.channels()), ([16, 9], 3), "{name}");
        for length in 0..bytes.len() {
            match decode(name, &bytes[..length]) {
                Ok(picture) => assert_eq!(spelled(&picture), spelled(&whole), "{name} cut at {length}"),
                Err(failure) => assert_eq!(failure.code, Code::DamagedPicture, "{name} cut at {length}"),
            }
        }
    }
}

#[test]
fn a_refusal_comes_from_the_header_alone() {
    let cases: [(&str, Vec<u8>, Code, &str); 6] = [
        ("a.pgm", b"P5 20000 20000 255\n".into(), Code::PictureTooLarge, "20,000 × 20,000"),
        ("a.ppm", b"P6 10000 10000 65535\n".into(), Code::PictureTooLarge, "572 MB"),
        ("a.png", b"GIF89a....".into(), Code::UnsupportedPicture, "GIF"),
        ("a.npy", npy("<U3", false, "1,", &[0; 12]), Code::UnsupportedPicture, "<U3"),
        ("a.npy", npy("<f4", false, "0, 3", &[]), Code::UnsupportedPicture, "empty"),
        ("a.npy", npy("<f4", false, "100000, 100000", &[0; 4]), Code::DamagedPicture, "4 of its"),
    ];
    for (name, bytes, code, words) in cases {
        let failure = decode(name, &bytes).err().unwrap();
        assert!(failure.code == code && failure.message.contains(words), "{failure:?}");
    }
}

#[test]
fn a_comparison_counts_pixels_and_finds_the_largest_error() {
    let one = Picture::of_values(&[1.0, f64::NAN, f64::NAN, 4.0, f64::INFINITY, 0.0], 3);
    let other = Picture::of_values(&[1.5, f64::NAN, 3.0, 7.0, f64::INFINITY, -0.0], 3);
    let difference = compare(&one, &other).unwrap();
    assert_eq!(spelled(&difference.errors), "0.5 0 NaN / 3 0 0");
    assert_eq!((difference.unequal, difference.largest), (3, Some((3.0, [0, 1]))));
    assert_eq!(one.census(0..1), Census { range: Some((0.0, 4.0)), nan: 2, infinite: 1 });
    assert!(compare(&one, &Picture::of_values(&[0.0; 6], 2)).is_none());

    let long = |value: u64| decode("a.npy", &npy("<u8", false, "1,", &value.to_le_bytes())).unwrap();
    assert_eq!(compare(&long(u64::MAX), &long(u64::MAX - 1)).unwrap().largest, Some((1.0, [0, 0])));
    let colour = |name, bytes| decode(name, bytes).unwrap();
    let with_alpha = compare(&colour("a.rgb", &[1, 2, 3]), &colour("a.rgba", &[2, 9, 3, 255])).unwrap();
    assert_eq!((with_alpha.unequal, with_alpha.largest), (1, Some((7.0, [0, 0]))));
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn damage_is_read_or_refused(file in 0..6_usize, changes in prop::collection::vec(any::<(u8, u8)>(), 1..4)) {
        let (name, mut bytes) = whole_files().swap_remove(file);
        for (place, byte) in changes {
            let place = usize::from(place) % bytes.len();
            bytes[place] = byte;
        }
        match decode(name, &bytes) {
            Ok(picture) => prop_assert!(picture.value(picture.size().map(|side| side - 1), 0).is_some()),
            Err(failure) => prop_assert_ne!(failure.code, Code::Internal),
        }
    }
}
