//! Template rationales.

use super::Considered;
use super::facts::Fact;
use crate::meaning::{Match, MatchedBy};
use crate::{Entry, Reason};

/// The schema's limit. Text that the engine composes is kept within it; a proposer's own is not cut.
pub(super) const MAX_CHARS: usize = 500;

pub fn for_joining(is_urgent: bool) -> &'static str {
    match is_urgent {
        true => "It is urgent, and joined the urgent card that was just raised for its source or group.",
        false => "It joined the card that its group already has, which costs nothing.",
    }
}

pub fn for_card(members: &[&Considered], needed: f64) -> String {
    let (surface, score) = (members[0].surface, members[0].score.total());
    let reasons: Vec<String> = members.iter().filter_map(|member| stated(member.entry)).collect();
    match reasons.split_first() {
        Some((first, rest)) => rest.iter().fold(first.clone(), |text, next| joined(text, next)),
        None if members[0].is_urgent => "It is urgent, so it does not wait.".into(),
        None if let Some(found) = members[0].ruling.and_then(|ruling| ruling.found) => {
            format!("You asked always to hear about {}, and {}.", found.about, how_near(found))
        }
        None if surface.interrupts() => format!("It scored {score:.2}, against {needed:.2} for staying silent."),
        None => "It waits in the app, where it interrupts no one and costs no token.".into(),
    }
}

pub fn for_silence(kind: &str, reason: Reason) -> String {
    format!("Stayed silent on {kind}: {}.", reason.in_words())
}

pub fn for_subject(kind: &str, found: &Match) -> String {
    format!("Stayed silent on {kind}: you asked never to hear about {}, and {}.", found.about, how_near(found))
}

fn how_near(found: &Match) -> String {
    match found.matched_by {
        MatchedBy::Words => "it has those words".into(),
        MatchedBy::Meaning => format!("it is near that in meaning ({:.2})", found.nearness),
    }
}

/// The proposer's own rationale, or else its facts' phrases as sentences.
fn stated(entry: &Entry) -> Option<String> {
    let own = entry.candidate.rationale.clone().filter(|text| !text.trim().is_empty());
    own.or_else(|| {
        let phrases = entry.candidate.facts.values().filter_map(|value| Fact::of(value).phrase);
        let text = phrases.filter_map(sentence).fold(String::new(), |text, next| joined(text, &next));
        (!text.is_empty()).then_some(text)
    })
}

fn sentence(phrase: &str) -> Option<String> {
    let mut letters = phrase.trim().chars();
    let stop = if phrase.trim().ends_with(['.', '!', '?']) { "" } else { "." };
    Some(format!("{}{}{stop}", letters.next()?.to_uppercase(), letters.as_str()))
}

fn joined(text: String, next: &str) -> String {
    let longer = format!("{text} {next}").trim_start().to_owned();
    if longer.chars().count() <= MAX_CHARS { longer } else { text }
}
