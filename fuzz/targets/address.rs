#![no_main]

use shared::Address;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(address) = text.parse::<Address>() {
        assert!(address.to_string().parse::<Address>().unwrap() == address);
    }
});
