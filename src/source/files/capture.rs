//! When a dump was made and of which version, from the files in which collectors note it.

use std::collections::BTreeSet;

use jiff::fmt::strtime;
use jiff::tz::TimeZone;
use jiff::{Timestamp, civil};

use crate::inventory::Origin;
use crate::model::Time;
use crate::text::pattern;

// troubleshoot.sh saves JSON, and sos what `kubectl version` or `oc version` prints.
pattern!(bytes SERVER_VERSION = r#"(?:"gitVersion": *"|(?:Server|Kubernetes) Version: (?:.*GitVersion:")?)(v\d[\w.+-]*)"#);

#[derive(Default)]
pub(crate) struct Capture {
    times: BTreeSet<Time>,
    version: Option<String>,
}

impl Capture {
    pub(crate) fn read_times(&mut self, text: &[u8]) {
        self.times.extend(String::from_utf8_lossy(text).lines().filter_map(parse_time).map(Time::from));
    }

    pub(crate) fn read_version(&mut self, text: &[u8]) {
        let found = SERVER_VERSION.captures(text).map(|found| String::from_utf8_lossy(&found[1]).into_owned());
        self.version = self.version.take().max(found);
    }

    /// Takes an origin whose time is the newest one among the objects.
    pub(crate) fn describe(self, origin: &mut Origin) {
        origin.version = self.version.or(origin.version.take());
        // Collecting can take an hour. Measured from its end, a pod that was seconds old when read would look stuck.
        if let (Some(start), Some(end)) = (self.times.first(), self.times.last()) {
            origin.observed_at = origin.observed_at.clamp(*start, *end);
            origin.time_is_lower_bound = false;
        }
    }
}

fn parse_time(line: &str) -> Option<Timestamp> {
    let from_go = || strtime::BrokenDownTime::parse_prefix("%Y-%m-%d %H:%M:%S%.f %z", line)?.0.to_timestamp();
    let from_date = |format| TimeZone::UTC.to_timestamp(civil::DateTime::strptime(format, line.trim())?);
    let parsed = from_go().or_else(|_| from_date("%a %b %e %H:%M:%S UTC %Y"));
    parsed.or_else(|_| from_date("%a %b %e %I:%M:%S %p UTC %Y")).or_else(|_| line.trim().parse()).ok()
}

#[test]
fn reads_the_times_of_go_and_date() {
    for line in [
        "2021-08-03 22:11:56.91501602 +0200 CEST m=+1.651641915",
        "2021-08-03 20:11:56 +0000 UTC",
        "Tue Aug  3 20:11:56 UTC 2021",
        "Tue Aug  3 08:11:56 PM UTC 2021",
    ] {
        assert_eq!(
            parse_time(line).map(|time| Time::from(time).to_string()).unwrap(),
            "2021-08-03T20:11:56Z",
            "{line}"
        );
    }
}
