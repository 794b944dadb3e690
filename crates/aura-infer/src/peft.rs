//! Reads the folder that PEFT saves for a LoRA.

use std::borrow::Cow;
use std::path::Path;

use half::{bf16, f16};
use regex::Regex;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{Error, Result, files};

pub const CONFIG_FILE: &str = "adapter_config.json";
pub const WEIGHTS_FILE: &str = "adapter_model.safetensors";
/// It lies beside PEFT's files. Its metadata has `labels`, as a JSON list, and may have `base`, the fingerprint of the
/// only model that the adapter fits. An encoder's holds `weight` and `bias`, and a language model's lists `statements`.
pub const HEAD_FILE: &str = "head.safetensors";
/// PEFT's `task_type` for a language model.
pub const LANGUAGE_TASK: &str = "CAUSAL_LM";
const A: &str = ".lora_A.weight";
const B: &str = ".lora_B.weight";
/// Options with which an adapter is more than a sum, though its tensors may not show it.
const VARIANTS: [&str; 8] = [
    "use_dora",
    "use_qalora",
    "use_bdlora",
    "fan_in_fan_out",
    "layer_replication",
    "alora_invocation_tokens",
    "arrow_config",
    "kasa_config",
];
/// The named ways to start training that leave the base model as it is. Others, such as PiSSA, move a part of it into
/// the adapter, which then gives wrong answers on the original weights. PEFT keeps adding such ways.
const SAFE_STARTS: [&str; 5] = ["gaussian", "eva", "orthogonal", "mica", "nora"];

/// The contents of a classifying adapter's files, in the order of `ADAPTER_FILES`.
pub type AdapterFiles = [Vec<u8>; 3];
pub const ADAPTER_FILES: [&str; 3] = [CONFIG_FILE, WEIGHTS_FILE, HEAD_FILE];

/// Where an adapter's files are. A personal one's come from the store, and never touch the disk unencrypted.
#[derive(Clone, Copy)]
pub enum Saved<'a> {
    Folder(&'a Path),
    Held(&'a AdapterFiles),
}

impl<'a> Saved<'a> {
    /// What errors call it.
    pub fn place(self) -> &'a Path {
        if let Self::Folder(folder) = self { folder } else { Path::new("the personal adapter") }
    }

    /// False too if its settings cannot be read, which using it then reports.
    pub fn is_for_language(self) -> bool {
        let config = self.read(CONFIG_FILE).ok().and_then(|bytes| serde_json::from_slice::<Value>(&bytes).ok());
        config.is_some_and(|config| config["task_type"] == LANGUAGE_TASK)
    }

    /// A list in the head's metadata, unless the head was made for other weights than `base`.
    pub(crate) fn head_list(self, key: &str, base: &str) -> Result<Vec<String>> {
        let damaged = |why| Error::Damaged(self.place().join(HEAD_FILE), why);
        let (_, header) =
            SafeTensors::read_metadata(&self.read(HEAD_FILE)?).map_err(|error| damaged(error.to_string()))?;
        let note = |key| header.metadata().as_ref().and_then(|metadata| metadata.get(key));
        if note("base").is_some_and(|own| own != base) {
            return Err(Error::Misfit(self.place().to_owned(), "it was trained on other weights".into()));
        }
        let list = note(key).and_then(|list| serde_json::from_str(list).ok());
        list.ok_or_else(|| damaged(format!("it does not list its {key}")))
    }

    pub(crate) fn has(self, name: &str) -> bool {
        matches!(self, Self::Held(_)) || self.place().join(name).exists()
    }

    pub(crate) fn read(self, name: &str) -> Result<Cow<'a, [u8]>> {
        match (self, ADAPTER_FILES.iter().position(|known| *known == name)) {
            (Self::Held(files), Some(index)) => Ok(Cow::Borrowed(&files[index])),
            _ => Ok(Cow::Owned(files::read(&self.place().join(name))?.to_vec())),
        }
    }
}

/// The change to one matrix: `b`, which is scaled, times `a`.
pub struct Module {
    pub name: String,
    pub rank: usize,
    pub a: Vec<f32>,
    pub b: Vec<f32>,
}

impl Module {
    pub fn check_shape(&self, folder: &Path, rows: usize, columns: usize) -> Result<()> {
        let (own_rows, own_columns) = (self.b.len() / self.rank, self.a.len() / self.rank);
        if (own_rows, own_columns) == (rows, columns) {
            return Ok(());
        }
        let why = format!("{:?} is {own_rows} by {own_columns}, and the model's is {rows} by {columns}", self.name);
        Err(Error::Misfit(folder.to_owned(), why))
    }
}

/// `r` and `rank_pattern` are not read, since the tensors show each rank.
#[derive(Deserialize)]
struct Options {
    lora_alpha: Option<f32>,
    use_rslora: Option<bool>,
    alpha_pattern: Option<Map<String, Value>>,
    #[serde(flatten)]
    others: Map<String, Value>,
}

pub fn read(saved: Saved) -> Result<Vec<Module>> {
    let path = saved.place().join(CONFIG_FILE);
    let damaged = |why: String| Error::Damaged(path.clone(), why);
    let options: Options =
        serde_json::from_slice(&saved.read(CONFIG_FILE)?).map_err(|error| damaged(error.to_string()))?;
    if let Some(what) = options.unsupported() {
        return Err(Error::Unsupported(path, what));
    }
    let alpha = options.lora_alpha.ok_or_else(|| damaged("it has no lora_alpha".into()))?;
    let mut patterns = Vec::new();
    for (key, alpha) in options.alpha_pattern.iter().flatten() {
        let pattern = Regex::new(&format!(r"^(.*\.)?({key})$")).ok().zip(alpha.as_f64());
        patterns.push(pattern.ok_or_else(|| damaged(format!("the alpha_pattern {key:?} cannot be read")))?);
    }
    let scale = |name: &str, rank: usize| {
        let alpha = patterns.iter().find(|(pattern, _)| pattern.is_match(name)).map_or(alpha, |(_, own)| *own as f32);
        alpha / if options.use_rslora == Some(true) { (rank as f32).sqrt() } else { rank as f32 }
    };
    modules(&saved.place().join(WEIGHTS_FILE), &saved.read(WEIGHTS_FILE)?, scale)
}

impl Options {
    fn unsupported(&self) -> Option<String> {
        let text = |key| self.others.get(key).and_then(Value::as_str);
        let is_set = |key: &&str| !matches!(self.others.get(*key), None | Some(Value::Null | Value::Bool(false)));
        let kind = text("peft_type").filter(|&kind| kind != "LORA");
        let start = text("init_lora_weights").filter(|start| !SAFE_STARTS.contains(&&*start.to_lowercase()));
        let found = kind.or(start).or(VARIANTS.into_iter().find(is_set))?;
        Some(format!("adapters with {found:?}; save it as a plain LoRA"))
    }
}

fn modules(path: &Path, file: &[u8], scale: impl Fn(&str, usize) -> f32) -> Result<Vec<Module>> {
    let damaged = |why: String| Error::Damaged(path.to_owned(), why);
    let tensors = SafeTensors::deserialize(file).map_err(|error| damaged(error.to_string()))?;
    let matrix = |name: String| {
        let tensor = tensors.tensor(&name).map_err(|_| damaged(format!("it lacks {name:?}")))?;
        match (tensor.shape(), floats(&tensor)) {
            (&[rows @ (1..), columns @ (1..)], Some(values)) => Ok((rows, columns, values)),
            _ => Err(damaged(format!("{name:?} is not a matrix of finite 16-bit or 32-bit numbers"))),
        }
    };

    let mut stems = Vec::new();
    for name in tensors.names() {
        let unsupported = || Error::Unsupported(path.to_owned(), format!("adapters with the tensor {name:?}"));
        stems.push(name.strip_suffix(A).or(name.strip_suffix(B)).ok_or_else(unsupported)?);
    }
    stems.sort_unstable();
    stems.dedup();
    if stems.is_empty() {
        return Err(damaged("it holds no tensors".into()));
    }
    let module = |stem: &str| {
        let ((rank, _, a), (_, b_rank, mut b)) = (matrix(format!("{stem}{A}"))?, matrix(format!("{stem}{B}"))?);
        if rank != b_rank {
            return Err(damaged(format!("the two halves of {stem:?} differ in rank")));
        }
        let name = stem.strip_prefix("base_model.model.").unwrap_or(stem).to_owned();
        let scale = scale(&name, rank);
        b.iter_mut().for_each(|value| *value *= scale);
        Ok(Module { name, rank, a, b })
    };
    stems.into_iter().map(module).collect()
}

/// An FNV-1a hash of some weights that no quantizing changes, at half precision.
pub(crate) fn fingerprint<'a>(values: impl IntoIterator<Item = &'a f32>) -> String {
    let bytes = values.into_iter().flat_map(|&value| f16::from_f32(value).to_le_bytes());
    let mix = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    format!("{:016x}", bytes.fold(0xcbf2_9ce4_8422_2325, mix))
}

/// None unless all are finite.
pub fn floats(tensor: &TensorView) -> Option<Vec<f32>> {
    let bytes = tensor.data();
    let values: Vec<f32> = match tensor.dtype() {
        Dtype::F32 => bytes.as_chunks().0.iter().map(|&x| f32::from_le_bytes(x)).collect(),
        Dtype::F16 => bytes.as_chunks().0.iter().map(|&x| f16::from_le_bytes(x).to_f32()).collect(),
        Dtype::BF16 => bytes.as_chunks().0.iter().map(|&x| bf16::from_le_bytes(x).to_f32()).collect(),
        _ => return None,
    };
    values.iter().all(|value| value.is_finite()).then_some(values)
}
