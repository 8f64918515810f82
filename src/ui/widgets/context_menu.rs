//! The menu that a right-click opens, and so do Shift+F10 and the Menu key.

use egui::{Event, Key, Modifiers, Popup, Pos2, Response, SetOpenCommand, Ui, vec2};

use super::menu_body;

/// How far from a row's left end its menu opens.
const ROW_INDENT: f32 = 24.0;

pub fn is_its_key(event: &Event) -> bool {
    match event {
        Event::Key { key: Key::F10, pressed: true, modifiers, .. } => *modifiers == Modifiers::SHIFT,
        Event::Key { key: Key::Menu, pressed: true, .. } => true,
        _ => false,
    }
}

/// For a row or a tab. `has_keyboard` says whether the keys are meant for it.
pub fn show(response: &Response, has_keyboard: bool, contents: impl FnOnce(&mut Ui)) {
    let under_row = response.rect.left_bottom() + vec2(ROW_INDENT, 0.0);
    show_at(response, if has_keyboard { Some(under_row) } else { None }, contents);
}

/// `caret` is where the menu opens for a key. It is `None` while the keyboard is elsewhere.
pub fn show_at(response: &Response, caret: Option<Pos2>, contents: impl FnOnce(&mut Ui)) {
    let context = &response.ctx;
    let mut popup = Popup::context_menu(response);
    let place_id = popup.get_id().with("opened by a key at");
    if response.secondary_clicked() {
        context.data_mut(|data| data.remove::<Pos2>(place_id));
    } else if let Some(caret) = caret
        && context.input(|input| input.events.iter().any(is_its_key))
    {
        context.data_mut(|data| data.insert_temp(place_id, caret));
        popup = popup.open_memory(SetOpenCommand::Bool(true));
        // With the keyboard nowhere, the arrow keys go into the menu.
        context.memory_mut(|memory| memory.stop_text_input());
    }
    if let Some(place) = context.data(|data| data.get_temp::<Pos2>(place_id)) {
        popup = popup.at_position(place);
    }
    popup.show(|ui| menu_body(ui, contents));
}
