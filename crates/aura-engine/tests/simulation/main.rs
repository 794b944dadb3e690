//! Drives two engines on one real store through random use and faults. A seed determines the whole run.
//!
//! The host chooses a move, the driver plays it, and the checker holds the reply and the tables to its own books.

mod checker;
mod custody;
mod driver;
mod faults;
mod host;
mod inputs;
mod moves;
mod random;
mod tables;
mod tally;

use std::num::NonZero;
use std::ops::Range;
use std::panic::catch_unwind;
use std::sync::Mutex;
use std::{env, thread};

use crate::checker::Checker;
use crate::driver::Driver;
use crate::host::Host;
use crate::moves::Step;
use crate::tables::{KEY, Tables};
use crate::tally::Tally;

const QUICK_SEEDS: Range<u64> = 0..80;
/// A fault that most seeds meet needs no more examples than this.
const MAX_FAILURES: usize = 10;

/// Panics at the first broken invariant. `watch` sees each step before the checker does.
fn run(seed: u64, mut watch: impl FnMut(&Step)) -> Tally {
    let home = tempfile::tempdir().expect("a temporary folder");
    let mut host = Host::new(seed);
    let zone = host.zone();
    let mut driver = Driver::new(home.path(), zone);
    let mut checker = Checker::new(Tables::open(home.path(), &KEY), zone);
    let mut now = 0;
    while let Some(order) = host.next_order() {
        checker.prepare(&order);
        let step = driver.play(order);
        watch(&step);
        checker.check(&step);
        host.learn(&step);
        now = step.now;
    }
    let mut tally = checker.finish();
    drop(driver);
    tally.add(&custody::run(home.path(), seed, now));
    tally
}

fn run_all(seeds: Range<u64>) -> Tally {
    let shared = Mutex::new((seeds, Tally::default(), Vec::new()));
    let lock = || shared.lock().expect("no run panics while it holds the lock");
    let next_seed = || {
        let (seeds, _, failed) = &mut *lock();
        seeds.next().filter(|_| failed.len() < MAX_FAILURES)
    };
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, NonZero::get) {
            scope.spawn(|| {
                while let Some(seed) = next_seed() {
                    match catch_unwind(|| run(seed, |_| {})) {
                        Ok(tally) => lock().1.add(&tally),
                        Err(_) => {
                            eprintln!("Seed {seed} failed. Replay it with: scripts/simulate {seed}");
                            lock().2.push(seed);
                        }
                    }
                }
            });
        }
    });
    let (_, tally, failed) = shared.into_inner().expect("no run panics while it holds the lock");
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
    tally
}

#[test]
fn a_quick_slice_keeps_the_invariants_and_has_every_effect() {
    let missing = run_all(QUICK_SEEDS).missing();
    assert!(missing.is_empty(), "these never happened: {missing:?}");
}

#[test]
fn a_seed_determines_its_run() {
    let transcript = |seed| {
        let mut lines = Vec::new();
        run(seed, |step| lines.push(step.to_string()));
        lines
    };
    assert_eq!(transcript(1), transcript(1));
    assert_ne!(transcript(1), transcript(2));
}

#[test]
#[ignore = "run by scripts/simulate"]
fn the_chosen_seeds() {
    let chosen = env::var("SIMULATION_SEEDS").unwrap_or_else(|_| "0..10000".into());
    let number = |text: &str| text.parse().expect("a seed is a whole number below 2^64");
    if let Some((first, end)) = chosen.split_once("..") {
        let seeds: Range<u64> = number(first)..number(end);
        assert!(!seeds.is_empty(), "there is no seed in {chosen}");
        println!("{}The seeds {chosen} passed.", run_all(seeds));
    } else {
        run(number(&chosen), |step| println!("{step}"));
        println!("Seed {chosen} passed.");
    }
}
