//! The digest: one silent card that lists what was held or expired unseen.

use std::cmp::Reverse;

use serde_json::{Map, Value, json};

use super::{Arbiter, Earlier};
use crate::outgoing::{Disclosure, plain_title};
use crate::policy::trust::{HELD_DIGEST, agent_in_words};
use crate::{Candidate, CandidateState, Card, DAY_MS, Entry, HOST, Listing, Moment, PrivateText, Surface};

/// It names this many, and counts the rest.
const MAX_LINES: usize = 40;
const MAX_TITLE_CHARS: usize = 100;

impl Arbiter {
    /// When the next digest is due, if there is anything for it.
    pub(super) fn next_digest(&self) -> Option<Moment> {
        let since = self.state.digest_owed_since.filter(|_| !self.settings.shadow())?;
        self.settings.digest_at().iter().map(|time| self.zone.next(*time, since)).min()
    }

    pub fn is_digest_due(&self, now: Moment) -> bool {
        self.next_digest().is_some_and(|due| due <= now)
    }

    /// Proposes the digest of `owed`, which are the stored candidates that it is owed for. There is none if they have gone.
    pub fn propose_digest(&mut self, owed: Vec<Entry>, now: Moment) {
        // One that a rule stops would take its list with it, so the next is to have that.
        if self.situation(now, &self.state).person_forbids(HELD_DIGEST, HOST, Surface::Silent, false) {
            self.state.digest_owed_since = Some(now);
            return;
        }
        let current = |stored: Entry| self.waiting.get(&stored.serial).cloned().unwrap_or(stored);
        let (not_due, mut owed): (Vec<Entry>, Vec<Entry>) =
            owed.into_iter().map(current).partition(|entry| entry.is_held() && entry.due_after(now).is_some());
        self.state.digest_owed_since = (!not_due.is_empty()).then_some(now);
        if owed.is_empty() {
            return;
        }
        owed.sort_by_cached_key({
            let rank = self.held_rank(now);
            move |entry| Reverse(rank(entry))
        });
        let named = &owed[..owed.len().min(MAX_LINES)];
        let stored = self.digest_body(named, owed.len(), |entry| entry.candidate.title.clone());
        let shown = self.digest_body(named, owed.len(), |entry| self.private.of_candidate(entry).title);
        let ids: Vec<&str> = named.iter().map(|entry| &*entry.id).collect();
        let digest = Candidate {
            kind: HELD_DIGEST.into(),
            title: format!(
                "{} did not interrupt you",
                if owed.len() == 1 { "1 thing".into() } else { format!("{} things", owed.len()) }
            ),
            private_body: (shown != stored).then_some(shown),
            body: Some(stored),
            surface: Surface::Silent,
            expires: Some(now + DAY_MS),
            rationale: Some(
                "It lists what was held or expired unseen since the last digest, and costs no token.".into(),
            ),
            data: Map::from_iter([("count".into(), json!(owed.len())), ("candidate_ids".into(), json!(ids))]),
            ..Candidate::default()
        };
        let id = self.admit(HOST, digest, now, Earlier::default()).id;
        let listed = self.find_waiting(HOST, &id).map(|digest| Listing::Listed(digest.serial));
        for mut entry in owed {
            entry.standing.digest = listed;
            self.put_entry(entry);
        }
    }

    /// Keeps a candidate's place in the next digest in step with how it stands.
    pub(super) fn note_for_digest(&mut self, entry: &mut Entry) {
        let standing = &entry.standing;
        let is_unseen = match standing.state {
            CandidateState::Held => standing.trace.is_some(),
            CandidateState::Shown => standing.joined_dismissed,
            state => matches!(state, CandidateState::Expired | CandidateState::Failed),
        };
        let is_owed = is_unseen && entry.belongs_in_digest() && standing.repeat_of.is_none();
        match standing.digest {
            None if is_owed => {
                entry.standing.digest = Some(Listing::Owed);
                self.owe_digest(self.state.clock.last.unwrap_or(entry.arrived_at));
            }
            Some(Listing::Owed) if !is_owed => entry.standing.digest = None,
            _ => {}
        }
        if !entry.is_waiting() && entry.standing.digest == Some(Listing::Owed) {
            self.private.keep_for_digest(entry.serial, self.state.clock.last.unwrap_or(entry.arrived_at) + DAY_MS);
        }
    }

    pub(super) fn owe_digest(&mut self, now: Moment) {
        self.state.digest_owed_since.get_or_insert(now);
    }

    /// The body of a digest's card, written afresh from what it `listed` for a connection that may not have all of it.
    pub fn digest_to_send(
        &self,
        card: &Card,
        listed: &[Entry],
        disclosure: &Disclosure,
        private: &PrivateText,
    ) -> String {
        let count = card.data.get("count").and_then(Value::as_u64).unwrap_or_default() as usize;
        self.digest_body(listed, count, |entry| match disclosure.hides(entry) {
            true => plain_title(&entry.agent, &entry.candidate.kind),
            false => Some(private.of_candidate(entry).title)
                .filter(|title| disclosure.allows_preview(title))
                .unwrap_or_else(|| entry.candidate.title.clone()),
        })
    }

    /// Lists those that are `named` under their sources, and counts the rest of `count`.
    fn digest_body(&self, named: &[Entry], count: usize, title_of: impl Fn(&Entry) -> String) -> String {
        let mut groups: Vec<(&str, Vec<(String, usize)>)> = Vec::new();
        for entry in named {
            let mut line = format!("- {}", shortened(&title_of(entry)));
            if let Some(repeats) = entry.standing.episode.and_then(|episode| episode.repeats.in_words(&self.zone)) {
                line += &format!(" ({repeats})");
            }
            let name = entry.candidate.source.as_deref().or(agent_in_words(&entry.agent)).unwrap_or(&entry.agent);
            match groups.iter_mut().find(|(own, _)| *own == name) {
                Some((_, lines)) => match lines.iter_mut().find(|(own, _)| *own == line) {
                    Some((_, alike)) => *alike += 1,
                    None => lines.push((line, 1)),
                },
                None => groups.push((name, vec![(line, 1)])),
            }
        }
        let needs_headings = groups.iter().any(|(name, _)| *name != HOST);
        let heading =
            |name| needs_headings.then(|| format!("{}:", if name == HOST { "Other".into() } else { shortened(name) }));
        let counted = |(line, alike)| if alike > 1 { format!("{line} ({alike} of these)") } else { line };
        let lines = groups
            .into_iter()
            .flat_map(|(name, lines)| heading(name).into_iter().chain(lines.into_iter().map(counted)));
        let more = (count > named.len()).then(|| format!("And {} more.", count - named.len()));
        lines.chain(more).collect::<Vec<_>>().join("\n")
    }
}

impl Card {
    /// The ids of the candidates that a digest names.
    pub fn listed_ids(&self) -> impl Iterator<Item = &str> {
        self.data.get("candidate_ids").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
    }
}

/// On one line, so that a title cannot pass for a heading.
fn shortened(text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(MAX_TITLE_CHARS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}
