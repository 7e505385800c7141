//! `unpend capacity`.

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use unpend_diagnose::{
    Settings,
    capacity::{Replicas, Uncountable, capacity, like},
};
use unpend_model::Kind;

use crate::{
    Outcome,
    args::Common,
    html,
    input::{Input, Progress},
    output,
    scope::Scope,
    target::Target,
    text,
};

#[derive(clap::Args)]
pub struct Args {
    /// Also say how many more replicas of this fit in each zone, and what stops the next
    #[arg(long, value_name = "TARGET")]
    like: Option<String>,
    /// List every node, and not only the fullest 50
    #[arg(long)]
    all_nodes: bool,
}

pub fn run(args: &Args, common: &Common) -> Result<Outcome> {
    let (targets, config) = (Target::parse_all(args.like.as_slice())?, common.scheduler()?);
    ensure!(targets.is_empty() || common.selector.is_none(), "--like counts on every node, so leave out -l");
    let input = Input::load(common)?;
    let cluster = &*input.cluster;
    if let Some(why) = cluster.coverage.unread.get(&Kind::Node).filter(|_| cluster.nodes.all().is_empty()) {
        bail!("there is no capacity to show without the nodes: {why}");
    }
    let mut nodes = cluster.nodes.all().clone();
    if let Some(selector) = &common.selector {
        nodes = cluster.nodes.matching_labels(selector);
        ensure!(!nodes.is_empty(), "no node has the labels {selector}");
    }
    let mut capacity = capacity(cluster, &nodes, input.node_usage().as_ref());
    if !targets.is_empty() {
        capacity.like = Some(replicas(&input, Scope::new(&input, common, &targets)?, &input.settings(config))?);
    }
    let most_nodes = if args.all_nodes { usize::MAX } else { 50 };
    output::print(
        common.output,
        &capacity,
        |page| text::capacity::write(page, &capacity, most_nodes),
        || html::capacity::page(&capacity),
    )?;
    Ok(Outcome::NothingWrong)
}

fn replicas(input: &Input, scope: Scope, settings: &Settings) -> Result<Replicas> {
    let subjects = scope.subjects.unwrap_or_default();
    let [subject] = &subjects[..] else {
        let some = subjects.iter().take(3).join(", ");
        bail!("--like takes one workload, and that matches {} ({some}); give KIND/NAME and -n", subjects.len());
    };
    let _progress = Progress::spinner("Placing replicas")?;
    like(&input.cluster, &subject.namespace, &subject.owner, settings).map_err(|why| {
        let why = match why {
            Uncountable::DaemonSet => "a DaemonSet has one pod on each of its nodes",
            Uncountable::NamesItsNode => "its pods set nodeName, so the scheduler has no say",
            Uncountable::NoPattern => "it has no pod to copy",
        };
        anyhow::anyhow!("cannot count more replicas of {subject}: {why}")
    })
}
