#![no_main]

use shared::state::{Diff, Filter, State};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(state) = State::parse(bytes.to_vec(), Default::default()) else { return };
    let _ = (state.summary(), state.remote_states(), state.output(0), Diff::between(&State::empty(), &state));
    assert!(Diff::between(&state, &state).map_or(true, |diff| diff.is_empty()));
    for (object, _) in state.search(&Filter::default()).unwrap_or_default().into_iter().take(4) {
        if let Ok(attributes) = object.attributes() {
            assert!(serde_json::json!(attributes.capped(2000)).to_string().len() <= 2000);
        }
        let handles = object.handles().unwrap_or_default();
        let _ = (object.dependents(), state.holders(&handles));
        for id in handles.iter().filter_map(|handle| handle.as_str().parse().ok()) {
            let _ = (state.owners(&id), state.referrers(&id));
        }
    }
});
