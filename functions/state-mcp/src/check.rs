//! Tries every stack, for `tfwarden check`. It only reads.

use shared::{Text, text};

use crate::Server;
use crate::history::History;
use crate::mcp::Admitted;
use crate::source::{Stack, Where};
use crate::store::{UNVERSIONED, Wanted};
use crate::survey::Call;

impl Server {
    /// Each stack's name, with what was found or what to fix.
    pub async fn check(&self) -> Vec<(Text, Result<Text, Text>)> {
        let (call, _) = self.begin(Admitted::local());
        let survey = call.survey(call.stacks().await, |stack| check_stack(&call, stack)).await;
        let mut results: Vec<_> =
            survey.answers.into_iter().map(|(stack, found)| (text!("{}", stack.name), Ok(found))).collect();
        results.extend(survey.unreadable.into_iter().map(|failed| (failed.stack, Err(failed.reason))));
        if results.is_empty() {
            results.push((text!("stacks"), Err(text!("no key matches; check the prefix and the suffix around the *"))));
        }
        results
    }
}

async fn check_stack(call: &Call, stack: Stack) -> Result<(chrono::DateTime<chrono::Utc>, Text), Text> {
    let (head, state) = call.estate.current(&stack.location).await.map_err(|unreadable| unreadable.reason)?;
    let found = text!("serial {}, {}", state.serial(), Text::count(state.summary()?.managed_resources, "resource"));
    if let Where::S3 { .. } = stack.location.get() {
        History::open(&call.estate, &stack.location).await?;
        if head.version.id == UNVERSIONED {
            return Err(text!(
                "no history: the state was written without versioning; enable versioning on the bucket, and the next apply starts one"
            ));
        }
        call.estate
            .store
            .open(&stack.location, Wanted::Version(&head.version.id))
            .await
            .map_err(|unreadable| unreadable.reason)?;
    }
    Ok((head.as_of, found))
}
