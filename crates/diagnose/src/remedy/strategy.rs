//! Lets old pods go before the new ones come.

use unpend_model::{Cluster, Kind, Share, Strategy};
use unpend_sim::{Check, Plugin};

use super::{
    Stall,
    plan::{Harm, Plan, Step},
};
use crate::words;

pub fn propose(stall: &Stall) -> Vec<Plan> {
    let depends_on_pods = |check: &Check| {
        !check.decides_eligibility()
            && !matches!(check.plugin(), Plugin::VolumeBinding | Plugin::VolumeZone)
            && !matches!(check, Check::SpreadLabel(_))
    };
    match stall.old_running > 0 && stall.case.conflict.involves(depends_on_pods) {
        true => make_way(stall.plan, stall.case.cluster()),
        false => Vec::new(),
    }
}

/// `stalled` is the cluster at the point where the rollout stops.
pub fn make_way(plan: &Plan, stalled: &Cluster) -> Vec<Plan> {
    let draft = &plan.draft;
    let Strategy::Rolling { max_surge, max_unavailable } = draft.strategy else { return Vec::new() };
    let with = |step, strategy| plan.with(step, |plan| plan.draft.strategy = strategy);
    if draft.kind == Kind::DaemonSet {
        let step = Step::new(
            "strategy",
            Harm::BriefOutage,
            "Stop each old pod before its successor starts, with maxSurge: 0 and maxUnavailable: 1",
        )
        .risk("Each node is without the daemon for a moment.");
        let stops_first = Strategy::Rolling { max_surge: Share::Count(0), max_unavailable: Share::Count(1) };
        return Vec::from_iter((max_surge.rounded_up(1) > 0).then(|| with(step, stops_first)));
    }
    let replicas = draft.wanted();
    let own = stalled.pods_under(&draft.key.namespace, &draft.as_owner());
    let running = own.into_iter().filter(|pod| pod.is_active() && pod.node.is_some()).count();
    let allowed = (replicas + 1).saturating_sub(running).max(max_unavailable.rounded_down(replicas) + 1);

    let mut plans = Vec::new();
    if allowed <= replicas {
        let (harm, risk) = match replicas - allowed {
            0 if replicas > 1 => (Harm::Downtime, "Every replica may be down at once during a rollout.".into()),
            0 => (Harm::BriefOutage, "The only replica is down for a moment in each rollout.".into()),
            left => (
                Harm::BriefOutage,
                format!("During a rollout as few as {left} of {} may be up.", words::count(replicas, "replica")),
            ),
        };
        let step =
            Step::new("strategy", harm, format!("Let old pods go first, with maxUnavailable: {allowed}")).risk(risk);
        plans.push(with(step, Strategy::Rolling { max_surge, max_unavailable: Share::Count(allowed as i32) }));
    }
    let step = Step::new("strategy", Harm::Downtime, "Stop all old pods first, with the Recreate strategy")
        .risk("Every replica is down during each rollout.");
    plans.push(with(step, Strategy::Recreate));
    plans
}
