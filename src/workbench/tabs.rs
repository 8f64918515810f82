//! Which panel each dock shows. The front end has the list of panels; only those that actions bring up are named here.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dock {
    Right,
    Bottom,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Tab {
    pub dock: Dock,
    pub name: &'static str,
}

impl Tab {
    pub const KERNEL_OUTPUT: Self = Self::right("Kernel output");
    pub const PICTURES: Self = Self::right("Pictures");
    pub const DEBUGGER: Self = Self::right("Debugger");
    pub const CHECK: Self = Self::right("Check");
    pub const PROFILE: Self = Self::right("Profile");
    pub const ASSEMBLY: Self = Self::right("Assembly");
    pub const DOCTOR: Self = Self::right("Doctor");
    pub const CONSOLE: Self = Self::bottom("Console");
    pub const TERMINAL: Self = Self::bottom("Terminal");
    pub const PROBLEMS: Self = Self::bottom("Problems");
    pub const BUILD_LOG: Self = Self::bottom("Build log");
    pub const MONITOR: Self = Self::bottom("Monitor");

    pub const fn right(name: &'static str) -> Self {
        Self { dock: Dock::Right, name }
    }

    pub const fn bottom(name: &'static str) -> Self {
        Self { dock: Dock::Bottom, name }
    }
}

pub struct ShownTabs {
    right: Tab,
    bottom: Tab,
}

impl Default for ShownTabs {
    fn default() -> Self {
        Self { right: Tab::KERNEL_OUTPUT, bottom: Tab::CONSOLE }
    }
}

impl ShownTabs {
    pub fn in_dock(&self, dock: Dock) -> Tab {
        match dock {
            Dock::Right => self.right,
            Dock::Bottom => self.bottom,
        }
    }

    pub fn is_shown(&self, tab: Tab) -> bool {
        self.in_dock(tab.dock) == tab
    }

    pub(super) fn show(&mut self, tab: Tab) {
        match tab.dock {
            Dock::Right => self.right = tab,
            Dock::Bottom => self.bottom = tab,
        }
    }
}
