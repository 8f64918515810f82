use egui::Ui;

use crate::finding::{Code, Finding};
use crate::output::record::Record;
use crate::ui::theme::{self, ROW_HEIGHT, palette};
use crate::ui::widgets::list::{List, Rows};
use crate::ui::widgets::{compact, from_right, heading, padded, row_background, text_in};
use crate::words::{counted, grouped};
use crate::workbench::Action;
use crate::workbench::runs::history::{History, Inspect};

pub fn show(
    ui: &mut Ui,
    list: &mut List,
    history: &History,
    record: &Record,
    most_rows: f32,
    actions: &mut Vec<Action>,
) {
    let store = &record.store;
    let palette = palette(ui);
    let count = store.launch_count();
    padded(ui, |ui| {
        compact(ui, egui::vec2(8.0, 2.0));
        ui.horizontal(|ui| {
            heading(ui, &if count > 1 { format!("Launches ({})", grouped(count as u64)) } else { "Launches".into() });
            from_right(ui, |ui| {
                let is_raw = history.query().launch.is_none();
                let toggle = ui
                    .selectable_label(is_raw, egui::RichText::new("Raw stream").font(theme::small()))
                    .on_hover_text("The lines of all launches, as they arrived");
                if toggle.clicked() {
                    actions.push(Inspect::Launch(is_raw.then_some(1)).into());
                }
            });
        })
    });
    let pairs = history.view().and_then(|view| view.comparison.as_ref()).map(|comparison| &comparison.pairs);
    let selected = history.query().launch.map(|number| number as usize - 1);
    let rows = Rows { name: "Launch list", count, selected, height: (count as f32).min(most_rows) * ROW_HEIGHT };
    let glyph_width = ui.fonts_mut(|fonts| fonts.glyph_width(&theme::code(), '0'));
    let picked = list.show(ui, rows, |ui, row, index| {
        let Some(stored) = store.launch(index as u32 + 1) else { return };
        let launch = &stored.launch;
        let findings = || record.findings.iter().filter(|finding| finding.launch == Some(launch.number));
        let (mut outcome, mut colour) = match (&launch.error, pairs.and_then(|pairs| pairs.get(index))) {
            (Some(_), _) => ("failed".into(), palette.error),
            _ if findings().any(stops_a_kernel) => {
                (format!("crashed after {}", counted(stored.lines, "line")), palette.error)
            }
            (_, Some(pair)) if pair.other.is_none() => ("only in this run".into(), palette.error),
            (_, Some(pair)) if pair.differs() => {
                (format!("differs in {}", counted(pair.differing_threads, "thread")), palette.error)
            }
            _ if launch.plain_text => ("text is in the Console".into(), palette.warning),
            _ => (counted(stored.lines, "line"), palette.muted),
        };
        // The preview finds flaws in launches that run to their end.
        let flaws = findings().filter(|finding| !stops_a_kernel(finding) && finding.code != Code::LaunchFailed);
        if let Some(worst) = flaws.clone().map(|finding| finding.severity).min() {
            outcome += &format!(" · {}", counted(flaws.count() as u64, "finding"));
            if colour != palette.error {
                colour = palette.severity(worst);
            }
        }
        let rect = row_background(
            ui,
            row,
            &format!("{} {}{} {outcome}", launch.number, launch.name(), launch.shape),
            selected == Some(index),
        );
        let end = text_in(ui, rect, &format!("{:<3}", launch.number), theme::code(), palette.muted);
        let room = rect.with_min_x(end + 4.0).with_max_x(rect.center().x + 30.0);
        let columns = room.width() / glyph_width;
        let end = text_in(ui, room, &name_within(launch.name(), columns as usize), theme::code(), palette.text);
        let end =
            text_in(ui, rect.with_min_x(end + 6.0), &launch.shape.to_string(), theme::code(), palette.accent_text);
        text_in(ui, rect.with_min_x(end + 12.0), &outcome, theme::body(), colour);
    });
    if let Some(index) = picked {
        actions.push(Inspect::Launch(Some(index as u32 + 1)).into());
    }
}

fn stops_a_kernel(finding: &Finding) -> bool {
    use Code::{BarrierNeverPassed, DeviceAssert, IllegalAddress, KernelFault, MisalignedAddress, WatchdogTimeout};
    matches!(
        finding.code,
        IllegalAddress | MisalignedAddress | DeviceAssert | WatchdogTimeout | KernelFault | BarrierNeverPassed
    )
}

/// Drops namespaces from the left until the name fits, since the kernel's own name tells launches apart.
fn name_within(name: &str, columns: usize) -> String {
    // The namespaces of a template's arguments are not the kernel's.
    let before_arguments = name.split('<').next().unwrap_or(name);
    let mut shown = name.to_owned();
    for (at, separator) in before_arguments.match_indices("::") {
        if shown.chars().count() > columns {
            shown = format!("…{}", &name[at + separator.len()..]);
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::name_within;

    #[test]
    fn a_long_name_loses_its_namespaces_first() {
        let name = "Compaction::Naive::scan";
        assert_eq!(name_within(name, 23), name);
        assert_eq!(name_within(name, 22), "…Naive::scan");
        assert_eq!(name_within(name, 3), "…scan");
        assert_eq!(name_within("Naive::scan<std::byte>", 8), "…scan<std::byte>");
    }
}
