//! Gives the keyboard back when a dialog closes, and after a click in the toolbar.

use egui::{Context, Id};

use crate::workbench::Workbench;

#[derive(Default)]
pub struct FocusKeeper {
    /// Who had the keyboard, and which file was shown, before the dialog.
    before: (Option<Id>, Option<String>),
    /// egui takes a frame to notice that a dialog has gone.
    frames_to_wait: Option<u8>,
}

impl FocusKeeper {
    /// Before anything is drawn.
    pub fn update(&mut self, context: &Context, workbench: &mut Workbench) {
        let focused = context.memory(|memory| memory.focused());
        let shown = workbench.documents().active().map(|document| document.name.clone());
        let pointer = context.input(|input| {
            input.pointer.interact_pos().filter(|_| input.pointer.any_pressed() || input.pointer.any_released())
        });
        let is_in_toolbar = pointer.is_some_and(|at| at.y < super::toolbar::HEIGHT) && self.before.0.is_some();
        let is_in_its_menu = self.frames_to_wait.is_some() && egui::Popup::is_any_open(context);
        match self.frames_to_wait {
            _ if is_in_toolbar || is_in_its_menu => self.frames_to_wait = Some(1),
            _ if workbench.is_asking() => self.frames_to_wait = Some(1),
            None => self.before = (focused, shown),
            Some(0) => {
                self.frames_to_wait = None;
                match self.before.0.filter(|_| self.before.1 == shown) {
                    _ if focused.is_some() => {}
                    Some(id) => context.memory_mut(|memory| memory.request_focus(id)),
                    None => workbench.editor_mut().take_focus(),
                }
            }
            Some(frames) => {
                self.frames_to_wait = Some(frames - 1);
                context.request_repaint();
            }
        }
    }
}
