//! Data for the page's script: JSON arrays, gzipped and in base64. Findings repeat themselves, so this takes about a
//! tenth of the room, and nothing in it can end the element that holds it.

use std::io::Write;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;
use rayon::prelude::*;
use serde::Serialize;

/// What a pack's element adds to its size.
const ELEMENT_BYTES: usize = 100;

pub struct Pack {
    pub name: &'static str,
    /// The position of its first item, and of the one after its last.
    pub start: usize,
    pub end: usize,
    pub data: String,
}

/// Packs the leading items that fit in `room` bytes, and takes their size from it.
pub fn pack<'a, T: Sync, View: Serialize>(
    name: &'static str,
    items: &'a [T],
    per_pack: usize,
    room: &mut usize,
    view: impl Fn(&'a T) -> Result<View> + Sync,
) -> Result<Vec<Pack>> {
    let mut packs: Vec<Pack> = Vec::new();
    // A few packs at a time, so that little is made in vain once the room is gone.
    for batch in items.chunks(per_pack * 4 * rayon::current_num_threads()) {
        let compressed = |items: &'a [T]| compress(&items.iter().map(&view).collect::<Result<Vec<_>>>()?);
        for data in batch.par_chunks(per_pack).map(compressed).collect::<Result<Vec<_>>>()? {
            let Some(left) = room.checked_sub(data.len() + ELEMENT_BYTES) else { return Ok(packs) };
            *room = left;
            let start = packs.len() * per_pack;
            packs.push(Pack { name, start, end: items.len().min(start + per_pack), data });
        }
    }
    Ok(packs)
}

fn compress(value: &impl Serialize) -> Result<String> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::new(2));
    encoder.write_all(&serde_json::to_vec(value)?)?;
    Ok(BASE64_STANDARD.encode(encoder.finish()?))
}
