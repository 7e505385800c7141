//! Prints figures as a Markdown table, a row at a time, so that a run that fails late still shows the rest.

use std::{fs, time::Duration};

use anyhow::Result;

#[derive(Clone, Copy)]
pub struct Table;

impl Table {
    pub fn new(headings: &[&str]) -> Self {
        Self.row(headings);
        println!("|{}", "---|".repeat(headings.len()));
        Self
    }

    pub fn row(self, cells: &[&str]) {
        println!("| {} |", cells.join(" | "));
    }
}

pub fn time(duration: Duration) -> String {
    match duration.as_secs_f64() {
        seconds if seconds >= 1.0 => format!("{seconds:.1} s"),
        seconds if seconds >= 0.01 => format!("{:.0} ms", seconds * 1e3),
        seconds => format!("{:.2} ms", seconds * 1e3),
    }
}

pub fn memory(bytes: u64) -> String {
    format!("{} MiB", bytes >> 20)
}

/// How many times less unpend takes.
pub fn ratio(scheduler: f64, unpend: f64) -> String {
    format!("{:.1}×", scheduler / unpend)
}

pub fn machine() -> Result<String> {
    let processors = fs::read_to_string("/proc/cpuinfo")?;
    let model = processors.lines().find_map(|line| line.strip_prefix("model name")?.split(": ").nth(1));
    Ok(format!("on {} cores of {}", std::thread::available_parallelism()?, model.unwrap_or("an unnamed processor")))
}
