//! Locals and watches as trees. Members come from the printed value: gdb's variable objects
//! belong to a host thread, and using one can move the focus off the GPU.

use std::collections::BTreeSet;

use super::Variable;
use super::gdb::{Gdb, Reply, evaluate, text_of};
use super::readable::{self, SHOWN_ELEMENTS};
use super::types::{is_pointer, parse_whatis, whatis};
use crate::finding::Result;
use crate::mi::{expression, printed};

/// Stands for a type that must not be asked for. An empty one means that it has not been asked for yet.
const NO_TYPE: &str = " ";

pub fn read(gdb: &mut Gdb, watches: &[String], expanded: &BTreeSet<String>) -> Result<Vec<Variable>> {
    let listed = gdb.call("-stack-list-variables --no-values")?;
    let mut seen = BTreeSet::new();
    // A shadowed name comes again; only the inner one can be asked for.
    let locals = listed
        .iter()
        .flat_map(|reply| reply.get("variables").items())
        .map(|local| local.text("name"))
        .filter(|name| seen.insert(*name));
    let root = |name: &str, is_watch: bool| Variable {
        name: name.into(),
        path: format!("{is_watch} {name}"),
        expression: name.into(),
        is_watch,
        ..Variable::default()
    };
    let mut rows: Vec<_> = locals.map(|name| root(name, false)).collect();
    rows.extend(watches.iter().map(|watch| root(watch, true)));

    for depth in 0.. {
        complete(gdb, rows.iter_mut().filter(|row| row.depth == depth).collect())?;
        let before = rows.len();
        for row in std::mem::take(&mut rows) {
            let is_expanded = row.depth == depth && row.has_members && expanded.contains(&row.path);
            let children = if is_expanded { members(&row) } else { Vec::new() };
            rows.push(row);
            rows.extend(children);
        }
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
            row.value = format!("<not evaluated: {effect}>");
            row.type_name = NO_TYPE.into();
        }
    }
    let mut questions = Vec::new();
    for row in &rows {
        if row.value.is_empty() {
            questions.push(evaluate(&row.expression));
        }
        if row.type_name.is_empty() {
            questions.push(whatis(&row.expression));
        }
    }
    let mut answers = gdb.peek(questions)?.into_iter().map(text_of);
    for row in &mut rows {
        let value = if row.value.is_empty() { answers.next() } else { None };
        if row.type_name.is_empty() {
            row.type_name = parse_whatis(&answers.next().and_then(Result::ok).unwrap_or_default()).into();
        }
        let Some(mut value) = value else { continue };
        let is_too_large = value.as_ref().is_err_and(|reason| reason.contains("max-value-size"));
        if is_too_large && row.type_name.ends_with(']') {
            let start = gdb.peek([evaluate(&format!("({})[0]@{SHOWN_ELEMENTS}", row.expression))])?.remove(0);
            value = text_of(start).map(|start| readable::marked_as_cut(&start));
        }
        row.value = value.unwrap_or_else(|reason| format!("<{reason}>"));
    }
    let mut values: Vec<_> = rows.iter_mut().map(|row| (row.expression.as_str(), &mut row.value)).collect();
    for vector in readable::make_readable(gdb, &mut values)? {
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
pub fn readable_value(gdb: &mut Gdb, expression: &str, reply: Reply) -> Result<Result<String, String>> {
    let mut value = text_of(reply);
    if let (Ok(value), None) = (&mut value, expression::side_effect(expression)) {
        readable::make_readable(gdb, &mut [(expression, value)])?;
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
    let element_type = if parent.is_vector { None } else { element_type(&parent.type_name) };
    let is_array = element_type.is_some() || printed.iter().all(|(name, _)| name.is_none());
    let mut members = Vec::new();
    for (index, (name, value)) in printed.into_iter().enumerate() {
        members.push(match name.map(|name| name.trim_start_matches("static ")) {
            Some(name) if !name.starts_with('<') => member(name.into(), format!("{base}.{name}"), value, String::new()),
            None if is_array => {
                let type_name = element_type.clone().unwrap_or_default();
                member(format!("[{index}]"), format!("{base}[{index}]"), value, type_name)
            }
            // The members of a base class or an unnamed union are reached as the parent's own.
            Some(base_class) => member(base_class.into(), base.clone(), value, NO_TYPE.into()),
            None => member(format!("<unnamed {index}>"), base.clone(), value, NO_TYPE.into()),
        });
    }
    members
}

/// Takes the first dimension off an array's type: `int [2][3]` gives `int [3]`.
fn element_type(array_type: &str) -> Option<String> {
    let (element, dimensions) = array_type.split_once('[')?;
    let (_, other_dimensions) = dimensions.split_once(']')?;
    Some(format!("{element}{other_dimensions}").trim().to_owned())
}
