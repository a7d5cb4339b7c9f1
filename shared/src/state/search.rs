//! Search, answered as if from the redacted view.

use super::{Object, State, StateError, Status};
use crate::Text;
use crate::pattern::glob_matches;

/// Every condition that is set must hold.
#[derive(Clone, Default)]
pub struct Filter {
    /// A type, or a glob.
    pub type_name: Option<String>,
    /// A module and those below it, or `root`.
    pub module: Option<String>,
    /// `KEY` or `KEY=VALUE`.
    pub tag: Option<String>,
    pub status: Option<Status>,
    /// Part of an address or of a visible value, in any letter case.
    pub text: Option<String>,
}

impl State {
    /// The matching objects in Terraform's order, each with where its text matched.
    pub fn search(&self, filter: &Filter) -> Result<Vec<(Object<'_>, Option<Text>)>, StateError> {
        let text = filter.text.as_deref().map(str::to_lowercase);
        let with_text = self.objects_with_text(text.as_deref().as_slice());
        let mut with_text = with_text.iter().peekable();
        let mut found = Vec::new();
        for object in self.objects() {
            let may_hold_text = with_text.next_if(|next| std::ptr::eq(next.instance, object.instance)).is_some();
            if !object.passes(filter)? {
                continue;
            }
            let matched_on = match &text {
                None => None,
                Some(text) => match object.text_match(text, may_hold_text)? {
                    None => continue,
                    path => path,
                },
            };
            found.push((object.shown_address()?, object, matched_on));
        }
        found.sort_by(|(a, ..), (b, ..)| a.cmp(b));
        Ok(found.into_iter().map(|(_, object, matched_on)| (object, matched_on)).collect())
    }
}

impl Object<'_> {
    fn passes(self, filter: &Filter) -> Result<bool, StateError> {
        Ok(filter.type_name.as_ref().is_none_or(|glob| glob_matches(glob, &self.resource.type_name))
            && filter.status.is_none_or(|status| status == self.status())
            && filter.module.as_ref().map_or(Ok(true), |module| self.is_in_module(module))?
            && filter.tag.as_ref().map_or(Ok(true), |tag| self.has_tag(tag))?)
    }

    fn is_in_module(self, module: &str) -> Result<bool, StateError> {
        if matches!(module, "root" | "") {
            return Ok(self.resource.module.is_empty());
        }
        let wanted =
            crate::address::parse_module(module).or_else(|_| crate::address::parse_module(&format!("module.{module}")));
        let path = self.shown_address()?.module;
        Ok(wanted.is_ok_and(|wanted| {
            wanted.len() <= path.len()
                && wanted.iter().zip(&path).all(|(a, b)| a.name == b.name && (a.key.is_none() || a.key == b.key))
        }))
    }

    fn has_tag(self, tag: &str) -> Result<bool, StateError> {
        let is_tags = |name: &str| matches!(name, "tags" | "tags_all");
        let raw = self.raw_attributes()?;
        Ok(raw.node().has_tag(tag) && self.redact(raw, is_tags)?.node().has_tag(tag))
    }

    fn text_match(self, text: &str, may_hold_text: bool) -> Result<Option<Text>, StateError> {
        let holds = |shown: &str| shown.to_lowercase().contains(text);
        if holds(&self.raw_address().to_string()) && holds(self.address()?.as_str()) {
            return Ok(Some(crate::text!("address")));
        }
        let leaves = if may_hold_text { self.attributes()?.leaves() } else { Vec::new() };
        Ok(leaves.into_iter().find(|(_, leaf)| holds(leaf.as_str())).map(|(path, _)| path))
    }
}
