//! What runs today but is at risk. Each risk has a cheap test that clears most workloads, and a replay for the rest.

pub(crate) mod disruption;
mod idle_rules;
mod mishap;
mod pile;
pub(crate) mod running;
mod zone_loss;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::Serialize;
use unpend_api::{Culprit, Remedy};
use unpend_model::{Cluster, Kind, Owner, Sym};
use unpend_sim::Unknown;

use self::{disruption::Probe, running::Running};
use crate::{Caveats, Settings, caveats, parallel, stuck_workloads, words};

/// Looks at the workloads whose top controller `is_asked` about. Those that are stuck now are left to `diagnose`.
pub fn audit(cluster: &Cluster, settings: &Settings, is_asked: impl Fn(&Sym, &Owner) -> bool) -> Audit {
    let mut stuck = stuck_workloads(cluster, settings);
    stuck.retain(|stuck| is_asked(&stuck.namespace, &stuck.workload));
    let left_out: FxHashSet<_> = stuck.iter().map(|stuck| (&stuck.namespace, &stuck.workload)).collect();
    let mut running = Running::all(cluster);
    running.retain(|it| is_asked(it.namespace(), &it.top) && !left_out.contains(&(it.namespace(), &it.top)));

    let examined = parallel::map(&running, |running| examine(cluster, settings, running));
    let (mut findings, mut unknowns, mut sound) = (Vec::new(), Vec::new(), Vec::new());
    for (running, (found, unsure)) in running.iter().zip(examined) {
        sound.extend(
            (running.is_replaced(cluster) && found.iter().all(|it| it.risk != Risk::CannotRestart)).then_some(running),
        );
        findings.extend(found);
        unknowns.extend(unsure);
    }
    let mut caveats = Caveats::default();
    findings.extend(zone_loss::find(cluster, settings, &sound, &mut caveats.notes));
    findings.extend(pile::find(cluster, settings, &running));
    findings.sort_by(|a, b| (a.risk, &a.workload).cmp(&(b.risk, &b.workload)));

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

fn examine(cluster: &Cluster, settings: &Settings, running: &Running) -> (Vec<Finding>, Vec<Unknown>) {
    let target = running.target(cluster);
    let mut findings = idle_rules::find(cluster, settings, &target);
    if !running.is_replaced(cluster) {
        return (findings, Vec::new());
    }
    let probe = Probe::new(cluster, settings, running, &target);
    findings
        .extend(probe.restart().or_else(|| probe.rollout()).and_then(|mishap| mishap.finding(cluster, &target, true)));
    (findings, probe.unknowns())
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Audit {
    /// The most pressing kind first, and then by workload.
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

impl std::fmt::Display for Risk {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{self:?}")
    }
}

impl std::fmt::Display for WorkloadName {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} {}/{}", self.kind, self.namespace, self.name)
    }
}
