//! What `templates/script/ticket.js` needs to give the ticket for a cause.

use anyhow::Result;

use super::pack::{self, Pack};
use crate::render::ticket::{Markup, Tickets};
use crate::report::{Group, Report};

pub(super) fn pack(packs: &mut Vec<Pack>, report: &Report, groups: &[Group<'_>]) -> Result<()> {
    let tickets = Tickets::new(report);
    let both = |group| Ok([Markup::Markdown, Markup::Jira].map(|markup| tickets.of(group, markup)));
    pack::extend(packs, "tickets", groups, 100, both)
}
