//! The functions on times that the library lacks, or answers in another form than the server.

use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone};
use kube_cel::cel;

use super::Value;

/// `None` leaves the call to the library.
pub(super) fn apply(name: &str, operands: &[&Value]) -> Option<Value> {
    let [Value::Library(first), rest @ ..] = operands else { return None };
    let time = match &**first {
        cel::Value::Duration(span) if name == "string" => {
            return Some(format!("{}s", span.as_seconds_f64()).as_str().into());
        }
        cel::Value::Timestamp(time) => time,
        _ => return None,
    };
    let instant = Timestamp::new(time.timestamp(), time.timestamp_subsec_nanos().try_into().ok()?).ok()?;
    match (name, rest) {
        ("int", []) => Some(Value::Int(time.timestamp())),
        ("string", []) if time.offset().local_minus_utc() == 0 => Some(instant.to_string().as_str().into()),
        (_, [Value::String(zone)]) => {
            let local = instant.to_zoned(time_zone(zone)?);
            Some(Value::Int(match name {
                "getFullYear" => local.year().into(),
                "getMonth" => i64::from(local.month()) - 1,
                "getDayOfYear" => i64::from(local.day_of_year()) - 1,
                "getDayOfMonth" => i64::from(local.day()) - 1,
                "getDate" => local.day().into(),
                "getDayOfWeek" => local.weekday().to_sunday_zero_offset().into(),
                "getHours" => local.hour().into(),
                "getMinutes" => local.minute().into(),
                "getSeconds" => local.second().into(),
                "getMilliseconds" => local.millisecond().into(),
                _ => return None,
            }))
        }
        _ => None,
    }
}

/// `Europe/Berlin` or `-03:30`.
fn time_zone(name: &str) -> Option<TimeZone> {
    let Some((hours, minutes)) = name.split_once(':') else { return TimeZone::get(name).ok() };
    let minutes = i32::from(hours.parse::<i8>().ok()?).abs() * 60 + i32::from(minutes.parse::<u8>().ok()?);
    Offset::from_seconds(minutes * if name.starts_with('-') { -60 } else { 60 }).ok().map(TimeZone::fixed)
}
