fn main() -> std::process::ExitCode {
    tfwarden_state_mcp::run_lambda()
}
