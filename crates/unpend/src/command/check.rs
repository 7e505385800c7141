//! `unpend check`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use unpend_diagnose::{
    Outage, Pattern, Settings,
    check::{Change, foresee},
};
use unpend_ingest::files;
use unpend_model::Sym;

use super::diagnose::diagnose_all;
use crate::{
    Outcome,
    args::Common,
    input::{Input, Progress},
    report::Report,
    text::count,
};

#[derive(clap::Args)]
#[group(id = "check")]
pub struct Args {
    /// Manifests to apply: a file, a folder or - (JSON or YAML, as `helm template` or kustomize print them). Repeatable
    #[arg(short, long, value_name = "PATH", required_unless_present_any = ["drain", "lose_zone"])]
    filename: Vec<PathBuf>,
    /// Cordon this node and evict its pods. Repeatable
    #[arg(long, value_name = "NODE")]
    drain: Vec<String>,
    /// Remove every node of this zone, with its pods. Repeatable
    #[arg(long, value_name = "ZONE")]
    lose_zone: Vec<String>,
    /// Exit 1 on a warning too, such as a lost bare pod or a disruption budget that blocks the drain
    #[arg(long)]
    strict: bool,
}

pub fn run(args: &Args, common: &Common) -> Result<Outcome> {
    let reads_stdin = |paths: &[PathBuf]| paths.iter().any(|path| path == Path::new("-"));
    ensure!(
        !reads_stdin(&args.filename) || !reads_stdin(&common.from),
        "-f and --from cannot both read standard input"
    );
    ensure!(common.selector.is_none(), "check reports all that the change causes, so it takes no -l");
    let config = common.scheduler()?;
    let input = Input::load(common)?;
    let manifests = files::read_manifests(&args.filename, input.namespace.as_deref().unwrap_or("default"))?;
    let drained = args.drain.iter().map(|name| name.strip_prefix("node/").unwrap_or(name).into()).collect();
    let change =
        Change { manifests, outage: Outage { drained, lost_zones: args.lose_zone.iter().map(Sym::from).collect() } };

    let progress = Progress::spinner("Playing the change")?;
    // As with the input, freeing the copy would only delay the end of the process.
    let forecast = std::mem::ManuallyDrop::new(foresee(&input.cluster, &change, &input.settings(config))?);
    drop(progress);
    let (first, rest) = forecast.stuck.split_at(forecast.with_fixes);
    let mut diagnoses = diagnose_all(&forecast.cluster, first, None, &forecast.settings)?;
    diagnoses.extend(diagnose_all(
        &forecast.cluster,
        rest,
        None,
        &Settings { skips_fixes: true, ..forecast.settings.clone() },
    )?);

    let (mut report, mut certain) = (Report::new("What the change would leave stuck"), 0);
    for (stuck, found) in forecast.stuck.iter().zip(diagnoses).filter_map(|(stuck, found)| Some((stuck, found?))) {
        certain += usize::from(found.status.root_cause.pattern.as_deref() != Some(Pattern::CannotTell.name()));
        report.add(
            &stuck.namespace,
            &stuck.workload,
            found.status,
            stuck.pods.first().map(|pod| (&forecast.cluster, pod)),
        );
    }
    let caveats = &forecast.caveats;
    let is_unsure = !forecast.stuck.is_empty() || !caveats.unknowns.is_empty();
    let (outcome, verdict) = match (certain, is_unsure, caveats.warnings.is_empty()) {
        (1.., ..) => (Outcome::Found, format!("The change would leave {} stuck.", count(certain, "workload"))),
        (_, true, _) => (
            Outcome::Unanswered,
            "Cannot tell: nothing is known to be stuck, but the answer depends on what is not known.".into(),
        ),
        (.., false) => {
            (Outcome::found_if(args.strict), "The change would leave nothing stuck, but see the warnings.".into())
        }
        _ if change.manifests.is_empty() && change.outage == Outage::default() => {
            (Outcome::NothingWrong, "The manifests hold nothing that affects scheduling.".into())
        }
        _ => (Outcome::NothingWrong, "The change would leave nothing stuck.".into()),
    };
    report.remarks.push(verdict);
    report.qualify(caveats.clone());
    report.print(common, &forecast.settings)?;
    Ok(outcome)
}
