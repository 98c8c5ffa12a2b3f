//! Decides what to do with each file, and to which cluster it belongs.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufReader, Read};
use std::sync::mpsc::SyncSender;

use anyhow::{Result, anyhow, bail};

use super::batch::{Batch, Batcher};
use super::cluster::{ClusterFiles, InputFile, SharedCluster};
use super::kustomize::{self, Kustomization};
use super::layout::{self, Content, PathHints, Role};
use super::location::{Location, Naming};
use super::other_clusters::OtherClusters;
use super::records::read_alerts;
use super::reread::decoded;
use super::split::{Window, split};
use super::{lock, sniff};
use crate::inventory::{Inventory, Wanted};
use crate::source::snapshot;
use crate::text::text;

/// All that was found under the paths.
#[derive(Default)]
pub(crate) struct Loaded {
    /// By name. The cluster that was asked for has none yet, and so comes first.
    pub clusters: BTreeMap<String, SharedCluster>,
    pub snapshots: Vec<Inventory>,
    /// The PATHs that gave something other than objects.
    pub paths_with_content: BTreeSet<String>,
    /// About the first file that looked like a dump but cannot be audited.
    pub unsupported: Option<String>,
}

pub(crate) struct Reader {
    pub wanted: Wanted,
    pub other_clusters: OtherClusters,
    pub batches: SyncSender<Batch>,
    pub loaded: Loaded,
}

impl Reader {
    fn cluster(&mut self, at: &Location) -> SharedCluster {
        let name = self.other_clusters.name_of(at).or_else(|| layout::nested_cluster(at)).unwrap_or_default();
        self.loaded.clusters.entry(name.to_owned()).or_insert_with(|| ClusterFiles::shared(&self.wanted)).clone()
    }

    fn objects(&mut self, file: InputFile, text: &mut Window, is_blank: bool) {
        let cluster = self.cluster(&file.at);
        let mut batcher = Batcher::new(file, cluster.clone(), self.batches.clone());
        if let Err(error) = split(text, &mut batcher) {
            // Text in another encoding says nothing of what was lost.
            let known = if error.kind() == io::ErrorKind::Unsupported { 0 } else { sniff::LENGTH };
            let start = &text.view()[..text.view().len().min(known)];
            batcher.stop(text.line_number(), &format!("cannot be read further: {}", reason(&error)), start);
        }
        match batcher.finish() {
            Some(file) if is_blank => lock(&cluster).blank_files.push(file),
            Some(file) => lock(&cluster).unusable(&file.at, &file.place, sniff::NO_SYNTAX),
            None => {}
        }
    }

    /// Takes the content of a file that is no archive. An error ends the whole scan.
    pub(crate) fn file(&mut self, at: &Location, content: &mut dyn Read) -> Result<()> {
        let mut content = decoded(content);
        let mut start = Vec::new();
        let outcome = content.by_ref().take(sniff::LENGTH as u64).read_to_end(&mut start);
        if snapshot::is_snapshot(&start) {
            let inventories = snapshot::read(BufReader::new(start.chain(content)), &self.wanted);
            self.loaded.snapshots.extend(inventories.map_err(|error| anyhow!("{at} {error}"))?);
            self.loaded.paths_with_content.insert(at.path().to_owned());
            return Ok(());
        }
        outcome?;
        if kustomize::FILE_NAMES.contains(&at.name()) {
            content.by_ref().take(kustomize::MAX_BYTES).read_to_end(&mut start)?;
            let content = String::from_utf8_lossy(&start);
            if let Some(kustomization) = Kustomization::parse(at, &content) {
                lock(&self.cluster(at)).repository.kustomizations.push(kustomization);
                return Ok(());
            } else if Kustomization::is_invalid_yaml(&content) {
                let sentence = text!("{} is not valid YAML, so what it includes and changes is not known.", at);
                lock(&self.cluster(at)).fail(at, Content::Unknown, 1, sentence);
                return Ok(());
            }
        } else if at.name() == "Chart.yaml" {
            lock(&self.cluster(at)).repository.charts.push(at.clone());
        }
        let place = PathHints::of(at);
        if at.naming() == Naming::Unknown
            && !is_always_read(at, &place)
            && place.role == Role::Objects
            && !sniff::resembles_dump(&start)
        {
            return Ok(());
        } else if matches!(place.role, Role::Time | Role::Version | Role::Errors | Role::Etcd(_) | Role::Alerts) {
            self.loaded.paths_with_content.insert(at.path().to_owned());
        }
        if let Some(unsupported) = sniff::unsupported(&start) {
            if at.is_given() {
                bail!("{at} {unsupported}");
            }
            // Collectors save tables on purpose, but not under such a name.
            if at.naming() == Naming::JsonOrYaml {
                lock(&self.cluster(at)).unusable(at, &place, &unsupported);
            }
            self.loaded.unsupported.get_or_insert_with(|| format!("{at} {unsupported}"));
            return Ok(());
        }
        match (place.role, place.content_kind) {
            (Role::Time, _) => lock(&self.cluster(at)).capture.read_times(&start),
            (Role::Version, _) => lock(&self.cluster(at)).capture.read_version(&start),
            // etcdctl writes nothing when it fails, which it does just when etcd is in trouble.
            (Role::Etcd(_), _) if sniff::is_blank(&start) => {
                lock(&self.cluster(at))
                    .not_examined(text!("{} is empty, so the collector got no answer from etcd.", at));
            }
            (Role::Etcd(file), _) => lock(&self.cluster(at)).read_etcd(at, file, BufReader::new(start.chain(content))),
            // A folder of manifests can have a file of that name.
            (Role::Alerts, _) if !sniff::resembles_objects(&start) => {
                let alerts = read_alerts(&start, BufReader::new(start.chain(content)));
                lock(&self.cluster(at)).add_alerts(at, alerts.ok());
            }
            (Role::Errors, Content::Kind(kind)) if !matches!(start.trim_ascii(), b"" | b"null" | b"[]" | b"{}") => {
                let why = text!("{} records that the collector could not read every {}.", at, kind);
                lock(&self.cluster(at)).mark_partial(kind, why);
            }
            (Role::Tail, content_kind) => {
                lock(&self.cluster(at)).fail(at, content_kind, 1, text!("{} is only the end of a longer output.", at));
            }
            (Role::Errors, _) => {}
            _ if is_always_read(at, &place) || sniff::resembles_objects(&start) => {
                let file = InputFile { at: at.clone(), place };
                self.objects(file, &mut Window::new(&mut start.chain(content)), sniff::is_blank(&start));
            }
            // An empty tar file is all zeros.
            _ if at.naming() == Naming::Archive && !start.starts_with(&[0; 1024]) => {
                self.unreadable(at, &io::Error::other("it is no archive"));
            }
            _ => {}
        }
        Ok(())
    }

    /// A file, folder or archive could not be read, or not to its end.
    pub(crate) fn unreadable(&mut self, at: &Location, error: &io::Error) {
        let sentence = text!("{} cannot be read: {}.", at, reason(error));
        lock(&self.cluster(at)).fail(at, PathHints::of(at).content_kind, 0, sentence);
    }

    /// A link was not followed. In an archive it is never known to lead to a folder.
    pub(crate) fn link(&mut self, at: &Location, is_folder: bool) {
        let is_missed = if is_folder {
            is_wanted(&at.join("any.yaml".as_ref()))
        } else {
            matches!(at.naming(), Naming::JsonOrYaml | Naming::Archive) && is_wanted(at)
        };
        if is_missed {
            let (cluster, sentence) = (self.cluster(at), text!("{} is a link, and was not followed.", at));
            match PathHints::of(at).content_kind {
                Content::Kind(kind) => lock(&cluster).mark_partial(kind, sentence),
                _ => lock(&cluster).not_examined(sentence),
            }
        }
    }
}

/// Whether the file is worth opening.
pub(crate) fn is_wanted(at: &Location) -> bool {
    PathHints::of(at).role != Role::Ignored
}

/// Whether the file is read whatever its start looks like.
fn is_always_read(at: &Location, place: &PathHints) -> bool {
    at.is_given() || at.naming() == Naming::JsonOrYaml || place.content_kind.kind().is_some()
}

fn reason(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => "it is cut short".to_owned(),
        _ => error.to_string(),
    }
}
