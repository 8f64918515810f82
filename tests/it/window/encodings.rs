//! A file keeps its form.

use egui::{Key, Modifiers};
use encoding_rs::{BIG5, GBK};

use crate::support::Computer;
use crate::support::window::Screen;

const SIMPLIFIED: &str = "// 这个程序计算两个向量的和，请先阅读说明";
const TRADITIONAL: &str = "// 檔名是這個，請先閱讀說明";

fn encoded(encoding: &str, text: &str) -> Vec<u8> {
    let marked = format!("\u{feff}{text}");
    match encoding {
        "GBK" => GBK.encode(text).0.into(),
        "Big5" => BIG5.encode(text).0.into(),
        "UTF-16LE with BOM" => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "UTF-16BE with BOM" => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => marked.into(),
    }
}

#[test]
fn saving_changes_only_what_was_typed_and_converting_keeps_the_text() {
    for (encoding, comment) in [
        ("GBK", SIMPLIFIED),
        ("Big5", TRADITIONAL),
        ("UTF-16LE with BOM", SIMPLIFIED),
        ("UTF-16BE with BOM", TRADITIONAL),
        ("UTF-8 with BOM", SIMPLIFIED),
    ] {
        let (computer, text) = (Computer::new(), format!("{comment}\r\nint mixed;\nint ends;\r\nint unended;"));
        let path = computer.write("p/a.cu", encoded(encoding, &text));
        let mut screen = Screen::on_project(&computer, &[]);
        screen.wait_for_line(comment);
        screen.wait_for(&format!("{encoding} · CRLF"));
        screen.type_text("/");
        screen.press(Modifiers::COMMAND, Key::S);
        assert_eq!(std::fs::read(path).unwrap(), encoded(encoding, &format!("/{text}")));
        screen.go(">convert to utf");
        screen.wait_for("UTF-8 · CRLF");
        assert_eq!(computer.read("p/a.cu"), format!("/{text}"));
    }
}

#[test]
fn a_character_that_the_encoding_lacks_is_kept_until_conversion() {
    let computer = Computer::new();
    let path = computer.write("p/a.cu", encoded("Big5", TRADITIONAL));
    let mut screen = Screen::on_project(&computer, &[]);
    screen.type_text("🙂");
    screen.press(Modifiers::COMMAND, Key::S);
    screen.wait_for("lacks a character");
    assert_eq!(std::fs::read(path).unwrap(), encoded("Big5", TRADITIONAL));
    screen.go(">convert to utf");
    assert_eq!(computer.read("p/a.cu"), format!("🙂{TRADITIONAL}"));
}

#[test]
fn binary_and_oversized_files_are_refused_by_name() {
    let computer = Computer::new();
    std::fs::File::create(computer.write("p/huge.txt", "")).unwrap().set_len(33 << 20).unwrap();
    let mut screen = Screen::on_project(&computer, &[("a.cu", ""), ("data.dat", "PNG\0")]);
    for (file, refusal) in [("data.dat", "is binary"), ("huge.txt", "is over 32 MB")] {
        screen.click(&format!("File {file}"));
        screen.wait_for(&format!("{file} {refusal}"));
        assert!(!screen.has(&format!("Close {file}")));
    }
}
