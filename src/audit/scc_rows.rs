//! The rows of `scc`, from the reviews that the checks go by.

use itertools::Itertools;

use super::Selection;
use crate::control_plane::admission::scc::{SccDenial, Verdict};
use crate::diagnosis::Analysis;
use crate::diagnosis::next_pod::NextPod;
use crate::inventory::Workload;
use crate::model::{Kind, Pod, PodSpec};
use crate::report::{SccAndUid, SccRow, SccVerdict};
use crate::text::{Text, list_some, text};

pub(super) fn rows(analysis: &Analysis<'_>, selection: &Selection) -> Vec<SccRow> {
    let is_idle = |(_, workload): &(_, Workload<'_>)| workload.is_dormant() && !workload.is_finished_or_deleted();
    let idle =
        analysis.index.templates().filter(is_idle).map(|(subject, workload)| analysis.next_pod(subject, workload));
    let all = analysis.next_pods().chain(idle).filter(|next| selection.includes(&next.subject.into()));
    all.sorted_by_key(|next| next.subject)
        .dedup_by(|a, b| a.subject == b.subject)
        .map(|next| row(analysis, &next))
        .collect()
}

fn row<'a>(analysis: &Analysis<'a>, next: &NextPod<'a>) -> SccRow {
    // A webhook may put its own container first.
    let first = next.spec.containers.first().map_or("", |container| &container.name);
    let uid = |spec: &PodSpec| spec.uid_of(spec.container(first)?);
    let running = next.replaced.iter().copied().filter(|pod| pod.is_active() && !pod.is_manifest());
    let of_pod = |pod: &Pod| SccAndUid { scc: pod.scc().map(Text::of), uid: uid(&pod.spec) };
    let mut row = SccRow {
        subject: next.subject.into(),
        service_account: Text::of(next.spec.account()),
        now: running.map(of_pod).sorted().dedup().collect(),
        verdict: SccVerdict::Unknown,
        next: SccAndUid::default(),
        grant: None,
        reason: None,
    };
    let (Some(sccs), Some(review)) = (analysis.scc_reviewer(), next.scc_review(analysis)) else {
        let reason = match next.workload {
            _ if analysis.scc_reviewer().is_none() => "the input lacks the SCCs",
            None if next.subject.is(Kind::Pod) => "the rights of whoever creates it count too",
            None => "the input lacks its template",
            Some(_) => "the input lacks the ranges of its namespace",
        };
        return SccRow { reason: Some(reason.into()), ..row };
    };
    match &review.verdict {
        Verdict::Exempt => {
            (row.verdict, row.next.uid, row.reason) =
                (SccVerdict::Admitted, uid(next.spec), Some("SCCs do not apply to it".into()));
        }
        Verdict::Admitted(scc, filled) => {
            let is_open = !review.knows_all_grants && row.now.is_empty() && review.request.required.is_none();
            row.reason = is_open.then(|| "a grant that the input does not show could give it another SCC".into());
            (row.verdict, row.next) =
                (SccVerdict::Admitted, SccAndUid { scc: Some(Text::of(scc.name())), uid: uid(filled) });
        }
        Verdict::Refused(denial) if review.certain().is_none() => {
            row.reason = Some(text!("it needs a grant that the input does not show: {}", reason(denial)));
        }
        Verdict::Refused(denial) => {
            (row.verdict, row.reason) = (SccVerdict::Refused, Some(reason(denial)));
            row.grant = sccs.least_grant(&review.final_request(), denial).map(|scc| Text::of(scc.name()));
        }
    }
    row
}

fn reason(denial: &SccDenial<'_>) -> Text {
    match denial {
        SccDenial::RequiredMissing(name) => text!("the required SCC {} is missing", name),
        SccDenial::NoneUsable(Some(required)) => text!("the required SCC {} is not granted", required.name()),
        SccDenial::NoneUsable(None) => "no SCC is granted".into(),
        SccDenial::Annotation(key) => text!("its namespace's {} is missing or malformed", Text::from(*key)),
        SccDenial::Broken(scc, field) => text!("SCC {} has no valid {}", scc.name(), Text::from(*field)),
        SccDenial::Rejected(scc, all) => {
            text!("{} rejects {}", scc.name(), list_some(all.iter().map(|each| each.field).unique().map(Text::from), 6))
        }
    }
}
