//! The limits on input. They lie far above real dumps; docs/inputs.md states them.

use std::cell::Cell;
use std::io::{self, Read, Seek, SeekFrom};

use memchr::{memchr_iter, memmem};

const MIB: usize = 1 << 20;

/// One object, or one line, as text. The API server stores none above 1.5 MiB. A list may be of any size.
pub(crate) const OBJECT_BYTES: usize = 64 * MIB;
/// The earlier items of a YAML list from which one item takes anchors.
pub(crate) const ANCHOR_BYTES: usize = 4 * MIB;
/// Archives and compressions inside each other. A `.tar.gz` is two.
pub(crate) const LAYERS: usize = 8;
/// A zip file that comes through a pipe or lies in another archive, and so has to be held in memory.
pub(crate) const HELD_ZIP_BYTES: u64 = 1 << 30;
/// The memory that an xz stream may ask for. `xz -9` needs 65 MiB.
pub(crate) const XZ_MEMORY_KIB: u32 = 512 << 10;

const FREE_EXPANSION: i64 = 2 << 30;
const EXPANSION_RATIO: i64 = 300;
/// A map or a list item can take a hundred times its text in memory, so a limit on bytes is not enough.
const FREE_MAPS: i64 = 500_000;
const MAPS_PER_BYTE: i64 = 10;
/// Text that is less dense is not charged, as xz shrinks OLM's copies of one object to a few bytes each.
const TEXT_BYTES_PER_MAP: usize = 16;

/// How much more one file may expand to, through all its layers.
pub(crate) struct ExpansionBudget {
    bytes: Cell<i64>,
    /// Maps and list items.
    maps: Cell<i64>,
}

impl ExpansionBudget {
    pub(crate) fn new() -> Self {
        Self { bytes: Cell::new(FREE_EXPANSION), maps: Cell::new(FREE_MAPS) }
    }

    /// Wraps the file as it is stored: each byte read earns more.
    pub(crate) fn earn<R>(&self, stored: R) -> Metered<'_, R> {
        Metered { inner: stored, budget: self, is_stored: true }
    }

    /// Wraps a decompressor.
    pub(crate) fn spend<R>(&self, expanded: R) -> Metered<'_, R> {
        Metered { inner: expanded, budget: self, is_stored: false }
    }

    pub(crate) fn check(&self) -> io::Result<()> {
        let limit = if self.bytes.get() < 0 {
            format!("{} GiB plus {EXPANSION_RATIO} times its size", FREE_EXPANSION >> 30)
        } else if self.maps.get() < 0 {
            format!("{FREE_MAPS} tiny maps and list items plus {MAPS_PER_BYTE} for each of its bytes")
        } else {
            return Ok(());
        };
        Err(io::Error::other(format!("it expands past the limit of {limit}")))
    }
}

pub(crate) struct Metered<'a, R> {
    inner: R,
    budget: &'a ExpansionBudget,
    is_stored: bool,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.budget.check()?;
        let length = self.inner.read(buffer)?;
        let add = |to: &Cell<i64>, count: usize, each: i64| {
            to.update(|left| left.saturating_add(each.saturating_mul(count.try_into().unwrap_or(i64::MAX))));
        };
        if self.is_stored {
            add(&self.budget.bytes, length, EXPANSION_RATIO);
            add(&self.budget.maps, length, MAPS_PER_BYTE);
        } else {
            let text = &buffer[..length];
            add(&self.budget.bytes, length, -1);
            let maps = memchr_iter(b'{', text).count() + memmem::find_iter(text, "- ").count();
            add(&self.budget.maps, maps.saturating_sub(length / TEXT_BYTES_PER_MAP), -1);
        }
        Ok(length)
    }
}

impl<R: Seek> Seek for Metered<'_, R> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.inner.seek(position)
    }
}

#[test]
fn expansion_stops_at_the_allowance_which_stored_bytes_raise() {
    let budget = ExpansionBudget { bytes: Cell::new(0), ..ExpansionBudget::new() };
    io::copy(&mut budget.earn(&[0; 1000][..]), &mut io::sink()).unwrap();
    assert!(io::copy(&mut budget.spend(io::repeat(0).take(299_000)), &mut io::sink()).is_ok());
    let error = io::copy(&mut budget.spend(io::repeat(0)), &mut io::sink()).unwrap_err();
    assert!(error.to_string().contains("300 times"), "{error}");
}

#[test]
fn only_dense_text_is_charged_for_its_maps() {
    let fits = |item: &str| {
        let budget = ExpansionBudget { maps: Cell::new(100), ..ExpansionBudget::new() };
        io::copy(&mut budget.spend(item.repeat(10_000).as_bytes()), &mut io::sink()).is_ok()
    };
    assert!(fits(r#"{"name": "WATCH_NAMESPACE"},"#) && fits("  - clusterserviceversions\n"));
    assert!(!fits("{},") && !fits("- a\n"));
}
