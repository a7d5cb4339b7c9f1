//! GitHub's REST API, for one pull request.

mod comments;
mod login;

use std::time::Duration;

use reqwest::{Client, Method, Url};
use secrecy::ExposeSecret;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use shared::{Text, UploadKey, text};
use tokio::sync::Mutex;
use tokio::time::Instant;

pub(crate) use self::comments::Comment;
use self::login::Login;
use crate::credentials::Vault;
use crate::http::{self, Next, Reply, Service};

const JSON: &str = "application/vnd.github+json";

pub(crate) struct GitHub<'a> {
    client: &'a Client,
    base: &'a Url,
    vault: &'a Vault,
    key: &'a UploadKey,
    service: Service,
    login: Mutex<Option<Login>>,
    deadline: Instant,
}

#[derive(Deserialize)]
pub(crate) struct User {
    pub(crate) id: Option<u64>,
    pub(crate) login: String,
    #[serde(rename = "type")]
    pub(crate) kind: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct PullRequest {
    pub(crate) head: Head,
    pub(crate) user: Option<User>,
    pub(crate) commits: Option<usize>,
}

#[derive(Deserialize)]
pub(crate) struct Head {
    pub(crate) sha: String,
}

fn judge(reply: &Reply) -> Next {
    let is_exhausted = reply.header("x-ratelimit-remaining") == Some("0");
    let until_reset = || {
        let reset: i64 = reply.header("x-ratelimit-reset").filter(|_| is_exhausted)?.parse().ok()?;
        Some(Duration::from_secs(reset.saturating_sub(host::now().timestamp()).clamp(1, 86_400).unsigned_abs()))
    };
    match reply.status {
        403 if reply.retry_after().is_none() && !is_exhausted && !reply.mentions("rate limit") => Next::Accept,
        403 | 429 => Next::Wait(reply.retry_after().or_else(until_reset).unwrap_or(Duration::from_secs(60))),
        408 | 500.. => Next::BackOff,
        _ => Next::Accept,
    }
}

/// The reply, if it is a success. `what` names the request and the permission that it needs.
fn expect(reply: Reply, what: &'static str) -> Result<Reply, Text> {
    if reply.is_success() { Ok(reply) } else { Err(text!("GitHub answered HTTP {} to {}", reply.status, what)) }
}

fn parse<T: DeserializeOwned>(reply: Reply, what: &'static str) -> Result<T, Text> {
    expect(reply, what)?.json().ok_or_else(|| text!("GitHub sent an unexpected reply to {}", what))
}

impl<'a> GitHub<'a> {
    pub(crate) fn new(
        client: &'a Client,
        base: &'a Url,
        vault: &'a Vault,
        key: &'a UploadKey,
        deadline: Instant,
    ) -> Self {
        let service = Service::new("GitHub", 6, Duration::from_secs(10), judge);
        Self { client, base, vault, key, service, login: Mutex::default(), deadline }
    }

    async fn send_as(
        &self,
        token: &str,
        method: &Method,
        url: &str,
        accept: &str,
        body: Option<&Value>,
    ) -> Result<Reply, Text> {
        let request = || {
            let request = self
                .client
                .request(method.clone(), url)
                .bearer_auth(token)
                .header("accept", accept)
                .header("x-github-api-version", "2022-11-28");
            if let Some(body) = body { request.json(body) } else { request }
        };
        self.service.send(self.deadline, request).await
    }

    /// After a 401 it logs in again, once: the secret may have been rotated, or an installation token expired.
    async fn send(&self, method: Method, url: &str, accept: &str, body: Option<&Value>) -> Result<Reply, Text> {
        let reply = self.send_as(self.login().await?.token.expose_secret(), &method, url, accept, body).await?;
        if reply.status != 401 {
            return Ok(reply);
        }
        *self.login.lock().await = None;
        self.send_as(self.login().await?.token.expose_secret(), &method, url, accept, body).await
    }

    fn repository_url(&self, path: &str) -> String {
        http::join(self.base, &format!("/repos/{}{path}", self.key.repository()))
    }

    async fn request(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Reply, Text> {
        self.send(method, &self.repository_url(path), JSON, body).await
    }

    async fn every_page<T: DeserializeOwned>(&self, path: &str, what: &'static str) -> Result<Vec<T>, Text> {
        let mut items = Vec::new();
        for page in 1.. {
            let reply = self.request(Method::GET, &format!("{path}?per_page=100&page={page}"), None).await?;
            let has_next = reply.header("link").is_some_and(|links| links.contains("rel=\"next\""));
            items.extend(parse::<Vec<T>>(reply, what)?);
            if !has_next {
                break;
            }
        }
        Ok(items)
    }

    pub(crate) async fn pull_request(&self) -> Result<PullRequest, Text> {
        let reply = self.request(Method::GET, &format!("/pulls/{}", self.key.pull_request()), None).await?;
        parse(reply, "reading the pull request, which must exist and needs the permission Pull requests")
    }

    /// `tfwarden.toml` at the tip of the default branch, which is what GitHub serves when no ref is named.
    pub(crate) async fn config_file(&self) -> Result<Option<Vec<u8>>, Text> {
        let reply = self
            .send(Method::GET, &self.repository_url("/contents/tfwarden.toml"), "application/vnd.github.raw+json", None)
            .await?;
        if reply.status == 404 {
            // A repository that the credential cannot see gives 404 too.
            return self.pull_request().await.map(|_| None);
        }
        Ok(Some(expect(reply, "reading tfwarden.toml, which needs the permission Contents")?.body))
    }

    pub(crate) async fn set_status(&self, state: &str, description: &Text) -> Result<(), Text> {
        // GitHub refuses more than 140 characters, and any that takes four bytes.
        let ascii: String = description.as_str().chars().filter(char::is_ascii).collect();
        let description = if ascii.len() > 140 { format!("{}...", &ascii[..137]) } else { ascii };
        let body =
            json!({"state": state, "context": format!("tfwarden/{}", self.key.stack()), "description": description});
        let reply = self.request(Method::POST, &format!("/statuses/{}", self.key.head_sha()), Some(&body)).await?;
        expect(reply, "setting the status, which needs the permission Commit statuses").map(drop)
    }

    /// The accounts behind each commit: its author and its committer. GitHub lists at most 250 commits.
    pub(crate) async fn commit_writers(&self) -> Result<Vec<Vec<String>>, Text> {
        let commits: Vec<Value> =
            self.every_page(&format!("/pulls/{}/commits", self.key.pull_request()), "listing the commits").await?;
        let logins = |commit: &Value| {
            ["author", "committer"]
                .iter()
                .filter_map(|role| commit[role]["login"].as_str().map(str::to_owned))
                .collect()
        };
        Ok(commits.iter().map(logins).collect())
    }

    pub(crate) async fn has_write_access(&self, login: &str) -> Result<bool, Text> {
        let login = percent_encoding::utf8_percent_encode(login, LOGIN_ESCAPES);
        let reply = self.request(Method::GET, &format!("/collaborators/{login}/permission"), None).await?;
        if reply.status == 404 {
            return Ok(false);
        }
        let access: Value = parse(reply, "reading an approver's access, which needs the permission Metadata")?;
        Ok(matches!(access["permission"].as_str(), Some("admin" | "maintain" | "write")))
    }
}

const LOGIN_ESCAPES: &percent_encoding::AsciiSet = &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'_');
