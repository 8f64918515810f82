use super::*;
use crate::output::store::tests::{random_store, store_of};
use proptest::prelude::*;
use proptest::sample::select;

fn found(store: &Store, filter: &str, launch: Option<u32>) -> Vec<u32> {
    filter.parse::<Filter>().unwrap().find(store, launch, &Cancel::default()).unwrap().to_vec()
}

fn found_line_by_line(store: &Store, filter: &str, launch: Option<u32>) -> Vec<u32> {
    let filter: Filter = filter.parse().unwrap();
    let passes = |line: Line| launch.is_none_or(|launch| line.launch == launch) && filter.matches(store, &line);
    (0..store.len() as u32).filter(|&row| passes(store.line(row))).collect()
}

/// Its parts are those that could tell a line by itself from a line among others.
fn expression() -> impl Strategy<Value = String> {
    let parts = r"a b 7 é . \s \S \W \n \r [^a] (?s:.) (?-u:[^b]) (?-u:\x80) (?i:k) ^ $ \A \z \b \B \< \> (?m:^) (?m:$)
        (?mR:^) (?mR:$) (?-u:\b) (?-u:\B)";
    let part = select(parts.split_whitespace().collect::<Vec<_>>()).prop_map(String::from);
    part.prop_recursive(3, 8, 3, |inner| {
        prop_oneof![
            3 => prop::collection::vec(inner.clone(), 2..4).prop_map(|parts| parts.concat()),
            1 => (inner.clone(), inner.clone()).prop_map(|(one, other)| format!("({one}|{other})")),
            1 => (inner, select(vec!["*", "+", "?", "{2}"])).prop_map(|(part, times)| format!("(?:{part}){times}")),
        ]
    })
}

fn term() -> impl Strategy<Value = String> {
    prop_oneof![
        6 => expression().prop_map(|expression| format!("/{expression}/")),
        1 => "\"[abAk7É \n]{0,2}\"",
        1 => "(launch|block|thread|warp|line):([0-3]|[0-3]\\.\\.|\\.\\.[0-3])",
        1 => "(block|thread):[0-2]\\.\\.,[0-1]",
    ]
}

#[test]
fn many_pages_on_many_threads_find_the_same() {
    let store = random_store(1, 2 * FEWEST_LINES_FOR_A_CORE + 77);
    for (filter, launch) in [("ab", None), ("/^$/", Some(2)), ("warp:1 /7\\s*$/ a", None), ("", Some(3))] {
        let rows = found(&store, filter, launch);
        assert!(!rows.is_empty() && rows == found_line_by_line(&store, filter, launch), "{filter}");
    }
}

#[test]
fn a_phrase_with_a_common_start_is_sought_by_its_end_and_must_still_match_whole() {
    let text = |number| format!("{} {number}", if number % 2 == 0 { "Süm" } else { "max" });
    let texts: Vec<_> = (0..3000).map(text).collect();
    let store = store_of(&texts.iter().map(|text| (0, 0, 1, text.as_str())).collect::<Vec<_>>());
    let filter = "\"SüM 287\"";
    assert_eq!(filter.parse::<Filter>().unwrap().terms_for(&store.pages()[0]).len(), 2);
    assert_eq!(found(&store, filter, None), [2870, 2872, 2874, 2876, 2878]);
}

#[test]
fn a_cancelled_search_gives_no_rows() {
    let cancel = Cancel::default();
    cancel.cancel();
    assert!("a".parse::<Filter>().unwrap().find(&random_store(1, 9), None, &cancel).is_err());
}

#[test]
fn each_term_picks_its_lines() {
    let store =
        store_of(&[(0, 0, 10, "Sum 1.5"), (0, 40, 10, "sum a/b"), (1, 2, 12, "1x5 sum"), (1, 63, 12, "thread:9")]);
    for (filter, rows) in [
        ("", &[0, 1, 2, 3][..]),
        ("SUM", &[0, 1, 2]),
        ("1.5", &[0]),
        ("/1.5/", &[0, 2]),
        ("\"sum 1\"", &[0]),
        ("a/b", &[1]),
        ("\"thread:9\"", &[3]),
        ("block:1 sum", &[2]),
        ("block:1,0,0", &[2, 3]),
        ("thread:0..31", &[0, 2]),
        ("thread:40..,*", &[1, 3]),
        ("warp:1", &[1, 3]),
        ("line:12 launch:1", &[2, 3]),
    ] {
        assert_eq!(found(&store, filter, None), rows, "{filter}");
    }
}

#[test]
fn mistakes_are_named() {
    for (filter, words) in
        [("block:x", "block: takes"), ("line:", "line: takes"), ("warp:5..1", "warp: takes"), ("/(/", "unclosed group")]
    {
        assert!(filter.parse::<Filter>().unwrap_err().contains(words), "{filter}");
    }
}

proptest! {
    #![proptest_config(crate::seeded())]
    #[test]
    fn any_text_in_quotes_finds_itself(text in "[^\"\\p{C}]{0,20}") {
        prop_assert_eq!(found(&store_of(&[(0, 0, 1, &text)]), &format!("\"{text}\""), None), [0]);
    }

    #[test]
    fn any_filter_finds_what_it_would_line_by_line(
        terms in prop::collection::vec(term(), 1..3),
        launch in prop::option::of(1..5_u32),
        seed in any::<u64>(),
    ) {
        let store = random_store(seed, 300);
        let filter = terms.join(" ");
        prop_assert_eq!(found(&store, &filter, launch), found_line_by_line(&store, &filter, launch));
    }
}
