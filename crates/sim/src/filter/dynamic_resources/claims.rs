//! Finds the claim behind each entry of a pod's `resourceClaims`.

use std::sync::Arc;

use itertools::Itertools;
use unpend_model::{Cluster, DeviceClaim, DeviceClaimRef, Key, Pod, Sym};

use super::DeviceProblem;
use crate::Check;

pub struct PodClaim<'a> {
    pub entry: &'a DeviceClaimRef,
    pub claim: &'a Arc<DeviceClaim>,
    /// No claim has been made for this pod yet, so `claim` is the template that it will be made from.
    pub is_template: bool,
}

impl PodClaim<'_> {
    pub(super) fn problem(&self, problem: DeviceProblem) -> Check {
        Check::DeviceClaim(self.claim.key.name.clone(), problem)
    }

    /// The claim's name, or the one that it gets when the pod is placed on an overlay.
    pub(super) fn key(&self, pod: &Pod) -> Key {
        if self.is_template { simulated_key(pod, self.entry) } else { self.claim.key.clone() }
    }
}

/// An error names what is missing.
pub fn pod_claims<'a>(
    cluster: &'a Cluster,
    pod: &'a Pod,
) -> impl Iterator<Item = Result<PodClaim<'a>, (Sym, DeviceProblem)>> {
    let entries = pod.spec.device_claims.iter().unique_by(|entry| entry.claim.as_ref().ok_or(&entry.name));
    entries.filter_map(|entry| find(cluster, pod, entry).transpose())
}

/// `None` where the pod's status says that the entry needs no claim.
fn find<'a>(
    cluster: &'a Cluster,
    pod: &Pod,
    entry: &'a DeviceClaimRef,
) -> Result<Option<PodClaim<'a>>, (Sym, DeviceProblem)> {
    let claims = &cluster.devices.claims;
    let named = |name: &Sym| claims.get(&pod.key.sibling(name)).ok_or_else(|| (name.clone(), DeviceProblem::Missing));
    let Some(template) = &entry.template else {
        return Ok(entry.claim.as_ref().map(named).transpose()?.map(|claim| PodClaim {
            entry,
            claim,
            is_template: false,
        }));
    };
    let made = match pod.notes.device_claims.iter().find(|(name, _)| *name == entry.name) {
        Some((_, Some(name))) => Some(named(name)?),
        Some((_, None)) => return Ok(None),
        None => claims.get(&simulated_key(pod, entry)),
    };
    // A copy of a pod, under another name, needs a claim of its own.
    let own = made.filter(|claim| claim.owner.as_ref().is_some_and(|owner| owner.name == pod.key.name));
    let claim = own.or_else(|| cluster.device_claim_templates.get(&pod.key.sibling(template)));
    let claim = claim.ok_or_else(|| (template.clone(), DeviceProblem::TemplateMissing))?;
    Ok(Some(PodClaim { entry, claim, is_template: own.is_none() }))
}

fn simulated_key(pod: &Pod, entry: &DeviceClaimRef) -> Key {
    pod.key.sibling(&format!("{}-{}", pod.key.name, entry.name).into())
}
