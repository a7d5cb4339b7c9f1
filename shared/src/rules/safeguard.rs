//! What the rules about switches have in common: a setting that was on is now off.

use super::prelude::*;

/// A setting, at a dotted path. With no types, it applies to every type that has the attribute.
pub(super) struct Switch {
    pub(super) path: &'static str,
    pub(super) types: &'static str,
    /// Whether the values at the path, of which there may be none, leave the safeguard on.
    pub(super) is_on: fn(&[Node<'_>]) -> bool,
}

impl Switch {
    pub(super) const fn on(path: &'static str) -> Self {
        Self { path, types: "", is_on: any_on }
    }

    /// A setting such as `force_destroy`, which is safe while it is off.
    pub(super) const fn off(path: &'static str) -> Self {
        Self { path, types: "", is_on: |values| !any_on(values) }
    }

    pub(super) const fn of(self, types: &'static str) -> Self {
        Self { types, ..self }
    }

    fn applies_to(&self, change: &Change<'_>) -> bool {
        self.types.is_empty() || change.is_any_of(self.types)
    }

    fn is_on(&self, side: Node<'_>) -> bool {
        (self.is_on)(&side.all(self.path))
    }
}

fn any_on(values: &[Node<'_>]) -> bool {
    const OFF: [&str; 8] =
        ["disabled", "suspended", "inactive", "none", "off", "plaintext", "no_encryption", "unblocked"];
    values.iter().any(|value| match (value.bool(), value.int(), value.str()) {
        (Some(switch), ..) => switch,
        (_, Some(number), _) => number != 0,
        (.., Some(word)) => !OFF.iter().any(|off| off.eq_ignore_ascii_case(word)),
        _ => value.is_object(),
    })
}

/// Gives `hazard` a cause for the first switch that the change turns off.
pub(super) fn switched_off(change: &Change<'_>, switches: &[Switch], hazard: impl FnOnce() -> Hazard) -> Outcome {
    if !change.verb.writes() || change.before().is_empty() {
        return Outcome::clean();
    }
    let were_on: Vec<&Switch> =
        switches.iter().filter(|switch| switch.applies_to(change) && switch.is_on(change.before())).collect();
    let off = were_on.iter().find(|switch| !switch.is_on(change.after()) && !change.is_unknown(switch.path));
    let cause = |switch: &Switch| {
        if switch.path.contains('.') { text!("{}", switch.path) } else { change.transition(switch.path) }
    };
    let paths: Vec<&'static str> = were_on.iter().map(|switch| switch.path).collect();
    Outcome::from(off.map(|switch| hazard().cause(text!("it changes {}", cause(switch))))).or_pending(change, &paths)
}

/// Like [`switched_off`], and also reports deleting one of `helpers`, types that are themselves the safeguard.
pub(super) fn lost(
    change: &Change<'_>,
    context: &Context<'_>,
    switches: &[Switch],
    helpers: &str,
    hazard: impl FnOnce() -> Hazard,
) -> Outcome {
    let was_on = || {
        let own: Vec<_> =
            switches.iter().filter(|switch| !switch.types.is_empty() && switch.applies_to(change)).collect();
        own.is_empty() || own.iter().any(|switch| switch.is_on(change.before()))
    };
    if change.is_any_of(helpers) && context.leaves_parent_bare(change) && was_on() {
        return hazard().cause(text!("it is deleted, and nothing takes its place")).into();
    }
    switched_off(change, switches, hazard)
}
