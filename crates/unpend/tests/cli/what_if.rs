//! `check` and `audit`: their exit statuses and their forms.

use crate::{CLUSTER, command, run, unpend};

const DESCRIBED: &str = "Name: n1\nAllocatable:\n  cpu: 4\n  memory: 16Gi\n  pods: 110\nNon-terminated Pods: (2 in total)\n\
                         Allocated resources:\n  cpu 1 (25%) 0 (0%)\n  memory 1Gi (6%) 0 (0%)\n";

#[test]
fn check_reports_only_what_the_manifest_causes_in_the_namespace_that_it_goes_to() {
    let harmless = unpend("check -f small.yaml -o json");
    assert_eq!((harmless.code, harmless.json()["items"].as_array().map(Vec::len)), (0, Some(0)));
    let stuck = unpend("check -n ops -f large.yaml -o json");
    let items = &stuck.json()["items"];
    assert_eq!((stuck.code, items.as_array().map(Vec::len)), (1, Some(1)));
    assert_eq!([&items[0]["metadata"]["namespace"], &items[0]["metadata"]["name"]], ["ops", "deployment-api"]);
}

#[test]
fn a_check_that_cannot_be_played_exits_2_and_names_the_cause() {
    let cases = [
        ("check", "--filename"),
        ("check --drain c1", "The nodes are a1, a2 and b1"),
        ("check --lose-zone zc", "The zones are za and zb"),
        ("check -f missing.yaml", "missing.yaml: cannot be read"),
        ("check -f -", "cannot both read standard input"),
    ];
    for (args, cause) in cases {
        let ended = unpend(args);
        assert!(ended.code == 2 && ended.stdout.is_empty() && ended.stderr.contains(cause), "{args}: {}", ended.stderr);
    }
}

#[test]
fn a_warning_fails_only_a_strict_check() {
    let bare = "- {apiVersion: v1, kind: Pod, metadata: {namespace: ops, name: once}, spec: {nodeName: b1}}\n";
    for (args, code) in [("check --drain b1 -o json", 0), ("check --drain b1 -o json --strict", 1)] {
        let ended = run(&mut command(args), &format!("{CLUSTER}{bare}"));
        assert_eq!(ended.code, code, "{}", ended.stderr);
        assert!(ended.json()["warnings"][0].as_str().is_some_and(|warning| warning.contains("ops/once")));
    }
}

#[test]
fn described_nodes_can_fail_a_check_but_never_pass_one() {
    assert_eq!(run(&mut command("check -f large.yaml"), DESCRIBED).code, 1);
    for args in ["check -f small.yaml", "audit"] {
        let unsure = run(&mut command(args), DESCRIBED);
        assert!(unsure.code == 2 && unsure.stdout.contains("kubectl get pods -A"), "{}", unsure.stdout);
    }
}

#[test]
fn audit_answers_in_each_form_and_keeps_to_its_namespace() {
    let found = unpend("audit -o json");
    let finding = &found.json()["findings"][0];
    assert_eq!((found.code, &finding["type"]), (1, &"ZoneLossStrands".into()));
    assert_eq!(finding["workload"], serde_json::json!({"kind": "Cache", "namespace": "ops", "name": "cache"}));
    assert_eq!(finding["remedies"][0]["verified"], true);
    for form in ["text", "yaml", "html"] {
        assert!(unpend(&format!("audit -o {form}")).stdout.contains("If zone za were lost"), "{form}");
    }
    let elsewhere = unpend("audit -n shop -o json");
    assert_eq!((elsewhere.code, &elsewhere.json()["findings"]), (0, &serde_json::json!([])));
    let hostile = run(&mut command("audit -o html"), &CLUSTER.replace("zone: za", "zone: <script>"));
    assert!(hostile.stdout.contains("&lt;script&gt;") && !hostile.stdout.contains("<script>"));
}
