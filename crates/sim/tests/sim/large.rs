//! The short cuts that only a large cluster takes, against the plain answer for each node.

use itertools::Itertools;
use unpend_sim::preemption::Preemption;

use crate::scene::Scene;

const NODES: usize = 150;

/// Nodes in 3 zones and 50 racks, some without either, each with three pods that vary in all that a check reads.
fn scene(new: &str) -> Scene {
    let nodes = (0..NODES).map(|n| {
        let place = if n % 11 == 0 { String::new() } else { format!("zone: z{}, rack: r{}", n % 3, n % 50) };
        let metadata = format!("{{name: n{n}, labels: {{{place}}}}}");
        format!("{{kind: Node, metadata: {metadata}, status: {{allocatable: {{cpu: 4, pods: 110}}}}}}")
    });
    let pods = (0..NODES * 3).map(|n| {
        let (metadata, cpu) = (format!("{{name: p{n}, labels: {{app: a{}}}}}", n * n % 13), 700 + n * 37 % 600);
        let spec = format!("nodeName: n{}, priority: {}, {}", n / 3, n * 7 % 5 / 3, requesting(cpu));
        let status = format!("{{phase: Running, startTime: '2026-01-01T00:{:02}:{:02}Z'}}", n * 17 % 59, n % 60);
        format!("{{kind: Pod, metadata: {metadata}, spec: {{{spec}}}, status: {status}}}")
    });
    let new = format!("{{kind: Pod, metadata: {{name: new, labels: {{app: a1}}}}, spec: {{{new}}}}}");
    let budget = "{kind: PodDisruptionBudget, metadata: {name: b}, spec: {selector: {matchLabels: {app: a3}}}}";
    Scene::new(&nodes.chain(pods).chain([new, budget.into()]).collect_vec())
}

fn requesting(millicores: usize) -> String {
    format!("containers: [{{resources: {{requests: {{cpu: {millicores}m}}}}}}]")
}

#[test]
fn the_sets_of_failing_nodes_are_those_that_fail_one_by_one() {
    for key in ["zone", "rack"] {
        let term = format!("topologyKey: {key}, labelSelector: {{matchLabels: {{app: a1}}}}");
        let spread = format!("topologySpreadConstraints: [{{{term}, maxSkew: 1, whenUnsatisfiable: DoNotSchedule}}]");
        let apart =
            format!("affinity: {{podAntiAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: [{{{term}}}]}}}}");
        for rule in [spread, apart] {
            let scene = scene(&format!("{}, {rule}", requesting(900)));
            let (attempt, all) = (scene.attempt(), scene.cluster.nodes.all());
            let failures = attempt.failures();
            assert!(failures.by_check.len() > 1 && !failures.feasible.is_empty(), "{rule}");
            assert_eq!(failures.feasible, all.filter(|node| attempt.fits(node)), "{rule}");
        }
    }
}

#[test]
fn passing_over_nodes_never_loses_the_gentlest_preemption() {
    for cpu in [2000, 2600, 3300, 4000] {
        let mut scene = scene(&format!("priority: 9, {}", requesting(cpu)));
        scene.profile.min_candidates = NODES;
        let attempt = scene.attempt();
        let search = Preemption::new(&attempt);
        let gentlest = search.candidates().min_by_key(|candidate| candidate.harm()).expect("evictions would help");
        assert_eq!(search.best(&scene.profile).map(|best| best.node), Some(gentlest.node), "{cpu}m");
    }
}
