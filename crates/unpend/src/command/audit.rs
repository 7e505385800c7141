//! `unpend audit`.

use anyhow::Result;
use unpend_diagnose::audit::audit;

use crate::{
    Outcome,
    args::Common,
    html,
    input::{Input, Progress},
    output,
    scope::Scope,
    target::Target,
    text::{self, count},
};

#[derive(clap::Args)]
#[group(id = "audit")]
pub struct Args {
    /// A workload, such as deploy/web [default: every running workload]
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
}

pub fn run(args: &Args, common: &Common) -> Result<Outcome> {
    let (targets, config) = (Target::parse_all(&args.targets)?, common.scheduler()?);
    let input = Input::load(common)?;
    let scope = Scope::new(&input, common, &targets)?;
    let progress = Progress::spinner("Playing restarts, rollouts and lost zones")?;
    let audit = audit(&input.cluster, &input.settings(config), scope.workloads());
    drop(progress);

    let among = format!("among {} {}", count(audit.examined, "running workload"), scope.describe());
    let (outcome, summary) = match (audit.findings.len(), audit.caveats.unknowns.is_empty()) {
        (0, true) => (Outcome::NothingWrong, format!("Nothing is at risk {among}.")),
        (0, false) => (Outcome::Unanswered, format!("Cannot tell: nothing was found {among}, but not all is known.")),
        (found, _) => (Outcome::Found, format!("{} {among}.", count(found, "finding"))),
    };
    let as_text = |page: &mut text::Page| text::audit::write(page, &audit, &summary);
    output::print(common.output, &audit, as_text, || html::audit::page(&audit, &summary))?;
    Ok(outcome)
}
