//! Every privilege that the host and the built-in agents have over third-party agents. `docs/plugins.md` lists them.

/// The agent name on the host's own candidates.
pub const HOST: &str = "host";
/// How the names of MCP clients begin, as sources of the host's.
const MCP_SOURCES: &str = "mcp:";
const WELLNESS: &str = "wellness";
const BUILT_IN_AGENTS: [&str; 4] = ["calendar", "comms", "finance", WELLNESS];
const BUILT_IN_WORDS: [&str; 4] = ["Calendar", "Messages", "Money", "Wellbeing"];

/// The wellness agent's kinds that begin like this are free, and pass the budget and the cap.
const SAFETY_FAMILIES: [&str; 3] = [MUTE_FAMILY, "BREATHE_", "NAP_"];
const MUTE_FAMILY: &str = "MUTE_";
/// A built-in agent's cards of these kinds run their action without a confirm tap.
const UNASKED_KINDS: [&str; 5] = ["SHOW_BRIEF", "LEAVE_BY_ALERT", "BATCH_DIGEST", "SURFACE_ANOMALY", "PROJECT_BALANCE"];

/// The built-in agents' kinds that still matter hours later. The rest are passing suggestions.
const LASTING_KINDS: [&str; 3] = ["NEEDS_YOU", "SURFACE_ANOMALY", "PROJECT_BALANCE"];
/// The kind of the engine's own digest, which it proposes under the host's name.
pub const HELD_DIGEST: &str = "HELD_DIGEST";

/// Whether no third-party agent may take this name, since rules and settings go by it.
pub fn is_reserved_name(name: &str) -> bool {
    is_first_party(name) || crate::policy::settings::GROUPS.contains(&name)
}

/// Whether a source's candidates may be urgent before the person has said so. An MCP client's are a model's words.
pub(crate) fn may_be_urgent(agent: &str, source: Option<&str>) -> bool {
    is_first_party(agent) && !source.is_some_and(|name| name.starts_with(MCP_SOURCES))
}

/// A built-in agent's name as the person sees it.
pub fn agent_in_words(agent: &str) -> Option<&'static str> {
    BUILT_IN_AGENTS.iter().position(|own| *own == agent).map(|place| BUILT_IN_WORDS[place])
}

pub(crate) fn is_first_party(agent: &str) -> bool {
    agent == HOST || BUILT_IN_AGENTS.contains(&agent)
}

/// Whether its titles are no topics. The built-in agents word different things alike, and go by their ids.
pub(crate) fn names_own_topics(agent: &str) -> bool {
    BUILT_IN_AGENTS.contains(&agent)
}

pub(crate) fn belongs_in_digest(agent: &str, kind: &str) -> bool {
    kind != HELD_DIGEST && (!BUILT_IN_AGENTS.contains(&agent) || LASTING_KINDS.contains(&kind))
}

/// Whether its body lists things that have nothing to do with each other.
pub(crate) fn is_summary(agent: &str, kind: &str) -> bool {
    BUILT_IN_AGENTS.contains(&agent) && ["SHOW_BRIEF", "BATCH_DIGEST"].contains(&kind)
}

pub(crate) fn is_safety(agent: &str, kind: &str) -> bool {
    agent == WELLNESS && SAFETY_FAMILIES.iter().any(|family| kind.starts_with(family))
}

pub(crate) fn may_act_unasked(agent: &str, kind: &str) -> bool {
    BUILT_IN_AGENTS.contains(&agent) && UNASKED_KINDS.contains(&kind)
}

/// Whether it may say that the person is stressed or recovering, which holds other cards back.
pub fn may_report_state(agent: &str) -> bool {
    agent == WELLNESS
}

/// Whether `reader` may see the private text that `owner` keeps. The brief quotes the comms agent's mail.
pub(crate) fn may_read_private(reader: &str, owner: &str) -> bool {
    reader == owner || (BUILT_IN_AGENTS.contains(&reader) && BUILT_IN_AGENTS.contains(&owner))
}

/// What counts as one kind for cooldowns and repetition.
pub(crate) fn family<'a>(agent: &str, kind: &'a str) -> &'a str {
    let families = if agent == WELLNESS { &SAFETY_FAMILIES[..] } else { &[MUTE_FAMILY] };
    families.iter().copied().find(|family| kind.starts_with(family)).unwrap_or(kind)
}
