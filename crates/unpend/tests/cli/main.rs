//! The binary, run as a user runs it, on saved input.

#![cfg(test)]

mod capacity;
mod diagnose;
mod snapshot;
mod what_if;

use std::{
    io::Write,
    process::{Command, Stdio},
};

use serde_json::Value;

const CLUSTER: &str = include_str!("fixtures/cluster.yaml");

struct Run {
    code: i32,
    stdout: String,
    stderr: String,
}

impl Run {
    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {}{}", self.stdout, self.stderr))
    }
}

/// It has no way to a real cluster, and takes the words of `args` with `--from -`.
fn command(args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_unpend"));
    command
        .env_clear()
        .env("KUBECONFIG", "/dev/null")
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/fixtures"));
    command.args(args.split_whitespace()).args(["--from", "-"]);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn run(command: &mut Command, input: &str) -> Run {
    let mut child = command.spawn().unwrap();
    // A usage error ends it before it reads.
    child.stdin.take().unwrap().write_all(input.as_bytes()).ok();
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run { code: output.status.code().unwrap(), stdout, stderr }
}

fn unpend(args: &str) -> Run {
    run(&mut command(args), CLUSTER)
}

#[test]
fn a_question_without_an_answer_exits_2_and_names_the_cause() {
    let cases = [
        ("deploy/wev", "there is no Deployment \"wev\" in any namespace"),
        ("deploy/web -n ops", "there is one with `-n shop`"),
        ("-n shpo", "there is no namespace \"shpo\""),
        ("shop/web", "put it after -n"),
        ("node/a1", "neither a pod nor a workload"),
        ("-l app:web", "is none of k=v"),
        ("explain --node c1", "there is no node \"c1\""),
        ("explain -o html", "no HTML form"),
        ("capacity -l pool=none", "no node has the labels"),
        ("--from missing.json", "missing.json: cannot be read"),
        ("--from cluster.yaml capacity", "every --from after the command"),
        ("--scheduler-config missing.yaml", "missing.yaml"),
    ];
    for (args, cause) in cases {
        let Run { code, stdout, stderr } = unpend(args);
        assert!(code == 2 && stdout.is_empty() && stderr.contains(cause), "{args}: {code} {stdout}{stderr}");
    }
}

#[test]
fn a_reader_that_goes_away_is_no_error() {
    for (args, code) in [("diagnose", 1), ("explain -o json", 1), ("capacity -o html", 0), ("snapshot", 0)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ended = run(command(args).stdout(writer), CLUSTER);
        assert_eq!((ended.code, ended.stderr.as_str()), (code, ""), "{args}");
    }
}

#[test]
fn text_from_the_cluster_stays_text_on_terminals_and_pages() {
    let hostile = CLUSTER.replace("zone: za", r#"zone: "\e]0;<script>x""#);
    for args in ["diagnose", "capacity"] {
        let text = run(command(args).env("CLICOLOR_FORCE", "1"), &hostile).stdout;
        assert!(text.contains("\x1b[1m") && text.contains(r"\u{1b}]0;<script>x") && !text.contains("\x1b]"), "{text}");
        let page = run(&mut command(&format!("{args} -o html")), &hostile).stdout;
        assert!(page.contains("&lt;script&gt;x") && !page.contains("<script"), "{page}");
    }
}

#[cfg(unix)]
#[test]
fn as_a_plugin_its_help_speaks_of_kubectl() {
    use std::os::unix::process::CommandExt;
    let help = run(command("explain --help").arg0("/bin/kubectl-unpend"), "").stdout;
    assert!(help.contains("Usage: kubectl unpend explain"), "{help}");
}
