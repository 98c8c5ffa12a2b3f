//! What `scan` and `render` share: from their flags to the pipeline, and from its report to output and exit code.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::args::GateArgs;
use super::notify::{NeedsFailOn, Notifier};
use super::outputs::{Outputs, Render};
use super::{Exit, console, rerun, saved};
use crate::audit::{Baseline, Input, Pipeline, ensure_a_check_ran, mark_undelivered};
use crate::render::{self, Format, Rerun};
use crate::report::{Abridge, Report};

const MAX_TOLD: usize = 5;

pub(crate) fn run(
    pipeline: Pipeline,
    input: Input,
    gate: GateArgs,
    outputs: &Outputs,
    notifier: Option<&Notifier>,
) -> Result<Exit> {
    ensure!(notifier.is_none() || gate.fail_on.is_some(), NeedsFailOn);
    let (has_focus, has_some_checks) = (pipeline.focus.is_some(), pipeline.selection.has_chosen_checks());
    if has_focus {
        ensure_no_whole_report_is_replaced(outputs)?;
    }
    let has_lasting_ids = pipeline.redaction_key.as_ref().is_none_or(|key| key.is_stable);
    let replaced_baseline = gate.baseline.clone().filter(|path| outputs.writes(path));
    let load = |path: PathBuf| {
        let is_first_night =
            !has_focus && outputs.writes(&path) && path.metadata().map_or(true, |file| file.len() == 0);
        let file = (!is_first_night).then(|| open_baseline(&path)).transpose()?;
        anyhow::Ok(Baseline {
            path,
            read: file.map(|file| Box::new(move |abridge: Abridge<'_>| file.read(abridge)) as _),
        })
    };
    let (baseline, is_saved) =
        (gate.baseline.map(load).transpose()?, outputs.formats().any(|each| each == Format::Json));
    let GateArgs { min_severity, retired_clusters, .. } = gate;
    let mut report = Pipeline { baseline, retired_clusters, min_severity, is_saved, ..pipeline }.run(input)?;
    ensure_a_check_ran(&report)?;
    let rerun = match &report.redaction {
        Some(_) if !has_lasting_ids => Rerun::WithOtherIds,
        // Paths and contexts are often named after the customer.
        Some(_) => Rerun::WithFlags,
        None => rerun::command(has_focus, replaced_baseline.as_deref()).map_or(Rerun::WithFlags, Rerun::Command),
    };
    outputs.make_room();
    // The message waits until the files are on the disk, and they replace the baseline only once its fate is known.
    let mut files = outputs.stage(renderer(&report, &rerun))?;
    let has_alarm = gate.fail_on.is_some_and(|level| report.alarms_at(level));
    if let Some((notifier, level)) = notifier.zip(gate.fail_on)
        && (has_alarm || !report.complete)
        && !notifier.announce(&report, level, &outputs.paths())
    {
        drop(files);
        mark_undelivered(&mut report, is_saved);
        files = outputs.stage(renderer(&report, &rerun))?;
    }
    outputs.commit(files, renderer(&report, &rerun))?;
    if has_some_checks && !has_focus && outputs.prints_a_ticket() && !report.findings.is_empty() {
        console::tell("note: --check leaves out the symptoms that other checks find. --finding ID keeps them.");
    }
    if outputs.hides_warnings() {
        for answer in &render::answers(&report) {
            console::tell(answer);
        }
        warn(render::warnings(&report));
        warn(render::pending(&report).into_iter().chain(render::not_chosen(&report)));
    }
    Ok(match completeness(&report) {
        Exit::Completed if has_alarm => Exit::Findings,
        exit => exit,
    })
}

/// A damaged one is refused now, and not after the scan.
fn open_baseline(path: &Path) -> Result<saved::ReportFile> {
    let file = saved::ReportFile::open(path).context("no baseline")?;
    file.verify().context("no baseline").map_err(Baseline::with_remedy)?;
    Ok(file)
}

fn renderer(report: &Report, rerun: &Rerun) -> impl Render {
    move |format, terminal, out: &mut dyn Write| render::report(report, format, terminal, rerun, out)
}

/// It may be a baseline, the only record of a night, or the metrics that alerts rest on.
fn ensure_no_whole_report_is_replaced(outputs: &Outputs) -> Result<()> {
    for path in outputs.existing(Format::Json).chain(outputs.existing(Format::Prometheus)) {
        ensure!(
            saved::report(path).is_ok_and(|report| report.not_chosen.is_some()),
            "with --object or --finding, {} is not replaced, as its other findings would be lost",
            path.display()
        );
    }
    Ok(())
}

/// Says on standard error what could not be read, since a CSV or a redirected report would not show it.
pub(crate) fn completeness(report: &Report) -> Exit {
    warn(render::problems(report));
    if report.complete { Exit::Completed } else { Exit::Incomplete }
}

fn warn(sentences: impl IntoIterator<Item = String>) {
    let mut sentences = sentences.into_iter();
    sentences.by_ref().take(MAX_TOLD).for_each(|sentence| console::tell(&format!("warning: {sentence}")));
    if let more @ 1.. = sentences.count() {
        console::tell(&format!("warning: and {more} more, which the JSON report lists."));
    }
}
