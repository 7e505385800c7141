//! `unpend capacity`.

use anyhow::{Result, bail, ensure};
use unpend_diagnose::capacity::capacity;
use unpend_model::Kind;

use crate::{Outcome, args::Common, html, input::Input, output, text};

#[derive(clap::Args)]
pub struct Args {
    /// List every node, and not only the fullest 50
    #[arg(long)]
    all_nodes: bool,
}

pub fn run(args: &Args, common: &Common) -> Result<Outcome> {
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
    let capacity = capacity(cluster, &nodes, input.node_usage().as_ref());
    let most_nodes = if args.all_nodes { usize::MAX } else { 50 };
    output::print(
        common.output,
        &capacity,
        |page| text::capacity::write(page, &capacity, most_nodes),
        || html::capacity::page(&capacity),
    )?;
    Ok(Outcome::NothingWrong)
}
