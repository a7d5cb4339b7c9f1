//! Layer 3: names that suggest a secret, and the exceptions to them.

use std::collections::HashMap;
use std::str::FromStr;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

use super::{Text, identifiers, is_blank, words};
use crate::pattern::{listed_words, pattern};
use crate::text;

/// The base name pattern. It is never loosened.
const BASE: [&str; 10] =
    ["pass", "secret", "token", "private", "credential", "auth", "user_data", "connection", "cert", "key"];
/// Too short to look for inside other words.
const WHOLE_WORDS: [&str; 10] = ["cak", "pw", "psk", "pin", "otp", "seed", "salt", "hmac", "referer", "cookie"];
const PHRASES: [&str; 6] = ["pwd", "external_id", "externalid", "activation_code", "user_agent", "userdata"];

static EXCEPTIONS: LazyLock<HashMap<&str, Vec<Shape>>> = LazyLock::new(|| {
    let mut exceptions: HashMap<&str, Vec<Shape>> = HashMap::new();
    for (shape, attribute) in listed_words(include_str!("../../data/exceptions.txt")) {
        exceptions.entry(attribute).or_default().extend(shape.parse::<Shape>().ok());
    }
    exceptions
});

/// The form that a value must have for an exception to show it.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    Arn,
    KmsKey,
    Id,
    Ip,
    Host,
    Url,
    Time,
    Number,
    Name,
    Block,
}

impl FromStr for Shape {
    type Err = Text;

    fn from_str(name: &str) -> Result<Self, Text> {
        Ok(match name {
            "arn" => Self::Arn,
            "kms-key" => Self::KmsKey,
            "id" => Self::Id,
            "ip" => Self::Ip,
            "host" => Self::Host,
            "url" => Self::Url,
            "time" => Self::Time,
            "number" => Self::Number,
            "name" => Self::Name,
            "block" => Self::Block,
            _ => return Err(text!("a shape is arn, kms-key, id, ip, host, url, time, number, name or block")),
        })
    }
}

impl Shape {
    fn fits(self, value: &Value) -> bool {
        match value {
            Value::Array(items) => items.iter().all(|item| is_blank(item) || self.fits(item)),
            Value::Object(_) => self == Self::Block,
            Value::Number(_) => self == Self::Number,
            Value::String(text) => self.fits_text(text),
            Value::Null | Value::Bool(_) => true,
        }
    }

    fn fits_text(self, text: &str) -> bool {
        match self {
            Self::Arn => identifiers::is_arn(text),
            Self::KmsKey => {
                identifiers::is_arn(text)
                    || identifiers::is_uuid(text)
                    || pattern!(r"^(alias/[\w/-]+|mrk-[0-9a-f]{32})$").is_match(text)
            }
            Self::Id => {
                identifiers::is_identifier(text)
                    || identifiers::is_uuid(text)
                    || pattern!("^([a-z0-9]{6,10}|[A-Z0-9]{12,21})$").is_match(text)
            }
            Self::Ip => identifiers::is_ip(text),
            Self::Host => identifiers::is_host(text),
            Self::Url => pattern!(r"^https?://\S+$").is_match(text),
            Self::Time => identifiers::is_time(text),
            Self::Number => pattern!(r"^\d{1,10}$").is_match(text),
            Self::Name => {
                pattern!(r"^([A-Z]+ )?[\w$/{.][\w./:@${}+-]{0,254}$").is_match(text) && !words::has_random_word(text)
            }
            Self::Block => false,
        }
    }
}

/// An operator's additions to the name layer.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Written")]
pub struct RedactionSettings {
    hide: Vec<String>,
    show: Vec<(String, Shape)>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Written {
    hide: Vec<String>,
    show: Vec<String>,
}

impl TryFrom<Written> for RedactionSettings {
    type Error = Text;

    fn try_from(written: Written) -> Result<Self, Text> {
        Self::new(&written.hide, &written.show)
    }
}

impl RedactionSettings {
    /// `hide` holds parts of names. Each entry of `show` is `ATTRIBUTE=SHAPE` or `TYPE.ATTRIBUTE=SHAPE`.
    pub fn new(hide: &[String], show: &[String]) -> Result<Self, Text> {
        let exception = |entry: &String| {
            let (attribute, shape) = entry.split_once('=').ok_or(text!("an exception is [TYPE.]ATTRIBUTE=SHAPE"))?;
            Ok((snake_case(attribute.trim()), shape.trim().parse()?))
        };
        if hide.iter().any(|part| part.trim().is_empty()) {
            return Err(text!("an empty name would hide everything"));
        }
        let hide = hide.iter().map(|part| snake_case(part.trim())).collect();
        Ok(Self { hide, show: show.iter().map(exception).collect::<Result<_, Text>>()? })
    }

    /// Whether the operator hides this name. No exception overrides that.
    pub(super) fn hides(&self, name: &str) -> bool {
        self.hide.iter().any(|part| name.replace('_', "").contains(&part.replace('_', "")))
    }

    /// Whether the operator shows this value, even in a closed container.
    pub(super) fn shows(&self, type_name: &str, name: &str, value: &Value) -> bool {
        let names_it = |attribute: &str| attribute == name || attribute.split_once('.') == Some((type_name, name));
        self.show.iter().any(|(attribute, shape)| names_it(attribute) && shape.fits(value))
    }
}

/// `name` is in snake case.
pub(super) fn suggests_secret(name: &str) -> bool {
    // Underscores are dropped because snake case splits a name such as `paSSword`.
    let joined = name.replace('_', "");
    BASE.iter().any(|part| name.contains(part) || joined.contains(part))
        || PHRASES.iter().any(|part| name.contains(part))
        || name.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| WHOLE_WORDS.contains(&word))
}

/// Whether a built-in exception for every type shows this value.
pub(super) fn is_excepted(name: &str, value: &Value) -> bool {
    EXCEPTIONS.get(name).is_some_and(|shapes| shapes.iter().any(|shape| shape.fits(value)))
}

/// Whether a built-in exception for this one type shows this value.
pub(super) fn is_excepted_for(type_name: &str, name: &str, value: &Value) -> bool {
    is_excepted(&format!("{type_name}.{name}"), value)
}

/// One spelling for `kmsKeyId`, `KMS_KEY_ID` and `kms-key-id`.
pub(super) fn snake_case(name: &str) -> String {
    let mut snake = String::with_capacity(name.len() + 4);
    let mut after_lower_case = false;
    for character in name.chars().filter(|character| !super::is_invisible(*character)) {
        if after_lower_case && character.is_uppercase() {
            snake.push('_');
        }
        after_lower_case = character.is_lowercase();
        snake.extend(if character == '-' { '_' } else { character }.to_lowercase());
    }
    snake
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_exception_has_a_known_shape() {
        assert!(EXCEPTIONS.len() > 400);
        assert!(EXCEPTIONS.values().all(|shapes| !shapes.is_empty()));
    }
}
