//! The one view of a resource, for a state's object and for both sides of a plan. It does not know what a type means.

mod arn;
mod marks;
mod node;
mod value;

use std::sync::Arc;

pub(crate) use self::arn::{Arn, short_arn};
pub(crate) use self::marks::Marks;
pub(crate) use self::node::Node;
pub(crate) use self::value::{Expression, Reference, Sensitivity, Value};
use crate::address::Address;

pub(crate) struct Resource {
    pub(crate) address: Address,
    /// The provider configuration, such as `aws.prod`. A plan does not give it for a block that is gone.
    pub(crate) provider: Option<Arc<str>>,
    values: Value,
}

impl Resource {
    /// The only way to make one, so that no resource reaches the redactor without its marks and its schema.
    pub(crate) fn new(address: Address, mut values: Value, marks: Marks<'_>, sensitive_paths: &[String]) -> Self {
        marks.apply(&mut values);
        for path in sensitive_paths {
            marks::follow_schema(&mut values, path);
        }
        Self { address, provider: None, values }
    }

    pub(crate) fn with_provider(self, provider: Option<Arc<str>>) -> Self {
        Self { provider, ..self }
    }

    /// Drops the top-level attributes that a caller will not read.
    pub(crate) fn keeping(mut self, is_wanted: impl Fn(&str, Node<'_>) -> bool) -> Self {
        if let Value::Map(attributes) = &mut self.values {
            attributes.retain(|name, value| is_wanted(name, value.node()));
        }
        self
    }

    pub(crate) fn values(&self) -> Node<'_> {
        self.values.node()
    }

    pub(crate) fn type_name(&self) -> &str {
        &self.address.type_name
    }

    pub(crate) fn arn(&self) -> Option<Arn<'_>> {
        Arn::parse(self.values().get("arn").str()?)
    }

    /// The account, where the resource's own values say it.
    pub(crate) fn account(&self) -> Option<&str> {
        self.arn().and_then(Arn::account).or_else(|| self.values().get("owner_id").str())
    }

    pub(crate) fn region(&self) -> Option<&str> {
        self.values().get("region").str().or_else(|| self.arn()?.region())
    }
}

/// Tags, labels and descriptions. Stray secrets and injected instructions live in them.
pub(crate) fn is_annotation(name: &str) -> bool {
    let ends_with = |suffix: &str| {
        let start = name.len().checked_sub(suffix.len());
        start.is_some_and(|start| name.as_bytes()[start..].eq_ignore_ascii_case(suffix.as_bytes()))
    };
    ["description", "comment", "tags", "labels"].into_iter().any(ends_with)
        || ["tags_all", "tag"].into_iter().any(|whole| name.eq_ignore_ascii_case(whole))
}

/// An annotation changes nothing that works, unless it chooses other things by theirs, as `target_tags` does.
pub(crate) fn is_inert(name: &str) -> bool {
    const CHOOSING: [&str; 15] = [
        "target",
        "source",
        "src",
        "destination",
        "match",
        "filter",
        "selected",
        "affinity",
        "network",
        "fqdn",
        "required",
        "allowed",
        "denied",
        "inclu",
        "exclu",
    ];
    if !is_annotation(name) {
        return false;
    }
    let name = name.to_ascii_lowercase();
    let chooses = || name.split('_').any(|word| CHOOSING.iter().any(|start| word.starts_with(start)));
    name.ends_with("description") || !chooses()
}

// Raw values cannot be printed, logged or sent.
#[cfg(test)]
mod cannot_leave {
    use std::fmt::{Debug, Display};

    use serde::Serialize;
    use static_assertions::assert_not_impl_any;

    use super::*;

    assert_not_impl_any!(Value: Debug, Display, Serialize);
    assert_not_impl_any!(Node<'static>: Debug, Display, Serialize);
    assert_not_impl_any!(Resource: Debug, Display, Serialize);
}
