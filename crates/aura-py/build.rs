//! Stages the built-in plugins' packages in `OUT_DIR`, from where maturin adds them to the wheel.
//!
//! maturin packages one Python source tree only, and silently leaves out a second.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

const PLUGINS: &str = "../../plugins";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={PLUGINS}");
    let staged = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::remove_dir_all(&staged)?;
    for entry in fs::read_dir(PLUGINS)? {
        let entry = entry?;
        if entry.path().join("__init__.py").is_file() {
            copy_tree(&entry.path(), &staged.join(entry.file_name()))?;
        }
    }
    Ok(())
}

fn copy_tree(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let target = to.join(entry.file_name());
        if !entry.file_type()?.is_dir() {
            fs::copy(entry.path(), target)?;
        } else if entry.file_name() != "__pycache__" {
            copy_tree(&entry.path(), &target)?;
        }
    }
    Ok(())
}
