//! What a GPU is doing, read from the lines that `monitor.sh` prints.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::diagnostics::pattern;
use super::machine::values;
use crate::words::grouped;

pub const UNKNOWN: &str = "unknown";
/// Rails that measure the whole board.
const INPUT_RAILS: [&str; 3] = ["VDD_IN", "POM_5V_IN", "VIN"];
/// On an AGX Orin this rail is fed by another, so a sum must leave it out.
const INNER_RAIL: &str = "VDDQ_VDD2_1V8AO";

/// `None` is unknown.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    pub load_percent: Option<f64>,
    pub memory_used_mib: Option<f64>,
    pub memory_total_mib: Option<f64>,
    pub temperature_c: Option<f64>,
    /// A Jetson's is the whole board's.
    pub power_w: Option<f64>,
    pub power_mode: Option<String>,
    low_power: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quantity {
    Load,
    Memory,
    Temperature,
    Power,
}

impl Quantity {
    pub const ALL: [Self; 4] = [Self::Load, Self::Memory, Self::Temperature, Self::Power];

    pub fn name(self) -> &'static str {
        match self {
            Self::Load => "GPU load",
            Self::Memory => "Memory",
            Self::Temperature => "Temperature",
            Self::Power => "Power",
        }
    }

    pub fn with_unit(self, value: f64) -> String {
        match self {
            Self::Load => format!("{value:.0}%"),
            Self::Memory => format!("{} MiB", grouped(value as u64)),
            Self::Temperature => format!("{value:.0} °C"),
            Self::Power => format!("{value:.1} W"),
        }
    }
}

impl State {
    /// Each value comes from the first source that has it: tegrastats, nvidia-smi, sysfs.
    pub fn parse(lines: &[String]) -> Self {
        let value = |key| values(lines, key).next().unwrap_or_default();
        let sources = [from_tegrastats(value("tegrastats")), from_nvidia_smi(value("nvidia-smi")), from_sysfs(lines)];
        let first = |quantity: Quantity, plausible: std::ops::RangeInclusive<f64>| {
            sources.iter().find(|source| source.value(quantity).is_some_and(|value| plausible.contains(&value)))
        };
        let memory = first(Quantity::Memory, 0.0..=1e9);
        let mode = values(lines, "power-mode").next().map(str::trim);
        Self {
            load_percent: first(Quantity::Load, 0.0..=100.0).and_then(|source| source.load_percent),
            memory_used_mib: memory.and_then(|source| source.memory_used_mib),
            memory_total_mib: memory.and_then(|source| source.memory_total_mib),
            // A sensor that is powered off reads -256.
            temperature_c: first(Quantity::Temperature, -100.0..=200.0).and_then(|source| source.temperature_c),
            power_w: first(Quantity::Power, 0.0..=1e5).and_then(|source| source.power_w),
            power_mode: mode.map(Into::into),
            low_power: mode.is_some_and(|mode| has_faster_mode(mode, &values(lines, "known-mode").collect::<Vec<_>>())),
        }
    }

    /// Whether the board's power mode holds it below what it can do, which skews timings.
    pub fn is_low_power(&self) -> bool {
        self.low_power
    }

    pub fn is_unknown(&self) -> bool {
        *self == Self::default()
    }

    pub fn value(&self, quantity: Quantity) -> Option<f64> {
        match quantity {
            Quantity::Load => self.load_percent,
            Quantity::Memory => self.memory_used_mib,
            Quantity::Temperature => self.temperature_c,
            Quantity::Power => self.power_w,
        }
    }

    pub fn text(&self, quantity: Quantity) -> String {
        match (self.value(quantity), self.memory_total_mib) {
            (None, _) => UNKNOWN.into(),
            (Some(used), Some(total)) if quantity == Quantity::Memory => {
                format!("{:.1} of {:.1} GiB", used / 1024.0, total / 1024.0)
            }
            (Some(value), _) => quantity.with_unit(value),
        }
    }

    /// `GPU 12% · 3.1 of 7.4 GiB · 48 °C · power unknown · mode 15W`. Only Jetsons have modes.
    pub fn summary(&self) -> String {
        let part = |quantity: Quantity| match (quantity, self.value(quantity)) {
            (Quantity::Load, Some(_)) => format!("GPU {}", self.text(quantity)),
            (Quantity::Load, None) => format!("GPU load {UNKNOWN}"),
            (_, Some(_)) => self.text(quantity),
            (_, None) => format!("{} {UNKNOWN}", quantity.name().to_lowercase()),
        };
        let mut parts = Vec::from(Quantity::ALL.map(part));
        if let Some(mode) = &self.power_mode {
            parts.push(format!("mode {mode}"));
        }
        parts.join(" · ")
    }
}

fn number(text: &str) -> Option<f64> {
    text.split_whitespace().next()?.parse().ok().filter(|number: &f64| number.is_finite())
}

fn from_tegrastats(line: &str) -> State {
    static LOAD: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bGR3D(?:_FREQ)? (\d+)%"));
    static MEMORY: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bRAM (\d+)/(\d+)MB"));
    static TEMPERATURE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(?:GPU|gpu)@(-?[\d.]+)C"));
    static RAIL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\w+) (\d+)(?:mW|/\d+(?: |$))"));
    let found = |pattern: &Regex, group: usize| number(&pattern.captures(line)?[group]);
    let rails: Vec<_> =
        RAIL.captures_iter(line).filter_map(|rail| Some((rail.get(1)?.as_str(), number(&rail[2])?))).collect();
    let input = rails.iter().find(|(name, _)| INPUT_RAILS.contains(name)).map(|&(_, milliwatts)| milliwatts);
    let outer_rails = rails.iter().filter(|(name, _)| *name != INNER_RAIL);
    let sum = outer_rails.map(|&(_, milliwatts)| milliwatts).reduce(|sum, milliwatts| sum + milliwatts);
    State {
        load_percent: found(&LOAD, 1),
        memory_used_mib: found(&MEMORY, 1),
        memory_total_mib: found(&MEMORY, 2),
        temperature_c: found(&TEMPERATURE, 1),
        power_w: input.or(sum).map(|milliwatts| milliwatts / 1000.0),
        ..State::default()
    }
}

/// From `0 MiB, 143771 MiB, 2 %, 40, 138.38 W`, where any may be `[N/A]`.
fn from_nvidia_smi(line: &str) -> State {
    let fields: Result<[_; 5], _> = line.split(',').map(number).collect::<Vec<_>>().try_into();
    let [memory_used_mib, memory_total_mib, load_percent, temperature_c, power_w] = fields.unwrap_or_default();
    State { load_percent, memory_used_mib, memory_total_mib, temperature_c, power_w, ..State::default() }
}

fn from_sysfs(lines: &[String]) -> State {
    let scaled = |key, divisor: f64| Some(number(values(lines, key).next()?)? / divisor);
    let total = scaled("MemTotal", 1024.0).map(f64::round);
    State {
        load_percent: scaled("sysfs-load", 10.0),
        memory_used_mib: total.zip(scaled("MemAvailable", 1024.0)).map(|(total, free)| (total - free).round()),
        memory_total_mib: total,
        temperature_c: scaled("sysfs-temperature", 1000.0),
        ..State::default()
    }
}

/// Some boards have no MAXN, and their fastest mode is the one with the most watts.
fn has_faster_mode(mode: &str, known: &[&str]) -> bool {
    static WATTS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\d+)W"));
    if mode.contains("MAXN") {
        return false;
    }
    let watts = |mode: &str| number(&WATTS.captures(mode)?[1]);
    known.is_empty() || known.iter().any(|other| other.contains("MAXN") || watts(other) > watts(mode))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn state(text: &str) -> State {
        State::parse(&text.lines().map(str::to_owned).collect::<Vec<_>>())
    }

    #[test]
    fn later_sources_fill_what_earlier_ones_lack() {
        let sysfs = "sysfs-load 455\nsysfs-temperature 41500\nMemTotal 4194304 kB\nMemAvailable 3145728 kB";
        for (lines, summary) in [
            ("nvidia-smi 0 MiB, 143771 MiB, 2 %, 40, 138.38 W", "GPU 2% · 0.0 of 140.4 GiB · 40 °C · 138.4 W"),
            (sysfs, "GPU 46% · 1.0 of 4.0 GiB · 42 °C · power unknown"),
            (
                &format!("tegrastats RAM 512/1024MB GPU@-256C VDD_IN 5000mW\n{sysfs}"),
                "GPU 46% · 0.5 of 1.0 GiB · 42 °C · 5.0 W",
            ),
            (
                "nvidia-smi [N/A], [N/A], [Not Supported], N/A, [N/A]\nsysfs-temperature -256000",
                "GPU load unknown · memory unknown · temperature unknown · power unknown",
            ),
        ] {
            assert_eq!(state(lines).summary(), summary);
        }
    }

    #[test]
    fn a_mode_is_low_where_the_board_has_a_faster_one() {
        for (mode, known, is_low) in [
            ("MAXN_SUPER", "15W MAXN_SUPER", false),
            ("15W", "15W MAXN_SUPER", true),
            ("15W", "7W 15W", false),
            ("MODE_15W_6CORE", "MODE_15W_6CORE MODE_20W_6CORE", true),
            ("MAXP_CORE_ARM", "MAXN MAXQ MAXP_CORE_ARM", true),
            ("5W", "", true),
            ("", "MAXN", false),
        ] {
            let known: String = known.split(' ').map(|name| format!("\nknown-mode {name}")).collect();
            assert_eq!(state(&format!("power-mode {mode}{known}")).is_low_power(), is_low, "{mode}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn every_form_of_a_field_gives_its_value(
            load in 0..=100_u32,
            degrees in -40..120_i32,
            milliwatts in 0..200_000_u32,
            forms in any::<[prop::sample::Index; 3]>(),
        ) {
            let loads = ["GR3D #%@76", "GR3D_FREQ #%", "GR3D_FREQ #%@0 GR3D2_FREQ 7%@0", "GR3D_FREQ #%@[1300,1300]"];
            let temperatures = ["CPU@9C GPU@#C PMIC@100C", "gpu@#C/150C"];
            let rails =
                ["VDD_IN #/1 VDD_GPU 2/3", "GPU #/9 CV 0/0", "VDD_GPU 1mW/1mW/1mW VIN #mW/2mW/3mW", "VDD_IN #mW"];
            let line = [
                forms[0].get(&loads).replace('#', &load.to_string()),
                forms[1].get(&temperatures).replace('#', &degrees.to_string()),
                forms[2].get(&rails).replace('#', &milliwatts.to_string()),
            ];
            let state = state(&format!("tegrastats RAM 1/2MB SWAP 3/4MB IRAM 0/252kB(lfb 252kB) {}", line.join(" ")));
            let expected = [load.into(), 1.0, degrees.into(), f64::from(milliwatts) / 1000.0].map(Some);
            prop_assert_eq!(Quantity::ALL.map(|quantity| state.value(quantity)), expected);
        }

        #[test]
        fn nonsense_never_becomes_an_impossible_value(
            text in "((tegrastats|nvidia-smi|sysfs-load|MemTotal|MemAvailable) \
                     (GR3D |RAM |gpu@|[0-9]{1,30}|inf|NaN|mW|MB|[-%/,.C ]|\\PC){0,20}\n){0,5}",
        ) {
            let state = state(&text);
            prop_assert!(state.load_percent.is_none_or(|load| (0.0..=100.0).contains(&load)));
            prop_assert!(Quantity::ALL.iter().filter_map(|&quantity| state.value(quantity)).all(f64::is_finite));
            prop_assert!(!state.summary().contains("NaN"));
        }
    }
}
