//! Saves an adapter as a folder in PEFT's format, and goes on from one.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;

use aura_infer::parts::{CONFIG_FILE, HEAD_FILE, Head, WEIGHTS_FILE, read_peft};
use aura_infer::{Error, Result, Saved};
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::json;
use tempfile::NamedTempFile;

use crate::Lora;
use crate::task::HeadShape;

/// Writes the files for their owner alone. A new `folder` is made whole or not at all, and one that already holds
/// something is left as it is.
pub fn save_files(files: &[(&str, impl AsRef<[u8]>)], folder: &Path) -> Result<()> {
    let write_in = |folder: &Path| {
        let mut staged = Vec::new();
        for (name, bytes) in files {
            let mut file = NamedTempFile::with_suffix_in(".part", folder)?;
            file.write_all(bytes.as_ref())?;
            file.as_file().sync_all()?;
            staged.push((file, folder.join(name)));
        }
        staged.into_iter().try_for_each(|(file, path)| file.persist(path).map(drop).map_err(io::Error::from))
    };
    let write = || {
        // An empty folder is kept, since it may be the working folder, a link or a mount point.
        if folder.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
            return write_in(folder);
        }
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let staging = builder.suffix(".part").tempdir_in(std::path::absolute(folder)?.with_file_name(""))?;
        write_in(staging.path())?;
        std::fs::rename(staging.path(), folder)
    };
    write().map_err(|error| Error::File(folder.to_owned(), error))
}

impl Lora {
    pub fn save(&self, folder: &Path) -> Result<()> {
        save_files(&self.files().map_err(|error| Error::File(folder.to_owned(), error))?, folder)
    }

    /// The name and the content of each file.
    pub fn files(&self) -> io::Result<Vec<(&'static str, Vec<u8>)>> {
        // A name without its layer, such as `self_attn.q_proj`, stands for that matrix in every layer.
        let names = self.modules.iter().map(|module| module.name.rsplit(|c: char| c.is_ascii_digit()).next());
        let targets: BTreeSet<_> = names.flatten().map(|name| name.trim_start_matches('.')).collect();
        let config = json!({
            "peft_type": "LORA", "task_type": self.peft_task, "r": self.rank, "lora_alpha": self.alpha,
            "target_modules": targets, "lora_dropout": 0.0, "bias": "none", "init_lora_weights": true,
        });
        let halves = self.modules.iter().flat_map(|module| {
            let name = |half| format!("base_model.model.{}.lora_{half}.weight", module.name);
            let (a, b) = (&self.values[module.a.clone()], &self.values[module.b.clone()]);
            [(name("A"), vec![self.rank, a.len() / self.rank], a), (name("B"), vec![b.len() / self.rank, self.rank], b)]
        });
        let weights = safetensors(halves, [("format", "pt".into())])?;
        let mut files = vec![(CONFIG_FILE, serde_json::to_vec_pretty(&config)?), (WEIGHTS_FILE, weights)];
        let HeadShape { labels, statements, width, base } = &self.head_shape;
        if let count @ 1.. = labels.len() {
            let (mut notes, mut head) = (vec![("labels", json!(labels).to_string()), ("base", base.clone())], vec![]);
            if self.head.is_empty() {
                notes.push(("statements", json!(statements).to_string()));
            } else {
                let (weights, biases) = self.values[self.head.clone()].split_at(self.head.len() - count);
                head = vec![("weight".into(), vec![count, *width], weights), ("bias".into(), vec![count], biases)];
            }
            files.push((HEAD_FILE, safetensors(head, notes)?));
        }
        Ok(files)
    }

    /// Takes the values of a saved adapter that has the same rank, matrices and labels.
    pub fn resume(&mut self, from: Saved) -> Result<()> {
        let misfit = |why: &str| Error::Misfit(from.place().to_owned(), why.into());
        let (saved, mut values) = (read_peft(from)?, Vec::with_capacity(self.values.len()));
        for module in &self.modules {
            let sizes = (self.rank, module.a.len(), module.b.len());
            let found = saved.iter().find(|other| other.name == module.name);
            let found = found.filter(|other| {
                saved.len() == self.modules.len() && (other.rank, other.a.len(), other.b.len()) == sizes
            });
            let found = found.ok_or_else(|| misfit("its rank or its matrices are not those to be trained"))?;
            values.extend(found.a.iter().copied().chain(found.b.iter().map(|value| value / self.scale())));
        }
        if !self.head.is_empty() {
            let Head { labels, weights, biases } = Head::read(from, self.head_shape.width, &self.head_shape.base)?;
            if labels != self.head_shape.labels {
                return Err(misfit("its labels are not those to be trained"));
            }
            values.extend(weights.into_iter().chain(biases));
        }
        self.values = values;
        Ok(())
    }
}

/// Each tensor is a name, a shape and values.
fn safetensors<'a>(
    tensors: impl IntoIterator<Item = (String, Vec<usize>, &'a [f32])>,
    metadata: impl IntoIterator<Item = (&'a str, String)>,
) -> io::Result<Vec<u8>> {
    let bytes = |values: &[f32]| values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>();
    let tensors: Vec<_> = tensors.into_iter().map(|(name, shape, values)| (name, shape, bytes(values))).collect();
    let views =
        tensors.iter().map(|(name, shape, bytes)| Ok((name, TensorView::new(Dtype::F32, shape.clone(), bytes)?)));
    let metadata = Some(metadata.into_iter().map(|(key, value)| (key.to_owned(), value)).collect());
    let views = views.collect::<std::result::Result<Vec<_>, _>>();
    views.and_then(|views| safetensors::serialize(views, metadata)).map_err(io::Error::other)
}
