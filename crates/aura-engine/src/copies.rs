//! Makes an SMS that came by another route before count as that earlier signal.

use std::collections::BTreeMap;

use aura_core::copies::pair;
use aura_store::{Content, Seen, Sighting, Signal, SignalKey, Tx};

use crate::Result;

/// What an SMS is matched by.
#[derive(Clone, Copy)]
pub struct Sms<'a> {
    pub sender: &'a str,
    pub text: &'a str,
    /// Whether its time is only when it was posted.
    pub is_unstamped: bool,
    /// Only a backup's record has one: the identity that it would have had from a forwarder.
    pub live_identity: Option<&'a [u8]>,
}

/// Puts what is known of its original in the place of each copy in `seen`. Returns the sightings to commit with them.
///
/// `messages` has each SMS with its place in `seen`.
pub(crate) fn match_copies<'a>(
    tx: &Tx,
    messages: impl Iterator<Item = (usize, Sms<'a>)>,
    seen: &mut [Seen],
) -> Result<Vec<(Content, Sighting)>> {
    let mut by_content = BTreeMap::<Content, Vec<(usize, Sighting)>>::new();
    for (place, sms) in messages {
        let Seen { key, at, .. } = seen[place];
        let live_key = sms.live_identity.map(|identity| tx.signal_key(&Signal { identity, has_id: true, at }));
        let arrivals = by_content.entry(tx.content_of(sms.sender, sms.text)).or_default();
        arrivals.push((place, Sighting { is_unstamped: sms.is_unstamped, ..Sighting::new(key, at, live_key) }));
    }
    let (mut changed, mut originals) = (Vec::new(), Vec::new());
    for (content, arrivals) in by_content {
        let stored = tx.sightings(content)?;
        let all = paired(tx, &stored, &arrivals, seen)?;
        let copies: BTreeMap<_, _> = all.iter().filter_map(|own| Some((own.key, own.copy_of?))).collect();
        originals.extend(arrivals.iter().filter_map(|(place, own)| Some((*place, *copies.get(&own.key)?))));
        let differing = all.into_iter().enumerate().filter(|(index, own)| stored.get(*index) != Some(own));
        changed.extend(differing.map(|(_, own)| (content, own)));
    }
    if originals.is_empty() {
        return Ok(changed);
    }
    let known = tx.seen_by_key(originals.iter().map(|(_, original)| *original))?;
    for ((place, _), original) in originals.into_iter().zip(known) {
        seen[place] = original;
    }
    Ok(changed)
}

/// All the sightings of one content, beginning with the `stored` ones in their order.
fn paired(tx: &Tx, stored: &[Sighting], arrivals: &[(usize, Sighting)], seen: &[Seen]) -> Result<Vec<Sighting>> {
    let (mut all, mut new) = (stored.to_vec(), Vec::new());
    let mut places: BTreeMap<SignalKey, usize> = all.iter().enumerate().map(|(index, own)| (own.key, index)).collect();
    for (place, arrival) in arrivals {
        match places.get(&arrival.key).and_then(|index| all.get_mut(*index)) {
            // Where the stamps agree, both routes give one id.
            Some(same) => same.is_paired |= same.is_from_backup() != arrival.is_from_backup(),
            None if seen[*place].is_new => new.push(arrival.clone()),
            None => all.push(arrival.clone()),
        }
    }
    // A store from before there were sightings knows a forwarded message by its id alone.
    places.extend(arrivals.iter().map(|(_, own)| (own.key, usize::MAX)));
    let named = new.iter().filter_map(|own| Some((own.live_key?, own.at)));
    let unsighted = named.filter(|(key, _)| places.insert(*key, usize::MAX).is_none());
    let forwarded = tx.seen_by_key(unsighted)?.into_iter().filter(|own| !own.is_new);
    all.extend(forwarded.map(|own| Sighting::new(own.key, own.at, None)));

    let first_new = all.len();
    all.append(&mut new);
    pair(&mut all, first_new);
    Ok(all)
}
