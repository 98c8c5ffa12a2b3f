//! Joins the outputs of `etcdctl` in a must-gather's `etcd_info` into one object for each member.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;

use serde::Deserialize;
use serde_json::{Value, from_reader};

use super::metadata;
use crate::model::EtcdMember;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum EtcdFile {
    Members,
    Health,
    Status,
    Alarms,
}

#[derive(Default)]
pub(crate) struct EtcdInfo {
    read: BTreeSet<EtcdFile>,
    members: Vec<Member>,
    health: Vec<Health>,
    statuses: Vec<EndpointStatus>,
    alarms: Vec<Alarm>,
}

#[derive(Deserialize)]
struct MemberList {
    members: Vec<Member>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Member {
    #[serde(rename = "ID")]
    id: u64,
    name: String,
    #[serde(rename = "clientURLs")]
    client_urls: Vec<String>,
    is_learner: bool,
}

#[derive(Deserialize)]
struct Health {
    endpoint: String,
    #[serde(rename = "health")]
    is_healthy: bool,
    #[serde(default)]
    error: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct EndpointStatus {
    endpoint: String,
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    db_size: i64,
    db_size_in_use: i64,
}

#[derive(Deserialize)]
struct AlarmList {
    alarms: Option<Vec<Alarm>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Alarm {
    #[serde(rename = "memberID")]
    member_id: u64,
    /// A number or a name, by the version of `etcdctl`.
    alarm: Value,
}

impl EtcdFile {
    pub(crate) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "member_list.json" => Self::Members,
            "endpoint_health.json" => Self::Health,
            "endpoint_status.json" => Self::Status,
            "alarm_list.json" => Self::Alarms,
            _ => return None,
        })
    }
}

impl EtcdInfo {
    pub(crate) fn read(&mut self, file: EtcdFile, text: impl Read) -> serde_json::Result<()> {
        match file {
            EtcdFile::Members => self.members.extend(from_reader::<_, MemberList>(text)?.members),
            EtcdFile::Health => self.health.extend(from_reader::<_, Option<Vec<_>>>(text)?.into_iter().flatten()),
            EtcdFile::Status => self.statuses.extend(from_reader::<_, Option<Vec<_>>>(text)?.into_iter().flatten()),
            EtcdFile::Alarms => self.alarms.extend(from_reader::<_, AlarmList>(text)?.alarms.into_iter().flatten()),
        }
        self.read.insert(file);
        Ok(())
    }

    /// Whether both the alarms and the members' health are known.
    pub(crate) fn is_whole(&self) -> bool {
        self.read.contains(&EtcdFile::Alarms) && !self.health.is_empty()
    }

    pub(crate) fn into_members(self) -> impl Iterator<Item = EtcdMember> {
        let name_of = |member: &Member| if member.name.is_empty() { hex(member.id) } else { member.name.clone() };
        let by_id: BTreeMap<_, _> = self.members.iter().map(|member| (member.id, name_of(member))).collect();
        let urls = self.members.iter().flat_map(|member| member.client_urls.iter().map(|url| (url, name_of(member))));
        let by_url: BTreeMap<_, _> = urls.collect();
        // Old releases advertise a socket that never answers, and ask the bootstrap machine long after it has left.
        let at_endpoint = |url: &String| match by_url.get(url) {
            _ if url.starts_with("unix") => None,
            None if by_url.is_empty() => Some(host_of(url).to_owned()),
            name => name.cloned(),
        };
        let mut members: BTreeMap<String, EtcdMember> = BTreeMap::new();
        for listed in &self.members {
            let member = members.entry(name_of(listed)).or_default();
            (member.node_name, member.is_learner) = (listed.name.clone(), listed.is_learner);
        }
        for (name, alarm) in self.alarms.iter().filter_map(|alarm| Some((alarm.name()?, alarm))) {
            let member = by_id.get(&alarm.member_id).cloned().unwrap_or_else(|| hex(alarm.member_id));
            members.entry(member).or_default().alarms.push(name);
        }
        for (name, health) in self.health.iter().filter_map(|health| Some((at_endpoint(&health.endpoint)?, health))) {
            let member = members.entry(name).or_default();
            // While any member has an alarm, all that answer fail the check with its name.
            let alarms = health.error.strip_prefix("Active Alarm(s):");
            if self.alarms.is_empty() {
                member.cluster_alarms.extend(alarms.unwrap_or_default().split_whitespace().map(str::to_owned));
            }
            member.is_healthy = member.is_healthy.max(Some(health.is_healthy || alarms.is_some()));
            member.message.clone_from(&health.error);
        }
        for (name, each) in self.statuses.iter().filter_map(|each| Some((at_endpoint(&each.endpoint)?, each))) {
            let member = members.entry(name).or_default();
            (member.db_size, member.db_size_in_use) = (each.status.db_size, each.status.db_size_in_use);
        }
        members.into_iter().map(|(name, mut member)| {
            member.alarms.sort_unstable();
            member.alarms.dedup();
            EtcdMember { metadata: metadata(String::new(), name), ..member }
        })
    }
}

impl Alarm {
    fn name(&self) -> Option<String> {
        Some(match (self.alarm.as_u64(), self.alarm.as_str()) {
            (Some(1), _) => "NOSPACE".to_owned(),
            (Some(2), _) => "CORRUPT".to_owned(),
            (Some(0), _) | (None, None | Some("NONE")) => return None,
            (Some(number), _) => number.to_string(),
            (None, Some(name)) => name.to_owned(),
        })
    }
}

/// As `etcdctl` prints an id.
fn hex(id: u64) -> String {
    format!("{id:x}")
}

fn host_of(url: &str) -> &str {
    let address = url.rsplit(['/', '@']).find(|part| !part.is_empty()).unwrap_or_default();
    address.rsplit_once(':').map_or(address, |(host, _)| host).trim_matches(['[', ']'])
}
