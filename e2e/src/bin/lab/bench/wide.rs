//! `just wide`: every command on clusters of other shapes, to see whether ten times the size costs ten times as much.

use std::{
    fs::{self, File},
    io::{BufWriter, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::Result;
use clap::ValueEnum;
use unpend_e2e::{Scratch, Unpend, objects};

use super::{
    app::PROBE_NAMESPACE,
    plan::{Plan, Shape},
    report::{self, Table, memory, time},
    saved::Cost,
};

const COMMANDS: &[&[&str]] = &[
    &["diagnose", "-A"],
    &["explain", "-n", PROBE_NAMESPACE, "deploy/probe-0"],
    &["capacity"],
    &["capacity", "-n", PROBE_NAMESPACE, "--like", "APP"],
    &["check", "-f", "MANIFEST"],
    &["check", "--drain", "node-00000"],
    &["check", "--lose-zone", "zone-0"],
    &["audit", "-A"],
    &["snapshot"],
];

pub async fn run(args: Args) -> Result<()> {
    let unpend = Unpend::at(args.unpend.canonicalize()?);
    let scratch = Scratch::new()?;
    let folder = args.keep.as_deref().unwrap_or(scratch.dir());
    fs::create_dir_all(folder)?;
    let manifest = scratch.dir().join("manifest.json");
    fs::write(&manifest, objects::deployment(PROBE_NAMESPACE, "new", 20, "2").to_string())?;
    let manifest = manifest.to_string_lossy();

    let inputs: Vec<_> = match (&args.shapes[..], args.format) {
        ([], Format::Json) => Shape::value_variants()
            .iter()
            .map(|shape| (*shape, Format::Json))
            .chain([(Shape::Plain, Format::Yaml)])
            .collect(),
        ([], format) => vec![(Shape::Plain, format)],
        (shapes, format) => shapes.iter().map(|shape| (*shape, format)).collect(),
    };
    println!("Time and peak memory, reading included, {}.\n", report::machine()?);
    let sizes: Vec<_> = args.nodes.iter().map(|nodes| format!("{nodes} nodes")).collect();
    let table =
        Table::new(&["Cluster", "Command"].into_iter().chain(sizes.iter().map(String::as_str)).collect::<Vec<_>>());

    for (shape, format) in inputs {
        let files = args.nodes.iter().map(|nodes| save(Plan { nodes: (*nodes).into(), shape }, format, folder));
        let files = files.collect::<Result<Vec<_>>>()?;
        for command in COMMANDS.iter().filter(|it| args.commands.is_empty() || args.commands.contains(&it[0].into())) {
            let mut cells = Vec::new();
            for file in &files {
                let file = file.to_string_lossy();
                let words = command.iter().map(|word| match *word {
                    "MANIFEST" => &manifest,
                    "APP" if shape == Shape::Volumes => "sts/app-0-kv",
                    "APP" => "deploy/app-0",
                    word => word,
                });
                let words: Vec<_> = words.chain(["--from", &file]).collect();
                let cost = Cost::of(&unpend, &scratch, &words, Duration::from_secs(args.limit)).await?;
                let over = if cost.code.is_none() { "over " } else { "" };
                cells.push(format!("{over}{}, {}", time(cost.time), memory(cost.memory)));
            }
            table.row(&[&format!("{shape:?}, {format:?}"), &format!("`{}`", command.join(" ")), &cells.join(" | ")]);
        }
        if args.keep.is_none() {
            files.iter().try_for_each(fs::remove_file)?;
        }
    }
    Ok(())
}

#[derive(clap::Args)]
pub struct Args {
    /// The binary to measure
    #[arg(long, default_value = "target/release/unpend")]
    unpend: PathBuf,
    #[arg(long, value_delimiter = ',', default_value = "50,500,5000", value_parser = clap::value_parser!(u16).range(30..))]
    nodes: Vec<u16>,
    /// [default: each as JSON, and the plain one as YAML too]
    #[arg(long, value_delimiter = ',')]
    shapes: Vec<Shape>,
    #[arg(long, default_value = "json")]
    format: Format,
    /// Only these commands, such as diagnose,audit
    #[arg(long, value_delimiter = ',')]
    commands: Vec<String>,
    /// Seconds after which a command is stopped
    #[arg(long, default_value_t = 120)]
    limit: u64,
    /// Write the clusters to this folder and leave them there, or use the ones that it has
    #[arg(long)]
    keep: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Format {
    Json,
    Yaml,
}

/// Writes the cluster as one List, as kubectl would.
fn save(plan: Plan, format: Format, folder: &Path) -> Result<PathBuf> {
    let path = folder.join(format!("{:?}-{}.{format:?}", plan.shape, plan.nodes).to_lowercase());
    if path.exists() {
        return Ok(path);
    }
    let (opening, between, closing) = match format {
        Format::Json => ("{\"apiVersion\": \"v1\", \"items\": [\n", ",\n", "\n], \"kind\": \"List\"}\n"),
        Format::Yaml => ("apiVersion: v1\nitems:\n", "", "kind: List\n"),
    };
    let partial = path.with_extension("partial");
    let mut file = BufWriter::new(File::create(&partial)?);
    let mut separator = opening;
    let apps = (0..plan.nodes).flat_map(|app| plan.app(app));
    for stamp in plan.foundations().into_iter().chain(apps).chain(plan.stuck()) {
        let text = match format {
            Format::Json => stamp.object.to_string(),
            Format::Yaml => serde_saphyr::to_string(&[&stamp.object])?,
        };
        for copy in stamp.copies(&text) {
            write!(file, "{}{copy}", std::mem::replace(&mut separator, between))?;
        }
    }
    file.write_all(closing.as_bytes())?;
    file.flush()?;
    fs::rename(partial, &path)?;
    Ok(path)
}
