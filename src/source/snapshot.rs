//! The snapshot format: gzip around JSON Lines.
//!
//! The first line is a [`Preamble`]. Each cluster follows as a [`Header`] and then its objects, in Kubernetes' own form
//! but with only the modelled fields. Every later release has to open what this one writes.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{BufRead, BufWriter, Read, Write};

use anyhow::{Result, anyhow, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;
use rayon::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Item;
use super::object_size::{OBJECT_VALUES, TEXT_VALUES, text_has_more};
use crate::inventory::{Builder, Coverage, Inventory, Origin, Wanted, optional_fields};
use crate::model::{Kind, Object};
use crate::text::spans;

const VERSION: u32 = 1;
/// The first release saved the events of these reasons, and did not say so.
const FIRST_RELEASE_FIELDS: &str = "Failed FailedAttachVolume FailedBinding FailedCreate FailedCreatePodSandBox \
    FailedKillPod FailedMount ProvisioningFailed VolumeFailedDelete VolumeFailedRecycle";
const MAGIC: &[u8] = b"\"clusterAuditSnapshot\"";
const MAX_LINE: u64 = 64 << 20;
/// How much text is parsed side by side.
const BATCH_BYTES: usize = 1 << 20;

#[derive(Serialize, Deserialize)]
struct Preamble {
    #[serde(rename = "clusterAuditSnapshot")]
    version: u32,
    #[serde(default)]
    clusters: usize,
}

#[derive(Serialize, Deserialize)]
struct Header {
    origin: Origin,
    coverage: Coverage,
    /// Of the objects that were read, which are more than those kept.
    counts: BTreeMap<String, u64>,
    /// Where the cluster's text stands in each sentence of the coverage.
    #[serde(default, rename = "clusterText")]
    cluster_text: Vec<String>,
    /// How many lines follow.
    objects: usize,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Type<'a> {
    #[serde(borrow)]
    api_version: Cow<'a, str>,
    #[serde(borrow)]
    kind: Cow<'a, str>,
}

#[derive(Serialize)]
struct Typed<'a> {
    #[serde(flatten)]
    r#type: Type<'a>,
    #[serde(flatten)]
    object: &'a Object,
}

/// Writes the inventories as one snapshot. `edit`, if given, sees each object just before it is written.
pub(crate) fn write(inventories: &[Inventory], edit: Option<&dyn Fn(&mut Value)>, out: &mut dyn Write) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, GzEncoder::new(out, Compression::default()));
    write_line(&Preamble { version: VERSION, clusters: inventories.len() }, None, &mut out)?;
    for inventory in inventories {
        let objects = Kind::ALL.iter().flat_map(|kind| inventory.of_kind(*kind));
        let (mut coverage, mut cluster_text) = (inventory.coverage.clone(), Vec::new());
        coverage.not_examined.extend(inventory.other_layers_notice());
        coverage.edit_texts(|text| cluster_text.push(spans::save([text])));
        let header = Header {
            origin: inventory.origin.clone(),
            coverage,
            cluster_text,
            counts: inventory.counts.clone(),
            objects: objects.clone().count() + inventory.customs().len(),
        };
        write_line(&header, None, &mut out)?;
        for object in objects {
            let r#type = Type { api_version: object.kind().api_version().into(), kind: object.kind().name().into() };
            write_line(&Typed { r#type, object }, edit, &mut out)?;
        }
        inventory.customs().iter().try_for_each(|custom| write_line(custom, edit, &mut out))?;
    }
    out.into_inner().map_err(std::io::IntoInnerError::into_error)?.finish()?;
    Ok(())
}

fn write_line(value: &impl Serialize, edit: Option<&dyn Fn(&mut Value)>, out: &mut impl Write) -> Result<()> {
    if let Some(edit) = edit {
        let mut value = serde_json::to_value(value)?;
        edit(&mut value);
        return write_line(&value, None, out);
    }
    serde_json::to_writer(&mut *out, value)?;
    Ok(out.write_all(b"\n")?)
}

/// Whether decompressed text that starts so is a snapshot.
pub(crate) fn is_snapshot(start: &[u8]) -> bool {
    start.strip_prefix(b"{").is_some_and(|members| members.trim_ascii_start().starts_with(MAGIC))
}

/// The same for a compressed file.
pub(crate) fn is_snapshot_file(file: impl Read) -> bool {
    let mut start = [0; MAGIC.len() + 1];
    flate2::read::GzDecoder::new(file).read_exact(&mut start).is_ok() && is_snapshot(&start)
}

/// Reads decompressed text. An error completes a sentence that begins with the file's name.
pub(crate) fn read(text: impl BufRead, wanted: &Wanted) -> Result<Vec<Inventory>> {
    let mut lines = Lines { text, number: 0 };
    let Preamble { version, clusters } = lines.parse_next()?;
    ensure!(
        version <= VERSION,
        "is a snapshot of format {version}, and this release reads up to {VERSION}; upgrade cluster-audit"
    );
    let inventories = (0..clusters).map(|_| read_cluster(&mut lines, wanted)).collect::<Result<_>>()?;
    // Reading to the end also verifies gzip's checksum.
    ensure!(matches!(lines.text.fill_buf(), Ok([])), damaged(lines.number + 1));
    Ok(inventories)
}

fn read_cluster(lines: &mut Lines<impl BufRead>, wanted: &Wanted) -> Result<Inventory> {
    let mut header: Value = lines.parse_next()?;
    // A later release may model more kinds without changing the format.
    if let Some(Value::Object(kinds)) = header.pointer_mut("/coverage/kinds") {
        kinds.retain(|name, _| Kind::from_name(name).is_some());
    }
    let Header { origin, mut coverage, counts, cluster_text, objects } =
        serde_json::from_value(header).map_err(|_| damaged(lines.number))?;
    let mut saved = cluster_text.iter();
    coverage.edit_texts(|text| spans::restore([text], saved.next().map_or("", String::as_str)));
    if coverage.fields.is_none() && origin.time_is_lower_bound {
        // The first release did not tell a plain list from a collector's, but only collectors record their time.
        coverage.kinds.values_mut().for_each(|read| read.is_presumed = true);
    }
    // Saved again by this release, it must not claim what a later one had added.
    let known = optional_fields(wanted);
    let fields = coverage.fields.get_or_insert_with(|| FIRST_RELEASE_FIELDS.split(' ').map(str::to_owned).collect());
    fields.retain(|field| known.contains(field));
    let mut builder = Builder::new(wanted);
    let (mut batch, mut bytes) = (Vec::new(), 0);
    for left in (0..objects).rev() {
        let line = lines.next(OBJECT_VALUES)?;
        bytes += line.len();
        batch.push((lines.number, line));
        if bytes < BATCH_BYTES && left > 0 {
            continue;
        }
        bytes = 0;
        let entries = batch.par_drain(..).map(|(number, line)| parse_entry(&line).map_err(|_| damaged(number)));
        for entry in entries.collect::<Vec<_>>() {
            entry?.add_to(&mut builder);
        }
    }
    let mut inventory = builder.finish();
    (inventory.origin, inventory.coverage, inventory.counts) = (origin, coverage, counts);
    Ok(inventory)
}

fn parse_entry(line: &str) -> serde_json::Result<Item> {
    let Type { api_version, kind } = serde_json::from_str(line)?;
    match Kind::find(&api_version, &kind) {
        Some(kind) => kind.read(&mut serde_json::Deserializer::from_str(line)).map(Item::Modelled),
        None => serde_json::from_str(line).map(Item::Custom),
    }
}

struct Lines<R> {
    text: R,
    number: usize,
}

impl<R: BufRead> Lines<R> {
    fn next(&mut self, most_values: usize) -> Result<String> {
        self.number += 1;
        let mut line = String::new();
        let outcome = self.text.by_ref().take(MAX_LINE).read_line(&mut line);
        ensure!(outcome.is_ok_and(|length| length > 0), damaged(self.number));
        ensure!(
            !text_has_more(line.as_bytes(), most_values),
            "is a snapshot whose line {} has more keys and values than the limit of {most_values}",
            self.number
        );
        Ok(line)
    }

    fn parse_next<T: DeserializeOwned>(&mut self) -> Result<T> {
        serde_json::from_str(&self.next(TEXT_VALUES)?).map_err(|_| damaged(self.number))
    }
}

fn damaged(line: usize) -> anyhow::Error {
    anyhow!("is a snapshot that is cut short or damaged at line {line}; get the file again")
}
