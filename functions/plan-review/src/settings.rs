use host::env::{self, SizeLimit};
use reqwest::Url;
use shared::{Enforcement, Text, text};

use crate::model::ModelSettings;

pub(crate) struct Settings {
    repositories: Vec<String>,
    pub(crate) enforcement: Enforcement,
    pub(crate) sets_statuses: bool,
    pub(crate) size_limit: SizeLimit,
    pub(crate) github_url: Url,
    pub(crate) state_url: Option<Url>,
    pub(crate) model: ModelSettings,
}

impl Settings {
    pub(crate) fn from_env() -> Result<Self, Text> {
        let repositories = env::list("TFWARDEN_REPOSITORIES");
        if repositories.is_empty() || repositories.iter().any(|name| name.split('/').count() != 2 || name.contains('*'))
        {
            return Err(text!(
                "TFWARDEN_REPOSITORIES must list each OWNER/REPO that may be reviewed, with commas between them"
            ));
        }
        Ok(Self {
            repositories,
            enforcement: env::enforcement()?,
            sets_statuses: env::choice("TFWARDEN_STATUSES", [("on", true), ("off", false)])?,
            size_limit: SizeLimit::from_env()?,
            github_url: url_or("GITHUB_API_URL", "https://api.github.com")?,
            state_url: env::var("TFWARDEN_STATE_URL").map(|url| parse_url("TFWARDEN_STATE_URL", &url)).transpose()?,
            model: ModelSettings::from_env()?,
        })
    }

    pub(crate) fn allows(&self, repository: &str) -> bool {
        self.repositories.iter().any(|allowed| allowed.eq_ignore_ascii_case(repository))
    }
}

pub(crate) fn url_or(name: &'static str, default: &str) -> Result<Url, Text> {
    parse_url(name, env::var(name).as_deref().unwrap_or(default))
}

pub(crate) fn parse_url(name: &'static str, url: &str) -> Result<Url, Text> {
    let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "https" | "http"));
    url.ok_or_else(|| text!("{} must be a URL that starts with https://", name))
}
