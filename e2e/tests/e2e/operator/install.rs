//! `cargo install` from a git URL gives a binary that is the operator and the kubectl plugin.

use std::path::Path;
use std::process::Command;
use std::{fs, os};

use anyhow::Result;
use unpend_e2e::{Unpend, run};

use super::scene::{QUICK, Scene, repository};

#[tokio::test(flavor = "multi_thread")]
async fn cargo_install_from_git_gives_the_operator_and_the_plugin() -> Result<()> {
    let root = tempfile::tempdir()?;
    install(root.path()).await?;
    let bin = root.path().join("bin");
    let installed = Unpend::at(bin.join("unpend"));
    for shell in ["bash", "zsh", "fish"] {
        assert!(installed.run(&["completions", shell]).await?.ok()?.contains("lose-zone"), "{shell}");
    }

    let mut scene = Scene::start().await?;
    let _operator = installed.controller(&scene.cluster, &QUICK)?;
    scene.stick("shop", "web").await?;
    scene.converge("the start").await?;

    if !bin.join("kubectl-unpend").exists() {
        os::unix::fs::symlink("unpend", bin.join("kubectl-unpend"))?;
    }
    let script = r#"PATH="$0:$PATH" kubectl unpend deploy/web -n shop -o json"#;
    let output = run(scene.cluster.command("sh", &["-c", script, &bin.to_string_lossy()]).await?).await?;
    assert_eq!(output.json()?["items"][0]["status"]["rootCause"]["reason"], "InsufficientResources");
    assert_eq!(output.code, 1);
    Ok(())
}

/// Commits the working tree to a repository of its own, and installs from that. The same tree gives the same commit,
/// and the build folder is kept, so a second run is quick.
async fn install(root: &Path) -> Result<()> {
    let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join("install");
    let git_dir = kept.join("unpend.git");
    if git_dir.exists() {
        fs::remove_dir_all(&git_dir)?;
    }
    fs::create_dir_all(&git_dir)?;
    for args in [&["init"][..], &["add", "Cargo.toml", "Cargo.lock", "crates", "e2e"], &["commit", "--message=Test"]] {
        let mut git = Command::new("git");
        git.current_dir(repository()).env("GIT_DIR", &git_dir).env("GIT_WORK_TREE", ".").env_remove("GIT_INDEX_FILE");
        for role in ["AUTHOR", "COMMITTER"] {
            git.envs(
                [("NAME", "test"), ("EMAIL", "test@example.com"), ("DATE", "2026-01-01T00:00:00Z")]
                    .map(|(field, value)| (format!("GIT_{role}_{field}"), value)),
            );
        }
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").args(args);
        run(git).await?.ok()?;
    }

    let mut cargo = Command::new("cargo");
    cargo
        .current_dir(root)
        .args(["install", "unpend", "--locked", "--debug", "--git"])
        .arg(format!("file://{}", git_dir.display()));
    cargo.arg("--root").arg(root).arg("--target-dir").arg(kept.join("target"));
    run(cargo).await?.ok().map(drop)
}
