//! What ties the window to the system around it.

pub mod dropping;
// muda's menus draw nothing on Linux, which is enough for tests.
#[cfg(any(target_os = "macos", all(test, target_os = "linux")))]
mod menu_bar;

use std::path::{PathBuf, absolute};

use egui::{Context, IconData};

use super::Window;
use crate::config::Folders;
use crate::finding::Failure;

pub fn icon() -> IconData {
    eframe::icon_data::from_png_bytes(include_bytes!("../../../assets/icon/kernelpad.png")).unwrap_or_default()
}

/// Windows looks in the current folder for the terminal's `powershell.exe` and `conpty.dll`, and that folder is often
/// the project's. So this moves to the program's own folder, once the given paths no longer depend on the old one.
pub fn leave_current_folder(folders: &mut Folders, path: &mut Option<PathBuf>) {
    for relative in path.iter_mut().chain([&mut folders.own]) {
        if let Ok(whole) = absolute(&*relative) {
            *relative = whole;
        }
    }
    if let Some(installed) = folders.program.parent() {
        std::env::set_current_dir(installed).ok();
    }
}

#[cfg(target_os = "macos")]
pub fn app(window: Window, context: &Context) -> muda::Result<Box<dyn eframe::App>> {
    Ok(Box::new(menu_bar::WithMenuBar::new(window, context)?))
}

#[cfg(not(target_os = "macos"))]
pub fn app(window: Window, _: &Context) -> Result<Box<dyn eframe::App>, std::convert::Infallible> {
    Ok(Box::new(window))
}

/// Started from Explorer, the program has nowhere to print why its window did not open.
#[cfg(windows)]
pub fn alert(failure: &Failure) {
    if std::os::windows::io::AsRawHandle::as_raw_handle(&std::io::stderr()).is_null() {
        let text = format!("{}\n\nKernelpad needs a graphics driver with OpenGL 2 or later.", failure.message);
        rfd::MessageDialog::new()
            .set_level(rfd::MessageLevel::Error)
            .set_title("Kernelpad")
            .set_description(text)
            .show();
    }
}

#[cfg(not(windows))]
pub fn alert(_: &Failure) {}

#[cfg(test)]
mod tests {
    #[test]
    fn the_icon_decodes() {
        assert_eq!(super::icon().width, 256);
    }
}
