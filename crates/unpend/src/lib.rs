//! The command line: arguments, input, and answers for people and for programs.

mod args;
mod command;
mod html;
mod input;
mod output;
mod scope;
mod selector;
mod target;
mod text;

use std::{io::Write, process::ExitCode};

use anyhow::Result;

use crate::args::{Cli, Command};

/// Runs the command in this process's arguments.
pub fn main() -> ExitCode {
    let outcome = run(Cli::read()).unwrap_or_else(|error| {
        // With standard error gone as well, the exit status is all that is left to say it with.
        writeln!(anstream::stderr(), "{}", text::error(&format!("{error:#}"))).ok();
        Outcome::Unanswered
    });
    ExitCode::from(outcome as u8)
}

fn run(Cli { command, common, .. }: Cli) -> Result<Outcome> {
    match command {
        None => anyhow::bail!("name a command; see --help"),
        Some(Command::Capacity(args)) => command::capacity::run(&args, &common),
        Some(Command::Snapshot) => command::snapshot::run(&common),
        Some(Command::Completions { shell }) => command::completions::run(shell),
    }
}

/// The exit status.
#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    NothingWrong = 0,
    Found = 1,
    Unanswered = 2,
}
