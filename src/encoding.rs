//! Reads text in whatever encoding it was stored in, and writes it back the same way.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{UTF_16BE, UTF_16LE};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

type Charset = &'static encoding_rs::Encoding;

fn write_charset<S: Serializer>(charset: &Charset, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_str(charset.name())
}

fn read_charset<'de, D: Deserializer<'de>>(from: D) -> Result<Charset, D::Error> {
    let name = String::deserialize(from)?;
    encoding_rs::Encoding::for_label(name.as_bytes()).ok_or_else(|| serde::de::Error::custom("unknown encoding"))
}

/// How a file's text was stored, so that saving it changes only what was edited.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Encoding {
    #[serde(serialize_with = "write_charset", deserialize_with = "read_charset")]
    charset: Charset,
    has_bom: bool,
}

impl Encoding {
    pub const UTF_8: Self = Self { charset: encoding_rs::UTF_8, has_bom: false };

    /// `None` for bytes that would not come back the same when saved, such as a binary file's.
    pub fn decode(bytes: &[u8]) -> Option<(String, Self)> {
        let charset_of_bom = encoding_rs::Encoding::for_bom(bytes).map(|(charset, _)| charset);
        let likeliest = if let Some(charset) = charset_of_bom {
            charset
        } else if bytes.contains(&0) {
            return None;
        } else if str::from_utf8(bytes).is_ok() {
            // Nearly every file is UTF-8, and telling the others apart is slow.
            encoding_rs::UTF_8
        } else {
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            detector.feed(bytes, true);
            detector.guess(None, Utf8Detection::Deny)
        };
        let (text, charset, _) = likeliest.decode(bytes);
        let encoding = Self { charset, has_bom: charset_of_bom.is_some() };
        if text.contains('\0') || encoding.encode(&text)? != bytes {
            return None;
        }
        Some((text.into_owned(), encoding))
    }

    /// `None` where the text has a character that the encoding lacks.
    pub fn encode(self, text: &str) -> Option<Vec<u8>> {
        let text = format!("{}{text}", if self.has_bom { "\u{feff}" } else { "" });
        // The library reads UTF-16, but does not write it.
        if self.charset == UTF_16LE {
            return Some(text.encode_utf16().flat_map(u16::to_le_bytes).collect());
        }
        if self.charset == UTF_16BE {
            return Some(text.encode_utf16().flat_map(u16::to_be_bytes).collect());
        }
        let (bytes, _, lacks_a_character) = self.charset.encode(&text);
        if lacks_a_character { None } else { Some(bytes.into_owned()) }
    }

    pub fn has_bom(self) -> bool {
        self.has_bom
    }

    pub fn name(self) -> &'static str {
        self.charset.name()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_open_readably_and_save_as_they_were() {
        let text = "// 檔名是這個，請先閱讀說明\r\nint x;\r\n";
        let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in
            [text.into(), format!("\u{feff}{text}").into(), utf16, encoding_rs::BIG5.encode(text).0.into_owned()]
        {
            let (decoded, encoding) = Encoding::decode(&bytes).unwrap();
            assert_eq!((decoded.as_str(), encoding.encode(text)), (text, Some(bytes)));
        }
        assert_eq!(Encoding::decode(b"\x7fELF\x02\x01\0\0"), None);
    }
}
