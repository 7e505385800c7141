//! NodeUnschedulable: cordoned nodes.

use unpend_model::{Effect, Sym, Taint};

use super::Setup;
use crate::Check;

pub(super) fn prepare(setup: &mut Setup) {
    let cordoned = setup.cluster.nodes.cordoned();
    if cordoned.is_empty() {
        return;
    }
    let taint =
        Taint { key: "node.kubernetes.io/unschedulable".into(), value: Sym::default(), effect: Effect::NoSchedule };
    if !setup.pod.spec.tolerations.iter().any(|toleration| toleration.tolerates(&taint)) {
        setup.exclude(Check::Cordon, cordoned);
    }
}
