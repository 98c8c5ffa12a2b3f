//! What `scc` shows of one workload.

use derive_more::Display;
use serde::Serialize;

use super::Subject;
use crate::text::Text;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SccRow {
    #[serde(flatten)]
    pub subject: Subject,
    pub service_account: Text,
    /// Each pair that its running pods have.
    pub now: Vec<SccAndUid>,
    pub verdict: SccVerdict,
    #[serde(flatten)]
    pub next: SccAndUid,
    /// The most restrictive default SCC that would admit a refused pod.
    pub grant: Option<Text>,
    /// Why it is refused, unknown or exempt, or may get another SCC.
    pub reason: Option<Text>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct SccAndUid {
    pub scc: Option<Text>,
    /// Of the first container. `None` leaves it to the image.
    pub uid: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Display)]
#[serde(rename_all = "lowercase")]
#[display(rename_all = "lowercase")]
pub(crate) enum SccVerdict {
    Admitted,
    Refused,
    Unknown,
}

impl SccRow {
    pub(crate) fn changes(&self) -> bool {
        self.verdict == SccVerdict::Admitted && self.now.iter().any(|now| *now != self.next)
    }

    pub(super) fn texts(&mut self) -> impl Iterator<Item = &mut Text> {
        let sccs = self.now.iter_mut().chain([&mut self.next]).filter_map(|each| each.scc.as_mut());
        sccs.chain([&mut self.service_account]).chain(&mut self.grant).chain(&mut self.reason)
    }
}
