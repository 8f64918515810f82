//! Locals and watches as trees. Members come from the printed value: gdb's variable objects
//! belong to a host thread, and using one can move the focus off the GPU.

use std::collections::BTreeSet;

use super::Variable;
use super::gdb::{Gdb, Reply, console, evaluate, text_of};
use super::readable::{self, SHOWN_ELEMENTS};
use crate::finding::Result;
use crate::mi::{expression, printed};

pub fn type_question(expression: &str) -> String {
    console(&format!("whatis ({expression})"))
}

pub fn type_in(answer: &str) -> &str {
    answer.trim().trim_start_matches("type = ")
}

/// `const @generic float * @parameter` is a pointer, and `@shared float *[4]` is not.
pub fn is_pointer(type_name: &str) -> bool {
    type_name.rsplit_once('*').is_some_and(|(_, after)| !after.contains(['[', '(', '>']) || after.starts_with(")["))
}

pub fn read(gdb: &mut Gdb, watches: &[String], expanded: &BTreeSet<String>) -> Result<Vec<Variable>> {
    let listed = gdb.call("-stack-list-variables --no-values")?;
    let mut seen = BTreeSet::new();
    // A shadowed name comes again; only the inner one can be asked for.
    let locals = listed
        .iter()
        .flat_map(|reply| reply.get("variables").items())
        .map(|local| local.text("name"))
        .filter(|name| seen.insert(*name));
    let roots = locals.map(|name| (name, false)).chain(watches.iter().map(|watch| (watch.as_str(), true)));
    let root = |(name, is_watch): (&str, bool)| Variable {
        name: name.into(),
        path: format!("{is_watch} {name}"),
        expression: name.into(),
        is_watch,
        ..Variable::default()
    };
    let mut rows: Vec<_> = roots.map(root).collect();

    for depth in 0.. {
        complete(gdb, rows.iter_mut().filter(|row| row.depth == depth).collect())?;
        let before = rows.len();
        let with_members = |row: Variable| {
            let members = if row.depth == depth && row.has_members && expanded.contains(&row.path) {
                members(&row)
            } else {
                Vec::new()
            };
            std::iter::once(row).chain(members)
        };
        rows = rows.into_iter().flat_map(with_members).collect();
        if rows.len() == before {
            break;
        }
    }
    Ok(rows)
}

/// Asks, in one go, for the values and types that are not known yet.
fn complete(gdb: &mut Gdb, mut rows: Vec<&mut Variable>) -> Result<()> {
    for row in rows.iter_mut().filter(|row| row.depth == 0) {
        if let Some(effect) = expression::side_effect(&row.expression) {
            (row.value, row.type_name) = (format!("<not evaluated: {effect}>"), " ".into());
        }
    }
    let questions = |row: &&mut Variable| {
        [
            row.value.is_empty().then(|| evaluate(&row.expression)),
            row.type_name.is_empty().then(|| type_question(&row.expression)),
        ]
    };
    let mut answers = gdb.peek(rows.iter().flat_map(questions).flatten())?.into_iter().map(text_of);
    for row in &mut rows {
        let value = if row.value.is_empty() { answers.next() } else { None };
        if row.type_name.is_empty() {
            row.type_name = type_in(&answers.next().and_then(Result::ok).unwrap_or_default()).into();
        }
        let value = match value {
            Some(Err(reason)) if reason.contains("max-value-size") && row.type_name.ends_with(']') => {
                let start = gdb.peek([evaluate(&format!("({})[0]@{SHOWN_ELEMENTS}", row.expression))])?.remove(0);
                Some(text_of(start).map(|start| readable::marked_as_cut(&start)))
            }
            value => value,
        };
        row.value =
            value.map_or(std::mem::take(&mut row.value), |value| value.unwrap_or_else(|reason| format!("<{reason}>")));
    }
    let mut values: Vec<_> = rows.iter_mut().map(|row| (row.expression.as_str(), &mut row.value)).collect();
    for vector in readable::clarify(gdb, &mut values)? {
        rows[vector].is_vector = true;
    }
    for row in rows {
        let points_somewhere = is_pointer(&row.type_name)
            && !row.type_name.contains("void")
            && printed::address(&row.value).is_some_and(|address| address > 0);
        row.has_members = points_somewhere || printed::members(&row.value).is_some_and(|members| !members.is_empty());
    }
    Ok(())
}

/// gdb's answer for one expression, made readable.
pub fn clarified(gdb: &mut Gdb, expression: &str, reply: Reply) -> Result<Result<String, String>> {
    let mut value = text_of(reply);
    if let (Ok(value), None) = (&mut value, expression::side_effect(expression)) {
        readable::clarify(gdb, &mut [(expression, value)])?;
    }
    Ok(value)
}

fn members(parent: &Variable) -> Vec<Variable> {
    let is_plain = parent.expression.chars().all(|c| c.is_alphanumeric() || "_.[]".contains(c));
    let base = match &parent.expression {
        vector if parent.is_vector => readable::vector_start(vector),
        plain if is_plain => plain.clone(),
        other => format!("({other})"),
    };
    let member = |name: String, expression: String, value: &str, type_name: String| Variable {
        path: format!("{}/{name}", parent.path),
        depth: parent.depth + 1,
        value: value.into(),
        is_watch: parent.is_watch,
        has_members: false,
        is_vector: false,
        name,
        expression,
        type_name,
    };
    let Some(printed) = printed::members(&parent.value) else {
        return vec![member("*".into(), format!("*{base}"), "", String::new())];
    };
    let element_type = parent
        .type_name
        .split_once('[')
        .filter(|_| !parent.is_vector)
        .and_then(|(element, rest)| Some(format!("{element}{}", rest.split_once(']')?.1).trim().to_owned()));
    let is_array = element_type.is_some() || printed.iter().all(|(name, _)| name.is_none());
    let one = |(index, (name, value)): (usize, (Option<&str>, &str))| match name
        .map(|name| name.trim_start_matches("static "))
    {
        Some(name) if !name.starts_with('<') => member(name.into(), format!("{base}.{name}"), value, String::new()),
        None if is_array => {
            member(format!("[{index}]"), format!("{base}[{index}]"), value, element_type.clone().unwrap_or_default())
        }
        // A base class or an unnamed union, whose members are reached as the parent's own.
        name => member(name.map_or(format!("<unnamed {index}>"), str::to_owned), base.clone(), value, " ".into()),
    };
    printed.into_iter().enumerate().map(one).collect()
}
