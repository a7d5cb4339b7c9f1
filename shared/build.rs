//! Turns each provider's TOML into lines of JSON, so that a run parses only the entries of the types that it meets.
//!
//! A header comes first, then each entry, then each type with a tab and its listing. `src/catalogue/provider.rs`
//! reads them.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::{Map, Value, json};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=catalogue");
    let built = PathBuf::from(env::var("OUT_DIR")?).join("catalogue");
    if built.exists() {
        fs::remove_dir_all(&built)?;
    }
    fs::create_dir(&built)?;
    for folder in fs::read_dir("catalogue")? {
        let folder = folder?;
        if folder.file_type()?.is_dir() {
            let mut provider = Provider::default();
            for path in files_in(&folder.path())? {
                provider.add_file(&path).map_err(|error| format!("{}: {error}", path.display()))?;
            }
            fs::write(built.join(folder.file_name()), provider.into_lines().join("\n"))?;
        }
    }
    Ok(())
}

/// In the order of their names, because the first entry that applies wins.
fn files_in(folder: &Path) -> Result<Vec<PathBuf>, Box<dyn Error>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "toml") {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}

#[derive(Default)]
struct Provider {
    facts: Map<String, Value>,
    entries: Vec<Value>,
    /// The positions of the entries that have a glob, or no types at all.
    general: Vec<usize>,
    types: BTreeMap<String, Listing>,
}

#[derive(Default)]
struct Listing {
    is_in_schema: bool,
    sensitive: Vec<String>,
    entries: Vec<usize>,
}

impl Provider {
    fn add_file(&mut self, path: &Path) -> Result<(), Box<dyn Error>> {
        let file: Map<String, Value> = toml::from_slice(&fs::read(path)?)?;
        for (section, content) in file {
            match (section.as_str(), content) {
                ("provider", Value::Object(facts)) => self.facts.extend(facts),
                ("schema", schema) => self.add_schema(&schema),
                (_, Value::Array(entries)) => entries.into_iter().for_each(|entry| self.add_entry(&section, entry)),
                _ => return Err(format!("write each entry under [[{section}]]").into()),
            }
        }
        Ok(())
    }

    fn add_schema(&mut self, schema: &Value) {
        for name in strings(&schema["types"]) {
            self.types.entry(name).or_default().is_in_schema = true;
        }
        for (name, paths) in schema["sensitive"].as_object().into_iter().flatten() {
            self.types.entry(name.clone()).or_default().sensitive.extend(strings(paths));
        }
    }

    fn add_entry(&mut self, section: &str, entry: Value) {
        let position = self.entries.len();
        let (globs, names): (Vec<_>, Vec<_>) = strings(&entry["types"]).partition(|name| name.contains(['*', '?']));
        if !globs.is_empty() || names.is_empty() {
            self.general.push(position);
        }
        for name in names {
            self.types.entry(name).or_default().entries.push(position);
        }
        self.entries.push(json!({ section: entry }));
    }

    fn into_lines(self) -> Vec<String> {
        let (entries, types) = (self.entries.len(), self.types.len());
        let header = json!({"facts": self.facts, "general": self.general, "entries": entries, "types": types});
        let mut lines = vec![header.to_string()];
        lines.extend(self.entries.iter().map(Value::to_string));
        for (name, Listing { is_in_schema, sensitive, entries }) in self.types {
            lines.push(format!("{name}\t{}", json!([is_in_schema, sensitive, entries])));
        }
        lines
    }
}

fn strings(list: &Value) -> impl Iterator<Item = String> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).map(str::to_owned)
}
