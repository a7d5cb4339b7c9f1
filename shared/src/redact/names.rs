//! Layer 3: names that suggest a secret, and the exceptions to them.

use std::borrow::Cow;
use std::sync::LazyLock;

use foldhash::HashMap;
use serde::Deserialize;
use serde::de::value::StrDeserializer;

use super::{Text, attributes, identifiers, words};
use crate::address::Mode;
use crate::catalogue;
use crate::pattern::{Pattern, pattern};
use crate::resource::{Node, Value};

/// The base name pattern. It is never loosened.
const BASE: [&str; 10] =
    ["pass", "secret", "token", "private", "credential", "auth", "user_data", "connection", "cert", "key"];
/// Too short to look for inside other words.
const WHOLE_WORDS: [&str; 10] = ["cak", "pw", "psk", "pin", "otp", "seed", "salt", "hmac", "referer", "cookie"];
const PHRASES: [&str; 6] = ["pwd", "external_id", "externalid", "activation_code", "user_agent", "userdata"];

/// All three lists in one search, since every key of every value is tried.
static SECRET_NAME: LazyLock<Pattern> = LazyLock::new(|| {
    // An underscore may stand anywhere, because snake case splits a name such as `paSSword`.
    let base = BASE.map(|part| part.chars().map(String::from).collect::<Vec<_>>().join("_*")).join("|");
    let (phrases, words) = (PHRASES.join("|"), WHOLE_WORDS.join("|"));
    Pattern::new(&format!("{base}|{phrases}|(?:^|[^a-zA-Z0-9])(?:{words})(?:$|[^a-zA-Z0-9])"))
});

#[expect(clippy::expect_used, reason = "the file is built in, and a test parses it")]
static EXCEPTIONS: LazyLock<HashMap<String, Vec<Shape>>> = LazyLock::new(|| {
    let by_shape: HashMap<Shape, Vec<String>> =
        toml::from_str(include_str!("../../data/exceptions.toml")).expect("a valid list of exceptions");
    let mut exceptions: HashMap<String, Vec<Shape>> = HashMap::default();
    for (shape, attributes) in by_shape {
        for attribute in attributes {
            exceptions.entry(attribute).or_default().push(shape);
        }
    }
    exceptions
});

/// The form that a value must have for an exception to show it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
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

/// Why an operator's settings are refused.
#[derive(Debug, thiserror::Error)]
enum SettingsError {
    #[error("an exception is [TYPE.]ATTRIBUTE=SHAPE")]
    Form,
    #[error("a shape is arn, kms-key, id, ip, host, url, time, number, name or block")]
    Shape,
    #[error("an empty name would hide everything")]
    EmptyName,
    #[error("exception number {0} can never apply, because `hide` covers that name; remove one of them")]
    Overridden(usize),
    #[error("exception number {0} can never apply, because the provider calls that attribute sensitive; remove it")]
    Sensitive(usize),
    #[error(
        "exception number {0} can never apply; name one attribute, as ATTRIBUTE or TYPE.ATTRIBUTE, with no path or *"
    )]
    Path(usize),
}

impl Shape {
    fn fits(self, value: Node<'_>) -> bool {
        match value.value() {
            Value::List(_) => value.items().all(|item| item.value().is_blank() || self.fits(item)),
            Value::Map(_) => self == Self::Block,
            Value::Number(_) => self == Self::Number,
            // A marked item is hidden on its own, and must not decide whether its neighbours are shown.
            Value::String(text) => value.is_sensitive() || self.fits_text(text),
            _ => true,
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
        Self::checked(hide, show).map_err(|error| Text::of_error(&error))
    }

    fn checked(hide: &[String], show: &[String]) -> Result<Self, SettingsError> {
        if hide.iter().any(|part| part.trim().is_empty()) {
            return Err(SettingsError::EmptyName);
        }
        let mut settings =
            Self { hide: hide.iter().map(|part| snake_case(part.trim()).into()).collect(), show: Vec::new() };
        for (entry, number) in show.iter().zip(1..) {
            let (attribute, shape) = entry.split_once('=').ok_or(SettingsError::Form)?;
            let shape = Shape::deserialize(StrDeserializer::<serde::de::value::Error>::new(shape.trim()));
            let attribute = snake_case(attribute.trim());
            settings.check_applies(&attribute, number)?;
            settings.show.push((attribute.into(), shape.map_err(|_| SettingsError::Shape)?));
        }
        Ok(settings)
    }

    fn check_applies(&self, attribute: &str, number: usize) -> Result<(), SettingsError> {
        let (type_name, name) = attribute.split_once('.').unwrap_or(("", attribute));
        if name.is_empty() || attribute.contains(['*', '[']) {
            return Err(SettingsError::Path(number));
        }
        if self.hides(name) {
            return Err(SettingsError::Overridden(number));
        }
        let kind = catalogue::kind(Mode::Managed, type_name);
        if kind.sensitive_paths.iter().any(|path| path == name) {
            return Err(SettingsError::Sensitive(number));
        }
        // A map's key may hold dots, as `log.level` does, but not the name of the container that it is in.
        let mut outer_steps = attribute.split('.').rev().skip(1).filter(|step| *step != "output");
        let is_container = |step: &str| attributes::is_payload(step) || attributes::is_tags(step);
        let is_typed_path = kind.provider.open && name.contains('.');
        if !attribute.contains('/')
            && (is_typed_path || outer_steps.any(|step| !step.contains('_') && is_container(step)))
        {
            return Err(SettingsError::Path(number));
        }
        Ok(())
    }

    /// Whether the operator hides this name. No exception overrides that.
    pub(super) fn hides(&self, name: &str) -> bool {
        self.hide.iter().any(|part| name.replace('_', "").contains(&part.replace('_', "")))
    }

    /// Whether the operator shows this value, even in a closed container.
    pub(super) fn shows(&self, type_name: &str, name: &str, value: Node<'_>) -> bool {
        let names_it = |attribute: &str| attribute == name || attribute.split_once('.') == Some((type_name, name));
        self.show.iter().any(|(attribute, shape)| names_it(attribute) && shape.fits(value))
    }
}

/// `name` is in snake case.
pub(super) fn suggests_secret(name: &str) -> bool {
    SECRET_NAME.is_match(name)
}

/// Whether a built-in exception for every type shows this value.
pub(super) fn is_excepted(name: &str, value: Node<'_>) -> bool {
    EXCEPTIONS.get(name).is_some_and(|shapes| shapes.iter().any(|shape| shape.fits(value)))
}

/// Whether a built-in exception for this one type shows this value.
pub(super) fn is_excepted_for(type_name: &str, name: &str, value: Node<'_>) -> bool {
    is_excepted(&[type_name, ".", name].concat(), value)
}

/// One spelling for `kmsKeyId`, `KMS_KEY_ID` and `kms-key-id`.
pub(super) fn snake_case(name: &str) -> Cow<'_, str> {
    if name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_')) {
        return name.into();
    }
    let mut snake = String::with_capacity(name.len() + 4);
    let mut after_lower_case = false;
    for character in name.chars().filter(|character| !crate::characters::is_invisible(*character)) {
        if after_lower_case && character.is_uppercase() {
            snake.push('_');
        }
        after_lower_case = character.is_lowercase();
        snake.extend(if character == '-' { '_' } else { character }.to_lowercase());
    }
    snake.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_exceptions_parse() {
        assert!(EXCEPTIONS.len() > 400);
    }

    #[test]
    fn an_exception_that_can_never_apply_is_an_error() {
        for (exception, expected) in [
            ("tenant_id=id", "`hide` covers"),
            ("aws_db_instance.password=name", "calls that attribute sensitive"),
            ("aws_lambda_function.environment.variables.mode=name", "with no path"),
            ("feature_*=name", "with no path"),
            ("environment.variables.mode=name", "with no path"),
        ] {
            let error = RedactionSettings::new(&["tenant".to_owned()], &[exception.to_owned()]).unwrap_err();
            assert!(error.as_str().contains(expected), "{exception}: {error}");
        }
    }

    #[test]
    fn a_key_with_dots_and_a_type_of_one_word_can_have_an_exception() {
        for exception in ["log.level=name", "app.kubernetes.io/name=name", "external.region=name", "output.team=name"] {
            assert!(RedactionSettings::new(&[], &[exception.to_owned()]).is_ok(), "{exception}");
        }
    }
}
