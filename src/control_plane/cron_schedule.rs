//! When the CronJob controller owes a run.

use croner::parser::{CronParser, Seconds};
use croner::{CivilDate, CivilDateTime, CivilTime, Cron, CronDateTime, CronError, Resolution, Weekday};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp, civil};

use crate::model::CronJobSpec;

pub(crate) struct Schedule {
    rule: Rule,
    /// Without one, the controller goes by its own clock's, which no object tells. UTC stands in for that.
    zone: Option<TimeZone>,
    /// Whether one run that fits in UTC shows when all the others are.
    shows_zone: bool,
}

enum Rule {
    Fields(Box<Cron>),
    Every(SignedDuration),
}

impl Schedule {
    /// Reads what `robfig/cron` does. `None` if the schedule, or its time zone, is not understood here.
    pub(crate) fn of(spec: &CronJobSpec) -> Option<Self> {
        let inline = spec.schedule.split_once('=').and_then(|(_, rest)| rest.split_once(' '));
        let (zone, rule) = inline.unwrap_or((&spec.time_zone, &spec.schedule));
        let zone = if zone.is_empty() { None } else { Some(TimeZone::get(zone).ok()?) };
        let shows_zone = shows_zone(rule);
        let rule = if let Some(interval) = rule.trim().strip_prefix("@every ") {
            Rule::Every(interval.parse().ok().filter(SignedDuration::is_positive)?)
        } else {
            let parser = CronParser::builder().seconds(Seconds::Disallowed).sloppy_ranges(true).build();
            // A step of one leaves a day field unrestricted, which decides how the two of them combine.
            let fields = rule.split_whitespace().map(|field| if ["?", "*/1"].contains(&field) { "*" } else { field });
            Rule::Fields(parser.parse(&fields.collect::<Vec<_>>().join(" ")).ok()?.into())
        };
        Some(Self { rule, zone, shows_zone })
    }

    /// The times of its runs after this one. The 30th of February has none.
    pub(crate) fn after(&self, time: Timestamp) -> impl Iterator<Item = Timestamp> {
        std::iter::successors(self.next(time), |last| self.next(*last))
    }

    /// Whether it is read in the controller's time zone, as far as a run that was scheduled for this time shows.
    pub(crate) fn is_zone_known(&self, scheduled: Option<Timestamp>) -> bool {
        let fits = |time: Timestamp| self.next(time - SignedDuration::from_secs(1)) == Some(time);
        self.zone.is_some() || matches!(self.rule, Rule::Every(_)) || (self.shows_zone && scheduled.is_some_and(fits))
    }

    /// When the next run is due at the latest, whichever time zone the controller has.
    pub(crate) fn next_in_any_zone(&self, after: Timestamp) -> Option<Timestamp> {
        // Zones lie a multiple of a quarter of an hour apart.
        let offsets = (-12 * 4..=14 * 4).filter_map(|quarters| Offset::from_seconds(quarters * 15 * 60).ok());
        offsets.filter_map(|offset| self.next_in(&TimeZone::fixed(offset), after)).max()
    }

    fn next(&self, after: Timestamp) -> Option<Timestamp> {
        self.next_in(&self.zone.clone().unwrap_or(TimeZone::UTC), after)
    }

    fn next_in(&self, zone: &TimeZone, after: Timestamp) -> Option<Timestamp> {
        let cron = match &self.rule {
            Rule::Every(interval) => return after.checked_add(*interval).ok(),
            Rule::Fields(cron) => Some(cron).filter(|cron| has_a_day(cron))?,
        };
        cron.iter_after(WallClock(zone.to_datetime(after))).find_map(|WallClock(local)| {
            // A time that the clocks skip has no run.
            zone.to_timestamp(local).ok().filter(|time| *time > after && zone.to_datetime(*time) == local)
        })
    }
}

/// A run within a range or list of hours fits in many zones, which differ in when the runs end.
fn shows_zone(rule: &str) -> bool {
    let divides_day = |step: &str| step.parse::<u8>().is_ok_and(|step| 24_u8.checked_rem(step) == Some(0));
    match rule.split_whitespace().collect::<Vec<_>>()[..] {
        [_, hour, "*", "*", "*"] if hour == "*" || hour.strip_prefix("*/").is_some_and(divides_day) => true,
        [_, hour, ..] => hour.parse::<u8>().is_ok(),
        _ => true,
    }
}

/// People switch a CronJob off with a date that never comes, for which croner would search thousands of years.
fn has_a_day(cron: &Cron) -> bool {
    let months = (1..=12).filter(|month| cron.pattern.month_match(*month).unwrap_or(false));
    // In a leap year, and with every weekday in turn.
    let mut days =
        months.flat_map(|month| (1..=31).map(move |day| (month, day, Weekday::from_days_from_sunday(day % 7))));
    days.any(|(month, day, weekday)| cron.pattern.day_match(2000, month, day, weekday).unwrap_or(false))
}

/// croner has this only for a later jiff than the one that `kube` shares with us.
#[derive(Clone, Debug, PartialEq)]
struct WallClock(civil::DateTime);

impl CronDateTime for WallClock {
    fn to_civil(&self) -> CivilDateTime {
        let at = self.0;
        let [month, day, hour, minute, second] =
            [at.month(), at.day(), at.hour(), at.minute(), at.second()].map(|part| part.unsigned_abs().into());
        let date = CivilDate::from_parts_unchecked(at.year().into(), month, day);
        CivilDateTime::new(date, CivilTime::from_parts_unchecked(hour, minute, second))
    }

    fn civil_weekday(&self) -> Weekday {
        Weekday::from_days_from_sunday(self.0.weekday().to_sunday_zero_offset().unsigned_abs().into())
    }

    fn resolve_civil(&self, at: CivilDateTime) -> Result<Resolution<Self>, CronError> {
        let [month, day, hour, minute, second] =
            [at.month(), at.day(), at.hour(), at.minute(), at.second()].map(|part| part.try_into().unwrap_or(-1));
        let local = civil::DateTime::new(at.year().try_into().unwrap_or(i16::MAX), month, day, hour, minute, second, 0);
        local.map(|local| Resolution::Single(Self(local))).map_err(|_| CronError::InvalidDate)
    }

    fn checked_add_seconds(&self, seconds: i64) -> Option<Self> {
        self.0.checked_add(SignedDuration::from_secs(seconds)).ok().map(Self)
    }

    fn cmp_instant(&self, other: &Self) -> std::cmp::Ordering {
        self.0.cmp(&other.0)
    }
}

#[test]
fn reads_schedules_as_the_controller_does() {
    let next = |schedule: &str, time_zone: &str| {
        let spec = CronJobSpec { schedule: schedule.into(), time_zone: time_zone.into(), ..CronJobSpec::default() };
        Schedule::of(&spec)?.next("2026-03-28T12:00:00Z".parse().unwrap()).map(|time| time.to_string())
    };
    for (schedule, zone, expected) in [
        ("5/20 * * * ?", "", "2026-03-28T12:05:00Z"),
        ("@daily", "Asia/Tokyo", "2026-03-28T15:00:00Z"),
        ("CRON_TZ=Asia/Tokyo 0 0 * * *", "", "2026-03-28T15:00:00Z"),
        ("30 2 * * *", "Europe/Berlin", "2026-03-30T00:30:00Z"),
        ("0 0 15 * mon", "", "2026-03-30T00:00:00Z"),
        ("0 0 */1 * 2", "", "2026-03-31T00:00:00Z"),
        ("@every 1h30m", "", "2026-03-28T13:30:00Z"),
    ] {
        assert_eq!(next(schedule, zone).as_deref(), Some(expected), "{schedule}");
    }
    assert_eq!([next("0 0 30 2 *", ""), next("@daily", "Mars/Olympus"), next("", "")], [None, None, None]);
}
