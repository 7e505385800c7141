//! Plans the writes that bring the stored diagnoses into line with the findings.

use std::sync::Arc;
use std::time::Instant;

use itertools::Itertools;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::ResourceExt;
use rustc_hash::{FxHashMap, FxHashSet};
use unpend_api::{DiagnosisStatus, OtherCause, SchedulingDiagnosis, State};
use unpend_diagnose::Diagnosis;
use unpend_model::{Key, Owner};

use super::caps::{Candidate, Caps, Room};
use super::event;
use super::history::History;
use super::meaning::{Cause, Change, stamp};
use super::request::Write;
use crate::Settings;
use crate::findings::{Answer, Finding, Findings, Outcome};
use crate::stored::Objects;

#[derive(Default)]
pub(super) struct Plan {
    pub changes: Vec<Write>,
    pub deletions: Vec<Write>,
    pub refreshes: Vec<Write>,
    /// The diagnosed workloads that the caps leave without an object.
    pub dropped: usize,
}

/// The stored objects that the last plan found to be right. Comparing them again would be most of a plan's cost.
pub(super) type Agreed = FxHashMap<Key, Basis>;

/// All that decides whether a stored object is right.
pub(super) struct Basis {
    stored: Arc<SchedulingDiagnosis>,
    diagnoses: [Option<Arc<Diagnosis>>; 2],
    workload: Owner,
}

impl Basis {
    fn identity(&self) -> impl PartialEq {
        (Arc::as_ptr(&self.stored), self.diagnoses.each_ref().map(|it| it.as_ref().map(Arc::as_ptr)), &self.workload)
    }
}

/// What one object is to say.
#[derive(Clone, Copy)]
enum Wanted<'a> {
    /// The engine has yet to decide, so what is stored stays.
    AsItIs,
    /// A workload can be stuck and block others too. Its own trouble then comes first.
    Answer { finding: &'a Finding, answer: &'a Answer, also_blocks: Option<&'a Answer> },
}

pub(super) fn plan(
    findings: &Findings,
    stored: &Objects<SchedulingDiagnosis>,
    history: &History,
    agreed: &mut Agreed,
    settings: &Settings,
    now: Instant,
) -> Plan {
    let caps = Caps { total: settings.max_diagnoses, per_namespace: settings.max_diagnoses_per_namespace };
    let candidates = candidates(findings, stored);
    let answered =
        |all: &[Candidate<Wanted>]| all.iter().filter(|one| matches!(one.value, Wanted::Answer { .. })).count();
    let all_answered = answered(&candidates);
    let chosen = caps.choose(candidates);
    let mut plan = Plan { dropped: all_answered - answered(&chosen), ..Plan::default() };

    let unseen = history.unconfirmed().filter(|key| !stored.contains_key(key));
    let mut room = Room::beside(caps, stored.keys().chain(unseen));
    let earlier = std::mem::take(agreed);
    for Candidate { key, value, is_stored, .. } in &chosen {
        if let Wanted::Answer { finding, answer, also_blocks } = *value
            && history.may_write(key, now)
            && (*is_stored || room.take(key))
        {
            let draft = Draft { key, finding, answer, also_blocks, stored: stored.get(key) };
            let is_known = |basis: &Basis| earlier.get(key).is_some_and(|known| known.identity() == basis.identity());
            if let Some(basis) = draft.basis().filter(|basis| is_known(basis) || draft.is_stored()) {
                agreed.insert(key.clone(), basis);
                continue;
            }
            match draft.write(history, now) {
                Some(write @ Write::Diagnosis { change: Change::Figures, .. }) => plan.refreshes.push(write),
                write => plan.changes.extend(write),
            }
        }
    }

    let kept: FxHashSet<&Key> = chosen.iter().map(|candidate| &candidate.key).collect();
    let unwanted = stored.iter().filter(|(key, object)| {
        !kept.contains(key) && object.metadata.deletion_timestamp.is_none() && history.may_write(key, now)
    });
    plan.deletions = unwanted.map(|(_, object)| Write::Delete(object.clone())).collect();
    plan
}

fn candidates<'a>(findings: &'a Findings, stored: &Objects<SchedulingDiagnosis>) -> Vec<Candidate<Wanted<'a>>> {
    let mut by_key: FxHashMap<Key, (usize, Wanted)> = FxHashMap::default();
    for (key, finding) in named(findings) {
        let wanted = match (&finding.outcome, by_key.get(&key)) {
            (Outcome::Diagnosed(blocks), Some(&(pods, Wanted::Answer { finding, answer, .. }))) => {
                (pods, Wanted::Answer { finding, answer, also_blocks: Some(blocks) })
            }
            (Outcome::Diagnosed(answer), _) => (finding.pods, Wanted::Answer { finding, answer, also_blocks: None }),
            // It holds its place under the caps, or smaller ones would be written only to be deleted.
            (Outcome::Undiagnosed, _) => (finding.pods, Wanted::AsItIs),
            (Outcome::Settling, _) if stored.contains_key(&key) => (finding.pods, Wanted::AsItIs),
            (Outcome::Settling | Outcome::Placing | Outcome::NotStuck, _) => continue,
        };
        by_key.insert(key, wanted);
    }
    if findings.blocking.is_none() {
        let blocks =
            |it: &DiagnosisStatus| it.state == State::Blocking || it.other_causes.iter().any(|it| it.pods == 0);
        for (key, _) in stored.iter().filter(|(_, object)| object.status.as_ref().is_some_and(blocks)) {
            by_key.entry(key.clone()).or_insert((0, Wanted::AsItIs)).1 = Wanted::AsItIs;
        }
    }
    // A workload with no pod at all, because they are refused or because it blocks others, counts as one.
    let candidate = |(key, (pods, value)): (Key, (usize, _))| Candidate {
        is_stored: stored.contains_key(&key),
        key,
        pods: pods.max(1),
        value,
    };
    by_key.into_iter().map(candidate).collect()
}

/// Each finding with its object's key; the stuck ones come before the blocking ones.
fn named(findings: &Findings) -> Vec<(Key, &Finding)> {
    let all = findings.stuck.iter().chain(findings.blocking.iter().flatten()).map(AsRef::as_ref);
    let key = |finding: &Finding, name: String| Key::new(finding.namespace.clone(), name.as_str());
    let mut named = all.map(|finding| (key(finding, finding.workload_ref().diagnosis_name()), finding)).collect_vec();
    // Two custom kinds may be spelled alike.
    let spellings = named.iter().map(|(key, finding)| (key, &finding.workload.api_version)).unique();
    let shared: FxHashSet<Key> = spellings.map(|(key, _)| key).duplicates().cloned().collect();
    for (name, finding) in named.iter_mut().filter(|(name, _)| shared.contains(name)) {
        *name = key(finding, finding.workload_ref().hashed_diagnosis_name());
    }
    named
}

struct Draft<'a> {
    key: &'a Key,
    finding: &'a Finding,
    answer: &'a Answer,
    also_blocks: Option<&'a Answer>,
    stored: Option<&'a Arc<SchedulingDiagnosis>>,
}

impl Draft<'_> {
    fn basis(&self) -> Option<Basis> {
        let diagnoses = [Some(self.answer), self.also_blocks].map(|answer| Some(answer?.diagnosis.clone()));
        Some(Basis { stored: self.stored?.clone(), diagnoses, workload: self.finding.workload.clone() })
    }

    fn is_stored(&self) -> bool {
        let new = self.object();
        self.stored
            .is_some_and(|old| (&old.metadata, &old.spec, &old.status) == (&new.metadata, &new.spec, &new.status))
    }

    /// `None` if what is stored will do for now.
    fn write(&self, history: &History, now: Instant) -> Option<Write> {
        let object = self.object();
        let record = history.get(self.key);
        let whole = self.stored.is_none_or(|stored| stored.metadata != object.metadata || stored.spec != object.spec);
        let new = object.status.as_ref()?;
        let old = self.stored.and_then(|stored| stored.status.as_ref()).filter(|old| old.observed_generation > 0);
        let change = match self.stored.zip(old) {
            Some((stored, old))
                if !whole
                    && !history.is_edited(self.key, &**stored)
                    && record.and_then(|record| record.specs).is_none_or(|specs| specs == self.answer.specs) =>
            {
                Change::between(old, new)
            }
            _ => Change::Meaning,
        };
        if change == Change::Figures && !history.may_refresh(self.key, Some(self.answer.unchanged_since), now) {
            return None;
        }
        let announced = record.and_then(|record| record.cause.clone()).or_else(|| old.map(Cause::of));
        let event =
            (announced != Some(Cause::of(new))).then(|| Box::new(event::about(self.finding, self.answer, self.key)));
        Some(Write::Diagnosis { object: Box::new(object), change, whole, specs: self.answer.specs, event })
    }

    fn object(&self) -> SchedulingDiagnosis {
        let mut status = self.status();
        let old = self.stored.and_then(|stored| stored.status.as_ref());
        stamp(&mut status.conditions, old.map_or(&[], |old| &old.conditions));
        status.observed_generation = self.stored.and_then(|stored| stored.metadata.generation).unwrap_or(1);

        let mut object = SchedulingDiagnosis::of(&self.key.namespace, self.finding.workload_ref(), status);
        if let Some(stored) = self.stored {
            object.metadata = stored.metadata.clone();
        }
        object.metadata.name = Some(self.key.name.to_string());
        object.metadata.owner_references = Some(vec![owner_reference(&self.finding.workload)]);
        // Argo CD would otherwise refresh the whole Application on each write.
        object.annotations_mut().insert("argocd.argoproj.io/ignore-resource-updates".into(), "true".into());
        object
    }

    fn status(&self) -> DiagnosisStatus {
        let mut status = self.answer.diagnosis.status.clone();
        if let Some(blocks) = self.also_blocks {
            let cause = &blocks.diagnosis.status.root_cause;
            status.other_causes.push(OtherCause { reason: cause.reason, message: cause.message.clone(), pods: 0 });
            status.finish();
            if status.omitted.is_empty() {
                status.omitted.clone_from(&self.answer.diagnosis.status.omitted);
            }
        }
        status
    }
}

/// Not the controller, and no obstacle to deletion: the diagnosis only goes when its workload does.
fn owner_reference(workload: &Owner) -> OwnerReference {
    OwnerReference {
        api_version: workload.api_version.to_string(),
        kind: workload.kind.to_string(),
        name: workload.name.to_string(),
        uid: workload.uid.to_string(),
        block_owner_deletion: Some(false),
        controller: None,
    }
}
