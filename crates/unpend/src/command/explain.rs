//! `unpend explain`.

use std::{cell::Cell, sync::Arc};

use anyhow::{Result, ensure};
use itertools::Itertools;
use serde::{Serialize, Serializer};
use unpend_diagnose::{Explanation, explain};
use unpend_model::Pod;

use crate::{
    Outcome,
    args::Common,
    input::Input,
    output::{self, Format},
    parallel,
    scope::Scope,
    target::Target,
    text,
};

#[derive(clap::Args)]
pub struct Args {
    /// A pod or a workload, such as pod/web-0 or deploy/web [default: every pending pod]
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
    /// Show only this node
    #[arg(long)]
    node: Option<String>,
}

/// Text explains this many pods that differ.
const MOST_AS_TEXT: usize = 10;

pub fn run(args: &Args, common: &Common) -> Result<Outcome> {
    ensure!(common.output != Format::Html, "explain has no HTML form; `diagnose -o html` has the grid of nodes");
    let (targets, config) = (Target::parse_all(&args.targets)?, common.scheduler()?);
    let input = Input::load(common)?;
    let (scope, settings) = (Scope::new(&input, common, &targets)?, input.settings(config));
    if let Some(name) = &args.node {
        ensure!(input.cluster.nodes.id(&name.into()).is_some(), "there is no node {name:?}");
    }
    let pods = scope.pods();
    if pods.is_empty() {
        ensure!(
            targets.is_empty(),
            "there is no pod to explain {}; `diagnose` says if one is refused",
            scope.describe()
        );
        scope.require_a_whole_view()?;
    }
    let explain = |pod: &Arc<Pod>| explain(&input.cluster, pod, &settings);
    let is_stuck = if common.output == Format::Text {
        as_text(&pods, &explain, args.node.as_deref(), &scope)?
    } else {
        let items =
            Items { pods: &pods, explain: &explain, node: args.node.as_deref(), any_is_stuck: Cell::new(false) };
        output::print_data(common.output, &std::collections::BTreeMap::from([("items", &items)]))?;
        items.any_is_stuck.get()
    };
    Ok(Outcome::found_if(is_stuck))
}

type Explain<'a> = &'a (dyn Fn(&Arc<Pod>) -> Explanation + Sync);

fn is_stuck(explanation: &Explanation) -> bool {
    explanation.running_on.is_none() && !explanation.nodes.iter().any(|node| node.fits == Some(true))
}

/// Says whether any pod is stuck.
fn as_text(pods: &[&Arc<Pod>], explain: Explain, node: Option<&str>, scope: &Scope) -> Result<bool> {
    let likeness = |pod: &Pod| {
        let own_claims = (!pod.volumes.is_empty() || !pod.spec.device_claims.is_empty()).then(|| pod.key.name.clone());
        let places = (pod.node.clone(), pod.notes.nominated_node.clone());
        (pod.key.namespace.clone(), pod.spec.clone(), pod.labels.clone(), pod.owner.clone(), own_claims, places)
    };
    let groups = pods.iter().into_group_map_by(|pod| likeness(pod)).into_values();
    let groups = groups.sorted_by_key(|group| (group[0].node.is_some(), &group[0].key)).collect_vec();
    let (shown, rest) = groups.split_at(groups.len().min(MOST_AS_TEXT));
    let explanations = parallel::map(shown, |group| explain(group[0]));
    output::print_text(|page| {
        if pods.is_empty() {
            page.say(&format!("No pod waits for a node {}.", scope.describe()));
        }
        for (explanation, group) in explanations.iter().zip(shown) {
            text::explanation::write(page, explanation, group.len() - 1, node);
        }
        if !rest.is_empty() {
            let more = text::count(rest.iter().map(Vec::len).sum::<usize>(), "more pod");
            page.heading(&format!("Not shown: {more}. Name one, such as pod/{}, or use -o json.", rest[0][0].key.name));
        }
        page.footnote("Assumed", &explanations.iter().flat_map(|it| &it.assumptions).unique().cloned().collect_vec());
    })?;
    Ok(explanations.iter().any(is_stuck)
        || rest.iter().any(|group| group[0].node.is_none() && is_stuck(&explain(group[0]))))
}

/// Explains a few pods at a time as they are written: all of them against all nodes might not fit in memory.
struct Items<'a> {
    pods: &'a [&'a Arc<Pod>],
    explain: Explain<'a>,
    node: Option<&'a str>,
    any_is_stuck: Cell<bool>,
}

impl Serialize for Items<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let explain = self.explain;
        let explanations = self.pods.chunks(8).flat_map(|pods| parallel::map(pods, |pod| explain(pod)));
        to.collect_seq(explanations.update(|explanation| {
            self.any_is_stuck.set(self.any_is_stuck.get() || is_stuck(explanation));
            explanation.nodes.retain(|node| self.node.is_none_or(|name| name == node.name));
        }))
    }
}
