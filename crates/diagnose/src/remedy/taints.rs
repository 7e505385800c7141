//! Tolerate a taint that someone set on purpose, or lift a cordon.

use itertools::Itertools;
use unpend_model::{Key, Node, NodeId, Taint, Toleration, TolerationOperator};
use unpend_sim::Check;

use super::{
    Stall, command,
    plan::{Harm, Plan, Step},
};
use crate::{taint::Purpose, words};

/// How many different pools are offered.
const POOLS: usize = 2;

pub fn tolerate(stall: &Stall) -> Vec<Plan> {
    let case = stall.case;
    let opened = stall.opened_by(&Check::Taint);
    let kinds = case.nodes().in_order(&opened).unique_by(|node| case.nodes().taints().domain(*node));
    let is_welcome = |node: &NodeId| {
        case.untolerated(*node).all(|taint| Purpose::of(taint, case.nodes().node(*node)).welcomes(case.spec()))
    };
    let keys =
        |node: &NodeId| case.untolerated(*node).map(|taint| (taint.key.clone(), taint.effect)).sorted().collect_vec();
    let pools = kinds
        .filter(is_welcome)
        .into_group_map_by(keys)
        .into_iter()
        .sorted_by(|a, b| (a.0.len(), &a.0).cmp(&(b.0.len(), &b.0)));

    let is_aimed = case.conflict.deciding.contains(&Check::Taint);
    let plans = pools.take(POOLS).map(|(keys, nodes)| {
        let taints: Vec<&Taint> = nodes.iter().flat_map(|node| case.untolerated(*node)).sorted().dedup().collect();
        let added = keys.into_iter().map(|(key, effect)| {
            let any = Toleration::any_value(key, effect);
            match taints.iter().filter(|taint| any.tolerates(taint)).exactly_one() {
                Ok(only) if !only.value.is_empty() => {
                    Toleration { operator: TolerationOperator::Equal, value: only.value.clone(), ..any }
                }
                _ => any,
            }
        });
        let (added, names) = (added.collect_vec(), words::some(&taints));
        let step = Step::new(
            format!("tolerate {names}"),
            if is_aimed { Harm::NodeUse } else { Harm::Override },
            format!("Add a toleration for {names}"),
        )
        .risk("Someone put that taint there on purpose: check that these pods are meant for those nodes.");
        stall.plan.editing(step, |spec| spec.tolerations = spec.tolerations.edited(|all| all.extend(added)))
    });
    plans.collect()
}

pub fn uncordon(stall: &Stall) -> Vec<Plan> {
    let case = stall.case;
    let chosen = stall.enough_of(&(&stall.opened_by(&Check::Cordon) - &case.unwell()));
    if chosen.is_empty() {
        return Vec::new();
    }
    let nodes = command::node_references(case.nodes().in_order(&chosen).map(|node| case.nodes().name(node)));
    let names = case.name_nodes(&chosen);
    let step = Step::new(format!("uncordon {names}"), Harm::NodeUse, format!("Uncordon {names}"))
        .risk("A cordoned node may be in the middle of a drain or a repair: ask whoever cordoned it.")
        .running(command::kubectl(&Key::default(), ["uncordon".to_owned()].into_iter().chain(nodes)));
    vec![stall.plan.with(step, |plan| {
        for node in chosen.iter().map(|node| case.nodes().node(node)) {
            let taints =
                node.taints.iter().filter(|taint| Purpose::of(taint, node) != Purpose::Cordon).cloned().collect();
            plan.world.put_node(Node { cordoned: false, taints, ..(**node).clone() });
        }
    })]
}
