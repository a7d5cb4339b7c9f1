#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(key) = text.parse::<shared::UploadKey>() {
        assert_eq!(key.plan_key(), text);
        assert!(key.verdict_key().split('/').all(|segment| !matches!(segment, "" | "." | "..")));
    }
});
