//! The indexes against plain scans, through any sequence of changes.

use proptest::{prelude::*, test_runner::RngSeed};
use unpend_model::{Cluster, Container, Key, Kind, Labels, Node, Phase, Pod, PodSpec, Quantity, Resource};

#[derive(Clone, Debug)]
enum Change {
    Node { name: u8, zone: Option<u8> },
    Pod { name: u8, node: u8, app: u8, cpu: i64, finished: bool },
    RemoveNode(u8),
    RemovePod(u8),
}

fn change() -> impl Strategy<Value = Change> {
    prop_oneof![
        (0..6_u8, proptest::option::of(0..3_u8)).prop_map(|(name, zone)| Change::Node { name, zone }),
        (0..12_u8, 0..6_u8, 0..3_u8, 0..900_i64, proptest::bool::weighted(0.1))
            .prop_map(|(name, node, app, cpu, finished)| Change::Pod { name, node, app, cpu, finished }),
        (0..6_u8).prop_map(Change::RemoveNode),
        (0..12_u8).prop_map(Change::RemovePod),
    ]
}

fn label(key: &str, value: u8) -> Labels {
    Labels::default().with(key, value.to_string())
}

fn apply(cluster: &mut Cluster, change: &Change) {
    match *change {
        Change::Node { name, zone } => {
            let labels = zone.map(|zone| label(Node::ZONE, zone)).unwrap_or_default();
            cluster.put_node(Node { key: Key::global(format!("n{name}")), labels, ..Node::default() })
        }
        Change::Pod { name, node, app, cpu, finished } => {
            let phase = if finished { Phase::Finished } else { Phase::Running };
            let (key, node) = (Key::new("shop", format!("p{name}")), Some(format!("n{node}").into()));
            let mut pod = Pod { key, labels: label("app", app), node, phase, ..Pod::default() };
            let requests = [(Resource::Cpu, Quantity::from_milli(cpu))].into_iter().collect();
            pod.set_spec(PodSpec {
                containers: vec![Container { requests, ..Container::default() }].into(),
                ..PodSpec::default()
            });
            cluster.put_pod(pod)
        }
        Change::RemoveNode(name) => cluster.remove(Kind::Node, &Key::global(format!("n{name}"))),
        Change::RemovePod(name) => cluster.remove(Kind::Pod, &Key::new("shop", format!("p{name}"))),
    };
}

fn assert_indexes_match_scans(cluster: &Cluster) {
    let nodes = &cluster.nodes;
    let placed = || cluster.pods.unordered().filter(|pod| pod.phase != Phase::Finished);
    assert!(nodes.order().iter().map(|node| nodes.name(*node)).is_sorted());
    assert_eq!(nodes.order().len(), nodes.all().len());
    for node in nodes.all().iter() {
        let own = placed().filter(|pod| pod.node.as_ref() == Some(nodes.name(node)));
        assert_eq!(nodes.host(node).requested.cpu, own.map(|pod| pod.footprint.requests.cpu).sum::<i64>());
        assert_eq!(nodes.free(node, &Resource::Cpu), -nodes.host(node).requested.cpu);
        assert_eq!(nodes.weakest(node).is_some(), !nodes.host(node).residents.is_empty());
    }
    let is_busy = |free| free < -500;
    assert_eq!(
        nodes.select_by_free(nodes.all(), &Resource::Cpu, is_busy),
        nodes.all().filter(|node| is_busy(nodes.host(node).free(&Resource::Cpu)))
    );
    for (zone, members) in nodes.zones().split(nodes.all()) {
        assert_eq!(members, nodes.all().filter(|node| nodes.node(node).zone() == zone));
    }
    for value in 0..3 {
        let (zone, app) = (label(Node::ZONE, value), label("app", value));
        assert_eq!(nodes.with_labels(&zone), nodes.all().filter(|node| nodes.node(node).labels == zone));
        let groups = cluster.groups_matching(None, &app.clone().into());
        assert_eq!(
            groups.iter().map(|(_, group)| group.members().len()).sum::<usize>(),
            placed().filter(|pod| pod.labels == app).count()
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 100, ..ProptestConfig::default() })]

    #[test]
    fn every_clone_keeps_the_state_that_it_was_taken_in(changes in proptest::collection::vec(change(), 0..80)) {
        let mut cluster = Cluster::default();
        let mut snapshots = Vec::new();
        for change in &changes {
            apply(&mut cluster, change);
            snapshots.push((cluster.clone(), cluster.pods.len(), cluster.nodes.all().len()));
        }
        for (snapshot, pods, nodes) in &snapshots {
            prop_assert_eq!((snapshot.pods.len(), snapshot.nodes.all().len()), (*pods, *nodes));
            assert_indexes_match_scans(snapshot);
        }
    }
}

#[test]
fn replaced_pods_leave_nothing_behind() {
    let mut cluster = Cluster::default();
    for round in 0..200 {
        apply(&mut cluster, &Change::Pod { name: 0, node: round, app: round, cpu: 1, finished: false });
    }
    assert!(cluster.group_bound() <= 2 && cluster.nodes.bound() <= 2);
}

#[test]
fn a_costly_search_follows_the_groups_that_come_and_go() {
    let mut cluster = Cluster::default();
    let put = |cluster: &mut Cluster, name: u8, app: u8| {
        let labels = label("app", app).merged(&label("index", name));
        cluster.put_pod(Pod {
            key: Key::new("shop", format!("p{name}")),
            labels,
            node: Some("n".into()),
            ..Pod::default()
        });
    };
    let count = |cluster: &Cluster| cluster.groups_matching(Some(&"shop".into()), &label("app", 1).into()).len();
    (0..200).for_each(|name| put(&mut cluster, name, 1));
    let before = cluster.clone();
    apply(&mut cluster, &Change::RemovePod(0));
    assert_eq!((count(&cluster), count(&before)), (199, 200));
    put(&mut cluster, 0, 2);
    assert_eq!(count(&cluster), 199);
    put(&mut cluster, 200, 1);
    put(&mut cluster, 201, 1);
    assert_eq!((count(&cluster), count(&before)), (201, 200));
}
