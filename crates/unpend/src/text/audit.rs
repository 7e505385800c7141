//! Findings: a few of each type in full, and a row for each of the rest.

use unpend_diagnose::audit::{Audit, Finding};

use super::{
    BOLD, CAUTION, Column, Page, Table, count,
    diagnosis::{culprit, label, labelled, remedies},
    paint, plain,
};

/// Of each type.
const MOST_IN_FULL: usize = 5;
const MOST_ROWS: usize = 20;

pub fn write(page: &mut Page, audit: &Audit, summary: &str) {
    page.say(summary);
    for of_one_type in audit.findings.chunk_by(|a, b| a.risk == b.risk) {
        let (in_full, rest) = of_one_type.split_at(of_one_type.len().min(MOST_IN_FULL));
        in_full.iter().for_each(|finding| one(page, finding));
        let Some(next) = rest.first() else { continue };
        page.heading(&format!("{} more of type {}; name one to see it in full", rest.len(), next.risk));
        let mut table = Table::new([Column::text("WORKLOAD"), Column::prose("RISK")]);
        rest.iter().take(MOST_ROWS).for_each(|finding| table.row([plain(&finding.workload), plain(&finding.message)]));
        table.write(page);
        if rest.len() > MOST_ROWS {
            page.say(&format!("`-o yaml` also has the {}.", count(rest.len() - MOST_ROWS, "other")));
        }
    }
    page.caveats(&audit.caveats);
}

fn one(page: &mut Page, finding: &Finding) {
    page.gap();
    page.paragraph(plain(""), paint(BOLD, &finding.workload) + plain(": ") + paint(CAUTION.bold(), finding.risk));
    page.gap();
    page.paragraph(label("Why"), plain(&finding.message));
    labelled(page, "Look at", finding.culprits.iter().map(culprit));
    remedies(page, &finding.remedies);
}
