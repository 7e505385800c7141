//! Compares saved records with the simulator again, which is the quick way to work on a disagreement.

use std::{env, path::Path, process::ExitCode};

use anyhow::{Result, ensure};
use unpend_verdicts::{Record, Report};

fn main() -> Result<ExitCode> {
    let paths: Vec<String> = env::args().skip(1).collect();
    ensure!(!paths.is_empty(), "name the records to compare: unpend-verdicts FILE.json.gz...");
    let mut report = Report::default();
    for path in &paths {
        report.compare(path, &Record::read(Path::new(path))?)?;
    }
    println!("{report}");
    Ok(if report.disagreements.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
