//! Sends keys where the user has just sent the focus.
//!
//! egui gives all of a frame's keys to the widget that had the keyboard as the frame began, and a dialog takes two
//! frames to open. So what is typed right after a key or a click that may move the focus waits until that has settled.

use std::collections::VecDeque;

use egui::{Context, Event, Key, Modifiers, RawInput};

const SETTLING_FRAMES: u8 = 2;

#[derive(Default)]
struct KeyQueue {
    waiting: VecDeque<Event>,
    frames_to_wait: u8,
    /// The key that is down. Its repeats go where it went, and must not pile up.
    held: Option<Key>,
    focused: Option<egui::Id>,
}

pub fn install(context: &Context) {
    context.add_plugin(KeyQueue::default());
}

/// For a move of the focus that takes longer than usual: the wait starts again from this frame.
pub fn hold(context: &Context) {
    context.with_plugin(|queue: &mut KeyQueue| queue.frames_to_wait = SETTLING_FRAMES);
    context.request_repaint();
}

impl egui::plugin::Plugin for KeyQueue {
    fn debug_name(&self) -> &'static str {
        "key queue"
    }

    fn input_hook(&mut self, context: &Context, input: &mut RawInput) {
        let is_settling = self.frames_to_wait > 0;
        self.frames_to_wait = self.frames_to_wait.saturating_sub(1);
        self.waiting.extend(input.events.drain(..));
        self.release(is_settling, egui::Popup::is_any_open(context), &mut input.events);
    }

    fn on_end_pass(&mut self, ui: &mut egui::Ui) {
        // A widget can claim the arrows and Tab only from its second frame with the keyboard.
        let focused = ui.memory(|memory| memory.focused());
        if std::mem::replace(&mut self.focused, focused) != focused {
            self.frames_to_wait = self.frames_to_wait.max(1);
        }
        // Without frames, the wait would still lie before the next key, however late that comes.
        if self.frames_to_wait > 0 || !self.waiting.is_empty() {
            ui.ctx().request_repaint();
        }
    }
}

impl KeyQueue {
    /// Moves events to `released` in their order, as far as the first that has to wait.
    fn release(&mut self, mut is_settling: bool, is_in_menu: bool, released: &mut Vec<Event>) {
        while let Some(event) = self.waiting.pop_front() {
            let is_repeat = matches!(event, Event::Key { key, pressed: true, .. } if self.held == Some(key));
            if is_settling && is_typing(&event) && !is_repeat {
                self.waiting.push_front(event);
                return;
            }
            let moves_focus = match event {
                Event::Key { key, pressed, modifiers, .. } => {
                    self.held = if pressed { Some(key) } else { None };
                    pressed && !is_repeat && (is_in_menu || may_move_focus(key, modifiers))
                }
                Event::PointerButton { pressed, .. } => !pressed,
                _ => false,
            };
            let is_key = matches!(event, Event::Key { pressed: true, .. });
            released.push(event);
            // The character that a key types belongs to the same frame.
            if is_key && let Some(text) = self.waiting.pop_front_if(|next| matches!(next, Event::Text(_))) {
                released.push(text);
            }
            if moves_focus {
                self.frames_to_wait = SETTLING_FRAMES;
                is_settling = true;
            }
        }
    }
}

fn is_typing(event: &Event) -> bool {
    matches!(
        event,
        Event::Key { pressed: true, .. } | Event::Text(_) | Event::Ime(_) | Event::Paste(_) | Event::Copy | Event::Cut
    )
}

fn may_move_focus(key: Key, modifiers: Modifiers) -> bool {
    let is_function_key = (Key::F1..=Key::F12).contains(&key);
    let is_shortcut = modifiers.ctrl || modifiers.command || modifiers.alt || is_function_key;
    is_shortcut || matches!(key, Key::Enter | Key::Escape | Key::Tab | Key::Menu)
}
