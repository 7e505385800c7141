//! Child processes that never outlive the test that started them.

use std::{
    fs::{self, File},
    net::{Ipv4Addr, TcpListener},
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Child, Command, ExitStatus, Stdio},
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};

use crate::until;

/// A running program whose output goes to a file. Dropping it is `kill -9`.
pub struct Process {
    name: String,
    child: Child,
    log: PathBuf,
}

impl Process {
    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Everything that it has printed so far, on either stream.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap_or_default()).into_owned()
    }

    /// Sends a signal by its name, such as `TERM` or `STOP`.
    pub fn signal(&self, name: &str) -> Result<()> {
        let status = Command::new("sh").args(["-c", r#"kill -s "$0" "$1""#, name, &self.pid().to_string()]).status()?;
        ensure!(status.success(), "cannot send {name} to {}", self.name);
        Ok(())
    }

    /// Waits for it to end by itself.
    pub async fn exit(&mut self) -> Result<ExitStatus> {
        until(&format!("{} to exit", self.name), async || self.child.try_wait()?.context("it still runs")).await
    }

    /// How it ended, if it has.
    pub fn ended(&mut self) -> Result<Option<ExitStatus>> {
        Ok(self.child.try_wait()?)
    }

    /// Fails, with the end of its log, if it has ended.
    pub fn ensure_running(&mut self) -> Result<()> {
        match self.child.try_wait()? {
            Some(status) => bail!("{} ended with {status}:\n{}", self.name, self.log_tail()),
            None => Ok(()),
        }
    }

    /// Polls `ready` for up to `limit`, but gives up at once if the program ends.
    pub async fn until_ready(&mut self, limit: Duration, mut ready: impl AsyncFnMut() -> Result<()>) -> Result<()> {
        let what = format!("{} to be ready", self.name);
        let outcome = crate::until_within(limit, &what, async || match self.ensure_running() {
            Ok(()) => ready().await.map(Ok),
            ended => Ok(ended),
        })
        .await;
        outcome.with_context(|| self.log_tail())?
    }

    /// The most memory that it has had resident, in bytes.
    pub fn peak_memory(&self) -> Result<u64> {
        self.memory("VmHWM:")
    }

    /// The memory that it has resident now, in bytes.
    pub fn resident_memory(&self) -> Result<u64> {
        self.memory("VmRSS:")
    }

    /// User and system time so far.
    pub fn cpu_time(&self) -> Result<Duration> {
        // Linux reports these in hundredths of a second whatever its real tick.
        const TICK: Duration = Duration::from_millis(10);
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.pid()))?;
        let after_name = stat.rsplit(')').next().unwrap_or_default();
        let ticks: Result<u32, _> = after_name.split_whitespace().skip(11).take(2).map(str::parse::<u32>).sum();
        Ok(TICK * ticks?)
    }

    fn memory(&self, field: &str) -> Result<u64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.pid()))?;
        let line = status.lines().find_map(|line| line.strip_prefix(field));
        let kib = line.with_context(|| format!("{} has ended", self.name))?.trim_end_matches("kB").trim();
        Ok(kib.parse::<u64>()? * 1024)
    }

    pub fn log_tail(&self) -> String {
        let log = self.log();
        let lines: Vec<_> = log.lines().collect();
        lines[lines.len().saturating_sub(20)..].join("\n")
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// A temporary folder and a process group, both removed however this process ends.
///
/// Destructors do not run on Ctrl-C or `kill -9`, but the kernel always closes our end of a pipe. A shell that leads
/// the group waits for that, and then clears up.
pub struct Scratch {
    dir: PathBuf,
    janitor: Child,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        let dir = tempfile::Builder::new().prefix("unpend-lab-").tempdir()?;
        let janitor = Command::new("sh")
            .args(["-c", r#"trap '' HUP; read -r _; rm -rf -- "$0"; kill -s KILL 0"#])
            .arg(dir.path())
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .context("cannot start sh")?;
        Ok(Self { dir: dir.keep(), janitor })
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub(crate) fn log_path(&self, name: &str) -> PathBuf {
        self.dir.join(format!("{name}.log"))
    }

    pub(crate) fn adopt(&self, command: &mut Command) {
        command.process_group(self.janitor.id().cast_signed());
    }

    pub fn spawn(&self, name: &str, mut command: Command) -> Result<Process> {
        let log = self.log_path(name);
        let file = File::create(&log)?;
        self.adopt(&mut command);
        let child = command.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file).spawn();
        Ok(Process { child: child.with_context(|| format!("cannot start {name}"))?, name: name.to_owned(), log })
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // `wait` closes the pipe first.
        let _ = self.janitor.wait();
    }
}

/// What a finished command printed.
#[derive(Debug)]
pub struct Output {
    /// The exit status, or -1 if a signal ended it.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
    command: String,
}

impl Output {
    /// The standard output of a command that must have succeeded.
    pub fn ok(self) -> Result<String> {
        ensure!(self.code == 0, "{} exited with {}:\n{}{}", self.command, self.code, self.stdout, self.stderr);
        Ok(self.stdout)
    }

    /// The standard output as JSON, whatever the exit status.
    pub fn json(&self) -> Result<serde_json::Value> {
        serde_json::from_str(&self.stdout).with_context(|| {
            format!("{} exited with {} and printed no JSON:\n{}", self.command, self.code, self.stderr)
        })
    }
}

/// Runs a command to its end without blocking the runtime.
pub async fn run(mut command: Command) -> Result<Output> {
    let words: Vec<_> = [command.get_program()].into_iter().chain(command.get_args()).collect();
    let text = words.join(" ".as_ref()).to_string_lossy().into_owned();
    let output = tokio::task::spawn_blocking(move || command.output()).await?;
    let output = output.with_context(|| format!("cannot run {text}"))?;
    Ok(Output {
        code: output.status.code().unwrap_or(-1),
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        command: text,
    })
}

/// A loopback port that nothing listens on.
///
/// It lies below the range that the kernel hands to clients, so it stays free while a server restarts.
pub fn free_port() -> Result<u16> {
    (0..100)
        .map(|_| rand::random_range(10_000..32_000))
        .find(|port| TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).is_ok())
        .context("cannot listen on 127.0.0.1")
}
