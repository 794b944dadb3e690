//! Chooses each move, knowing only what a host would: the replies so far.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::faults::Fault;
use crate::inputs;
use crate::moves::{AGENTS, DAY_MS, HOUR_MS, MINUTE_MS, Move, Order, SECOND_MS, Step, list, text};
use crate::random::Random;

const MOVES: usize = 100;
/// 4 September 2026, two days before a day on which Santiago has no midnight.
const START_MS: i64 = 1_788_480_000_000;
const ZONES: [&str; 5] =
    ["America/Santiago", "Asia/Kolkata", "Europe/London", "Pacific/Kiritimati", "Pacific/Pago_Pago"];

/// None if the move makes no sense just now, or only moves the clock.
type Choice = fn(&mut Host) -> Option<Move>;

const CHOICES: &[(usize, Choice)] = &[
    (16, |host| Some(host.offer())),
    (16, |host| Some(host.tick())),
    (1, |host| host.start(Run::Alarms, 9)),
    (1, |host| host.start(Run::Storm, 12)),
    (1, |host| host.start(Run::Outage, 14)),
    (1, |host| host.start(Run::Week, 10)),
    (8, |host| Some(Move::Offer(inputs::check(&mut host.random, host.played)))),
    (3, |host| Some(Move::Resolve(inputs::checked_topic(&mut host.random)))),
    (3, |host| Some(Move::Resolve(inputs::other_topic(&mut host.random)))),
    (6, |host| Some(Move::Ingest(inputs::batch(&mut host.random, host.now)))),
    (12, |host| Some(Move::Tap(host.card()?, host.random.pick(&["useful", "useful", "confirm", "dismiss"])))),
    (3, |host| host.card().map(Move::Ack)),
    (3, |host| host.card().map(Move::DeliveryFailed)),
    (3, |host| host.random.recent(host.proposed.get("host")?).map(Move::Withdraw)),
    (5, |host| Some(inputs::setting(&mut host.random))),
    (2, |_| Some(Move::Budget)),
    (1, |_| Some(Move::Takers)),
    (2, |_| Some(Move::Pending)),
    (1, |_| Some(Move::Purge)),
    (1, |host| Some(Move::Erase(inputs::selection(&mut host.random, host.now)))),
    (1, |_| Some(Move::Checkpoint)),
    (1, |_| Some(Move::Verify)),
    (2, |host| Some(inputs::bad_call(&mut host.random, host.now))),
    // Any card, so that actions that are running, over or never confirmed are tried too.
    (3, |host| Some(Move::Start { key: host.card()?, idempotent: host.random.percent(50) })),
    (1, |_| Some(Move::Restart(None))),
    (1, |host| Some(Move::Restart(Some(host.zone())))),
    (3, |host| (!host.is_broken).then(|| Move::Break(Fault::any(&mut host.random)))),
    (4, |host| {
        host.now = host.now.max(host.deadline?);
        Some(host.tick())
    }),
    (10, |host| host.wait(HOUR_MS)),
    (3, |host| host.wait(30 * HOUR_MS)),
    (1, |host| host.wait(40 * DAY_MS)),
    (1, |host| host.set_clock(-3 * HOUR_MS, -SECOND_MS)),
    (1, |host| host.set_clock(-6 * DAY_MS, -DAY_MS)),
    (1, |host| host.set_clock(365 * DAY_MS, 3650 * DAY_MS)),
];

/// Offers that come one after another.
#[derive(Clone, Copy)]
enum Run {
    /// From one source, and enough to use up its share of the extra cards.
    Alarms,
    Storm,
    /// One topic for days, so that a reminder comes due.
    Outage,
    /// One a day, for long enough that a clock in doubt is trusted again.
    Week,
}

pub struct Host {
    random: Random,
    /// Each seed has its own mix, with some moves left out, which reaches states that an even mix does not.
    choices: Vec<Choice>,
    played: usize,
    engine: usize,
    now: i64,
    /// How far the clock is from the true time.
    skew: i64,
    is_broken: bool,
    must_tick: bool,
    /// With how many offers it has left.
    run: (Run, u32),
    deadline: Option<i64>,
    cards: Vec<String>,
    asking: Option<String>,
    /// The topic of a card that came beside the one asked for, and has yet to be handed over.
    unreturned: Option<Value>,
    intents: Vec<String>,
    running: Vec<(usize, String)>,
    proposed: BTreeMap<String, Vec<String>>,
}

impl Host {
    pub fn new(seed: u64) -> Self {
        let mut random = Random::new(seed);
        let mut choices = vec![CHOICES[0].1];
        for (weight, choice) in CHOICES {
            choices.extend(vec![choice; weight * random.pick(&[0, 1, 2, 2, 2, 3])]);
        }
        Self {
            now: START_MS + random.within(0..=2 * DAY_MS),
            random,
            choices,
            played: 0,
            engine: 0,
            skew: 0,
            is_broken: false,
            must_tick: false,
            run: (Run::Alarms, 0),
            deadline: None,
            cards: Vec::new(),
            asking: None,
            unreturned: None,
            intents: Vec::new(),
            running: Vec::new(),
            proposed: BTreeMap::new(),
        }
    }

    pub fn zone(&mut self) -> &'static str {
        self.random.pick(&ZONES)
    }

    pub fn next_order(&mut self) -> Option<Order> {
        let what = if self.must_tick {
            Move::Tick(inputs::idle_turns(self.engine))
        } else {
            self.played += 1;
            // Each run ends with a crash, a tick to recover from it, the last digest, and a look at everything.
            match self.played.saturating_sub(MOVES) {
                0 => self.choose(),
                1 => Move::Mend,
                2 => Move::Restart(None),
                3 => Move::Tick(inputs::idle_turns(self.engine)),
                4 => Move::Configure("digest_at", Value::Null),
                5 => Move::Configure("rule.own", Value::Null),
                6 => {
                    self.now += 3 * DAY_MS;
                    Move::Tick(inputs::idle_turns(self.engine))
                }
                // What bears a time far ahead is given up only once this clock has run for a week.
                7..=14 => {
                    self.now += 25 * HOUR_MS;
                    Move::Tick(inputs::idle_turns(self.engine))
                }
                15 => Move::Takers,
                16 => Move::Verify,
                _ => return None,
            }
        };
        Some(Order { engine: self.engine, now: self.now, what })
    }

    pub fn learn(&mut self, step: &Step) {
        (self.must_tick, self.deadline) = (step.leaves_work_due(), step.outlook.deadline);
        self.intents.clone_from(&step.outlook.intents);
        for card in step.events("card") {
            self.cards.push(text(&card["card_id"]).into());
            if card["confirm_required"] == true {
                self.asking = self.cards.last().cloned();
            }
            if card["topic"].is_string() && step.handed_over().iter().all(|own| own["id"] != card["card_id"]) {
                self.unreturned = Some(json!({"topic": card["topic"], "source": card["source"]}));
            }
        }
        for turn in step.what.turns() {
            list(&turn["candidates"]).iter().for_each(|candidate| self.note_id(text(&turn["agent"]), &candidate["id"]));
        }
        match &step.what {
            Move::Offer(offer) if offer["kind"] != inputs::CHECK => self.note_id("host", &step.value()["candidate_id"]),
            Move::Start { key, .. } if step.value() == true => self.running.push((step.engine, key.clone())),
            Move::Finish { key, .. } => self.running.retain(|(_, own)| own != key),
            Move::Restart(_) => self.running.retain(|(engine, _)| *engine != step.engine),
            Move::Break(_) => self.is_broken = true,
            Move::Mend => self.is_broken = false,
            _ => {}
        }
    }

    fn choose(&mut self) -> Move {
        self.now += self.random.pick(&[0, 1, SECOND_MS, 20 * SECOND_MS, MINUTE_MS]);
        if self.random.percent(25) {
            self.engine = 1 - self.engine;
        }
        if self.skew != 0 && self.random.percent(15) {
            self.now -= std::mem::take(&mut self.skew);
        }
        let mut chosen = self.follow_up();
        loop {
            match chosen {
                Some(what) => return what,
                None => chosen = self.random.pick(&self.choices)(self),
            }
        }
    }

    /// Carries on with what is under way, more often than chance alone would.
    fn follow_up(&mut self) -> Option<Move> {
        if self.is_broken && self.random.percent(20) {
            return Some(Move::Mend);
        }
        if let Some(topic) = self.unreturned.take().filter(|_| self.random.percent(30)) {
            return Some(Move::Resolve(topic));
        }
        if self.run.1 > 0 && self.random.percent(85) {
            self.run.1 -= 1;
            let (gap_ms, candidate) = match self.run.0 {
                Run::Alarms => (MINUTE_MS, inputs::alarm(&mut self.random)),
                Run::Storm => {
                    (self.random.pick(&[0, 0, 0, 29 * MINUTE_MS]), inputs::storm_member(&mut self.random, self.played))
                }
                Run::Week => (DAY_MS, inputs::check(&mut self.random, self.played)),
                Run::Outage => {
                    let check = json!({"kind": inputs::CHECK, "title": "Still down", "topic": "vpn", "value": 0.96});
                    (5 * HOUR_MS, check)
                }
            };
            self.now += gap_ms;
            return Some(Move::Offer(candidate));
        }
        if let Some(card) = self.asking.take().filter(|_| self.random.percent(60)) {
            return Some(Move::Tap(card, "confirm"));
        }
        if let Some(key) = self.random.recent(&self.intents).filter(|_| self.random.percent(35)) {
            return Some(Move::Start { key, idempotent: self.random.percent(60) });
        }
        let (engine, key) = self.random.recent(&self.running).filter(|_| self.random.percent(35))?;
        self.engine = engine;
        Some(if self.random.percent(40) {
            Move::Restart(None)
        } else {
            Move::Finish { key, fails: self.random.percent(30) }
        })
    }

    fn start(&mut self, run: Run, offers: u32) -> Option<Move> {
        self.run = (run, offers);
        None
    }

    fn offer(&mut self) -> Move {
        let mut candidate = inputs::candidate(&mut self.random, "host", self.now);
        let earlier = self.proposed.get("host").and_then(|ids| self.random.recent(ids));
        if let Some(id) = earlier.filter(|_| self.random.percent(15)) {
            candidate["id"] = id.into();
        }
        Move::Offer(candidate)
    }

    fn tick(&mut self) -> Move {
        let turn = |agent: &&str| {
            let proposed = self.proposed.get(*agent).map_or(&[][..], Vec::as_slice);
            inputs::turn(&mut self.random, agent, self.now, proposed)
        };
        Move::Tick(AGENTS[self.engine].iter().map(turn).collect())
    }

    fn card(&mut self) -> Option<String> {
        self.random.recent(&self.cards)
    }

    fn wait(&mut self, most_ms: i64) -> Option<Move> {
        self.now += self.random.within(0..=most_ms);
        None
    }

    fn set_clock(&mut self, least_ms: i64, most_ms: i64) -> Option<Move> {
        let leap = self.random.within(least_ms..=most_ms);
        (self.now, self.skew) = (self.now + leap, self.skew + leap);
        None
    }

    fn note_id(&mut self, agent: &str, id: &Value) {
        self.proposed.entry(agent.into()).or_default().extend(id.as_str().map(String::from));
    }
}
