//! The doctor and the monitor on real hardware.

use crate::support::Computer;

#[test]
#[ignore = "needs a GPU"]
fn the_doctor_runs_its_kernel_and_measures_copies() {
    let computer = Computer::with_gpu();
    let report = computer.json(&["doctor", "--target", "box"]).expect(0);
    let all = &report.stdout;
    assert_eq!(report.checked("Test kernel"), "built and run; all 8,388,608 results are right", "{all}");
    assert!(report.checked("Device").contains(&format!(", sm_{}, ", computer.architecture())), "{all}");
    assert!(report.checked("A block's limits").starts_with("1024 threads"), "{all}");
    for (name, count) in [("Pinned copies", 2), ("Pageable copies", 2), ("Device copies", 1)] {
        let rates =
            report.checked(name).split(' ').filter(|word| word.parse().is_ok_and(|rate: f64| rate > 0.0)).count();
        assert_eq!(rates, count, "{all}");
    }
}

#[test]
#[ignore = "needs a GPU"]
fn the_monitor_reads_the_gpu() {
    let outcome = Computer::with_gpu().json(&["monitor", "--target", "box", "--count", "2"]).expect(0);
    let states = outcome.events("state");
    let is_jetson = outcome.event("connected")["jetson"] == true;
    assert_eq!(states.len(), 2, "{}", outcome.stdout);
    for state in states {
        let [used, total] = ["memory_used_mib", "memory_total_mib"].map(|field| state[field].as_f64());
        assert!(used.is_some() && used <= total, "{state}");
        // Some Jetsons give none of these.
        assert!(
            is_jetson || ["load_percent", "temperature_c", "power_w"].iter().all(|field| state[field].is_number()),
            "{state}"
        );
    }
}
