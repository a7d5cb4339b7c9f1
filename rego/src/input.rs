//! Gives the policies only the sections of a plan that they can reach. Most read `resource_changes` alone, and the
//! rest of a plan is several times its size.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use regorus::Value;
use regorus::unstable::{Lexer, Module, Ref, TokenKind};
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};

use crate::syntax::{alias_of, path_of};

pub(crate) enum Sections {
    All,
    Only(BTreeSet<String>),
}

impl Sections {
    pub(crate) fn reached_by(modules: &[Ref<Module>]) -> Self {
        let named: Option<Vec<_>> = modules.iter().map(|module| named_in(module)).collect();
        named.map_or(Self::All, |named| Self::Only(named.into_iter().flatten().collect()))
    }

    /// Reads the next plan of a stream.
    pub(crate) fn read<'de, D: Deserializer<'de>>(&self, plans: D) -> Result<Value, D::Error> {
        plans.deserialize_map(self)
    }
}

/// `None` if the module uses the input in any other way than `input.NAME`. It goes by tokens, so that no form of
/// statement can be overlooked.
fn named_in(module: &Module) -> Option<Vec<String>> {
    let mut lexer = Lexer::new(&module.package.span.source);
    let mut tokens = Vec::new();
    loop {
        let token = lexer.next_token().ok()?;
        match token.0 {
            TokenKind::Eof => break,
            TokenKind::Ident | TokenKind::Symbol => tokens.push(token.1.text().to_owned()),
            _ => tokens.push(String::new()),
        }
    }
    let aliases = module.imports.iter().filter(|import| path_of(&import.refr) == "input").map(alias_of);
    let roots: BTreeSet<String> = aliases.chain(["input".to_owned()]).collect();
    let tokens: Vec<&str> = tokens.iter().map(String::as_str).collect();
    let (mut sections, mut rest) = (Vec::new(), &tokens[..]);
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
