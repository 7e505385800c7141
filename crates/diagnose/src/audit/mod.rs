//! What runs today but is at risk. Each risk has a cheap test that clears most workloads, and a replay for the rest.

pub(crate) mod disruption;
mod idle_rules;
mod mishap;
mod pile;
pub(crate) mod running;
mod zone_loss;

use std::{cmp::Reverse, fmt};

use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::Serialize;
use unpend_api::{Culprit, Remedy};
use unpend_model::{Cluster, Kind, Owner, Sym};
use unpend_sim::Unknown;

use self::{disruption::Probe, mishap::Mishap, running::Running};
use crate::{Caveats, Settings, caveats, parallel, stuck_workloads, words};

/// Looks at the workloads whose top controller `is_asked` about. Those that are stuck now are left to `diagnose`.
pub fn audit(cluster: &Cluster, settings: &Settings, is_asked: impl Fn(&Sym, &Owner) -> bool) -> Audit {
    let mut stuck = stuck_workloads(cluster, settings);
    stuck.retain(|stuck| is_asked(&stuck.namespace, &stuck.workload));
    let left_out: FxHashSet<_> = stuck.iter().map(|stuck| (&stuck.namespace, &stuck.workload)).collect();
    let mut running = Running::all(cluster);
    running.retain(|it| is_asked(it.namespace(), &it.top) && !left_out.contains(&(it.namespace(), &it.top)));

    let examined = parallel::map(&running, |running| examine(cluster, settings, running));
    let (mut findings, mut mishaps, mut unknowns, mut sound) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let mut of_one_offs = FxHashSet::default();
    for (running, (idle, mishap, unsure)) in running.iter().zip(examined) {
        if running.is_replaced(cluster) && mishap.as_ref().is_none_or(|it| it.risk != Risk::CannotRestart) {
            sound.push(running);
        }
        // One of a thousand like pods speaks for the rest.
        let is_news =
            |it: &Finding| !running.is_one_off() || of_one_offs.insert((running.namespace(), it.message.clone()));
        findings.extend(idle.filter(is_news));
        mishaps.extend(mishap.map(|mishap| (running, mishap)));
        unknowns.extend(unsure);
    }
    let mut caveats = Caveats::default();
    mishaps.sort_by_key(|(running, mishap)| (mishap.risk, Reverse(running.pods.len())));
    mishaps.extend(zone_loss::find(cluster, settings, &sound, &mut caveats.notes));
    for of_one_risk in mishaps.chunk_by(|a, b| a.1.risk == b.1.risk) {
        findings.extend(with_fixes(cluster, of_one_risk, &mut caveats.notes));
    }
    findings.extend(pile::find(cluster, settings, &running));
    findings.sort_by_key(|finding| finding.risk);

    let basic = |kind: &&Kind| matches!(kind, Kind::Node | Kind::Pod) || Kind::WORKLOADS.contains(kind);
    unknowns.extend(cluster.coverage.unread.keys().filter(basic).copied().map(Unknown::Unread));
    unknowns.extend(cluster.coverage.gaps.iter().cloned().map(Unknown::Gap));
    caveats.unknowns = caveats::unknowns(cluster, &unknowns).into_iter().unique().collect();
    if !stuck.is_empty() {
        let names = words::first_of(stuck.iter().map(|stuck| stuck.title()), stuck.len());
        caveats.notes.push(format!("Stuck now, and so left out: {names}. `unpend diagnose` says why."));
    }
    caveats.notes.extend(caveats::assumed(cluster, settings));
    Audit { findings, examined: running.len(), caveats }
}

fn examine(
    cluster: &Cluster,
    settings: &Settings,
    running: &Running,
) -> (Option<Finding>, Option<Mishap>, Vec<Unknown>) {
    let target = running.target(cluster);
    let idle = idle_rules::find(cluster, settings, &target);
    if !running.may_start_again(cluster) {
        return (idle, None, Vec::new());
    }
    let probe = Probe::new(cluster, settings, running, &target);
    (idle, probe.restart().or_else(|| probe.rollout()), probe.unknowns())
}

fn with_fixes(cluster: &Cluster, mishaps: &[(&Running, Mishap)], notes: &mut Vec<String>) -> Vec<Finding> {
    let most = Settings::most_with_fixes(cluster);
    if let Some((_, next)) = mishaps.get(most) {
        notes.push(format!(
            "For {}, fixes were sought for the first {most} of {} workloads. Name another, or its namespace, to see its own.",
            next.risk,
            mishaps.len()
        ));
    }
    let findings = parallel::map(&mishaps.iter().enumerate().collect_vec(), |(rank, (running, mishap))| {
        mishap.finding(cluster, (*rank < most).then(|| running.target(cluster)).as_ref())
    });
    findings.into_iter().flatten().collect()
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Audit {
    /// The most pressing risk first, and within one the worst hit.
    pub findings: Vec<Finding>,
    /// How many workloads were looked at.
    pub examined: usize,
    #[serde(flatten)]
    pub caveats: Caveats,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    #[serde(rename = "type")]
    pub risk: Risk,
    pub workload: WorkloadName,
    pub message: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub culprits: Vec<Culprit>,
    /// Best first.
    pub remedies: Vec<Remedy>,
}

/// The most pressing first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Risk {
    CannotRestart,
    RolloutWouldStall,
    PiledUp,
    RuleMatchesNothing,
    ZoneLossStrands,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct WorkloadName {
    pub namespace: String,
    pub kind: String,
    pub name: String,
}

impl Finding {
    fn new(risk: Risk, namespace: &Sym, top: &Owner, message: String) -> Self {
        let [namespace, kind, name] = [namespace, &top.kind, &top.name].map(Sym::to_string);
        Self {
            risk,
            workload: WorkloadName { namespace, kind, name },
            message,
            culprits: Vec::new(),
            remedies: Vec::new(),
        }
    }
}

impl fmt::Display for Risk {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{self:?}")
    }
}

impl fmt::Display for WorkloadName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}/{}", self.kind, self.namespace, self.name)
    }
}
