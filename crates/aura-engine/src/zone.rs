//! Looks zones up, in the system's database or else the bundled one.

use aura_core::Zone;
use jiff::tz::{TimeZone, TimeZoneDatabase};

use crate::call::clock;
use crate::{Error, Result};

/// The zone with this IANA name or offset, or the system's for None.
pub fn find_zone(name: Option<&str>) -> Result<Zone> {
    let Some(name) = name else { return Ok(Zone::from_rules(TimeZone::system(), clock()?)) };
    if let Some(zone) = Zone::from_offset(name) {
        return Ok(zone);
    }
    match TimeZone::get(name).or_else(|_| TimeZoneDatabase::bundled().get(name)) {
        Ok(rules) => Ok(Zone::from_rules(rules, clock()?)),
        Err(_) => Err(Error::input(format!("unknown time zone {name:?}; use a name such as Asia/Kolkata, or +05:30"))),
    }
}
