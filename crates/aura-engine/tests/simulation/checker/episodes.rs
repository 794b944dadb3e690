//! A topic interrupts once in an episode, and again just when it grows worse or a reminder is due.
//!
//! It follows the monitor's checks, by the rules as docs/decisions.md gives them.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::cards::Cards;
use super::erasure::Erased;
use super::memory::Memory;
use super::urgency::claims_urgency;
use crate::inputs::CHECK;
use crate::moves::{DAY_MS, HOUR_MS, Move, Order, Step, list, text};
use crate::tables::Tables;
use crate::tally::{Effect, Tally};

/// A priority's place, and a value in hundredths.
type Level = (usize, i64);

struct Told {
    card: String,
    at: i64,
    level: Level,
    reminders: u32,
}

#[derive(Default)]
struct Episode {
    last_at: Option<i64>,
    resolved_at: Option<i64>,
    told: Option<Told>,
    /// Whether an offer was let in, and has been neither shown nor resolved.
    may_show: bool,
    /// After an erasure or a clock set back, until a new episode begins.
    is_in_doubt: bool,
}

/// By source and topic.
#[derive(Default)]
pub struct Episodes {
    all: BTreeMap<String, Episode>,
    latest: i64,
    furthest: i64,
    /// The ids of the checks that were held before this move, or that a corrected clock may revive in it.
    held: BTreeMap<String, String>,
}

impl Episodes {
    pub fn prepare(&mut self, order: &Order, tables: &Tables) {
        self.furthest = self.furthest.max(order.now);
        if matches!(&order.what, Move::Offer(offer) if offer["kind"] == CHECK) {
            let sql = "SELECT id, agent FROM candidates WHERE standing_json ->> 'state' IN ('held', ?)";
            self.held = tables.texts(sql, [if self.furthest - order.now > 2 * DAY_MS { "expired" } else { "held" }]);
        }
    }

    pub fn follow(
        &mut self,
        step: &Step,
        cards: &Cards,
        decisions: &[Value],
        memory: &Memory,
        erased: &Erased,
        tally: &mut Tally,
    ) {
        let went_back = step.now < std::mem::replace(&mut self.latest, step.now);
        self.all.values_mut().for_each(|episode| episode.is_in_doubt |= went_back);
        match &step.what {
            Move::Offer(offer) if offer["kind"] == CHECK => {
                let mut offer = offer.clone();
                offer["agent"] = "host".into();
                let is_held = step.value()["repeat_of"].as_str().is_some_and(|id| self.held.contains_key(id));
                let episode = self.all.entry(name(&offer)).or_default();
                episode.follow_offer(step, level(&offer, &offer["value"], memory), is_held, cards, tally);
            }
            Move::Resolve(topic) if let Some(episode) = self.all.get_mut(&name(topic)) => {
                tally.note_if(episode.may_show && step.value() == true, Effect::WaitingResolved);
                (episode.resolved_at, episode.may_show) = (episode.resolved_at.or(Some(step.now)), false);
            }
            _ => {}
        }
        for episode in self.all.values_mut() {
            episode.told.take_if(|told| cards.0[&told.card].never_reached_the_person());
        }
        for trace in decisions {
            let is_shown = |row: &&Value| row["kind"] == CHECK && row["status"] == "chosen";
            for row in list(&trace["candidates"]).iter().filter(is_shown) {
                let card = trace["joined"].as_str().unwrap_or_else(|| text(&trace["cards"][0]["card_id"]));
                let episode = self.all.get_mut(&name(row)).expect("it was offered");
                episode.follow_card(card, level(row, &row["components"]["value"], memory), step.now);
            }
        }
        self.all.values_mut().for_each(|episode| episode.is_in_doubt |= !erased.names.is_empty());
    }
}

impl Episode {
    /// `is_held` says that the reply names a candidate which was held as the one that it repeats.
    fn follow_offer(&mut self, step: &Step, level: Level, is_held: bool, cards: &Cards, tally: &mut Tally) {
        let (now, is_repeat) = (step.now, step.value()["repeat_of"].is_string());
        let has_lapsed = self.last_at.is_none_or(|last| now - last >= 6 * HOUR_MS);
        let is_over = self.resolved_at.is_some_and(|resolved| now - resolved >= HOUR_MS);
        if (has_lapsed || (is_over && !self.is_in_doubt)) && !is_held {
            tally.note_if(self.told.is_some(), Effect::EpisodeBeganAgain);
            *self = Self::default();
        }
        // This very call may have found that the card was never fetched, after it had judged the offer.
        let told = self.told.as_ref();
        let is_worse = told.is_some_and(|told| is_worse(level, told.level));
        let is_due = told.is_some_and(|told| {
            now - told.at >= (2 * DAY_MS) << told.reminders.min(2) && !cards.0[&told.card].was_dismissed()
        });
        if !self.is_in_doubt {
            assert_eq!(is_repeat, is_held || (told.is_some() && !is_worse && !is_due), "it is wrong about a repeat");
            tally.note_if(is_worse && !is_repeat, Effect::GrewWorse);
            tally.note_if(is_due && !is_worse && !is_repeat, Effect::Reminded);
            tally.note_if(is_repeat && self.resolved_at.is_some(), Effect::FlappedOnOneCard);
            tally.note_if(is_repeat, if is_held { Effect::RepeatOfWaiting } else { Effect::RepeatOfCard });
        }
        (self.last_at, self.resolved_at) = (self.last_at.max(Some(now)), None);
        self.may_show |= !is_repeat;
    }

    fn follow_card(&mut self, card: &str, level: Level, at: i64) {
        assert!(std::mem::take(&mut self.may_show) || self.is_in_doubt, "{card} shows a repeat, or what was resolved");
        let (level, reminders) = self.told.as_ref().map_or((level, 0), |told| {
            let worst = (level.0.max(told.level.0), level.1.max(told.level.1));
            (worst, told.reminders + u32::from(!is_worse(level, told.level)))
        });
        self.told = Some(Told { card: card.into(), at, level, reminders });
    }
}

fn is_worse(level: Level, told: Level) -> bool {
    level.0 > told.0 || level.1 - told.1 >= 20
}

fn level(row: &Value, value: &Value, memory: &Memory) -> Level {
    let place = match row["priority"].as_str() {
        _ if claims_urgency(row, memory) => 3,
        Some("low") => 0,
        None | Some("normal") => 1,
        _ => 2,
    };
    (place, value.as_f64().map_or([25, 55, 80, 97][place], |value| (value * 100.0).round() as i64))
}

fn name(row: &Value) -> String {
    json!([row["source"], row["topic"]]).to_string()
}
