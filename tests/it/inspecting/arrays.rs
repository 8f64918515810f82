use serde_json::json;

use super::{answers, finding_among};
use crate::support::{Computer, EVERY_CUDA, NEW_CUDA, Outcome};

const ARRAYS: &str = "#include <complex>
#include <vector>
struct Image { int width, height; std::vector<unsigned char> pixels; };
struct Mixed { char tag; float weight; };
int main() {
    Image in = {3840, 2160, std::vector<unsigned char>(3840 * 2160 * 3)};
    for (size_t i = 0; i < in.pixels.size(); i += 7) in.pixels[i] = i % 251;
    short table[2][3] = {{1, 2, 3}, {4, 5, -6}}, *pointer = table[0];
    std::vector<float3> points = {{1, 2, 3}, {4, 5, 6}};
    std::vector<std::vector<int>> rows = {{1, 2}, {3, 4}, {5, 6}};
    Mixed mixed[2] = {{1, 0.5f}, {2, 1.5f}};
    std::vector<std::complex<float>> waves = {{1, -2}, {3, 4}};
    return *pointer - 1;
}
";

/// The shape, the type and the bytes of a saved picture, which NumPy's own format describes.
pub fn saved(computer: &Computer, name: &str) -> (Vec<u64>, String, Vec<u8>) {
    let file = std::fs::read(computer.path(name)).unwrap();
    let start = 10 + usize::from(u16::from_le_bytes([file[8], file[9]]));
    let header = String::from_utf8_lossy(&file[10..start]);
    let lengths = header.split(['(', ')']).nth(1).unwrap().split_terminator(',');
    let shape = lengths.map(|length| length.parse().unwrap()).collect();
    (shape, header.split('\'').nth(3).unwrap().into(), file[start..].to_vec())
}

fn leaves_no_file(session: &Outcome) {
    assert!(!session.stdout.contains("kernelpad-memory"), "{}", session.stdout);
}

#[test]
fn a_picture_has_the_size_that_is_known_or_given_as_an_expression() {
    for cuda in EVERY_CUDA {
        let (computer, _sshd) = Computer::with_target(cuda);
        computer.write("a.cu", ARRAYS);
        let commands = [
            "picture frame.npy in.pixels width in.width channels 3",
            "picture table.npy table",
            "picture pointer.npy pointer count in.width / 960 width 2",
            "picture points.npy points",
            "picture rows.npy rows",
            "picture mixed.npy mixed",
            "picture waves.npy waves",
            "array 2 waves",
            "array rows.size()-1 rows[2]",
            "picture no.npy points count 3",
            "picture no.npy table width 010",
            "picture no.npy points width nothing",
            "picture no.npy (char *)8",
            "picture no.npy in",
            "gdb shell ls",
        ];
        let session = computer.debug(&["a.cu", "--no-break-main", "--break", "a.cu:13"], &commands).expect(0);
        let refusals = answers(&session);
        let expected =
            ["only 2 elements", "rows of 8", "width cannot be evaluated", "Cannot access memory", "is a struct"];
        assert!(
            refusals.len() == 5 && refusals.iter().zip(expected).all(|(said, words)| said.contains(words)),
            "{refusals:?}"
        );
        leaves_no_file(&session);

        let frame: Vec<_> = (0..3840 * 2160 * 3).map(|at| if at % 7 == 0 { (at % 251) as u8 } else { 0 }).collect();
        assert!(saved(&computer, "frame.npy") == (vec![2160, 3840, 3], "<u1".into(), frame), "{cuda}");
        let shorts = [1_i16, 2, 3, 4, 5, -6].map(i16::to_le_bytes).concat();
        assert_eq!(saved(&computer, "table.npy"), (vec![2, 3], "<i2".into(), shorts.clone()));
        assert_eq!(saved(&computer, "pointer.npy"), (vec![2, 2], "<i2".into(), shorts[..8].into()));
        let floats = [1_f32, 2.0, 3.0, 4.0, 5.0, 6.0].map(f32::to_le_bytes).concat();
        assert_eq!(saved(&computer, "points.npy"), (vec![2, 3], "<f4".into(), floats));
        let integers = [1_i32, 2, 3, 4, 5, 6].map(i32::to_le_bytes).concat();
        assert_eq!(saved(&computer, "rows.npy"), (vec![3, 2], "<i4".into(), integers));
        let doubles = [1_f64, 0.5, 2.0, 1.5].map(f64::to_le_bytes).concat();
        assert_eq!(saved(&computer, "mixed.npy"), (vec![2, 2], "<f8".into(), doubles));
        let parts = [1_f32, -2.0, 3.0, 4.0].map(f32::to_le_bytes).concat();
        assert_eq!(saved(&computer, "waves.npy"), (vec![2, 2], "<f4".into(), parts));
        let listed: Vec<_> = session.events("array").iter().map(|array| array["values"].clone()).collect();
        assert_eq!(listed, [json!([1, -2, 3, 4]), json!([5, 6])], "{cuda}");
    }
}

#[test]
fn a_matrix_of_opencv_brings_its_own_size() {
    let source = "#include <opencv2/core.hpp>\nint main() {\n\
        cv::Mat whole(4, 6, CV_8UC3, cv::Scalar(1, 2, 3)), empty;\n\
        whole.at<cv::Vec3b>(2, 2)[0] = 9;\ncv::Mat part = whole(cv::Rect(1, 1, 2, 2));\n\
        cv::Mat_<float> real(1, 2, 0.5f); cv::Mat many[1000] = {part};\nreturn 0;\n}\n";
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let settings = "include = ['/usr/include/opencv4']\nlibraries = ['opencv_core']";
    computer.write_all("p", &[("a.cpp", source), ("kernelpad.toml", settings)]);
    let commands = [
        "picture whole.npy &whole",
        "picture part.npy part",
        "picture real.npy real",
        "picture first.npy many",
        "picture no.npy empty",
    ];
    let session = computer.debug(&["p", "--no-break-main", "--break", "a.cpp:7"], &commands).expect(0);
    finding_among(&session, "debug-command", "The matrix is empty");
    assert_eq!(saved(&computer, "whole.npy").0, [4, 6, 3]);
    assert_eq!(saved(&computer, "part.npy"), (vec![2, 2, 3], "<u1".into(), vec![1, 2, 3, 1, 2, 3, 1, 2, 3, 9, 2, 3]));
    assert_eq!(saved(&computer, "first.npy"), saved(&computer, "part.npy"));
    assert_eq!(saved(&computer, "real.npy"), (vec![1, 2], "<f4".into(), 0.5_f32.to_le_bytes().repeat(2)));
}
