//! `unpend controller`: the operator's flags, its log and its signals.

use std::{
    io::IsTerminal,
    net::SocketAddr,
    num::NonZeroU32,
    time::{Duration, SystemTime},
};

use anyhow::{Result, ensure};
use clap::{ArgAction, ValueEnum};
use humantime::parse_duration;
use tokio::signal::unix::{SignalKind, signal};
use tracing::Level;
use tracing_subscriber::{filter::Targets, prelude::*};
use unpend_diagnose::Audience;
use unpend_live::Connection;
use unpend_operator::Settings;

use crate::{Outcome, args::Common};

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub struct Args {
    /// Serve /metrics, /healthz and /readyz here, such as 127.0.0.1:8080
    #[arg(long, value_name = "ADDR")]
    listen: Option<SocketAddr>,
    /// How long a workload must be stuck before its diagnosis is written
    #[arg(long, value_name = "TIME", default_value = "5s", value_parser = duration)]
    settle: Duration,
    /// The shortest time between two writes to one object that change only figures
    #[arg(long, value_name = "TIME", default_value = "1m", value_parser = duration)]
    refresh: Duration,
    /// Write no faster than this
    #[arg(long, value_name = "N", default_value = "20")]
    max_writes_per_second: NonZeroU32,
    /// Store at most this many diagnoses, those of the largest workloads
    #[arg(long, value_name = "N", default_value = "1000")]
    max_diagnoses: usize,
    /// Store at most this many in one namespace
    #[arg(long, value_name = "N", default_value = "100")]
    max_diagnoses_per_namespace: usize,
    /// How long one diagnosis may search for fixes
    #[arg(long, value_name = "TIME", default_value = "5s", value_parser = duration)]
    diagnosis_timeout: Duration,
    /// Let a diagnosis name other namespaces' workloads. For single-tenant clusters
    #[arg(long)]
    reveal_other_namespaces: bool,
    /// Write only while holding the Lease `unpend`
    #[arg(long, value_name = "BOOL", default_value = "true", action = ArgAction::Set, num_args = 0..=1, default_missing_value = "true")]
    leader_elect: bool,
    /// How long a standby waits for a leader that has gone silent
    #[arg(long, value_name = "TIME", default_value = "15s", value_parser = duration)]
    lease_duration: Duration,
    /// This replica's name in the Lease; no two may share one [default: a new one at each start]
    #[arg(long, value_name = "NAME", env = "UNPEND_IDENTITY")]
    identity: Option<String>,
    /// The form of the log, which goes to standard error
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    log_format: LogFormat,
    /// error, warn, info, debug or trace
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log_level: Level,
}

#[derive(Clone, Copy, ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

pub fn run(args: &Args, common: &Common) -> Result<Outcome> {
    let is_narrowed = common.namespace.is_some() || common.selector.is_some() || !common.from.is_empty();
    ensure!(!is_narrowed, "the controller watches the whole live cluster, so it takes no -n, -l or --from");
    ensure!(args.lease_duration >= Duration::from_secs(1), "--lease-duration must be at least 1s");
    let settings = settings(args, common)?;
    start_log(args);

    // The work is on other threads: this one mostly waits for the network.
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    let outcome = runtime.block_on(async {
        let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        let mut stop = async || {
            tokio::select! {
                _ = terminate.recv() => {}
                _ = interrupt.recv() => {}
            }
        };
        let access = common.access();
        let connection = tokio::select! {
            connection = Connection::open(&access) => connection?,
            () = stop() => return Ok(Outcome::NothingWrong),
        };
        unpend_operator::run(connection, settings, stop()).await?;
        Ok(Outcome::NothingWrong)
    });
    // A diagnosis that is still running must not hold up the exit.
    runtime.shutdown_background();
    outcome
}

fn settings(args: &Args, common: &Common) -> Result<Settings> {
    let audience = if args.reveal_other_namespaces { Audience::Everything } else { Audience::OwnNamespace };
    let started = SystemTime::UNIX_EPOCH.elapsed()?.as_nanos();
    Ok(Settings {
        listen: args.listen,
        settle: args.settle,
        refresh: args.refresh,
        max_writes_per_second: args.max_writes_per_second,
        max_diagnoses: args.max_diagnoses,
        max_diagnoses_per_namespace: args.max_diagnoses_per_namespace,
        diagnosis_timeout: args.diagnosis_timeout,
        lease_duration: args.leader_elect.then_some(args.lease_duration),
        identity: args.identity.clone().unwrap_or_else(|| format!("unpend-{}-{started:x}", std::process::id())),
        diagnosis: unpend_diagnose::Settings { audience, scheduler: common.scheduler()?.into(), ..Default::default() },
        diagnoser: unpend_diagnose::diagnose,
    })
}

/// Libraries stay silent at every level: kube would log whole bodies, and we report their errors ourselves.
fn start_log(args: &Args) {
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
    let lines = match args.log_format {
        LogFormat::Text => lines.with_ansi(std::io::stderr().is_terminal()).boxed(),
        LogFormat::Json => lines.json().flatten_event(true).boxed(),
    };
    tracing_subscriber::registry().with(lines).with(Targets::new().with_target("unpend", args.log_level)).init();
    std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
}

/// Bounded, because adding an absurd one to the clock would overflow.
fn duration(text: &str) -> Result<Duration> {
    let duration = parse_duration(text)?;
    ensure!(duration <= Duration::from_secs(365 * 24 * 3600), "it is longer than a year");
    Ok(duration)
}
