//! Changes a TOML document without disturbing the comments and the order that its owner gave it.

use toml_edit::{Item, TableLike};

/// Makes in `kept` the changes that lead from `before` to `after`, and no others.
pub fn carry_changes(before: &dyn TableLike, after: &dyn TableLike, kept: &mut dyn TableLike) {
    for (key, _) in before.iter().filter(|(key, _)| !after.contains_key(key)) {
        kept.remove(key);
    }
    for (key, new) in after.iter() {
        let old = before.get(key);
        if old.is_some_and(|old| old.is_value() && old.to_string() == new.to_string()) {
            continue;
        }
        match (old.and_then(Item::as_table_like), new.as_table_like(), kept.get_mut(key)) {
            (Some(old), Some(new), Some(place)) => {
                if let Some(table) = place.as_table_like_mut() {
                    carry_changes(old, new, table);
                }
            }
            (.., Some(Item::Value(value))) if new.is_value() => {
                let comments = value.decor().clone();
                *value = new.as_value().unwrap_or(value).clone();
                *value.decor_mut() = comments;
            }
            _ => {
                kept.insert(key, without_positions(new.clone()));
            }
        }
    }
}

/// A table would otherwise keep the position that it had in the other document.
fn without_positions(mut item: Item) -> Item {
    if let Item::Table(table) = &mut item {
        table.set_position(None);
        for (_, inner) in table.iter_mut() {
            *inner = without_positions(std::mem::take(inner));
        }
    }
    item
}
