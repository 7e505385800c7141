//! Keeps a diagnosis within its schema's bounds and under 16 KiB, and records what that cost.

use std::collections::BTreeMap;
use std::mem;

use crate::{DiagnosisStatus, Quantities};

/// Cuts `status` to its bounds, giving up the least useful detail first.
pub(crate) fn enforce(status: &mut DiagnosisStatus) {
    let mut omitted = Omitted::default();
    for limits in &LIMITS {
        limits.cut_lists(status, &mut omitted);
        limits.cut_texts(status, &mut omitted);
        status.omitted = omitted.0.iter().map(|(what, count)| format!("{what}: {count} left out")).collect();
        if stored_size(status) <= STATUS_BYTES {
            return;
        }
    }
}

/// The rest of 16 KiB is for the metadata, with its managed fields, and the spec.
const STATUS_BYTES: usize = 12 * 1024;

pub(crate) const NAME: usize = 253;
pub(crate) const MESSAGE: usize = 1024;
pub(crate) const SCRIPT: usize = 4096;
pub(crate) const BLOCKERS: usize = 16;
pub(crate) const CONDITIONS: usize = 3;
pub(crate) const CULPRITS: usize = 10;
pub(crate) const EXAMPLES: usize = 5;
pub(crate) const NOTES: usize = 10;
pub(crate) const OMISSIONS: usize = 16;
pub(crate) const OTHER_CAUSES: usize = 5;
pub(crate) const REMEDIES: usize = 6;
pub(crate) const RESOURCES: usize = 10;
pub(crate) const VICTIMS: usize = 20;
pub(crate) const ZONES: usize = 16;

/// One step of giving up detail.
struct Limits {
    /// Each list keeps its schema's bound divided by this, and at least one item.
    divisor: usize,
    remedies: usize,
    name: usize,
    message: usize,
    script: usize,
}

/// The last step fits even if every byte needs a six-byte escape in JSON.
const LIMITS: [Limits; 7] = [
    Limits { divisor: 1, remedies: REMEDIES, name: NAME, message: MESSAGE, script: SCRIPT },
    Limits { divisor: 2, remedies: 4, name: NAME, message: MESSAGE, script: SCRIPT },
    Limits { divisor: 3, remedies: 3, name: NAME, message: MESSAGE, script: SCRIPT },
    Limits { divisor: 4, remedies: 2, name: NAME, message: 512, script: SCRIPT },
    Limits { divisor: 5, remedies: 1, name: NAME, message: 256, script: SCRIPT },
    Limits { divisor: usize::MAX, remedies: 1, name: NAME, message: 256, script: 1024 },
    Limits { divisor: usize::MAX, remedies: 1, name: 48, message: 64, script: 0 },
];

impl Limits {
    fn cut_lists(&self, status: &mut DiagnosisStatus, omitted: &mut Omitted) {
        let share = |bound: usize| (bound / self.divisor).max(1);
        omitted.keep("culprits", &mut status.root_cause.culprits, share(CULPRITS));
        omitted.keep("otherCauses", &mut status.other_causes, share(OTHER_CAUSES));
        omitted.keep("blockers", &mut status.blockers, share(BLOCKERS));
        omitted.keep("zones", &mut status.zones, share(ZONES));
        omitted.keep("victims", &mut status.preemption.victims, share(VICTIMS));
        omitted.keep("remedies", &mut status.remedies, self.remedies);
        omitted.keep("unknowns", &mut status.unknowns, share(NOTES));
        omitted.keep("assumptions", &mut status.assumptions, share(NOTES));
        for blocker in &mut status.blockers {
            // `nodes` already says how many there are.
            blocker.examples.truncate(share(EXAMPLES));
        }
        for quantities in status.zones.iter_mut().flat_map(|zone| [&mut zone.free, &mut zone.largest_free]) {
            let before = quantities.len();
            self.cut_quantities(quantities);
            omitted.count("zone resources", before - quantities.len());
        }
    }

    fn cut_quantities(&self, quantities: &mut Quantities) {
        let mut all: Vec<_> = mem::take(quantities).into_iter().collect();
        all.retain(|(resource, amount)| resource.len() + amount.len() <= self.name);
        all.sort_by_key(|(resource, _)| !matches!(resource.as_str(), "cpu" | "memory" | "pods"));
        quantities.extend(all.into_iter().take((RESOURCES / self.divisor).max(3)));
    }

    fn cut_texts(&self, status: &mut DiagnosisStatus, omitted: &mut Omitted) {
        let mut names = vec![&mut status.headroom];
        let mut messages =
            vec![&mut status.root_cause.message, &mut status.preemption.message, &mut status.scheduler.message];
        names.extend(status.root_cause.pattern.iter_mut().chain(&mut status.preemption.node));
        names.extend(status.preemption.victims.iter_mut().flat_map(|pod| [&mut pod.namespace, &mut pod.name]));
        messages.extend(status.unknowns.iter_mut().chain(&mut status.assumptions));
        messages.extend(status.other_causes.iter_mut().map(|cause| &mut cause.message));
        messages.extend(status.conditions.iter_mut().map(|condition| &mut condition.message));
        for culprit in &mut status.root_cause.culprits {
            names.extend([&mut culprit.kind, &mut culprit.name]);
            names.extend(culprit.namespace.iter_mut().chain(&mut culprit.field));
        }
        for blocker in &mut status.blockers {
            names.extend(&mut blocker.examples);
            messages.push(&mut blocker.message);
        }
        for zone in &mut status.zones {
            names.push(&mut zone.name);
            names.extend(&mut zone.limited_by);
        }
        for remedy in &mut status.remedies {
            messages.push(&mut remedy.summary);
            messages.extend(&mut remedy.risk);
            // Half of a command or a patch could do harm.
            for (what, script) in [("commands", &mut remedy.command), ("patches", &mut remedy.patch)] {
                omitted.count(what, usize::from(script.take_if(|script| script.len() > self.script).is_some()));
            }
        }
        names.into_iter().for_each(|name| shorten(name, self.name));
        messages.into_iter().for_each(|message| shorten(message, self.message));
    }
}

/// How many items of each sort were left out.
#[derive(Default)]
struct Omitted(BTreeMap<&'static str, usize>);

impl Omitted {
    fn keep<T>(&mut self, what: &'static str, list: &mut Vec<T>, bound: usize) {
        self.count(what, list.len().saturating_sub(bound));
        list.truncate(bound);
    }

    fn count(&mut self, what: &'static str, count: usize) {
        if count > 0 {
            *self.0.entry(what).or_default() += count;
        }
    }
}

/// Cuts `text` to at most `bytes`, and ends it in an ellipsis if that took anything away.
pub fn shorten(text: &mut String, bytes: usize) {
    if text.len() > bytes {
        text.truncate(text.floor_char_boundary(bytes.saturating_sub('…'.len_utf8())));
        text.push('…');
    }
}

/// The size as the API server writes it: Go spends six bytes on each of `<`, `>` and `&`.
fn stored_size(status: &DiagnosisStatus) -> usize {
    serde_json::to_vec(status).map_or(usize::MAX, |json| {
        json.len() + 5 * json.iter().filter(|byte| matches!(byte, b'<' | b'>' | b'&')).count()
    })
}
