//! A whole review, as both the function and the command line run it.

use std::sync::Arc;
use std::time::Duration;

use shared::report::ModelReport;
use shared::review::{Options, Review};
use shared::{Config, StackName, Text, text};
use tokio::time::Instant;

use crate::bucket::Bucket;
use crate::credentials::Credentials;
use crate::model::{self, Anthropic, ModelSettings};
use crate::{StateEndpoint, http, impact};

/// The time that the services get when no Lambda deadline bounds them.
const LOCAL_PATIENCE: Duration = Duration::from_secs(600);

/// The rules, and whichever of the model and the state endpoint are set up.
pub struct Reviewer {
    pub(crate) anthropic: Option<Anthropic>,
    /// Why there is no model, where one would be expected.
    pub(crate) no_model: Option<Text>,
    pub(crate) state: Option<StateEndpoint>,
    pub(crate) answers: Option<Bucket>,
}

impl Reviewer {
    /// With neither service, it uses no network.
    pub fn from_env(with_model: bool, state_url: Option<&str>) -> Result<Self, Text> {
        let key = Credentials::default().or_env().anthropic_api_key.filter(|_| with_model);
        Ok(Self {
            no_model: (with_model && key.is_none()).then(|| text!("ANTHROPIC_API_KEY is not set")),
            anthropic: key
                .map(|key| Ok::<_, Text>(Anthropic::new(http::client()?, key, ModelSettings::from_env()?)))
                .transpose()?,
            state: state_url.map(StateEndpoint::from_env).transpose()?,
            answers: None,
        })
    }

    /// Reviews every plan in a file. An error means that tfwarden itself failed.
    pub async fn review(&self, plan: Vec<u8>, stack: &StackName, config: &Arc<Config>) -> Result<Vec<Review>, Text> {
        self.review_by(Instant::now() + LOCAL_PATIENCE, plan, stack, config).await
    }

    /// The services stop at the deadline, and the rules' findings stand.
    pub(crate) async fn review_by(
        &self,
        deadline: Instant,
        plan: Vec<u8>,
        stack: &StackName,
        config: &Arc<Config>,
    ) -> Result<Vec<Review>, Text> {
        let for_services = self.anthropic.is_some() || self.state.is_some();
        let options =
            Options { stack: stack.clone(), config: config.clone(), today: host::now().date_naive(), for_services };
        let mut reviews = guarded(move || Review::of_file(&plan, &options)).await?;
        for review in reviews.iter_mut().filter(|review| !review.has_failed()) {
            if let Some(endpoint) = &self.state {
                // Half of the time is kept for the model.
                let share = if self.anthropic.is_some() { host::leaving(deadline, 2, Duration::MAX) } else { deadline };
                impact::add(review, endpoint, share).await;
            }
            match (&self.anthropic, &self.no_model) {
                (Some(anthropic), _) => model::add(review, anthropic, self.answers.as_ref(), deadline).await,
                (None, Some(reason)) => {
                    let mut report = ModelReport::default();
                    report.reason = Some(reason.clone());
                    review.set_model_report(report);
                }
                (None, None) => {}
            }
        }
        Ok(reviews)
    }
}

/// Runs the rules off the async threads, where a panic becomes an error.
async fn guarded<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Text> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(|_| text!("tfwarden failed on this plan, and its log says where; please report it"))
}

#[cfg(test)]
mod tests {
    #[tokio::test]
    async fn a_panic_becomes_an_error_that_quotes_nothing() {
        let error = super::guarded(|| panic!("planted-value")).await.unwrap_err();
        assert_eq!(error.as_str(), "tfwarden failed on this plan, and its log says where; please report it");
    }
}
