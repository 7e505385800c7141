//! Puts each pod of a record to the simulator, and notes every difference.

use std::{collections::BTreeMap, fmt::Debug};

use anyhow::{Context, Result};
use unpend_model::{Key, NodeId};
use unpend_sim::{
    Attempt, Failures, Profile, message,
    preemption::{Candidate, Preemption},
    score,
    self_check::{self, Agreement},
};

use crate::{Answer, Record, Report, Victims};

impl Report {
    /// Adds a record, whose disagreements are listed under `name`.
    pub fn compare(&mut self, name: &str, record: &Record) -> Result<()> {
        let (config, mut cluster) = (record.scheduler_config()?, record.cluster()?);
        let mut pods = Vec::new();
        for (pod, answer) in &record.answers {
            let key = pod.split_once('/').map(|(namespace, name)| Key::new(namespace, name));
            pods.push((key.and_then(|key| cluster.take_pod(&key)).with_context(|| format!("no pod {pod}"))?, answer));
        }
        for (pod, answer) in pods {
            let profile = config.profile_for(&pod.spec);
            let attempt = Attempt::new(&cluster, &pod, profile);
            self.pods += 1;
            match attempt.unknowns().first() {
                Some(unknown) => *self.unknown.entry(format!("{unknown:?}")).or_default() += 1,
                None => Comparison { report: self, name, attempt: &attempt, profile, answer }.run(),
            }
        }
        Ok(())
    }
}

struct Comparison<'a> {
    report: &'a mut Report,
    name: &'a str,
    attempt: &'a Attempt,
    profile: &'a Profile,
    answer: &'a Answer,
}

impl Comparison<'_> {
    fn run(&mut self) {
        let (attempt, answer) = (self.attempt, self.answer);
        let (cluster, failures) = (attempt.cluster(), attempt.failures());
        let feasible = &failures.feasible;
        let names = cluster.nodes.in_order(feasible).map(|node| self.node(node)).collect();
        if !self.expect("feasible nodes", &names, &answer.feasible) {
            return;
        }
        if !answer.scores.is_empty() {
            let scores = score::scores(cluster, attempt.pod(), self.profile, feasible);
            let of = |node| scores.by_plugin(node).map(|(plugin, score)| (plugin.to_owned(), score)).collect();
            self.expect("scores", &feasible.iter().map(|node| (self.node(node), of(node))).collect(), &answer.scores);
        }
        if let Some(theirs) = answer.message.as_ref().filter(|_| feasible.is_empty()) {
            self.message(&failures, theirs);
            self.preemption();
        }
    }

    fn message(&mut self, failures: &Failures, theirs: &str) {
        self.report.note_reasons(theirs);
        let ours = message::predicted(self.attempt, failures);
        let rest = theirs.strip_prefix(&ours).filter(|rest| rest.is_empty() || rest.starts_with([' ', ':']));
        let first_sentence = &theirs[..theirs.len() - rest.map_or(0, str::len)];
        if self.expect("message", &ours.as_str(), &first_sentence) && ours != message::DEVICE_ERROR {
            self.expect("self-check", &self_check::compare(self.attempt, failures, theirs), &Agreement::Agrees);
        }
    }

    fn preemption(&mut self) {
        let search = Preemption::new(self.attempt);
        let searches = self.profile.preempts && search.ineligible().is_none();
        let candidates: Vec<Candidate> = search.candidates().filter(|_| searches).collect();
        let ours: BTreeMap<_, _> = candidates.iter().map(|one| (self.node(one.node), victims(one))).collect();
        if ours.is_empty() && self.answer.candidates.is_empty() {
            return self.report.count("no victims");
        }
        if self.expect("victims", &ours, &self.answer.candidates)
            && let Some(chosen) = self.answer.chosen.as_ref().filter(|_| ours.len() > 1)
        {
            // Among equals the scheduler picks at random.
            let theirs = candidates.iter().find(|one| self.node(one.node) == *chosen).map(Candidate::harm);
            self.expect("choice of node", &search.best(self.profile).map(|best| best.harm()), &theirs);
        }
    }

    fn node(&self, node: NodeId) -> String {
        self.attempt.cluster().nodes.name(node).to_string()
    }

    fn expect<T: Debug + PartialEq>(&mut self, what: &'static str, ours: &T, theirs: &T) -> bool {
        self.report.count(what);
        if ours != theirs {
            let (name, pod, said) =
                (self.name, &self.attempt.pod().key, self.answer.message.as_deref().unwrap_or_default());
            let text = format!("{name} {pod}: {what}\n  ours:   {ours:?}\n  theirs: {theirs:?}\n  it said: {said}");
            self.report.disagreements.push(text);
        }
        ours == theirs
    }
}

fn victims(candidate: &Candidate) -> Victims {
    let mut victims: Vec<_> = candidate.victims.iter().map(|victim| victim.pod.key.to_string()).collect();
    victims.sort();
    Victims { victims, pdb_violations: candidate.budget_violations }
}
