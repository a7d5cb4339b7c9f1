fn main() -> std::process::ExitCode {
    tfwarden_plan_review::run_lambda()
}
