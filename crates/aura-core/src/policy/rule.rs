//! "Tell me when not to" rules.

use std::str::FromStr;

use jiff::civil::DateTime;

use crate::types::candidate::check_kind;
use crate::types::span::Span;
use crate::{Invalid, require};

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

/// Matches a candidate when every part that it has does: `kind=BUILD_FAILED agent=host hours=22:00-07:00 days=sat,sun`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Rule {
    kinds: Option<Kinds>,
    agent: Option<String>,
    pub span: Span,
}

impl Rule {
    pub fn matches(&self, kind: &str, agent: &str, local: DateTime) -> bool {
        self.kinds.as_ref().is_none_or(|own| own.contains(kind))
            && self.agent.as_deref().is_none_or(|own| own == agent)
            && self.span.contains(local)
    }
}

impl FromStr for Rule {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        const FORM: &str = "a rule has one or more of kind=KIND agent=NAME hours=22:00-07:00 days=sat,sun";
        let mut rule = Self::default();
        for part in text.split_whitespace() {
            match part.split_once('=') {
                Some(("kind", kinds)) if rule.kinds.is_none() => rule.kinds = Some(kinds.parse()?),
                Some(("agent", agent)) if rule.agent.is_none() && !agent.is_empty() => rule.agent = Some(agent.into()),
                Some(("hours", hours)) if rule.span.hours.is_none() => rule.span.hours = Some(hours.parse()?),
                Some(("days", days)) if rule.span.days.is_none() => rule.span.days = Some(days.parse()?),
                _ => return Err(Invalid(FORM.into())),
            }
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
        for text in ["", "kind=", "colour=red", "hours=late", "days=s", "kind=A kind=B"] {
            assert!(text.parse::<Rule>().is_err(), "{text}");
        }
    }
}
