//! A diagnosis for a person under pressure: the cause, then the fixes, then the picture.

use itertools::Itertools;
use unpend_api::{Agreement, Culprit, DiagnosisStatus, Quantities, Reason, Remedy, SchedulingDiagnosis, State, Zone};
use unpend_diagnose::capacity::{rounded, share};
use unpend_model::Resource;

use super::{BAD, BOLD, CAUTION, CODE, Column, DIM, GOOD, Page, Span, Table, bar, count, paint, plain};

/// Beyond this many, the rest get a row each.
const MOST_IN_FULL: usize = 10;

pub fn write(page: &mut Page, diagnoses: &[SchedulingDiagnosis]) {
    let all = with_status(diagnoses);
    let (in_full, rest) = all.split_at(all.len().min(MOST_IN_FULL));
    for (diagnosis, status) in in_full {
        one(page, diagnosis, status);
    }
    if !rest.is_empty() {
        page.heading(&format!("{} more; name one to see it in full", rest.len()));
        let mut table = Table::new([Column::text("WORKLOAD"), Column::figure("PENDING"), Column::prose("CAUSE")]);
        for (diagnosis, status) in rest {
            table.row([plain(name(diagnosis)), plain(status.pending_pods), plain(&status.root_cause.message)]);
        }
        table.write(page);
    }
    page.list("Assumed", &assumptions(diagnoses));
}

fn one(page: &mut Page, diagnosis: &SchedulingDiagnosis, status: &DiagnosisStatus) {
    let tone = if status.state == State::Waiting { CAUTION } else { BAD };
    page.gap();
    let title = paint(BOLD, name(diagnosis)) + plain(" is ") + paint(tone.bold(), status.state);
    page.paragraph(plain(""), title + plain(format!(": {}", summary(status))));
    page.gap();
    page.paragraph(label("Cause"), paint(BOLD, &status.root_cause.message));
    let culprits = status.root_cause.culprits.iter().map(culprit);
    labelled(page, "Look at", culprits);
    labelled(page, "Also", status.other_causes.iter().map(|it| format!("{}: {}", count(it.pods, "pod"), it.message)));
    labelled(page, "Not known", status.unknowns.iter().cloned());
    remedies(page, &status.remedies);
    page.gap();
    zones(page, &status.zones);
    page.gap();
    blockers(page, status);
    page.gap();
    labelled(page, "Preemption", Some(status.preemption.message.clone()).filter(|message| !message.is_empty()));
    labelled(page, "Scheduler", scheduler(status));
    labelled(page, "Left out", status.omitted.iter().cloned());
}

/// The best comes with its edit for Git as well; `-o yaml` has that for all.
pub(super) fn remedies(page: &mut Page, remedies: &[Remedy]) {
    for (number, remedy) in (1..).zip(remedies) {
        let proof = if remedy.verified { paint(GOOD, "[verified]") } else { paint(CAUTION, "[not verified]") };
        page.gap();
        page.paragraph(label(&format!("Fix {number}")), plain(&remedy.summary) + plain(" ") + proof);
        if let Some(risk) = &remedy.risk {
            page.paragraph(label("") + paint(CAUTION, "Risk: "), plain(risk));
        }
        if let Some(command) = &remedy.command {
            // Indentation would become part of a here-document, or of a quoted text that spans lines.
            let closes_its_quotes = |line: &str| line.matches('\'').count().is_multiple_of(2) && !line.contains("\\'");
            let may_indent =
                command.lines().count() == 1 || (!command.contains("<<") && command.lines().all(closes_its_quotes));
            verbatim(page, if may_indent { label("") } else { plain("") }, command);
        }
        if let Some(patch) = remedy.patch.as_ref().filter(|_| number == 1 || remedy.command.is_none()) {
            page.line(label("") + paint(DIM, "In the manifest:"));
            verbatim(page, label("") + plain("  "), patch);
        }
    }
}

/// Never wrapped, so that it can be pasted.
fn verbatim(page: &mut Page, indent: Span, code: &str) {
    code.split_terminator('\n').for_each(|line| page.line(indent.clone() + paint(CODE, line)));
}

pub(super) fn label(word: &str) -> Span {
    paint(DIM, format!("  {word:<11}"))
}

fn labelled(page: &mut Page, word: &str, sentences: impl IntoIterator<Item = String>) {
    for (number, sentence) in sentences.into_iter().enumerate() {
        page.paragraph(label(if number == 0 { word } else { "" }), plain(sentence));
    }
}

fn zones(page: &mut Page, zones: &[Zone]) {
    let mut table = Table::new([
        Column::text("ZONE"),
        Column::figure("ELIGIBLE"),
        Column::text("").spare(2),
        Column::figure("ROOM FOR"),
        Column::text("FREE").spare(3),
        Column::text("MOST ON A NODE").spare(1),
        Column::text("BLOCKED BY"),
    ]);
    for zone in zones {
        table.row([
            plain(&zone.name),
            plain(format!("{} of {}", zone.eligible_nodes, zone.nodes)),
            bar(relative_room(zone, zones), if zone.blocked_by.is_some() { CAUTION } else { GOOD }),
            plain(count(zone.room_for, "pod")),
            plain(amounts(zone, &zone.free)),
            plain(amounts(zone, &zone.largest_free)),
            zone.blocked_by.map(|reason| paint(BAD, reason)).unwrap_or_default(),
        ]);
    }
    table.write(page);
}

fn blockers(page: &mut Page, status: &DiagnosisStatus) {
    let columns = [Column::text("BLOCKER"), Column::figure("NODES"), Column::figure("ALONE ON"), Column::prose("")];
    let mut table = Table::new(columns);
    for blocker in &status.blockers {
        let style = if blocker.reason == status.root_cause.reason { BOLD } else { anstyle::Style::new() };
        table.row([
            paint(style, blocker.reason),
            plain(blocker.nodes),
            plain(blocker.only_blocker_on),
            plain(&blocker.message),
        ]);
    }
    table.write(page);
}

pub fn with_status(diagnoses: &[SchedulingDiagnosis]) -> Vec<(&SchedulingDiagnosis, &DiagnosisStatus)> {
    diagnoses.iter().filter_map(|diagnosis| Some((diagnosis, diagnosis.status.as_ref()?))).collect()
}

pub fn assumptions(diagnoses: &[SchedulingDiagnosis]) -> Vec<String> {
    with_status(diagnoses).iter().flat_map(|(_, status)| &status.assumptions).unique().cloned().collect()
}

pub fn name(diagnosis: &SchedulingDiagnosis) -> String {
    let (workload, namespace) = (&diagnosis.spec.workload, diagnosis.metadata.namespace.as_deref().unwrap_or_default());
    format!("{} {namespace}/{}", workload.kind, workload.name)
}

/// `2 pods pending (InsufficientResources, Fragmentation)`.
pub fn summary(status: &DiagnosisStatus) -> String {
    let cause = &status.root_cause;
    let codes = [cause.reason.as_str()].into_iter().chain(cause.pattern.as_deref()).join(", ");
    match (status.state, cause.reason) {
        (State::Blocking, _) => format!("it keeps other namespaces' pods pending ({codes})"),
        (_, Reason::PodCreationRefused) => format!("its pods cannot be created ({codes})"),
        _ => format!("{} pending ({codes})", count(status.pending_pods, "pod")),
    }
}

pub fn culprit(culprit: &Culprit) -> String {
    let name = culprit.namespace.iter().chain([&culprit.name]).join("/");
    format!("{} {name}{}", culprit.kind, culprit.field.iter().map(|field| format!(", {field}")).join(""))
}

pub fn scheduler(status: &DiagnosisStatus) -> Option<String> {
    let verdict = match status.scheduler.agreement {
        Agreement::Agrees => " The simulation agrees.",
        Agreement::Disagrees => " The simulation disagrees.",
        Agreement::NotCompared => "",
    };
    // What follows the first sentence is about preemption, which has a line of its own.
    let said = status.scheduler.message.split_inclusive(". ").next()?.trim_end();
    Some(format!("\"{said}\"{verdict}"))
}

/// Against the zone that has the most.
pub fn relative_room(zone: &Zone, zones: &[Zone]) -> f64 {
    share(zone.room_for.into(), zones.iter().map(|zone| zone.room_for).max().unwrap_or(0).into())
}

/// CPU, memory, and the resource that runs out first if it is another.
pub fn amounts(zone: &Zone, quantities: &Quantities) -> String {
    let names = ["cpu", "memory"].into_iter().chain(zone.limited_by.as_deref()).unique();
    let amount = |name: &str| {
        let resource = Resource::from(name);
        Some(format!("{} {name}", rounded(&resource, resource.amount(quantities.get(name)?.parse().ok()?))))
    };
    names.filter(|_| zone.eligible_nodes > 0).filter_map(amount).join(", ")
}
