//! Rows may vanish only past their retention, or when the person asks. The books forget those, and no others.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use jiff::civil::Date;
use serde_json::Value;

use super::memory::Memory;
use crate::moves::{DAY_MS, Move, Order, Step, date, list, number, text};
use crate::tables::Tables;
use crate::tally::{Effect, Tally};

/// A clock that leaps further than this is in doubt, and only an explicit purge goes by it.
const DOUBTFUL_LEAP_MS: i64 = 10 * DAY_MS;

/// Each row that can be erased, named as in the books, with its time and what it belongs to.
const CENSUS: &str = "
    SELECT trace_id, json_object('is', 'trace', 'ts', ts,
        'about', json((SELECT json_group_array((value ->> 'agent') || '/' || (value ->> 'id'))
                  FROM json_each(payload_json, '$.candidates') WHERE value ->> 'kind' != 'do_nothing'
                  AND (value ->> 'status' IN ('chosen', 'scheduled') OR key < 2 AND payload_json ->> 'chosen' = 'do_nothing'))),
        'acted_at', (SELECT ts FROM nodes WHERE (agent, type, key) = ('host', 'Trace', trace_id))) FROM traces
    UNION ALL SELECT trace_id, json_object('is', 'quarantined', 'ts', ts,
        'about', json((SELECT json_group_array((value ->> 'agent') || '/' || (value ->> 'id'))
                  FROM json_each(payload_json, '$.candidates') WHERE value ->> 'kind' != 'do_nothing'))) FROM quarantine
    UNION ALL SELECT payload_json ->> 'id', json_object('is', 'card', 'ts', ts, 'trace', payload_json ->> 'trace')
        FROM cards
    UNION ALL SELECT agent || '/' || id, json_object('is', 'candidate', 'ts', ts,
        'waits', waiting, 'card', standing_json ->> 'card', 'serial', serial,
        'repeated_at', standing_json ->> '$.episode.repeats.last', 'told_on', standing_json ->> '$.episode.told.card',
        'digest', standing_json ->> '$.digest.listed') FROM candidates
    UNION ALL SELECT agent || '/' || type || ':' || key, json_object('is', type, 'ts', ts)
        FROM nodes WHERE agent != 'host'
    UNION ALL SELECT agent || iif(published, '/facts/', '/state/') || key, json_object('is', 'state', 'ts', ts)
        FROM agent_state";

#[derive(Default)]
pub struct Erased {
    pub names: BTreeSet<String>,
    /// Signals are stored under hashes, so all that is known is that those of this span may be gone.
    pub signals: Range<i64>,
}

#[derive(Default)]
pub struct Erasure {
    /// None unless the coming move may erase.
    before: Option<BTreeMap<String, Value>>,
    /// The earliest date given since the last decision, and the latest time ever.
    decided_on: Option<Date>,
    latest: i64,
}

impl Erasure {
    pub fn prepare(&mut self, order: &Order, zone: &str, tables: &Tables) {
        let crosses_midnight = self.decided_on.is_some_and(|last| date(order.now, zone) > last);
        let may_erase = match order.what {
            Move::Purge | Move::Erase(_) => true,
            Move::Offer(_) | Move::Tick(_) => crosses_midnight && order.now - self.latest < DOUBTFUL_LEAP_MS,
            _ => false,
        };
        self.before = may_erase.then(|| tables.values(CENSUS, []));
    }

    pub fn follow(&mut self, step: &Step, tables: &Tables, memory: &Memory, tally: &mut Tally) -> Erased {
        if step.what.turns_the_day() {
            let (today, decides) =
                (date(step.now, &step.outlook.zone), matches!(step.what, Move::Offer(_) | Move::Tick(_)));
            self.decided_on = Some(self.decided_on.filter(|_| !decides).map_or(today, |last| last.min(today)));
            self.latest = self.latest.max(step.now);
        }
        let Some(before) = self.before.take() else { return Erased::default() };
        let after = tables.values(CENSUS, []);
        let reach = |row: &str| match &step.what {
            Move::Erase(selection) => selected(selection, row),
            _ => memory.retention_days(row).map_or(0..0, |days| i64::MIN..step.now - days * DAY_MS),
        };
        let is_in_reach = |row: &Value| reach(text(&row["is"])).contains(&number(&row["ts"]));
        let mut allowed: BTreeSet<&str> =
            before.iter().filter(|(_, row)| is_in_reach(row)).map(|(name, _)| &**name).collect();
        if let Move::Erase(selection) = &step.what {
            // No agent here says what it drew on, so its decisions go with any of its nodes, or a type that it writes.
            let sql = "SELECT agent, type FROM agent_node_types WHERE type = ?";
            let mut losers: BTreeSet<String> = tables.texts(sql, [selection["type"].as_str()]).into_keys().collect();
            let lost = allowed.iter().filter(|name| name.contains(':') && !after.contains_key(**name));
            losers.extend(lost.filter_map(|name| Some(name.split_once('/')?.0.to_owned())));
            add_dependants(&before, &reach("trace"), &losers, &mut allowed);
        }
        let lost = before.iter().find(|(name, _)| !after.contains_key(*name) && !allowed.contains(&***name));
        assert_eq!(lost.filter(|_| matches!(step.what, Move::Erase(_))), None, "an erasure took more than was asked");
        let names: BTreeSet<String> =
            allowed.into_iter().filter(|name| !after.contains_key(*name)).map(String::from).collect();

        let traces = names.iter().filter(|name| before[*name]["is"] == "trace").count();
        let (effect, reported) = match step.what {
            Move::Erase(_) => (Effect::TracesErased, Some(&step.value()["traces"])),
            Move::Purge => (Effect::TracesPurged, Some(&step.value()["counts"]["traces"])),
            _ => (Effect::TracesPurgedAtMidnight, None),
        };
        tally.note_if(traces > 0, effect);
        tally.note_if(names.iter().any(|name| name.contains(':')), Effect::NodesErased);
        if let Some(reported) = reported {
            assert_eq!(*reported, traces, "the reply miscounts the traces that were rightly erased");
            let kept = after.iter().find(|(_, row)| row["is"] == "trace" && is_in_reach(row));
            assert_eq!(kept, None, "a trace outlived its erasure");
        }
        Erased { names, signals: reach("signal") }
    }
}

/// The times at which a row of this sort may go.
fn selected(selection: &Value, row: &str) -> Range<i64> {
    let span = selection["since"].as_i64().unwrap_or(i64::MIN)..selection["until"].as_i64().unwrap_or(i64::MAX);
    match (row, selection["type"].as_str()) {
        ("trace" | "quarantined" | "card" | "candidate", None | Some("Trace")) => span,
        (_, Some("Trace")) => 0..0,
        // An agent's state goes with any of its nodes, and a person with the last link to them.
        ("state" | "Person", _) => i64::MIN..i64::MAX,
        (_, node_type) if node_type.is_none_or(|node_type| node_type == row) => span,
        _ => 0..0,
    }
}

/// A candidate goes if it was last repeated in the span, or its agent lost nodes, and takes the traces that are about it.
/// The node of an action in the span takes its trace, a trace its cards, and a card the candidates that were shown on it.
/// A candidate also takes the cards and the digest that quote it.
fn add_dependants<'a>(
    rows: &'a BTreeMap<String, Value>,
    span: &Range<i64>,
    losers: &BTreeSet<String>,
    allowed: &mut BTreeSet<&'a str>,
) {
    let is_in_span = |at: &Value| at.as_i64().is_some_and(|at| span.contains(&at));
    let is_losers = |name: &str| name.split_once('/').is_some_and(|(agent, _)| losers.contains(agent));
    let mut add = |goes: &dyn Fn(&str, &Value, &BTreeSet<&str>) -> bool| {
        let more: Vec<_> =
            rows.iter().filter(|(name, row)| goes(name, row, allowed)).map(|(name, _)| &**name).collect();
        allowed.extend(more);
    };
    let has = |allowed: &BTreeSet<&str>, name: &Value| name.as_str().is_some_and(|name| allowed.contains(name));
    let is_named = |allowed: &BTreeSet<&str>, fields: &[&str], value: &Value| {
        !value.is_null() && allowed.iter().any(|name| fields.iter().any(|field| rows[*name][*field] == *value))
    };
    add(&|name, row, _| row["is"] == "candidate" && (is_in_span(&row["repeated_at"]) || is_losers(name)));
    add(&|_, row, allowed| {
        is_in_span(&row["acted_at"]) || list(&row["about"]).iter().any(|own| has(allowed, own) || is_losers(text(own)))
    });
    add(&|_, row, allowed| is_named(allowed, &["digest"], &row["serial"]));
    add(&|_, row, allowed| row["is"] == "card" && has(allowed, &row["trace"]));
    add(&|_, row, allowed| has(allowed, &row["card"]) && row["waits"] == 0);
    add(&|name, row, allowed| row["is"] == "card" && is_named(allowed, &["card", "told_on"], &name.into()));
}
