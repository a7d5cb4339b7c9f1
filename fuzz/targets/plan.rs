#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    tfwarden_fuzz::review(bytes);
});
