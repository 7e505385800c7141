//! Spread constraints: count the right nodes and pods, allow more skew, or make it a preference.

use unpend_model::{Kind, Spread};
use unpend_sim::{Check, filter::pod_topology_spread::Skew};

use super::{
    Stall,
    affinity::domain,
    plan::{Harm, Plan, Step},
};
use crate::cause::selector::similar_key;

pub fn propose(stall: &Stall) -> Vec<Plan> {
    let (case, mut plans) = (stall.case, Vec::new());
    for (index, rule) in stall.plan.spec().spread.iter().enumerate() {
        let (is_skewed, is_unlabelled) =
            (stall.hinges_on(&Check::Spread(index)), stall.hinges_on(&Check::SpreadLabel(index)));
        let Some(skew) = case.attempt.facts::<Skew>(&Check::Spread(index)).filter(|_| is_skewed || is_unlabelled)
        else {
            continue;
        };
        let (key, over) = (&rule.topology_key, format!("the spread constraint over {}", rule.topology_key));
        let mut offer = |change: &str, harm, summary: String, risk: Option<String>, new: Spread| {
            let step = Step { risk, ..Step::new(format!("spread {index} {change}"), harm, summary) };
            plans.push(stall.plan.editing(step, |spec| spec.spread = spec.spread.edited(|all| all[index] = new)));
        };
        if let Some(meant) = similar_key(case.nodes(), key) {
            offer(
                "key",
                Harm::Correction,
                format!("Spread over {meant} in place of {key}"),
                None,
                Spread { topology_key: meant, ..rule.clone() },
            );
        }
        if is_skewed && skew.lacks_domains() {
            let summary = format!("Lower minDomains to {} in {over}", skew.domains());
            let risk = format!(
                "The pods then spread over only {} domains, and no autoscaler is pressed to add one.",
                skew.domains()
            );
            offer(
                "domains",
                Harm::Refinement,
                summary,
                Some(risk),
                Spread { min_domains: Some(skew.domains().max(1) as i32), ..rule.clone() },
            );
        }
        let counted_in_vain =
            |wanted: fn(&Check) -> bool| is_skewed && case.failures.failing(wanted).intersects(&skew.counted);
        if !rule.honors_taints && counted_in_vain(|check| matches!(check, Check::Taint | Check::Cordon)) {
            let summary = format!("Leave tainted nodes out of {over}, with nodeTaintsPolicy: Honor");
            offer("taints", Harm::Refinement, summary, None, Spread { honors_taints: true, ..rule.clone() });
        }
        if !rule.honors_node_affinity
            && counted_in_vain(|check| matches!(check, Check::NodeSelector | Check::NodeAffinity))
        {
            let summary = format!("Leave unselected nodes out of {over}, with nodeAffinityPolicy: Honor");
            offer("affinity", Harm::Refinement, summary, None, Spread { honors_node_affinity: true, ..rule.clone() });
        }
        if is_skewed
            && stall.old_running > 0
            && stall.plan.draft.kind == Kind::Deployment
            && rule.match_label_keys.is_empty()
            && rule.selector.is_some()
        {
            let summary = format!("Count only the new revision in {over}, with matchLabelKeys: [pod-template-hash]");
            offer(
                "revision",
                Harm::Refinement,
                summary,
                None,
                Spread { match_label_keys: vec![unpend_model::Workload::TEMPLATE_HASH.into()].into(), ..rule.clone() },
            );
        }
        // Only one constraint may have a given key and a given whenUnsatisfiable.
        if !stall.plan.spec().spread.iter().any(|other| !other.required && other.topology_key == *key) {
            let risk = format!("The pods may then gather in one {}, and fail together.", domain(key));
            let summary = format!("Make {over} a preference, with whenUnsatisfiable: ScheduleAnyway");
            offer(
                "loosen",
                Harm::LostGuarantee,
                summary,
                Some(risk),
                Spread { required: false, min_domains: None, ..rule.clone() },
            );
        } else if is_skewed {
            let max_skew = rule.max_skew.saturating_add(stall.unplaced.max(1) as i32);
            let risk = format!("One {} may then hold {max_skew} more of the pods than another.", domain(key));
            offer(
                "loosen",
                Harm::LostGuarantee,
                format!("Raise maxSkew to {max_skew} in {over}"),
                Some(risk),
                Spread { max_skew, ..rule.clone() },
            );
        }
    }
    plans
}
