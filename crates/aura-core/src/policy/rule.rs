//! "Tell me when not to" rules, and those that ask always to be told.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::str::FromStr;

use jiff::civil::DateTime;
use serde::Serialize;

use crate::meaning::{Match, Subject};
use crate::policy::settings::put;
use crate::types::candidate::check_kind;
use crate::types::span::Span;
use crate::{Invalid, require};

/// An encoder would take "football except Arsenal" to be about Arsenal most of all.
const EXCEPTIONS: [&str; 4] = ["except", "unless", "but", "not"];

/// Kinds by name, or by how their names begin: `BUILD_FAILED,MUTE_*`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Kinds(Vec<String>);

impl Kinds {
    pub fn contains(&self, kind: &str) -> bool {
        self.0.iter().any(|own| own.strip_suffix('*').map_or(own == kind, |start| kind.starts_with(start)))
    }
}

impl FromStr for Kinds {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let checked = |kind: &str| check_kind(kind.strip_suffix('*').unwrap_or(kind)).map(|()| kind.to_owned());
        text.split(',').map(str::trim).map(checked).collect::<Result<_, _>>().map(Self)
    }
}

/// Matches a candidate when every part that it has does: `kind=BUILD_FAILED agent=host hours=22:00-07:00 days=sat,sun`,
/// and `never about football` or `always about the house purchase`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Rule {
    kinds: Option<Kinds>,
    agent: Option<String>,
    pub span: Span,
    subject: Option<Subject>,
    /// Whether it asks for what it matches. Any other rule holds that back.
    is_always: bool,
}

/// A rule that applies to a candidate and, if it has a subject, how near the candidate is to that.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Ruling<'a> {
    #[serde(rename = "rule")]
    pub name: &'a str,
    #[serde(skip)]
    pub rule: &'a Rule,
    #[serde(flatten)]
    pub found: Option<&'a Match>,
}

/// By name.
#[derive(Debug, Clone, Default)]
pub struct Rules {
    all: BTreeMap<String, Rule>,
    /// Changes with their subjects, and is 0 if they have none.
    pub stamp: u32,
}

impl Rules {
    pub fn put(&mut self, name: &str, rule: Option<Rule>) {
        put(&mut self.all, name, rule);
        let mut hasher = DefaultHasher::new();
        let count = self.subjects().inspect(|subject| subject.text.hash(&mut hasher)).count();
        self.stamp = if count == 0 { 0 } else { hasher.finish() as u32 | 1 };
    }

    pub fn subjects(&self) -> impl Iterator<Item = &Subject> {
        self.all.values().filter_map(|rule| rule.subject.as_ref())
    }

    /// Where two subjects clash, the person is told: "never about football" gives way to "always about Arsenal".
    pub fn holding<'a>(&'a self, kind: &str, agent: &str, matches: &'a [Match], local: DateTime) -> Option<Ruling<'a>> {
        let matches = if self.wanting(kind, agent, matches, local).is_some() { &[] } else { matches };
        self.find(false, kind, agent, matches, local)
    }

    pub fn wanting<'a>(&'a self, kind: &str, agent: &str, matches: &'a [Match], local: DateTime) -> Option<Ruling<'a>> {
        self.find(true, kind, agent, matches, local)
    }

    fn find<'a>(
        &'a self,
        is_always: bool,
        kind: &str,
        agent: &str,
        matches: &'a [Match],
        local: DateTime,
    ) -> Option<Ruling<'a>> {
        self.all.iter().filter(|(_, rule)| rule.is_always == is_always).find_map(|(name, rule)| {
            let found = match &rule.subject {
                Some(subject) => Some(matches.iter().find(|found| found.about == subject.text)?),
                None => None,
            };
            rule.matches(kind, agent, local).then_some(Ruling { name, rule, found })
        })
    }
}

impl Rule {
    /// Its subject aside.
    fn matches(&self, kind: &str, agent: &str, local: DateTime) -> bool {
        self.kinds.as_ref().is_none_or(|own| own.contains(kind))
            && self.agent.as_deref().is_none_or(|own| own == agent)
            && self.span.contains(local)
    }
}

impl FromStr for Rule {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        const FORM: &str = "a rule has one or more of kind=KIND agent=NAME hours=22:00-07:00 days=sat,sun, \
                            and `never about WORDS` or `always about WORDS`";
        let (mut rule, mut words) = (Self::default(), Vec::new());
        for part in text.split_whitespace() {
            match part.split_once('=') {
                Some(("kind", kinds)) if rule.kinds.is_none() => rule.kinds = Some(kinds.parse()?),
                Some(("agent", agent)) if rule.agent.is_none() && !agent.is_empty() => rule.agent = Some(agent.into()),
                Some(("hours", hours)) if rule.span.hours.is_none() => rule.span.hours = Some(hours.parse()?),
                Some(("days", days)) if rule.span.days.is_none() => rule.span.days = Some(days.parse()?),
                Some(_) => return Err(Invalid(FORM.into())),
                None => words.push(part),
            }
        }
        if let Some(first) = words.first() {
            rule.is_always = first.eq_ignore_ascii_case("always");
            // A few words may come between, as in "never tell me about".
            let about = words.iter().take(4).position(|word| word.eq_ignore_ascii_case("about"));
            let about = about.filter(|_| rule.is_always || first.eq_ignore_ascii_case("never"));
            let subject = &words[about.ok_or_else(|| Invalid(FORM.into()))? + 1..];
            require!(
                !subject.iter().any(|word| EXCEPTIONS.iter().any(|own| word.eq_ignore_ascii_case(own))),
                "a rule cannot hold an exception; to make one from `never about`, add a rule `always about` it"
            );
            rule.subject = Some(subject.join(" ").parse()?);
        }
        require!(rule != Self::default(), "{FORM}");
        Ok(rule)
    }
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn friday_night_runs_into_saturday() {
        let rule: Rule = "hours=22:00-07:00 days=Fri".parse().unwrap();
        let matches = |day, hour| rule.matches("A", "host", date(2026, 5, day).at(hour, 0, 0, 0));
        assert_eq!([matches(8, 6), matches(8, 22), matches(9, 6), matches(9, 7)], [false, true, true, false]);
    }

    #[test]
    fn a_rule_that_says_nothing_or_nonsense_is_refused() {
        for text in [
            "",
            "kind=",
            "colour=red",
            "hours=late",
            "days=s",
            "kind=A kind=B",
            "football",
            "never",
            "never about",
            "always about the",
            "always kind=A",
            "never about golf except Sundays",
        ] {
            assert!(text.parse::<Rule>().is_err(), "{text}");
        }
    }
}
