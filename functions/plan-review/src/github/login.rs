//! Logging in with a token or as a GitHub App, and knowing which comments are ours.

use jsonwebtoken::{Algorithm, EncodingKey, Header};
use reqwest::Method;
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use shared::{Text, text};

use super::{GitHub, JSON, User, parse};
use crate::http;

#[derive(Clone)]
pub(super) struct Login {
    pub(super) token: SecretString,
    app_id: Option<u64>,
}

pub(crate) enum Identity {
    App(u64),
    Account(User),
}

impl GitHub<'_> {
    pub(super) async fn login(&self) -> Result<Login, Text> {
        let mut cached = self.login.lock().await;
        if let Some(login) = &*cached {
            return Ok(login.clone());
        }
        let credentials = self.vault.read().await?;
        let app_id = credentials.github_app_id.and_then(|id| id.as_u64().or_else(|| id.as_str()?.trim().parse().ok()));
        let login = match (app_id, credentials.github_app_private_key, credentials.github_token) {
            (Some(id), Some(key), _) => Login { token: self.installation_token(id, &key).await?, app_id },
            (.., Some(token)) => Login { token, app_id: None },
            _ => {
                return Err(text!(
                    "there is no GitHub credential; put github_token, or a numeric github_app_id with github_app_private_key, in the secret"
                ));
            }
        };
        Ok(cached.insert(login).clone())
    }

    async fn installation_token(&self, app_id: u64, private_key: &SecretString) -> Result<SecretString, Text> {
        let now = host::now().timestamp();
        let claims = json!({"iss": app_id.to_string(), "iat": now - 60, "exp": now + 540});
        let key = EncodingKey::from_rsa_pem(private_key.expose_secret().as_bytes());
        let signed = key.and_then(|key| jsonwebtoken::encode(&Header::new(Algorithm::RS256), &claims, &key));
        let signed = signed.map_err(|_| {
            text!("github_app_private_key is no RSA key in PEM form; store the whole file, line breaks included")
        })?;

        let reply = self.send_as(&signed, &Method::GET, &self.repository_url("/installation"), JSON, None).await?;
        let installation: Value =
            parse(reply, "finding the App's installation; check its id and key, and install it on the repository")?;
        let url = http::join(
            self.base,
            &format!("/app/installations/{}/access_tokens", installation["id"].as_u64().unwrap_or_default()),
        );
        let only_this_repository = json!({"repositories": [self.key.repository().rsplit('/').next()]});
        let reply = self.send_as(&signed, &Method::POST, &url, JSON, Some(&only_this_repository)).await?;
        let granted: Value = parse(reply, "asking for an installation token")?;
        granted["token"].as_str().map(SecretString::from).ok_or(text!("GitHub granted no installation token"))
    }

    pub(crate) async fn identity(&self) -> Result<Identity, Text> {
        if let Some(id) = self.login().await?.app_id {
            return Ok(Identity::App(id));
        }
        let reply = self.send(Method::GET, &http::join(self.base, "/user"), JSON, None).await?;
        if reply.status != 403 {
            return parse(reply, "asking whose the credential is").map(Identity::Account);
        }
        // An installation token that was made elsewhere has no `/user`.
        let url = http::join(self.base, "/graphql").replace("/api/v3/graphql", "/api/graphql");
        let reply = self.send(Method::POST, &url, JSON, Some(&json!({"query": "{viewer{login}}"}))).await?;
        let viewer: Value = parse(reply, "asking whose the credential is")?;
        let login =
            viewer["data"]["viewer"]["login"].as_str().ok_or(text!("GitHub does not say whose the credential is"))?;
        Ok(Identity::Account(User { id: None, login: login.to_owned(), kind: None }))
    }
}
