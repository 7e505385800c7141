//! Each form of saved input, and each way in which it breaks.

use std::{fs, io::Write};

use serde_json::{Value, json};
use unpend_model::Key;

use super::*;

fn node() -> Value {
    json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n1"}, "status": {"allocatable": {"cpu": "4"}}})
}

fn pod(name: &str) -> Value {
    let container = json!({"env": [{"name": "KEY", "value": "s3cret"}], "resources": {"requests": {"cpu": "500m"}}});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": "shop"},
        "spec": {"nodeName": "n1", "containers": [container]}})
}

fn list(items: &[Value]) -> Value {
    json!({"apiVersion": "v1", "kind": "List", "items": items})
}

fn typed_list(kind: &str, mut items: Vec<Value>) -> Value {
    for item in items.iter_mut().filter_map(Value::as_object_mut) {
        item.retain(|key, _| key != "kind" && key != "apiVersion");
    }
    json!({"apiVersion": "v1", "items": items, "kind": format!("{kind}List")})
}

fn yaml(value: &Value) -> String {
    serde_saphyr::to_string(value).unwrap()
}

fn requested_cpu(cluster: &Cluster) -> i64 {
    cluster.nodes.host(cluster.nodes.id(&"n1".into()).unwrap()).requested.cpu
}

fn error(text: &str) -> String {
    cluster_from_text(text).err().unwrap().to_string()
}

fn read_paths(paths: &[PathBuf]) -> Result<Cluster, ReadError> {
    read_cluster(paths, &|_| (), &mut |_| ())
}

#[test]
fn every_arrangement_gives_the_same_cluster() {
    let (node, pod) = (node(), pod("web"));
    let other = json!({"apiVersion": "example.com/v1", "kind": "Node", "metadata": {"name": "x"}, "spec": 1});
    let all = list(&[node.clone(), other, pod.clone()]);
    let (nodes, pods) = (typed_list("Node", vec![node.clone()]), typed_list("Pod", vec![pod.clone()]));
    let forms = [
        all.to_string(),
        format!("{all:#}").replace('\n', "\r\n"),
        format!("{node}\n{pod}"),
        format!("[{node}, {}]", list(std::slice::from_ref(&pod))),
        format!("{nodes}{pods}"),
        json!({"items": [node, pod]}).to_string(),
        list(&[nodes.clone(), pods.clone()]).to_string(),
        yaml(&all),
        format!("```yaml\n{}```\n", yaml(&all)),
        format!("\u{feff}{}", yaml(&all).replace('\n', "\r\n")),
        format!("# Source: chart\n---\n{}--- # next\n\n---\n{}...\n", yaml(&node), yaml(&pod)),
        format!("{}{}", yaml(&nodes), yaml(&pods)),
        format!("--- {node}\n---\n{pod}"),
        format!("{{kind: List, items: [{node}, {pod}]}}"),
    ];
    for text in forms {
        let cluster = cluster_from_text(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
        assert_eq!((cluster.nodes.all().len(), requested_cpu(&cluster)), (1, 500), "{text}");
        assert!(cluster.coverage.assumed_complete && cluster.coverage.gaps.is_empty(), "{text}");
    }
}

#[test]
fn yaml_is_read_as_kubectl_reads_it() {
    let text = "items:
- {kind: Node, metadata: {name: n1, labels: &shared {hash: 5e4567, tier: a, tier: b}}, spec: {unschedulable: yes}}
- {kind: Node, metadata: {name: n2, labels: {<<: *shared, y: extra}}}";
    let cluster = cluster_from_text(text).unwrap();
    let node = |name: &str| cluster.nodes.node(cluster.nodes.id(&name.into()).unwrap());
    assert!(node("n1").cordoned);
    assert_eq!(node("n1").labels.value("tier").unwrap(), "b");
    assert_eq!(node("n2").labels.value("y").unwrap(), "extra");
    assert_eq!(node("n2").labels.value("hash").unwrap(), node("n1").labels.value("hash").unwrap());
}

#[test]
fn an_unquoted_hash_that_looks_like_a_huge_number_keeps_its_text() {
    for labels in ["\n    a: 5e4567\r\n    b: 12e3456 # a note", " {a: 5e4567, b: 12e3456}"] {
        let cluster = cluster_from_text(&format!("kind: Node\nmetadata:\n  name: n1\n  labels:{labels}\n")).unwrap();
        assert_eq!(cluster.nodes.node(cluster.nodes.order()[0]).labels.to_string(), "a=5e4567,b=12e3456");
    }
}

#[test]
fn a_volume_source_of_the_wrong_type_is_an_error() {
    let volume = json!({"kind": "PersistentVolume", "metadata": {"name": "v"}, "spec": {"csi": {"volumeHandle": 5}}});
    assert!(error(&volume.to_string()).contains("PersistentVolume v"));
}

#[test]
fn a_list_longer_than_the_window_loses_nothing_and_keeps_its_place() {
    let mut items = Vec::from_iter((0..3000).map(|n| pod(&format!("web-{n}"))));
    items.iter_mut().for_each(|pod| pod["metadata"]["annotations"] = json!({"note": "é".repeat(300)}));
    items.push(node());
    let text = format!("{:#}", list(&items));
    assert_eq!(requested_cpu(&cluster_from_text(&text).unwrap()), 1_500_000);
    let line = text.lines().position(|line| line.contains(r#""cpu": "4""#)).unwrap() + 1;
    assert!(error(&text.replace(r#""cpu": "4""#, r#""cpu" "4""#)).starts_with(&format!("the text, line {line},")));
}

#[test]
fn a_folder_may_mix_gzip_utf_16_and_files_that_are_not_objects() {
    let folder = tempfile::tempdir().unwrap();
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(node().to_string().as_bytes()).unwrap();
    fs::write(folder.path().join("nodes.json.gz"), packed.finish().unwrap()).unwrap();
    fs::create_dir(folder.path().join("shop")).unwrap();
    let wide = format!("\u{feff}{}", yaml(&pod("web"))).encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    fs::write(folder.path().join("shop/pods.yaml"), wide).unwrap();
    fs::write(folder.path().join("shop/logs.txt"), "{ broken").unwrap();
    fs::write(folder.path().join("values.yaml"), "replicas: 2").unwrap();
    assert_eq!(requested_cpu(&read_paths(&[folder.path().into()]).unwrap()), 500);

    let beside = read_paths(&[folder.path().into(), folder.path().join("values.yaml")]);
    assert!(beside.err().unwrap().to_string().contains("values.yaml: it holds no Kubernetes object"));
}

#[test]
fn a_cluster_info_dump_is_read_past_its_logs_and_is_partial_unless_it_has_every_namespace() {
    let dump = |namespaces: usize, print: fn(&Value) -> String| {
        let mut text = print(&typed_list("Node", vec![node()]));
        for namespace in 0..namespaces {
            text.extend(["Event", "ReplicationController", "Service"].map(|kind| print(&typed_list(kind, vec![]))));
            text += &print(&typed_list("Pod", Vec::from_iter((namespace == 0).then(|| pod("web")))));
            text += "==== START logs for container c of pod shop/web ====\n---\n{\"kind\": [\n";
            text += "no newline==== END logs for container c of pod shop/web ====\n";
        }
        cluster_from_text(&text).unwrap()
    };
    for print in [|list: &Value| format!("{list:#}\n"), |list: &Value| format!("---\n{}", yaml(list))] {
        let partial = dump(2, print);
        assert_eq!(requested_cpu(&partial), 500);
        assert!(partial.coverage.gaps.first().unwrap().contains("--all-namespaces"));
        assert!(dump(4, print).coverage.gaps.is_empty());
    }
}

#[test]
fn kinds_that_the_input_points_to_but_lacks_are_unread() {
    let unread = |items: &[Value]| {
        Vec::from_iter(cluster_from_text(&list(items).to_string()).unwrap().coverage.unread.keys().copied())
    };
    let mut user = pod("web");
    user["spec"]["volumes"] = json!([{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]);
    assert_eq!(unread(&[user.clone()]), [Kind::Node, Kind::PersistentVolumeClaim]);
    let message = "persistentvolumeclaim \"data\" not found";
    user["status"] = json!({"conditions": [{"type": "PodScheduled", "status": "False", "message": message}]});
    assert_eq!(unread(&[node(), user]), []);
    let claim =
        json!({"kind": "PersistentVolumeClaim", "metadata": {"name": "a"}, "spec": {"storageClassName": "ssd"}});
    assert_eq!(unread(&[node(), claim]), [Kind::StorageClass]);
    let budget = json!({"apiVersion": "policy/v2", "kind": "PodDisruptionBudget", "spec": 1});
    assert_eq!(unread(&[node(), budget]), [Kind::PodDisruptionBudget]);
}

#[test]
fn broken_input_gets_its_place_and_cause_and_no_secret() {
    let whole = format!("{:#}", list(&[node(), pod("web")]));
    let in_yaml = format!("{}---\n{}", yaml(&node()), yaml(&pod("web")));
    let cases = [
        (whole[..whole.find("s3cret").unwrap() + 7].into(), "cut short"),
        (whole.replace("\"s3cret\"", "s3cret"), "not valid JSON: expected value"),
        (whole.replace("500m", "1GB"), "Pod shop/web: cpu: \"1GB\" is not a quantity"),
        (whole.replace("\"containers\": [", "\"containers\": [\"s3cret\","), "Pod web: spec.containers[0]: found text"),
        (in_yaml.replace("s3cret", "\"s3cret"), "not valid YAML"),
        (in_yaml.replace("s3cret", "*s3cret"), "not valid YAML"),
        (in_yaml.replace("s3cret", "s3cret: x: y"), "not valid YAML"),
        (in_yaml.replace("nodeName: n1", "nodeName: 7"), "line 9: Pod web: spec.nodeName"),
        (in_yaml.replace("kind: Pod\n", ""), "line 9: this object has no kind"),
        ("error s3cret".into(), "no Kubernetes object"),
        (String::new(), "no Kubernetes object"),
        (list(&[]).to_string(), "no node, pod or workload"),
        ("[".repeat(100_000), "deeper than the limit"),
        (format!("a: {}{}", "[".repeat(100), "]".repeat(100)), "deeper than the limit"),
        (format!("{{\"a\": \"{}", "x".repeat(LARGEST_OBJECT + 9)), "larger than the limit"),
        (format!("unpend.dev/snapshotFormat: 1\nitems:\n- {}", node()), "cut short"),
        (r#"{"unpend.dev/snapshotFormat": 2, "items": [1]}"#.into(), "only a newer unpend"),
    ];
    for (text, cause) in cases {
        let error = error(&text);
        assert!(error.contains(cause) && !error.contains("s3cret"), "{error} lacks {cause}");
    }
}

#[test]
fn aliases_cannot_blow_up() {
    let levels = (1..12).map(|n| format!("a{n}: &a{n} [{}]\n", vec![format!("*a{}", n - 1); 9].join(",")));
    assert!(error(&format!("a0: &a0 x\n{}", String::from_iter(levels))).contains("not valid YAML"));
}

#[test]
fn a_snapshot_keeps_the_coverage_and_no_environment() {
    let mut coverage = unpend_model::Coverage { version: Version::parse("v1.32.4"), ..Default::default() };
    coverage.unread.insert(Kind::StorageClass, "we may not list them".into());
    let mut bytes = Vec::new();
    let mut writer = SnapshotWriter::json(&mut bytes);
    let mut crashing = pod("web");
    let waiting = json!({"reason": "RunContainerError", "message": "exec: \"s3cret\": not found"});
    crashing["status"] = json!({"phase": "Running", "containerStatuses": [{"state": {"waiting": waiting}}]});
    let original = list(&[node(), crashing]).to_string();
    let original = assemble(&[Input::Text(&original)], &|_| (), &mut |wire| writer.add(wire)).unwrap();
    writer.finish(&coverage).unwrap();
    let text = String::from_utf8(bytes).unwrap();
    assert!(!text.contains("s3cret"));
    let copy = cluster_from_text(&text).unwrap();
    assert_eq!(*copy.coverage, coverage);
    assert_eq!(copy.pods.get(&Key::new("shop", "web")), original.pods.get(&Key::new("shop", "web")));

    let older = cluster_from_text(&text.replace("\"LimitRange\",", "")).unwrap();
    assert!(older.coverage.unread.contains_key(&Kind::LimitRange));
}

#[test]
fn manifests_get_a_namespace_and_a_name() {
    let text = "{kind: Job, metadata: {generateName: run-}}\n---\nkind: ConfigMap\n---\n{kind: Pod, metadata: {name: p, namespace: own}}";
    let objects = manifests_from_text(text, "shop").unwrap();
    assert_eq!(Vec::from_iter(objects.iter().map(|object| object.key().to_string())), ["shop/run-00000", "own/p"]);
    let removed = manifests_from_text("{apiVersion: extensions/v1beta1, kind: Deployment}", "shop");
    assert!(removed.unwrap_err().to_string().contains("we read only apps/v1"));
}
