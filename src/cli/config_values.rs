//! Reads a config file's values as the command line would read them. An error is given its line by `toml`.

use std::num::NonZeroUsize;
use std::time::Duration;

use clap::ValueEnum;
use itertools::Itertools;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use toml::Value;

use crate::audit::Selection;
use crate::report::{Scope, globs};

/// One value, or a list of them.
pub(crate) fn values<'de, D: Deserializer<'de>, T: From<String>>(input: D) -> Result<Vec<T>, D::Error> {
    let value = Value::deserialize(input)?;
    let all = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
    all.iter().map(|value| as_text(value).map(T::from).map_err(D::Error::custom)).collect()
}

pub(crate) fn list<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    Ok(values::<_, String>(input)?.iter().flat_map(|value| value.split(',')).map(str::to_owned).collect())
}

pub(crate) fn glob_list<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    let patterns = list(input)?;
    globs(&patterns).map(|_| patterns).map_err(D::Error::custom)
}

pub(crate) fn check_list<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    let patterns = list(input)?;
    Selection::new(&patterns, &[], Scope::default()).map(|_| patterns).map_err(D::Error::custom)
}

pub(crate) fn single<'de, D: Deserializer<'de>, T: From<String>>(input: D) -> Result<Option<T>, D::Error> {
    let value =
        values::<_, String>(input)?.into_iter().at_most_one().map_err(|_| D::Error::custom("give only one value"))?;
    if value.as_deref() == Some("") { Err(D::Error::custom("the value is empty")) } else { Ok(value.map(T::from)) }
}

pub(crate) fn choice<'de, D: Deserializer<'de>, T: ValueEnum>(input: D) -> Result<Option<T>, D::Error> {
    let choices =
        T::value_variants().iter().filter_map(T::to_possible_value).map(|each| each.get_name().to_owned()).join(", ");
    let parse = |text: String| {
        T::from_str(&text, false).map_err(|_| D::Error::custom(format!("the value must be one of {choices}")))
    };
    single(input)?.map(parse).transpose()
}

pub(crate) fn time<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Duration>, D::Error> {
    single(input)?.map(|text: String| super::args::duration(&text).map_err(D::Error::custom)).transpose()
}

pub(crate) fn days<'de, D: Deserializer<'de>>(input: D) -> Result<Option<NonZeroUsize>, D::Error> {
    single(input)?.map(|text: String| super::args::day_count(&text).map_err(D::Error::custom)).transpose()
}

pub(crate) fn as_text(value: &Value) -> anyhow::Result<String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Integer(number) => Ok(number.to_string()),
        Value::Datetime(date) => Ok(date.to_string()),
        other => anyhow::bail!("expected text in quotes, and found {}", other.type_str()),
    }
}
