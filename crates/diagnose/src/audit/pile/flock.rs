//! The pods that ought to be apart: a workload's replicas, or one-off pods that look alike.

use std::{collections::BTreeMap, sync::Arc};

use itertools::Itertools;
use unpend_model::{Kind, Labels, Pod, Sym, Workload};

use crate::{audit::running::Running, outage::belongs_to_its_node, target::is_generated};

/// Fewer one-off pods than this are no pattern.
const FEWEST_ALIKE: usize = 4;

pub struct Flock<'a> {
    /// What the finding is filed under.
    pub first: &'a Running,
    /// The controller whose replicas they are, if they have a lasting one.
    pub workload: Option<&'a Arc<Workload>>,
    pub pods: Vec<Arc<Pod>>,
    /// A plural noun phrase.
    pub name: String,
    /// What one-off pods have in common.
    pub likeness: Likeness,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Likeness {
    Labels(Labels),
    /// The start of their names, as `generateName` gives it.
    Stem(Sym),
}

impl<'a> Flock<'a> {
    pub fn all(running: &'a [Running]) -> Vec<Self> {
        let spreadable = running.iter().filter(|it| !belongs_to_its_node(&it.pods[0]));
        let spreadable = spreadable.filter(|it| it.maker.as_ref().is_none_or(|maker| maker.template.node.is_none()));
        let (lasting, loose): (Vec<_>, Vec<_>) =
            spreadable.partition(|it| it.maker.as_ref().is_some_and(|maker| maker.kind != Kind::Job));
        let replicas = lasting.into_iter().filter(|it| it.pods.len() > 1).map(|first| Self {
            first,
            workload: first.maker.as_ref(),
            pods: first.pods.clone(),
            name: "replicas".into(),
            likeness: Likeness::Labels(Labels::default()),
        });
        replicas.chain(loose.chunk_by(|a, b| a.namespace() == b.namespace()).flat_map(Self::alike)).collect()
    }

    /// Labels that only a few pods share, such as a build's number, do not tell kinds apart.
    fn alike(in_one_namespace: &[&'a Running]) -> Vec<Self> {
        let each = || in_one_namespace.iter().flat_map(|running| running.pods.iter().map(move |pod| (*running, pod)));
        let carriers = each().flat_map(|(_, pod)| pod.labels.iter()).counts();
        let likeness = |pod: &Pod| {
            let common = pod.labels.iter().filter(|label| carriers[label] >= FEWEST_ALIKE && !is_generated(label.0));
            let common: Labels = common.map(|(key, value)| (key.clone(), value.clone())).collect();
            let maker = pod.owner.as_ref().map_or(&pod.key.name, |owner| &owner.name);
            let stem = || maker.rsplit_once('-').map_or(maker.as_str(), |(stem, _)| stem).into();
            if common.is_empty() { Likeness::Stem(stem()) } else { Likeness::Labels(common) }
        };
        let groups =
            each().into_group_map_by(|(_, pod)| likeness(pod)).into_iter().filter(|(_, all)| all.len() >= FEWEST_ALIKE);
        let flocks = groups.map(|(likeness, members)| {
            let name = match &likeness {
                Likeness::Labels(labels) => format!("pods labelled {labels}"),
                Likeness::Stem(stem) => format!("pods named {stem}-*"),
            };
            let pods = members.iter().map(|(_, pod)| Arc::clone(pod)).collect_vec();
            (pods[0].key.clone(), Self { first: members[0].0, workload: None, pods, name, likeness })
        });
        BTreeMap::from_iter(flocks).into_values().collect()
    }
}
