//! Data for the page's script: JSON arrays, gzipped and in base64. Findings repeat themselves, so this takes about a
//! tenth of the room, and nothing in it can end the element that holds it.

use std::io::Write;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;
use rayon::prelude::*;
use serde::Serialize;

use super::MAX_PAGE_BYTES;

/// What a pack's element adds to its size.
const ELEMENT_BYTES: usize = 100;

pub(crate) struct Pack {
    pub name: &'static str,
    /// The position of its first item, and of the one after its last.
    pub start: usize,
    pub end: usize,
    pub data: String,
}

impl Pack {
    pub(crate) fn size(&self) -> usize {
        self.data.len() + ELEMENT_BYTES
    }
}

/// Packs the leading items, until `packs` would fill a page by themselves.
pub(crate) fn extend<'a, T: Sync, View: Serialize>(
    packs: &mut Vec<Pack>,
    name: &'static str,
    items: &'a [T],
    per_pack: usize,
    view: impl Fn(&'a T) -> Result<View> + Sync,
) -> Result<()> {
    let pack = |&start: &usize| {
        let end = items.len().min(start + per_pack);
        let views: Vec<_> = items[start..end].iter().map(&view).collect::<Result<_>>()?;
        Ok(Pack { name, start, end, data: compress(&views)? })
    };
    let starts: Vec<_> = (0..items.len()).step_by(per_pack).collect();
    // A few packs at a time, so that little is made in vain once the room is gone.
    for batch in starts.chunks(4 * rayon::current_num_threads()) {
        if packs.iter().map(Pack::size).sum::<usize>() < MAX_PAGE_BYTES {
            packs.extend(batch.par_iter().map(pack).collect::<Result<Vec<_>>>()?);
        }
    }
    Ok(())
}

fn compress(value: &impl Serialize) -> Result<String> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::new(2));
    encoder.write_all(&serde_json::to_vec(value)?)?;
    Ok(BASE64_STANDARD.encode(encoder.finish()?))
}
