//! What was compared, what differed, and how often each of the scheduler's reasons had a say.

use std::{collections::BTreeMap, fmt};

use unpend_sim::message::parse::parse;

#[derive(Default)]
pub struct Report {
    pub pods: usize,
    pub disagreements: Vec<String>,
    /// The pods for which the simulator said that it cannot tell, by why.
    pub unknown: BTreeMap<String, usize>,
    /// For how many pods each part of the answer was compared.
    pub compared: BTreeMap<&'static str, usize>,
    /// In how many of the scheduler's messages each of [`REASONS`] stood.
    decided: BTreeMap<&'static str, usize>,
}

/// Each reason of each filter, by words that only it has in its newest spelling. The first that matches counts.
const REASONS: [(&str, &str); 36] = [
    ("NodeUnschedulable", "were unschedulable"),
    ("TaintToleration", "untolerated taint"),
    ("NodeAffinity", "node affinity/selector"),
    ("NodeAffinity", "scheduler-enforced node affinity"),
    ("NodeAffinity", "didn't satisfy plugin(s)"),
    ("NodeAffinity", "pod affinity terms conflict"),
    ("NodePorts", "free ports"),
    ("NodeResourcesFit", "Too many pods"),
    ("NodeResourcesFit", "Insufficient cpu"),
    ("NodeResourcesFit", "Insufficient memory"),
    ("NodeResourcesFit", "Insufficient ephemeral-storage"),
    ("NodeResourcesFit", "Insufficient hugepages"),
    ("NodeResourcesFit", "Insufficient example.com/"),
    ("VolumeRestrictions", "ReadWriteOncePod"),
    ("NodeVolumeLimits", "max volume count"),
    ("VolumeBinding", "waiting for ephemeral volume"),
    ("VolumeBinding", "pod is not owner"),
    ("VolumeBinding", "bound to non-existent"),
    ("VolumeBinding", "is being deleted"),
    ("VolumeBinding", "unbound immediate"),
    ("VolumeBinding", "PersistentVolume's node affinity"),
    ("VolumeBinding", "persistent volumes to bind"),
    ("VolumeBinding", "enough free storage"),
    ("VolumeRestrictions", "persistentvolumeclaim \""),
    ("VolumeZone", "persistentvolume \""),
    ("VolumeZone", "no available volume zone"),
    ("PodTopologySpread", "missing required label"),
    ("PodTopologySpread", "topology spread constraints"),
    ("InterPodAffinity", "match pod affinity rules"),
    ("InterPodAffinity", "match pod anti-affinity rules"),
    ("InterPodAffinity", "existing pods anti-affinity"),
    (DEVICES, "cannot allocate all claims"),
    (DEVICES, "not available on the node"),
    (DEVICES, "device class"),
    (DEVICES, "CEL runtime error"),
    (DEVICES, "exceeds the claim limit"),
];
const DEVICES: &str = "DynamicResources";

impl Report {
    pub(crate) fn count(&mut self, what: &'static str) {
        *self.compared.entry(what).or_default() += 1;
    }

    pub(crate) fn note_reasons(&mut self, message: &str) {
        let reasons = parse(message).map_or(vec![message], |parsed| parsed.counts.into_keys().collect());
        let known = reasons.iter().filter_map(|reason| REASONS.iter().find(|(_, words)| reason.contains(words)));
        known.for_each(|(_, words)| *self.decided.entry(words).or_default() += 1);
    }

    fn decided_by(&self, words: &str) -> usize {
        self.decided.get(words).copied().unwrap_or(0)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const SHOWN: usize = 40;
        self.disagreements.iter().take(SHOWN).try_for_each(|disagreement| writeln!(f, "{disagreement}"))?;
        writeln!(f, "Pods whose message gave each reason:")?;
        for (plugin, words) in REASONS {
            writeln!(f, "{:>8}  {plugin:<18}  {words}", self.decided_by(words))?;
        }
        writeln!(f, "Pods compared in:")?;
        self.compared.iter().try_for_each(|(what, pods)| writeln!(f, "{pods:>8}  {what}"))?;
        self.unknown.iter().try_for_each(|(why, pods)| writeln!(f, "{pods:>8}  nothing, as we cannot tell: {why}"))?;
        write!(f, "{} pods, {} disagreements", self.pods, self.disagreements.len())
    }
}
