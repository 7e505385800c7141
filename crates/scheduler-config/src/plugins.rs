//! Works out which plugins run at each extension point, and in what order.

use serde::Deserialize;
use unpend_sim::{Addition, Plugin, Profile, score::Scorer};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Points {
    multi_point: Changes,
    pre_enqueue: Changes,
    queue_sort: Changes,
    pre_filter: Changes,
    filter: Changes,
    post_filter: Changes,
    pre_score: Changes,
    score: Changes,
    reserve: Changes,
    permit: Changes,
    pre_bind: Changes,
    bind: Changes,
    post_bind: Changes,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Changes {
    enabled: Vec<Entry>,
    disabled: Vec<Entry>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    name: String,
    #[serde(default)]
    weight: u16,
}

const GATES: &str = "SchedulingGates";
const PREEMPTION: &str = "DefaultPreemption";
/// Default plugins that have no say about a pod without a node. The last four left with the in-tree disks.
const WITHOUT_EFFECT: [&str; 7] =
    ["PrioritySort", "NodeName", "DefaultBinder", "EBSLimits", "GCEPDLimits", "AzureDiskLimits", "CinderLimits"];

impl Points {
    pub fn apply(&self, profile: &mut Profile) {
        let everywhere = self.everywhere();
        let filters = |point: &Changes| -> Vec<Plugin> {
            let named = |entry: &Entry| Plugin::ALL.into_iter().find(|plugin| plugin.name() == entry.name);
            point.over(&everywhere).filter_map(named).collect()
        };
        let runs = |point: &Changes, name: &str| point.over(&everywhere).any(|entry| entry.name == name);
        profile.pre_filters = filters(&self.pre_filter);
        profile.filters = filters(&self.filter);
        profile.preempts = runs(&self.post_filter, PREEMPTION);
        let scorers = self.score.over(&everywhere).filter_map(|entry| {
            Some((Scorer::ALL.into_iter().find(|scorer| scorer.name() == entry.name)?, entry.weight.max(1).into()))
        });
        profile.scoring.weights = scorers.collect();

        let mut doubts = Vec::new();
        let points = [
            &self.multi_point,
            &self.pre_enqueue,
            &self.queue_sort,
            &self.pre_filter,
            &self.filter,
            &self.post_filter,
            &self.pre_score,
            &self.score,
            &self.reserve,
            &self.permit,
            &self.pre_bind,
            &self.bind,
        ];
        for Entry { name, .. } in points.into_iter().flat_map(|point| &point.enabled) {
            if !defaults().any(|known| known.name == *name) {
                doubts.push(format!("the scheduler plugin {name}"));
            }
        }
        let unprepared = profile.filters.iter().filter(|plugin| {
            !profile.pre_filters.contains(plugin)
                && !matches!(plugin, Plugin::NodeUnschedulable | Plugin::TaintToleration)
        });
        doubts.extend(unprepared.map(|plugin| format!("the {} filter without its preFilter", plugin.name())));
        for (scorer, _) in &profile.scoring.weights {
            if *scorer != Scorer::ImageLocality && !runs(&self.pre_score, scorer.name()) {
                doubts.push(format!("the {} score without its preScore", scorer.name()));
            }
        }
        if !runs(&self.pre_enqueue, GATES) {
            doubts.push("a scheduler that ignores scheduling gates".into());
        }
        profile.additions.extend(doubts.into_iter().map(|what| Addition { what, only_for: Vec::new() }));
    }

    /// `multiPoint` over the defaults. Naming a default again keeps its place, but not its weight.
    fn everywhere(&self) -> Vec<Entry> {
        let mut entries: Vec<Entry> = defaults().filter(|entry| !self.multi_point.disables(&entry.name)).collect();
        for entry in &self.multi_point.enabled {
            match entries.iter_mut().find(|known| known.name == entry.name) {
                Some(known) => *known = entry.clone(),
                None => entries.push(entry.clone()),
            }
        }
        entries
    }
}

impl Changes {
    fn disables(&self, name: &str) -> bool {
        self.disabled.iter().any(|entry| entry.name == name || entry.name == "*")
    }

    /// First what the point names again, then the rest of `everywhere`, then what only the point names.
    fn over<'a>(&'a self, everywhere: &'a [Entry]) -> impl Iterator<Item = &'a Entry> {
        let inherited = || everywhere.iter().filter(|entry| !self.disables(&entry.name));
        let (again, only_here): (Vec<_>, Vec<_>) =
            self.enabled.iter().partition(|entry| inherited().any(|known| known.name == entry.name));
        let rest = inherited().filter(|known| self.enabled.iter().all(|entry| entry.name != known.name));
        again.into_iter().chain(rest).chain(only_here)
    }
}

/// Filters first, in the order in which they run.
fn defaults() -> impl Iterator<Item = Entry> {
    let filters = Plugin::ALL.map(Plugin::name);
    let only_scoring = Scorer::ALL.map(Scorer::name).into_iter().filter(move |name| !filters.contains(name));
    filters.into_iter().chain(only_scoring).chain([GATES, PREEMPTION]).chain(WITHOUT_EFFECT).map(|name| {
        let scorer = Scorer::ALL.into_iter().find(|scorer| scorer.name() == name);
        Entry { name: name.into(), weight: scorer.map_or(0, |scorer| scorer.default_weight() as u16) }
    })
}
