//! The window. Panels read the workbench and return actions; only text being typed is changed in place.

mod commands;
mod desktop;
mod dialogs;
mod editor;
mod file_dialogs;
mod focus;
mod key_queue;
mod layout;
mod menu;
mod notice;
mod panels;
mod sidebar;
mod status;
mod tabs;
mod terminal;
mod theme;
mod toolbar;
mod widgets;

use std::path::PathBuf;

use egui::{Context, Frame, Key, Margin, Panel, Rect, Theme, Ui, ViewportCommand};

use crate::config::Folders;
use crate::config::files::Settings;
use crate::config::workspace::{Layout, Workspace};
use crate::finding::{Code, Failure, Result};
use crate::workbench::project::ProjectAction;
use crate::workbench::tabs::{Dock, Part};
use crate::workbench::{Action, Clipboard, Request, Workbench};
use commands::Command;
use layout::Places;

const SMALLEST_WINDOW: egui::Vec2 = egui::vec2(900.0, 520.0);

/// Kernelpad's window, for driving it without a display.
pub struct Window {
    /// Until there is a context, which the rest needs.
    start: Option<(Folders, Option<PathBuf>)>,
    screen: Option<Screen>,
}

/// The workbench, and what each part of the window keeps between frames.
struct Screen {
    workbench: Workbench,
    sidebar: sidebar::Sidebar,
    tabs: tabs::Tabs,
    focus: focus::FocusKeeper,
    editor: editor::Editor,
    panels: panels::Panels,
    dialogs: dialogs::Dialogs,
    /// The part that had the keyboard or a click last.
    part_in_use: Part,
    has_hidden_panel_to_split: bool,
    title: String,
}

pub(crate) fn show(mut folders: Folders, mut path: Option<PathBuf>) -> Result<()> {
    if cfg!(windows) {
        desktop::leave_current_folder(&mut folders, &mut path);
    }
    // The window itself reports a damaged file.
    let layout = Workspace::load(&folders.own).unwrap_or_default().layout;
    let viewport = egui::ViewportBuilder::default()
        .with_inner_size(egui::Vec2::from(layout.window.map(f32::from)).max(SMALLEST_WINDOW))
        .with_min_inner_size(SMALLEST_WINDOW)
        .with_maximized(layout.maximised)
        .with_icon(desktop::icon())
        .with_app_id("kernelpad");
    let options = eframe::NativeOptions { viewport, ..Default::default() };
    let app: eframe::AppCreator = Box::new(|start| {
        let mut window = Window::new(folders, path);
        // Fonts take effect a frame later, so setting up in the first frame would leave that one empty.
        window.set_up(&start.egui_ctx);
        Ok(desktop::app(window, &start.egui_ctx)?)
    });
    let shown = eframe::run_native("Kernelpad", options, app).map_err(|cause| {
        Failure::new(
            Code::NoWindow,
            format!("The window could not be opened: {cause}."),
            "Without a display, use the commands: `kernelpad --help` lists them.",
        )
    });
    shown.inspect_err(desktop::alert)
}

fn measure_window(context: &Context, before: Layout) -> Layout {
    let (maximised, fullscreen) = context.input(|input| (input.viewport().maximized, input.viewport().fullscreen));
    let size: [f32; 2] = (context.content_rect().size() * context.zoom_factor()).into();
    let maximised = maximised == Some(true) || fullscreen == Some(true);
    let window = if maximised { before.window } else { size.map(|length| length.round() as u16) };
    Layout { window, maximised, ..before }
}

impl eframe::App for Window {
    /// Also called while the window is hidden, so that a run is never held up.
    fn logic(&mut self, context: &Context, _: &mut eframe::Frame) {
        if let Some(screen) = &mut self.screen {
            screen.catch_up(context);
        }
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        self.draw(ui);
    }
}

impl Window {
    /// Opens on `path`: a folder, a source file or a saved run.
    pub fn new(folders: Folders, path: Option<PathBuf>) -> Self {
        Self { start: Some((folders, path)), screen: None }
    }

    /// One frame.
    pub fn show(&mut self, ui: &mut Ui) {
        if let Some(screen) = &mut self.screen {
            screen.catch_up(ui.ctx());
        }
        self.draw(ui);
    }

    /// Whether nothing will change before the user or another program does something.
    pub fn is_idle(&self) -> bool {
        self.screen.as_ref().is_some_and(|screen| screen.workbench.is_idle())
    }

    fn set_up(&mut self, context: &Context) {
        let Some((folders, path)) = self.start.take() else { return };
        theme::install(context);
        key_queue::install(context);
        // These keys are among the window's own commands, which give way to a terminal.
        context.options_mut(|options| {
            options.zoom_with_keyboard = false;
            options.quit_shortcuts.clear();
        });
        let waker = context.clone();
        let screen = Screen::new(Workbench::new(folders, path, move || waker.request_repaint()));
        screen.apply_theme_and_zoom(context);
        self.screen = Some(screen);
        context.request_repaint();
    }

    fn draw(&mut self, ui: &mut Ui) {
        let Some(screen) = &mut self.screen else { return self.set_up(ui.ctx()) };
        screen.show(ui);
        screen.apply_theme_and_zoom(ui.ctx());
    }
}

impl Screen {
    fn new(workbench: Workbench) -> Self {
        Self {
            panels: panels::Panels::new(workbench.workers()),
            workbench,
            sidebar: Default::default(),
            tabs: Default::default(),
            focus: Default::default(),
            editor: Default::default(),
            dialogs: Default::default(),
            part_in_use: Part::Editor,
            has_hidden_panel_to_split: false,
            title: String::new(),
        }
    }

    fn apply_theme_and_zoom(&self, context: &Context) {
        let workspace = self.workbench.preferences().workspace();
        context.set_theme(if workspace.light_theme { Theme::Light } else { Theme::Dark });
        context.set_zoom_factor(f32::from(workspace.layout.zoomed(workspace.layout.zoom).zoom) / 100.0);
    }

    /// Does what cannot wait until the window is seen. A minimised one can be closed too.
    fn catch_up(&mut self, context: &Context) {
        self.workbench.catch_up();
        if context.input(|input| input.viewport().close_requested()) && !self.workbench.should_quit() {
            self.workbench.act(Action::Quit);
            if !self.workbench.should_quit() {
                for command in [ViewportCommand::CancelClose, ViewportCommand::Minimized(false), ViewportCommand::Focus]
                {
                    context.send_viewport_cmd(command);
                }
            }
        }
    }

    fn show(&mut self, ui: &mut Ui) {
        self.focus.update(ui.ctx(), &mut self.workbench);
        let was_in_dialog_or_menu = self.workbench.is_asking() || egui::Popup::is_any_open(ui.ctx());
        let mut actions = self.window_events(ui);
        let workbench = &self.workbench;
        let panel = Frame::new().fill(theme::palette(ui).panel);
        let bar = |height| panel.inner_margin(Margin::symmetric(theme::MARGIN, height));
        Panel::top("toolbar")
            .exact_size(toolbar::height(ui.ctx()))
            .resizable(false)
            .frame(bar(8))
            .show(ui, |ui| toolbar::show(ui, workbench, &mut actions));
        Panel::bottom("status")
            .exact_size(26.0)
            .resizable(false)
            .frame(bar(2))
            .show(ui, |ui| status::show(ui, workbench, &mut actions));

        let stored = workbench.preferences().workspace().layout;
        let places = Places::new(ui.available_rect_before_wrap(), stored, workbench.tabs());
        for &(part, room) in &places.parts {
            self.show_part(ui, part, room, &mut actions);
        }
        let layout = measure_window(ui.ctx(), self.workbench.tabs().with_hidden(places.show_edges(ui, stored)));
        if layout != stored {
            self.workbench.act(Action::SetLayout(layout));
            ui.ctx().request_repaint();
        }
        self.dialogs.show(ui, &mut self.workbench, &mut actions);
        if !was_in_dialog_or_menu {
            self.follow_keyboard(ui, &places, &mut actions);
        }
        self.make_room_to_split(&places, &mut actions);
        self.finish_frame(ui, actions);
    }

    /// Hides the right panel only as the editor is split, so that the user can bring it back. A debugger needs it.
    /// It returns by itself when one file is left.
    fn make_room_to_split(&mut self, places: &Places, actions: &mut Vec<Action>) {
        let right_panel = Part::Dock(Dock::Right);
        if self.workbench.documents().beside().is_some() {
            // Once it has been brought back, it is the user's to hide.
            self.has_hidden_panel_to_split &= !self.workbench.tabs().is_in_view(right_panel);
            return;
        }
        if std::mem::take(&mut self.has_hidden_panel_to_split) {
            actions.push(Action::ShowPart(right_panel));
        }
        let is_splitting = actions.iter().any(|action| matches!(action, Action::Project(ProjectAction::ShowBeside(_))));
        if is_splitting && places.is_too_narrow_to_split() && !self.workbench.debugger().is_active() {
            actions.push(Action::HidePart(right_panel));
            self.has_hidden_panel_to_split = true;
        }
    }

    fn show_part(&mut self, ui: &mut Ui, part: Part, room: Rect, actions: &mut Vec<Action>) {
        let workbench = &mut self.workbench;
        let is_well = matches!(part, Part::Editor | Part::Dock(Dock::Bottom));
        ui.painter().rect_filled(room, 0.0, if is_well { theme::palette(ui).well } else { theme::palette(ui).panel });
        let ui = &mut widgets::part(ui, &format!("{part:?}"), room);
        if part == workbench.tabs().enlarged().unwrap_or(Part::Editor) {
            notice::show(ui, workbench, actions);
        }
        let ui = &mut widgets::part(ui, &format!("inside {part:?}"), ui.available_rect_before_wrap());
        match part {
            Part::Sidebar => self.sidebar.show(ui, workbench, actions),
            Part::Editor => {
                self.tabs.show(ui, workbench, actions);
                self.editor.show(ui, workbench, actions);
            }
            Part::Dock(dock) => self.panels.show(ui, dock, workbench, actions),
        }
    }

    /// Notes which part is in use. Escape, which takes the keyboard from a field or a list, gives it to the editor.
    fn follow_keyboard(&mut self, ui: &Ui, places: &Places, actions: &mut Vec<Action>) {
        let focused = ui.memory(|memory| memory.focused());
        // Asking egui about a widget during a click elsewhere would take the keyboard from it.
        let in_use = if ui.input(|input| input.pointer.any_down() || input.pointer.any_released()) {
            ui.input(|input| input.pointer.press_origin())
        } else {
            focused.and_then(|id| ui.ctx().read_response(id)).map(|widget| widget.rect.center())
        };
        if let Some(part) = in_use.and_then(|position| places.part_at(position)) {
            self.part_in_use = part;
        }
        if focused.is_none() && ui.input(|input| input.key_pressed(Key::Escape)) {
            actions.push(Action::FocusEditor);
        }
    }

    fn finish_frame(&mut self, ui: &Ui, actions: Vec<Action>) {
        let workbench = &mut self.workbench;
        for action in actions {
            workbench.act(action);
            ui.ctx().request_repaint();
        }
        workbench.follow_up();
        for request in workbench.take_requests() {
            ui.ctx().request_repaint();
            match request {
                Request::CopyText(text) => ui.ctx().copy_text(text),
                Request::UseClipboard(how) => ui.ctx().send_viewport_cmd(match how {
                    Clipboard::Cut => ViewportCommand::RequestCut,
                    Clipboard::Copy => ViewportCommand::RequestCopy,
                    Clipboard::Paste => ViewportCommand::RequestPaste,
                }),
                Request::FocusDock(dock) => self.panels.wants_keyboard = Some(dock),
                Request::EnlargePartInUse => workbench.act(Action::Enlarge(Some(self.part_in_use))),
                Request::AskForPath(purpose) => file_dialogs::ask(workbench, purpose),
                Request::ResetPanels => {
                    self.panels = panels::Panels::new(workbench.workers());
                    self.sidebar = Default::default();
                    self.editor = Default::default();
                }
            }
        }
        if workbench.should_quit() {
            ui.ctx().send_viewport_cmd(ViewportCommand::Close);
        }
        let title =
            workbench.files().project().map_or("Kernelpad".into(), |project| format!("{} — Kernelpad", project.name()));
        if title != self.title {
            ui.ctx().send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }

    fn window_events(&self, ui: &Ui) -> Vec<Action> {
        let workbench = &self.workbench;
        let mut actions = Vec::new();
        if ui.input(|input| input.events.contains(&egui::Event::WindowFocused(true))) {
            actions.push(Action::Refresh);
        }
        if !workbench.is_asking() {
            actions.extend(Command::pressed(ui, workbench));
            actions.extend(desktop::dropping::receive(ui, workbench));
        }
        actions
    }
}
