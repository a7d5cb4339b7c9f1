//! Gives the policies only the sections of a plan that they can reach. Most read `resource_changes` alone, and the
//! rest of a plan is several times its size.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use regorus::Value;
use regorus::unstable::{Module, Ref};
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};

use crate::syntax::{alias_of, path_of, words_of};

pub(crate) enum Sections {
    All,
    Only(BTreeSet<String>),
}

impl Sections {
    pub(crate) fn reached_by(modules: &[Ref<Module>]) -> Self {
        // regorus lets one file use what another of its package imports.
        let imports = modules.iter().flat_map(|module| &module.imports);
        let aliases = imports.filter(|import| path_of(&import.refr) == "input").map(alias_of);
        let roots: BTreeSet<String> = aliases.chain(["input".to_owned()]).collect();
        let named: Option<Vec<_>> = modules.iter().map(|module| named_in(module, &roots)).collect();
        named.map_or(Self::All, |named| Self::Only(named.into_iter().flatten().collect()))
    }

    /// Reads the next plan of a stream.
    pub(crate) fn read<'de, D: Deserializer<'de>>(&self, plans: D) -> Result<Value, D::Error> {
        plans.deserialize_map(self)
    }
}

/// `None` if the module uses one of the input's names in any other way than `input.SECTION`.
fn named_in(module: &Module, roots: &BTreeSet<String>) -> Option<Vec<String>> {
    let words: Vec<&str> = words_of(module)?.iter().map(|word| word.text).collect();
    let (mut sections, mut rest) = (Vec::new(), &words[..]);
    loop {
        rest = match rest {
            [] => return Some(sections),
            ["import", "input", "as", _, after @ ..] => after,
            [root, ".", section, after @ ..] if roots.contains(*root) => {
                sections.push((*section).to_owned());
                after
            }
            [root, ..] if roots.contains(*root) => return None,
            [_, after @ ..] => after,
        };
    }
}

impl<'de> Visitor<'de> for &Sections {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a plan")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut plan: A) -> Result<Value, A::Error> {
        let mut sections = BTreeMap::new();
        while let Some(name) = plan.next_key::<String>()? {
            match self {
                Sections::Only(wanted) if !wanted.contains(&name) => plan.next_value::<IgnoredAny>().map(drop)?,
                _ => drop(sections.insert(Value::from(name), plan.next_value::<Value>()?)),
            }
        }
        Ok(sections.into())
    }
}
