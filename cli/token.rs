use sha2::{Digest, Sha256};
use shared::{Text, text};

use crate::io;

pub(crate) fn run() -> Result<u8, Text> {
    let mut random = [0; 32];
    getrandom::fill(&mut random).map_err(|_| text!("the system gives no random bytes"))?;
    // The prefix lets the redactor, and secret scanners, recognise a token that ends up in the wrong place.
    let token = format!("tfw_{}", hex::encode(random));
    io::print(format!("token:  {token}\nsha256: {}\n", hex::encode(Sha256::digest(&token))))?;
    eprintln!(
        "Give the token to the agent, and the digest to TokenSha256 or TFWARDEN_TOKEN_SHA256. The token is not stored."
    );
    Ok(0)
}
