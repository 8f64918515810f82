//! Reads one line. It never fails: what is not MI survives as text.

/// Values nested deeper than this are not read, so that no line can overflow the stack.
const DEEPEST: usize = 64;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Value {
    Text(String),
    /// A tuple or a list. Old cuda-gdb leaves names out where MI wants them; those are empty.
    Items(Vec<(String, Value)>),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Record {
    /// `^done`, `^running`, `^error` or `^exit`.
    Reply {
        token: Option<u32>,
        class: String,
        fields: Value,
    },
    /// `*stopped`, `=breakpoint-modified` and their like.
    Notice {
        class: String,
        fields: Value,
    },
    /// What a console command prints.
    Console(String),
    /// Warnings, and any line that is not MI.
    Log(String),
    Prompt,
}

impl Value {
    pub fn items(&self) -> impl Iterator<Item = &Value> {
        self.entries().iter().map(|(_, value)| value)
    }

    fn entries(&self) -> &[(String, Value)] {
        match self {
            Self::Items(items) => items,
            Self::Text(_) => &[],
        }
    }

    /// Empty where there is no such field.
    pub fn get(&self, name: &str) -> &Value {
        static NOTHING: Value = Value::Items(Vec::new());
        self.entries().iter().find(|(key, _)| key == name).map_or(&NOTHING, |(_, value)| value)
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// Empty where there is no such field.
    pub fn text(&self, name: &str) -> &str {
        self.get(name).as_text().unwrap_or_default()
    }

    pub fn parsed<T: std::str::FromStr>(&self, name: &str) -> Option<T> {
        self.text(name).parse().ok()
    }

    /// The rows of a `-cuda-info-…` reply, whatever its table is called.
    pub fn rows(&self) -> impl Iterator<Item = &Value> {
        self.items().flat_map(|table| table.get("body").items())
    }
}

pub fn parse(line: &[u8]) -> Record {
    let line = line.trim_ascii_end();
    let digits = line.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let mut reader = Reader(line.get(digits + 1..).unwrap_or_default());
    let record = match line.get(digits) {
        Some(b'~' | b'@') => reader.text().map(Record::Console),
        Some(b'&') => reader.text().map(Record::Log),
        Some(b'^') => {
            let token = String::from_utf8_lossy(&line[..digits]).parse().ok();
            // A reply has to be seen as one even if its fields are not MI, or its request would wait for ever.
            let class = reader.name();
            let fields = reader.fields().unwrap_or(Value::Items(Vec::new()));
            return Record::Reply { token, class, fields };
        }
        Some(b'*' | b'=' | b'+') => reader.notice(),
        _ if line == b"(gdb)" => return Record::Prompt,
        _ => None,
    };
    match record {
        Some(record) if reader.0.is_empty() => record,
        _ => Record::Log(format!("{}\n", String::from_utf8_lossy(line))),
    }
}

/// Holds what is left of the line.
struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    /// Passes over this byte if it comes next.
    fn eat(&mut self, byte: u8) -> bool {
        let Some(rest) = self.0.strip_prefix(&[byte]) else { return false };
        self.0 = rest;
        true
    }

    fn notice(&mut self) -> Option<Record> {
        let class = self.name();
        if class.is_empty() {
            return None;
        }
        Some(Record::Notice { class, fields: self.fields()? })
    }

    fn name(&mut self) -> String {
        let length = self.0.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(byte)).count();
        String::from_utf8_lossy(self.0.split_off(..length).unwrap_or_default()).into_owned()
    }

    fn fields(&mut self) -> Option<Value> {
        let mut items = Vec::new();
        while self.eat(b',') {
            items.push(self.item(0)?);
        }
        Some(Value::Items(items))
    }

    fn item(&mut self, depth: usize) -> Option<(String, Value)> {
        let name = self.name();
        if depth == DEEPEST || !(name.is_empty() || self.eat(b'=')) {
            return None;
        }
        let close = if self.eat(b'{') {
            b'}'
        } else if self.eat(b'[') {
            b']'
        } else {
            return Some((name, Value::Text(self.text()?)));
        };
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(self.item(depth + 1)?);
            self.eat(b',');
        }
        Some((name, Value::Items(items)))
    }

    fn text(&mut self) -> Option<String> {
        if !self.eat(b'"') {
            return None;
        }
        let mut bytes = Vec::new();
        loop {
            match *self.0.split_off_first()? {
                b'"' => return Some(String::from_utf8_lossy(&bytes).into_owned()),
                b'\\' => bytes.push(self.escaped()?),
                byte => bytes.push(byte),
            }
        }
    }

    fn escaped(&mut self) -> Option<u8> {
        let octal = self.0.iter().take(3).take_while(|byte| (b'0'..=b'7').contains(byte)).count();
        if octal > 0 {
            let digits = self.0.split_off(..octal)?;
            return Some(digits.iter().fold(0_u8, |byte, digit| byte.wrapping_mul(8) + (digit - b'0')));
        }
        Some(match *self.0.split_off_first()? {
            b'a' => 0x07,
            b'b' => 0x08,
            b't' => b'\t',
            b'n' => b'\n',
            b'v' => 0x0b,
            b'f' => 0x0c,
            b'r' => b'\r',
            b'e' => 0x1b,
            other => other,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn fields(line: &str) -> Value {
        match parse(line.as_bytes()) {
            Record::Reply { fields, .. } | Record::Notice { fields, .. } => fields,
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn cuda_gdbs_departures_from_mi_are_read() {
        assert_eq!(
            fields(r#"3^done,bkpt={number="2"},{number="2.1"}"#)
                .items()
                .map(|location| location.text("number"))
                .collect::<Vec<_>>(),
            ["2", "2.1"]
        );
        assert_eq!(fields(r#"^done,"CUDA focus unchanged.\n""#).text(""), "CUDA focus unchanged.\n");
        assert_eq!(
            fields(r#"^done,T={nr_rows="1",body=[Row={line="7"}]}"#).rows().next().unwrap().parsed("line"),
            Some(7)
        );
        assert!(matches!(parse(b"7^done,[Switching focus"), Record::Reply { token: Some(7), .. }));
    }

    #[test]
    fn text_survives() {
        assert_eq!(parse(br#"~"\350\263\207\t\"\\\n""#), Record::Console("資\t\"\\\n".into()));
        assert_eq!(parse(br#"~"[Thread (LWP 15first 3560.0"#), Record::Log("~\"[Thread (LWP 15first 3560.0\n".into()));
        assert_eq!(parse(b"(gdb) \r\n"), Record::Prompt);
    }

    #[test]
    fn a_recorded_conversation_is_all_mi_but_for_the_programs_own_lines() {
        let lines = include_str!("../../tests/fixtures/mi-wild.txt").lines().filter(|line| !line.starts_with("> "));
        let others: Vec<_> =
            lines.filter(|line| !line.starts_with('&') && matches!(parse(line.as_bytes()), Record::Log(_))).collect();
        assert_eq!(others, ["before the fault"; 16]);
    }

    fn any_value() -> impl Strategy<Value = Value> {
        let items = |inner| prop::collection::vec(("[a-z_-]{0,4}", inner), 0..4).prop_map(Value::Items);
        ".{0,8}".prop_map(Value::Text).prop_recursive(4, 30, 4, items)
    }

    fn escaped(byte: u8) -> String {
        if byte.is_ascii_alphanumeric() { char::from(byte).into() } else { format!("\\{byte:03o}") }
    }

    fn written(value: &Value, as_list: bool) -> String {
        let item = |(name, value): &(String, Value)| {
            format!("{name}{}{}", if name.is_empty() { "" } else { "=" }, written(value, !as_list))
        };
        match value {
            Value::Text(text) => format!("\"{}\"", text.bytes().map(escaped).collect::<String>()),
            Value::Items(items) if as_list => format!("[{}]", items.iter().map(item).collect::<Vec<_>>().join(",")),
            Value::Items(items) => format!("{{{}}}", items.iter().map(item).collect::<Vec<_>>().join(",")),
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn any_value_comes_back(value in any_value()) {
            prop_assert_eq!(fields(&format!("*stopped,it={}", written(&value, false))).get("it").clone(), value);
        }

        #[test]
        fn a_line_that_is_not_understood_is_kept_whole(line in r#"[~*=&1]["{}\[\],=\\a7]{0,200}"#) {
            if !line.starts_with('&') && let Record::Log(text) = parse(line.as_bytes()) {
                prop_assert_eq!(text.trim_end(), line);
            }
        }

        #[test]
        fn quoted_text_stays_one_argument(text in any::<String>()) {
            let line = format!("~{}", crate::mi::quoted(&text));
            prop_assert_eq!(parse(line.as_bytes()), Record::Console(text.replace(char::is_control, " ")));
        }
    }
}
