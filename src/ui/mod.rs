//! The window. Panels read the workbench and return actions; only text being typed is changed in place.

mod commands;
mod desktop;
mod dialogs;
mod editor;
mod file_dialogs;
mod focus;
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

use egui::{CentralPanel, Context, Frame, Margin, Panel, Theme, Ui, ViewportCommand};

use crate::config::Folders;
use crate::config::files::Settings;
use crate::config::workspace::{Layout, Workspace};
use crate::finding::{Code, Failure, Result};
use crate::workbench::tabs::{Dock, Tab};
use crate::workbench::{Action, Request, Workbench};
use commands::Command;

const NARROWEST_EDITOR: f32 = 360.0;
/// Room for 80 columns, which full-screen programs expect.
const ENLARGED_TERMINAL_WIDTH: f32 = 676.0;
const SMALLEST_WINDOW: egui::Vec2 = egui::vec2(1000.0, 600.0);

/// Kernelpad's window, for driving it without a display.
pub struct Window {
    /// Until the first frame, which brings the context that the rest needs.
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
    title: String,
}

pub(crate) fn show(folders: Folders, path: Option<PathBuf>) -> Result<()> {
    // The window itself reports a damaged file.
    let layout = Workspace::load(&folders.own).unwrap_or_default().layout;
    let viewport = egui::ViewportBuilder::default()
        .with_inner_size(egui::Vec2::from(layout.window.map(f32::from)).max(SMALLEST_WINDOW))
        .with_min_inner_size(SMALLEST_WINDOW)
        .with_maximized(layout.maximised)
        .with_icon(desktop::icon())
        .with_app_id("kernelpad");
    let options = eframe::NativeOptions { viewport, ..Default::default() };
    let app: eframe::AppCreator = Box::new(|start| Ok(desktop::app(Window::new(folders, path), &start.egui_ctx)?));
    let shown = eframe::run_native("Kernelpad", options, app).map_err(|cause| {
        Failure::new(
            Code::NoWindow,
            format!("The window could not be opened: {cause}."),
            "Without a display, use the commands: `kernelpad --help` lists them.",
        )
    });
    shown.inspect_err(desktop::alert)
}

fn measure_layout(context: &Context, before: Layout, panels: [f32; 3]) -> Layout {
    let [sidebar, inspector, bottom] = panels.map(|size| size.round() as u16);
    let (maximised, fullscreen) = context.input(|input| (input.viewport().maximized, input.viewport().fullscreen));
    let size: [f32; 2] = (context.content_rect().size() * context.zoom_factor()).into();
    let maximised = maximised == Some(true) || fullscreen == Some(true);
    let window = if maximised { before.window } else { size.map(|length| length.round() as u16) };
    Layout { window, maximised, sidebar, inspector: Some(inspector), bottom, zoom: before.zoom }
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

    fn draw(&mut self, ui: &mut Ui) {
        if let Some(screen) = &mut self.screen {
            screen.show(ui);
        } else if let Some((folders, path)) = self.start.take() {
            theme::install(ui.ctx());
            // These keys are among the window's own commands, which give way to a terminal.
            ui.ctx().options_mut(|options| {
                options.zoom_with_keyboard = false;
                options.quit_shortcuts.clear();
            });
            let context = ui.ctx().clone();
            self.screen = Some(Screen::new(Workbench::new(folders, path, move || context.request_repaint())));
            ui.ctx().request_repaint();
        }
        if let Some(screen) = &self.screen {
            ui.ctx().set_theme(if screen.workbench.preferences().workspace().light_theme {
                Theme::Light
            } else {
                Theme::Dark
            });
            let layout = screen.workbench.preferences().workspace().layout;
            ui.ctx().set_zoom_factor(f32::from(layout.zoomed(layout.zoom).zoom) / 100.0);
        }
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
            title: String::new(),
        }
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
        let mut actions = self.window_events(ui);
        let workbench = &mut self.workbench;
        let panel = Frame::new().fill(theme::palette(ui).panel);
        let well = Frame::new().fill(theme::palette(ui).well);
        let bar = |height| panel.inner_margin(Margin::symmetric(theme::MARGIN, height));
        let width = ui.available_width();
        let layout = workbench.preferences().workspace().layout;

        Panel::top("toolbar")
            .exact_size(toolbar::HEIGHT)
            .resizable(false)
            .frame(bar(8))
            .show(ui, |ui| toolbar::show(ui, workbench, &mut actions));
        Panel::bottom("status")
            .exact_size(26.0)
            .resizable(false)
            .frame(bar(2))
            .show(ui, |ui| status::show(ui, workbench, &mut actions));
        let sidebar = Panel::left("sidebar")
            .default_size(layout.sidebar.into())
            .size_range(150.0..=(width * 0.3).max(150.0))
            .frame(panel)
            .show(ui, |ui| self.sidebar.show(ui, workbench, &mut actions));
        // Zoomed in, the inspector gives way to the editor.
        let widest = (ui.available_width() - NARROWEST_EDITOR).clamp(width * 0.3, width * 0.6);
        let usual_width = layout.inspector.map_or(width * 0.37, f32::from);
        let is_enlarged = workbench.terminals().is_enlarged() && workbench.tabs().is_shown(Tab::TERMINAL);
        let inspector = if is_enlarged {
            let room = (ui.available_width() - ENLARGED_TERMINAL_WIDTH).max(width * 0.25);
            Panel::right("narrowed inspector").resizable(false).exact_size(usual_width.min(room))
        } else {
            Panel::right("inspector").default_size(usual_width).size_range(widest.min(420.0)..=widest)
        };
        let inspector =
            inspector.frame(panel).show(ui, |ui| self.panels.show(ui, Dock::Right, workbench, &mut actions));
        let tallest = (ui.available_height() * 0.75).max(90.0);
        let bottom = if is_enlarged {
            Panel::bottom("enlarged bottom").resizable(false).exact_size(tallest)
        } else {
            Panel::bottom("bottom").resizable(true).default_size(layout.bottom.into()).size_range(90.0..=tallest)
        };
        let bottom = bottom.frame(well).show(ui, |ui| self.panels.show(ui, Dock::Bottom, workbench, &mut actions));
        CentralPanel::default().frame(well).show(ui, |ui| {
            self.tabs.show(ui, workbench, &mut actions);
            notice::show(ui, workbench, &mut actions);
            self.editor.show(ui, workbench, &mut actions);
        });
        self.dialogs.show(ui, workbench, &mut actions);

        let bottom_height = if is_enlarged { layout.bottom.into() } else { bottom.response.rect.height() };
        let inspector_width = if is_enlarged { usual_width } else { inspector.response.rect.width() };
        let sizes = [sidebar.response.rect.width(), inspector_width, bottom_height];
        let new_layout = measure_layout(ui.ctx(), layout, sizes);
        if new_layout != layout {
            workbench.act(Action::SetLayout(new_layout));
        }
        self.finish_frame(ui, actions);
    }

    fn finish_frame(&mut self, ui: &Ui, actions: Vec<Action>) {
        let workbench = &mut self.workbench;
        for action in actions {
            workbench.act(action);
            ui.ctx().request_repaint();
        }
        workbench.follow_up();
        for request in workbench.take_requests() {
            match request {
                Request::CopyText(text) => ui.ctx().copy_text(text),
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
