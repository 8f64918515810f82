use proptest::prelude::*;

use super::Motion::*;
use super::selection::Selection;
use super::*;

const UNIT: &str = "    ";

/// `|` is a cursor, and `^` the anchor of the next one.
fn marked(text: &str) -> Buffer {
    let mut buffer = Buffer::new(&text.replace(['|', '^'], ""));
    let mut selections = Vec::new();
    let mut at = 0;
    let mut anchor = None;
    for c in text.chars() {
        match c {
            '^' => anchor = Some(at),
            '|' => selections.push(Selection::new(anchor.take().unwrap_or(at)..at)),
            _ => at += 1,
        }
    }
    buffer.set_selections(selections);
    buffer
}

fn shown(buffer: &Buffer) -> String {
    let mut text: Vec<_> = buffer.rope().chars().collect();
    for selection in buffer.selections().iter().rev() {
        text.insert(selection.range().end, '|');
        if !selection.is_empty() {
            text.insert(selection.range().start, '^');
        }
    }
    text.into_iter().collect()
}

/// Also checks that one undo takes the edit back.
#[track_caller]
fn check(before: &str, edit: impl Fn(&mut Buffer), after: &str) {
    let mut buffer = marked(before);
    edit(&mut buffer);
    assert_eq!(shown(&buffer), after);
    if buffer.revision() > 0 {
        buffer.undo();
        assert_eq!(shown(&buffer), before);
    }
}

#[test]
fn new_lines_keep_the_files_line_ends_and_indentation() {
    let enter = |buffer: &mut Buffer| buffer.break_line(buffer.indent_unit().unwrap_or("    "));
    check("  if (a) { |\r\n}", enter, "  if (a) { \r\n      |\r\n}");
    check("{\n\ta {|}", enter, "{\n\ta {\n\t\t|\n\t}");
    check("{\n  {|}{|}", enter, "{\n  {\n    |\n  }{\n    |\n  }");
    check("{\n  case 1:|", enter, "{\n  case 1:\n    |");
    check("{\n  cases ? 1 :|", enter, "{\n  cases ? 1 :\n  |");
    check("a\n  |\n", enter, "a\n\n  |\n");
    check("|\r\n", |buffer| buffer.insert("b\nc"), "b\r\nc|\r\n");
}

#[test]
fn python_is_indented_by_its_statements_and_brackets() {
    let enter = |buffer: &mut Buffer| buffer.break_python_line(UNIT);
    check("if a:  # b|", enter, "if a:  # b\n    |");
    check("    a = 1  # so:|", enter, "    a = 1  # so:\n    |");
    check("    # so:|", enter, "    # so:\n    |");
    check("def f(a,|", enter, "def f(a,\n      |");
    check("def f(a,\r\n      b):|", enter, "def f(a,\r\n      b):\r\n    |");
    check("a = [|]", enter, "a = [\n    |\n]");
    check("a = {\n    'b':|", enter, "a = {\n    'b':\n    |");
    check("        return f(a,\n  b)|", enter, "        return f(a,\n  b)\n    |");
    check("    returned = '('|", enter, "    returned = '('\n    |");
    check("a = '''\n  if (b) {|\n'''", enter, "a = '''\n  if (b) {\n      |\n'''");

    let align = Buffer::align_python_lines;
    check("if a:\n    b\n    else:|", align, "if a:\n    b\nelse:|");
    check("if a:\n    if b:\n        c\n    else:|", align, "if a:\n    if b:\n        c\n    else:|");
    check("try:\n    if b:\n        c\n        except E:|", align, "try:\n    if b:\n        c\nexcept E:|");
    check("if a:\n    elif b[1:|", align, "if a:\n    elif b[1:|");
    check("  f(\n    a,\n    )|", align, "  f(\n    a,\n  )|");
}

#[test]
fn deleting_takes_whole_characters_levels_and_words() {
    check("a\r\n|e\u{301}|", |buffer| buffer.delete(Left, UNIT), "a|");
    check("      |a  |", |buffer| buffer.delete(Left, UNIT), "    |a |");
    check("x ab|cd|e", |buffer| buffer.delete(WordLeft, UNIT), "x |e");
    check("a|b\nc|\nd", |buffer| buffer.delete(LineEnd, UNIT), "a|\nc|d");
    check("ab|cd", |buffer| buffer.delete_around(1, 9), "a|");
}

#[test]
fn moving_up_and_down_keeps_the_place_on_screen() {
    check("漢字漢|\n\nabcdefg", |buffer| (0..2).for_each(|_| buffer.go(Lines(1), false)), "漢字漢\n\nabcde|fg");
    check("\t|a\nabcdefg", |buffer| buffer.add_cursor(true), "\t|a\nabcd|efg");
    check("a|b", |buffer| buffer.add_cursor(false), "a|b");
}

#[test]
fn occurrences_of_a_name_are_whole_names() {
    check("i in i| i", |buffer| (0..2).for_each(|_| buffer.add_next_occurrence()), "i in ^i| ^i|");
    check("^i| in ^i|", |buffer| buffer.add_next_occurrence(), "^i| in ^i|");
    check("^a|b ca", |buffer| assert!(buffer.select_occurrences()), "^a|b c^a|");
    let mut many = Buffer::new(&"a ".repeat(MOST_CURSORS + 1));
    assert!(!many.select_occurrences() && many.selections().len() == 1);
}

#[test]
fn pasting_shares_lines_out_among_as_many_cursors() {
    check("^a|^b|", |buffer| buffer.paste("1\n2\n"), "1|2|");
    check("| |", |buffer| buffer.paste("12"), "12| 12|");
    check("a\nb|c", |buffer| buffer.paste_lines(&buffer.copy_lines()), "a\nbc\nb|c");
}

#[test]
fn whole_lines_are_commented_moved_and_copied() {
    let comment = |buffer: &mut Buffer| buffer.toggle_comment("//");
    check("    ^a\n\n  // b\n|c", comment, "  //   ^a\n\n  // // b\n|c");
    check("  // a|\n//b|", comment, "  a|\nb|");
    check("a|\r\nbc", |buffer| buffer.move_lines(true), "bc\r\na|");
    check("a\n^b\nc|\nd\ne|", |buffer| buffer.move_lines(false), "^b\nc|\na\ne|\nd");
    check("a|\nb", |buffer| buffer.move_lines(false), "a|\nb");
    check("a\nb|", Buffer::duplicate_lines, "a\nb\nb|");
    check("a|\nb\nc|", Buffer::delete_lines, "|b|");
    check("a^b\n\nc|", |buffer| buffer.indent("\t"), "\ta^b\n\n\tc|");
    check("     a|\n\tb|\n c|", |buffer| buffer.outdent(UNIT), " a|\nb|\nc|");
}

#[test]
fn lines_are_followed_through_edits() {
    let mut buffer = Buffer::new("zero\n  one\ntwo\n");
    let lines = |buffer: &Buffer| [0, 1, 2].map(|line| buffer.line_now(0, line));
    buffer.go_to_line(1);
    buffer.break_line(UNIT);
    assert_eq!(lines(&buffer), [0, 2, 3]);
    buffer.go(LineEnd, false);
    buffer.break_line(UNIT);
    assert_eq!(lines(&buffer), [0, 2, 4]);
    buffer.select(0..5);
    buffer.delete(Left, UNIT);
    assert_eq!(lines(&buffer), [0, 1, 3]);
}

type Action = (usize, usize, String);

fn actions() -> impl Strategy<Value = Vec<Action>> {
    prop::collection::vec((0..24_usize, 0..30_usize, "[b \n漢}]{0,2}"), 0..30)
}

fn perform(buffer: &mut Buffer, (action, number, text): &Action) {
    let motion = [Left, Right, WordLeft, WordRight, LineStart, LineEnd, Lines(1), Lines(-1), Start, End][number % 10];
    match action {
        0 | 1 => buffer.go(motion, *action == 0),
        2 | 3 => buffer.toggle_cursor(*number),
        4 => buffer.add_cursor(number % 2 == 0),
        5 => buffer.add_next_occurrence(),
        6 => assert!(buffer.select_occurrences()),
        7 => buffer.drag_to(*number),
        8 => buffer.select_lines(),
        9 => buffer.delete(motion, UNIT),
        10 => buffer.break_line(buffer.indent_unit().unwrap_or("    ")),
        11 => buffer.indent(UNIT),
        12 => buffer.outdent(UNIT),
        13 => buffer.set_text(text),
        14 => buffer.toggle_comment("//"),
        15 | 16 => buffer.move_lines(*action == 15),
        17 => buffer.duplicate_lines(),
        18 => buffer.delete_lines(),
        19 => buffer.paste(text),
        20 => buffer.complete(text),
        21 => buffer.undo(),
        _ => buffer.insert(text),
    }
}

fn after(start: &str, actions: &[Action]) -> Buffer {
    let mut buffer = Buffer::new(start);
    for action in actions {
        perform(&mut buffer, action);
    }
    buffer
}

proptest! {
    #![proptest_config(crate::seeded())]
    #[test]
    fn cursors_stay_sorted_apart_and_on_boundaries(start in "[a \t\r\né{}]{0,30}", actions in actions()) {
        let mut buffer = Buffer::new(&start);
        for action in &actions {
            perform(&mut buffer, action);
            let text: Vec<_> = buffer.rope().chars().collect();
            let selections = buffer.selections();
            prop_assert_eq!(selections.iter().filter(|selection| selection.is_primary).count(), 1);
            for [one, next] in selections.array_windows() {
                prop_assert!(one.range().end + usize::from(one.is_empty() || next.is_empty()) <= next.range().start);
            }
            for at in selections.iter().flat_map(|selection| [selection.anchor, selection.cursor]) {
                prop_assert!(at <= text.len() && !(text[..at].ends_with(&['\r']) && text[at..].starts_with(&['\n'])));
            }
        }
    }

    #[test]
    fn any_edits_can_be_undone_and_redone(start in "[a \t\r\né{}]{0,30}", actions in actions()) {
        let mut buffer = after(&start, &actions);
        let end = (buffer.rope().to_string(), buffer.revision());
        let mut undone = 0;
        while buffer.revision() != 0 && undone <= actions.len() {
            buffer.undo();
            undone += 1;
        }
        prop_assert_eq!(buffer.rope().to_string(), start);
        for _ in 0..undone {
            buffer.redo();
        }
        prop_assert_eq!((buffer.rope().to_string(), buffer.revision()), end);
    }

    #[test]
    fn typing_and_deleting_do_what_they_would_to_a_string(
        start in "[a \né{]{0,30}",
        actions in actions(),
        typed in "[x\n漢]{0,3}",
    ) {
        let mut buffer = after(&start, &actions);
        let mut model = shown(&buffer);
        model = regex::Regex::new(r"\^[^|]*").unwrap().replace_all(&model, "").replace('|', &format!("{typed}|"));
        buffer.insert(&typed);
        model = regex::Regex::new(r"\|+").unwrap().replace_all(&model, "|").into();
        prop_assert_eq!(shown(&buffer), model.clone());
        buffer.delete(Right, UNIT);
        prop_assert_eq!(shown(&buffer), regex::Regex::new(r"(\|[^|]?)+").unwrap().replace_all(&model, "|"));
    }

    #[test]
    fn moving_lines_keeps_each_line_and_can_be_reversed(
        start in "[ab\n]{0,30}",
        cursors in prop::collection::vec(0..30_usize, 0..4),
    ) {
        let mut buffer = Buffer::new(&start);
        for at in cursors {
            buffer.toggle_cursor(at);
        }
        let before = shown(&buffer);
        let sorted = |text: String| {
            let mut lines: Vec<_> = text.split('\n').map(str::to_owned).collect();
            lines.sort();
            lines
        };
        buffer.move_lines(true);
        prop_assert_eq!(sorted(shown(&buffer)), sorted(before.clone()));
        if shown(&buffer) != before {
            buffer.move_lines(false);
            prop_assert_eq!(shown(&buffer), before);
        }
    }
}
