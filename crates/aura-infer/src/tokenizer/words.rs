//! The pre-tokenizers of byte-level BPE, which cut text into the words that merging stays within.

use regex::Regex;

// The patterns are spelt as `tokenizer.json` spells them, since that is how a conversion knows them.
pub const DIGIT: &str = r"\p{N}";
pub const GPT2: &str = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+";
const LLAMA3: &str = concat!(
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}",
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+",
);
const QWEN2: &str = concat!(
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}",
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+",
);
const TEKKEN: &str = concat!(
    r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+",
    r"|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*",
    r"|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+",
);
const GPT4O: &str = concat!(
    r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+(?i:'s|'t|'re|'ve|'m|'ll|'d)?",
    r"|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*(?i:'s|'t|'re|'ve|'m|'ll|'d)?",
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+",
);

/// Blanks, less the last if a word follows. `Words` does that looking ahead itself, and so runs in linear time.
const BLANKS: &str = r"\s+(?!\S)|\s+";

struct Known {
    /// As `tokenizer.ggml.pre` has them. A conversion writes the first.
    names: &'static [&'static str],
    patterns: &'static [&'static str],
    /// A word that is a token is not merged, and a text begins with BOS unless the file says otherwise.
    like_llama3: bool,
}

const KNOWN: [Known; 7] = [
    Known { names: &["gpt-2", "phi-2", "olmo", "mpt"], patterns: &[GPT2], like_llama3: false },
    Known { names: &["smollm", "starcoder", "refact", "minerva"], patterns: &[DIGIT, GPT2], like_llama3: false },
    Known { names: &["llama-bpe", "llama3", "llama-v3", "falcon3"], patterns: &[LLAMA3], like_llama3: true },
    Known { names: &["dbrx", "smaug-bpe"], patterns: &[LLAMA3], like_llama3: false },
    Known { names: &["qwen2", "stablelm2"], patterns: &[QWEN2], like_llama3: false },
    Known { names: &["tekken", "pixtral"], patterns: &[TEKKEN], like_llama3: true },
    Known { names: &["gpt-4o"], patterns: &[GPT4O], like_llama3: false },
];

pub fn name_of(patterns: &[&str]) -> Option<&'static str> {
    KNOWN.iter().find(|known| known.patterns == patterns).map(|known| known.names[0])
}

pub struct Words {
    patterns: Vec<Regex>,
    pub like_llama3: bool,
}

impl Words {
    pub fn named(name: &str) -> Option<Self> {
        let known = KNOWN.iter().find(|known| known.names.contains(&name))?;
        let compile = |pattern: &&str| Regex::new(&pattern.replace(BLANKS, r"(\s+)")).expect("the patterns are valid");
        Some(Self { patterns: known.patterns.iter().map(compile).collect(), like_llama3: known.like_llama3 })
    }

    pub fn of<'a>(&self, text: &'a str) -> Vec<&'a str> {
        self.patterns
            .iter()
            .fold(vec![text], |parts, pattern| parts.iter().flat_map(|part| cut(part, pattern)).collect())
    }
}

/// The matches, and what lies between them.
fn cut<'a>(text: &'a str, pattern: &Regex) -> Vec<&'a str> {
    let (mut parts, mut done, mut groups) = (vec![], 0, pattern.capture_locations());
    while let Some(found) = pattern.captures_read_at(&mut groups, text, done) {
        let last = text.floor_char_boundary(found.end() - 1);
        let gives_back = groups.get(1).is_some() && found.end() < text.len() && last > found.start();
        let end = if gives_back { last } else { found.end() };
        parts.extend([&text[done..found.start()], &text[found.start()..end]]);
        done = end;
    }
    parts.push(&text[done..]);
    parts.retain(|part| !part.is_empty());
    parts
}
