//! Counts how often moves had their intended effect, since a run in which nothing happens proves nothing.

use std::fmt;

macro_rules! effects {
    ($($name:ident)+) => {
        #[derive(Debug, Clone, Copy)]
        pub enum Effect { $($name),+ }

        const EFFECTS: &[Effect] = &[$(Effect::$name),+];
    };
}

effects! {
    Move
    OfferShown OfferHeld OfferRepeated ProposalIngested SignalRepeated StateKept NodeKept SettingChanged
    AgentFailed AgentTimedOut Silence SilenceForDnd SilenceForBudget TraceQuarantined Withdrawn
    HeldCardShown CombinedCardShown ScheduledCardShown SilentCardShown SafetyCardShown ConsentCardShown
    Acknowledged DeliveryFailed Dismissed Confirmed ConfirmRefused TapRepeated
    UrgentCardPaid ExtraCardTaken UrgentCardJoined UrgencyRefused AllowanceUsedUp SourceShareUsedUp PrivateTextShown
    RepeatOfCard RepeatOfWaiting GrewWorse Reminded EpisodeBeganAgain FlappedOnOneCard IdRevived
    WaitingResolved CardOver UnseenCardResolved StormJoined DigestShown ListedInDigest
    TokenSpent TokenRefunded TokenReturned BudgetRefilled ClockBackRefilledNothing WrongClockCorrected
    ActionStarted ActionStartRefused ActionDone ActionFailed ActionCutShort ActionRetried ActionGivenUp
    RunningActionLeftAlone
    Restarted ZoneChanged StatementFailed TransactionRolledBack CommitFailed BadCallRefused
    OutboxListed UnseenCardTakenBack TracesPurged TracesPurgedAtMidnight TracesErased NodesErased ErasedCardRefused
    RangeErased TypeOrNodeErased DependantErased PaymentsPurged LogPruned KeyChanged BackupRestored
    AuditVerified DaySealed EarlierCheckpointVerified
}

pub struct Tally([u64; EFFECTS.len()]);

impl Default for Tally {
    fn default() -> Self {
        Self([0; EFFECTS.len()])
    }
}

impl Tally {
    pub fn note(&mut self, effect: Effect) {
        self.note_if(true, effect);
    }

    pub fn note_if(&mut self, happened: bool, effect: Effect) {
        self.0[effect as usize] += u64::from(happened);
    }

    pub fn add(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(count, more)| *count += more);
    }

    pub fn missing(&self) -> Vec<Effect> {
        EFFECTS.iter().copied().filter(|effect| self.0[*effect as usize] == 0).collect()
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        EFFECTS.iter().zip(self.0).try_for_each(|(effect, count)| writeln!(formatter, "{count:>9} {effect:?}"))
    }
}
