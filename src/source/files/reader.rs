//! Decides what to do with each file, and to which cluster it belongs.

use std::collections::BTreeMap;
use std::io::{self, BufReader, Read};
use std::sync::mpsc::SyncSender;
use std::sync::{Arc, Mutex};

use anyhow::{Result, anyhow, bail};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::cluster::{Cluster, File};
use super::feed::{Batch, Feed};
use super::layout::{self, Holds, Place, Role};
use super::location::{Location, Naming};
use super::split::{Window, split};
use super::strangers::Strangers;
use super::walk::Visitor;
use super::{Shared, lock, sniff};
use crate::inventory::{Inventory, Wanted};
use crate::source::snapshot;

/// All that was found under the paths.
#[derive(Default)]
pub struct Haul<'a> {
    /// By name. The cluster that was asked for has none yet, and so comes first.
    pub clusters: BTreeMap<String, Shared<'a>>,
    pub snapshots: Vec<Inventory>,
    /// About the first file that looked like a dump but cannot be audited.
    pub refusal: Option<String>,
}

pub struct Reader<'a, 'b> {
    pub wanted: &'a Wanted,
    pub strangers: &'b Strangers,
    pub batches: SyncSender<Batch<'a>>,
    pub haul: Haul<'a>,
}

impl<'a> Reader<'a, '_> {
    fn cluster(&mut self, at: &Location) -> Shared<'a> {
        let name = self.strangers.name_of(at).or_else(|| layout::nested_cluster(at)).unwrap_or_default();
        let new = || Arc::new(Mutex::new(Cluster::new(self.wanted)));
        self.haul.clusters.entry(name.to_owned()).or_insert_with(new).clone()
    }

    fn objects(&mut self, file: File, text: &mut Window, is_blank: bool) {
        let cluster = self.cluster(&file.at);
        let mut feed = Feed::new(file, cluster.clone(), &self.batches);
        if let Err(error) = split(text, &mut feed) {
            let start = &text.view()[..text.view().len().min(sniff::LENGTH)];
            feed.stop(text.line_number(), &format!("cannot be read further: {}", reason(&error)), start);
        }
        match feed.finish() {
            Some(file) if is_blank => lock(&cluster).blank_files.push(file),
            Some(file) => lock(&cluster).unusable(&file.at, &file.place, sniff::NO_SYNTAX),
            None => {}
        }
    }
}

impl Visitor for Reader<'_, '_> {
    fn wants(&self, at: &Location) -> bool {
        Place::of(at).role != Role::PassedOver
    }

    fn file(&mut self, at: &Location, content: &mut dyn Read) -> Result<()> {
        let mut content = DecodeReaderBytesBuilder::new().strip_bom(true).utf8_passthru(true).build(content);
        let mut start = Vec::new();
        let outcome = content.by_ref().take(sniff::LENGTH as u64).read_to_end(&mut start);
        if snapshot::is_snapshot(&start) {
            let inventories = snapshot::read(BufReader::new(start.chain(content)), self.wanted);
            self.haul.snapshots.extend(inventories.map_err(|error| anyhow!("{at} {error}"))?);
            return Ok(());
        }
        outcome?;
        let place = Place::of(at);
        if let Some(refusal) = sniff::refusal(&start) {
            if at.is_given() {
                bail!("{at} {refusal}");
            }
            // Collectors save tables on purpose, but not under such a name.
            if at.naming() == Naming::JsonOrYaml {
                lock(&self.cluster(at)).unusable(at, &place, &refusal);
            }
            self.haul.refusal.get_or_insert_with(|| format!("{at} {refusal}"));
            return Ok(());
        }
        match (place.role, place.holds) {
            (Role::Time, _) => lock(&self.cluster(at)).capture.read_times(&start),
            (Role::Version, _) => lock(&self.cluster(at)).capture.read_version(&start),
            (Role::Errors, Holds::Kind(kind)) if !matches!(start.trim_ascii(), b"" | b"null" | b"[]" | b"{}") => {
                let why = format!("{at} records that the collector could not read every {}.", kind.name());
                lock(&self.cluster(at)).doubt(kind, why);
            }
            (Role::Tail, holds) => {
                lock(&self.cluster(at)).fail(at, holds, 1, format!("{at} is only the end of a longer output."));
            }
            (Role::Errors, _) => {}
            _ if is_promising(at, &place) || sniff::resembles_objects(&start) => {
                let file = File { at: at.clone(), place };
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

    fn unreadable(&mut self, at: &Location, error: &io::Error) {
        let sentence = format!("{at} cannot be read: {}.", reason(error));
        lock(&self.cluster(at)).fail(at, Place::of(at).holds, 0, sentence);
    }

    fn link(&mut self, at: &Location, is_folder: bool) {
        let is_missed = if is_folder {
            self.wants(&at.join("any.yaml".as_ref()))
        } else {
            matches!(at.naming(), Naming::JsonOrYaml | Naming::Archive) && self.wants(at)
        };
        if is_missed {
            let (cluster, sentence) = (self.cluster(at), format!("{at} is a link, and was not followed."));
            match Place::of(at).holds {
                Holds::Kind(kind) => lock(&cluster).doubt(kind, sentence),
                _ => lock(&cluster).note(sentence),
            }
        }
    }
}

/// Whether the file is read whatever its start looks like.
fn is_promising(at: &Location, place: &Place) -> bool {
    at.is_given() || at.naming() == Naming::JsonOrYaml || place.holds.kind().is_some()
}

fn reason(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => "it is cut short".to_owned(),
        _ => error.to_string(),
    }
}
