//! Reads a saved report, and lets the caller drop what it does not need of each finding before the next is read.

use std::fmt;

use serde::de::value::{MapAccessDeserializer, SeqDeserializer};
use serde::de::{DeserializeSeed, IntoDeserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::{Finding, Report};

/// Sees each entry of `findings`, the one list that can be huge.
pub(crate) type Abridge<'a> = &'a (dyn Fn(&mut Finding) + Sync);

impl Report {
    pub(crate) fn read<'de, D: Deserializer<'de>>(input: D, abridge: Abridge<'_>) -> Result<Self, D::Error> {
        input.deserialize_map(Findings { abridge, read: Vec::new() })
    }
}

struct Findings<'a> {
    abridge: Abridge<'a>,
    read: Vec<Finding>,
}

impl<'de> Visitor<'de> for Findings<'_> {
    type Value = Report;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a report")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, fields: A) -> Result<Report, A::Error> {
        let others = OtherFields { fields, findings: &mut self, is_at_findings: false };
        let mut report = Report::deserialize(MapAccessDeserializer::new(others))?;
        report.restore_spans();
        Ok(Report { findings: self.read, ..report })
    }
}

impl<'de> DeserializeSeed<'de> for &mut Findings<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        input.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for &mut Findings<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list of findings")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        while let Some(mut finding) = list.next_element::<Finding>()? {
            finding.restore_spans();
            (self.abridge)(&mut finding);
            self.read.push(finding);
        }
        Ok(())
    }
}

/// The fields of a report, in which `findings` seems to be empty.
struct OtherFields<'a, 'f, A> {
    fields: A,
    findings: &'a mut Findings<'f>,
    is_at_findings: bool,
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for OtherFields<'_, '_, A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, A::Error> {
        let key = self.fields.next_key::<String>()?;
        self.is_at_findings = key.as_deref() == Some("findings");
        key.map(|key| seed.deserialize(key.into_deserializer())).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        if !self.is_at_findings {
            return self.fields.next_value_seed(seed);
        }
        self.fields.next_value_seed(&mut *self.findings)?;
        seed.deserialize(SeqDeserializer::new(std::iter::empty::<()>()))
    }
}
