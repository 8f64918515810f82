//! What a tool's `--help` says that it can do. Options come and go between versions, and an unknown one is fatal.

pub struct Help {
    text: String,
}

impl Help {
    pub fn new(text: String) -> Self {
        Self { text }
    }

    /// Whether the text has this word, such as the name of one of the sanitizer's tools.
    pub fn mentions(&self, word: &str) -> bool {
        self.text.split(|c: char| !c.is_alphanumeric()).any(|found| found == word)
    }

    /// Whether a line begins with this option, as `--tool arg` or `-k [ --kernel-name ] arg` do.
    pub fn has_option(&self, option: &str) -> bool {
        self.text.lines().any(|line| {
            let is_short_form = |word: &&str| word.len() <= 2;
            line.split_whitespace().find(|word| !is_short_form(word)) == Some(option)
        })
    }

    /// The arguments for those of these options and values that the tool has.
    pub fn arguments(&self, wanted: &[(&str, &str)]) -> Vec<String> {
        let known = wanted.iter().filter(|(option, _)| self.has_option(option));
        known.flat_map(|(option, value)| [option.to_string(), value.to_string()]).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn an_option_counts_only_where_it_is_listed() {
        let help = Help::new(
            "  -k [ --kernel-regex ] arg  Set the regex.\n -h | --help  Show this message.\n  \
             --print-kernel-base arg (=demangled)  Set the basis.\n      Replaces deprecated option --kernel-base."
                .into(),
        );
        assert!(["--kernel-regex", "--help", "--print-kernel-base"].iter().all(|option| help.has_option(option)));
        assert_eq!(help.arguments(&[("--kernel-base", "a"), ("--print", "b"), ("--help", "c")]), ["--help", "c"]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn an_option_is_found_behind_any_text(noise in "[^-]{0,40}", option in "--[a-z][a-z-]{0,9}") {
            prop_assert!(!Help::new(noise.clone()).has_option(&option));
            let listed = Help::new(format!("{noise}\n  {option} arg"));
            prop_assert!(listed.has_option(&option));
        }
    }
}
