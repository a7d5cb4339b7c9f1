use std::sync::Arc;

use serde_json::{Value, json};
use shared::review::{Options, Review};
use shared::{Config, Enforcement};

use crate::{Folder, Unconfined};

const PLAN: &str = r#"{"resource_changes": [{"address": "aws_sqs_queue.jobs", "change":
    {"actions": ["create"], "after": {"name": "jobs", "delay_seconds": null, "password": "planted-in-the-plan"}}}]}"#;

fn review_all(files: &[(&str, &str)], config: &str, plans: &str) -> Vec<Value> {
    let (config, mut folder) = (Config::parse(config.as_bytes()).unwrap(), Folder::default());
    for (path, text) in files.iter().filter(|(path, _)| Folder::wants(path, config.policy_settings())) {
        folder.add(path, text.as_bytes()).unwrap();
    }
    let config = Arc::new(config.with_policies(Unconfined(folder)));
    let options =
        Options { stack: "app".parse().unwrap(), config, today: "2027-01-15".parse().unwrap(), for_services: false };
    let reviews = Review::of_file(plans.as_bytes(), &options);
    reviews.into_iter().map(|review| json!(review.finish(Enforcement::Gate))).collect()
}

fn review(files: &[(&str, &str)], config: &str) -> Value {
    review_all(files, config, PLAN).remove(0)
}

/// The rules start on line 2.
fn review_of(rules: &str) -> Value {
    review(&[("a.rego", &format!("package main\n{rules}"))], "")
}

/// Each finding as `SEVERITY ID ADDRESS: MESSAGE`.
fn said(stack: &Value) -> Vec<String> {
    assert_eq!(stack["error"], Value::Null);
    let line = |finding: &Value| {
        let [severity, rule, address, note] =
            ["severity", "rule", "address", "note"].map(|key| finding[key].as_str().unwrap());
        format!("{severity} {rule} {address}{}", note.trim_start_matches("breaks a policy"))
    };
    stack["findings"].as_array().unwrap().iter().map(line).collect()
}

#[track_caller]
fn assert_fails(stack: &Value, expected: &str) {
    assert_eq!(stack["verdict"], "error");
    let message = stack["error"]["message"].as_str().unwrap();
    assert!(message.contains(expected) && !message.contains("planted"), "{message}");
}

#[test]
fn deny_and_violation_are_high_and_warn_is_medium() {
    let stack = review_of(
        "deny contains \"a\"\nviolation_x contains {\"msg\": \"b\"}\nwarn contains \"c\"\ndenylist contains \"d\"",
    );
    let expected =
        ["high policy/a/deny (plan): a", "high policy/a/violation_x (plan): b", "medium policy/a/warn (plan): c"];
    assert_eq!(said(&stack), expected);
}

#[test]
fn both_versions_share_a_folder_and_a_package() {
    let old = ("old.rego", "package main\nlimit = 1 { true }\ndeny[msg] { re_match(`^a`, \"a\"); msg := \"old\" }");
    let new = ("new.rego", "package main\ndeny contains \"new\" if limit in [1]");
    assert_eq!(
        said(&review(&[old, new], "")),
        ["high policy/new/deny (plan): new", "high policy/old/deny (plan): old"]
    );
}

#[test]
fn an_object_gives_its_address() {
    let stack = review_of(r#"deny contains {"msg": "no", "address": input.resource_changes[0].address}"#);
    assert_eq!(said(&stack), ["high policy/a/deny aws_sqs_queue.jobs: no"]);
}

const TWO_NAMESPACES: [(&str, &str); 2] =
    [("a.rego", "package main\ndeny contains \"a\""), ("b.rego", "package team[\"b\"].c\ndeny contains \"b\"")];

#[test]
fn every_namespace_runs() {
    assert_eq!(said(&review(&TWO_NAMESPACES, "")).len(), 2);
}

#[test]
fn the_settings_choose_namespaces() {
    assert_eq!(said(&review(&TWO_NAMESPACES, "policy.namespaces = ['team.b.c']")), ["high policy/b/deny (plan): b"]);
}

#[test]
fn a_misspelt_namespace_is_an_error() {
    assert_fails(&review(&TWO_NAMESPACES, "policy.namespaces = ['main', 'teem']"), "the namespace teem has no");
}

#[test]
fn a_folder_with_nothing_to_run_is_an_error() {
    assert_fails(&review_of("allow := true"), "has no deny, violation or warn rule");
}

#[test]
fn data_stands_under_its_folders() {
    let policy = ("a.rego", "package main\ndeny contains concat(\" \", [data.top, data.sub.inner])");
    let files = [policy, ("x.yaml", "top: one"), ("sub/y.json", r#"{"inner": "two"}"#), (".lint/z.yaml", "top: 3")];
    assert_eq!(said(&review(&files, "")), ["high policy/a/deny (plan): one two"]);
}

#[test]
fn listed_data_starts_at_the_listed_folder() {
    let files = [("a.rego", "package main\ndeny contains data.word"), ("data/x.yml", "word: one"), ("mock.json", "[")];
    assert_eq!(said(&review(&files, "policy.data = ['data']")), ["high policy/a/deny (plan): one"]);
}

#[test]
fn broken_data_is_an_error() {
    assert_fails(&review(&[TWO_NAMESPACES[0], ("x.json", "{\"planted")], ""), "the data file x.json is not");
}

#[test]
fn data_that_conflicts_is_an_error() {
    assert_fails(&review(&[TWO_NAMESPACES[0], ("x.yml", "a: 1"), ("y.yml", "a: 2")], ""), "y.yml sets a key");
}

#[test]
fn a_byte_order_mark_and_carriage_returns_change_nothing() {
    let clean =
        [("a.rego", "package main\n\ndeny contains concat(`\n`, data.words)\n"), ("x.yaml", "words:\n- a\n- b\n")];
    let saved = clean.map(|(path, text)| (path, format!("\u{feff}{}", text.replace('\n', "\r\n"))));
    let saved = saved.each_ref().map(|(path, text)| (*path, text.as_str()));
    assert_eq!(review(&saved, ""), review(&clean, ""));
}

#[test]
fn an_exception_switches_a_rule_off_and_is_noted() {
    let stack = review_of("deny_x contains \"x\"\ndeny_y contains \"y\"\nexception contains [\"x\"]");
    assert_eq!(said(&stack), ["high policy/a/deny_y (plan): y"]);
    assert_eq!(stack["notes"], json!(["an exception in the policies switches off policy/a/deny_x"]));
}

#[test]
fn a_syntax_error_is_placed_by_the_version_that_was_meant() {
    assert_fails(&review_of("deny[msg] { msg := 1 }\n\nwarn[msg] { msg := ) }"), "a.rego, line 4, does not compile");
}

#[test]
fn an_unbound_variable_does_not_compile() {
    assert_fails(&review_of("\ndeny contains \"no\" if nowhere > 1"), "a.rego, line 3, does not compile");
}

#[test]
fn a_missing_builtin_is_an_error_even_where_no_plan_reaches_it() {
    for call in
        ["http.send({})", "opa.runtime()", "parse_config_file(\"x\")", "net.lookup_ip_addr(\"x\")", "crypto.md5(\"\")"]
    {
        let stack = review_of(&format!("deny contains \"no\" if {{\nfalse\n[x | x := {call}]\n}}"));
        assert_fails(&stack, &format!("a.rego, line 4, calls {}", call.split('(').next().unwrap()));
    }
}

#[test]
fn a_builtin_with_too_few_arguments_is_an_error() {
    assert_fails(&review_of("deny contains \"no\" if startswith(\"a\")"), "line 2, must give startswith 2 arguments");
}

#[test]
fn a_file_of_tests_is_left_out() {
    let tests = ("a_test.rego", "package main\ntest_it if parse_config(\"json\", \"{}\")");
    assert_eq!(said(&review(&[TWO_NAMESPACES[0], tests], "")).len(), 1);
}

#[test]
fn a_policy_that_is_named_like_a_test_runs() {
    assert_eq!(said(&review(&[("load_test.rego", TWO_NAMESPACES[0].1)], "")).len(), 1);
}

#[test]
fn a_builtin_that_is_given_null_is_undefined() {
    let stack =
        review_of("deny contains \"no\" if regex.match(`a`, input.resource_changes[0].change.after.delay_seconds)");
    assert_eq!(stack["verdict"], "pass");
}

#[test]
fn what_is_rewritten_keeps_the_lines_below_it_in_place() {
    let negated = "warn contains \"no\" if not startswith(concat(\"\", [\ninput.absent,\n]), input.other)";
    assert_fails(&review_of(&format!("{negated}\ndeny contains 1")), "line 5, gave a result with no message");
}

#[test]
fn a_string_that_is_printed_as_a_number_is_kept() {
    assert_eq!(said(&review_of(r#"deny contains sprintf("%d%%d", ["a"])"#)), ["high policy/a/deny (plan): a%d"]);
}

#[test]
fn a_format_that_regorus_lacks_loses_no_result() {
    assert_eq!(said(&review_of(r#"deny contains sprintf("%-5s", ["a"])"#)), ["high policy/a/deny (plan): %-5s a"]);
}

#[test]
fn a_pattern_that_does_not_compile_is_an_error() {
    assert_fails(&review_of("deny contains \"no\" if regex.match(`(`, \"a\")"), "a.rego, line 2, failed");
}

#[test]
fn a_failure_quotes_nothing_of_the_plan() {
    let two_values = "one := value if some value in input.resource_changes[0].change.after";
    assert_fails(&review_of(&format!("deny contains one\n{two_values}")), "a.rego, line 3, failed");
}

#[test]
fn a_result_with_no_message_is_an_error() {
    assert_fails(&review_of("deny contains {\"reason\": \"no\"}"), "line 2, gave a result with no message");
}

#[test]
fn a_half_upgraded_rule_is_heard() {
    assert_eq!(said(&review_of("deny[msg] if msg := \"no\"")), ["high policy/a/deny (plan): no"]);
}

#[test]
fn a_deny_that_is_only_true_blocks() {
    assert_eq!(review_of("default deny := false\ndeny if input.resource_changes")["verdict"], "blocked");
}

#[test]
fn a_suffixed_rule_that_is_only_true_is_not_checked() {
    assert_eq!(review_of("deny_it if input.resource_changes")["not_checked"][0]["rule"], "policy/a/deny_it");
}

#[test]
fn each_plan_of_a_stream_gets_its_own_results() {
    let policy = (
        "a.rego",
        "package main\nall_changes := input.resource_changes\ndeny contains all_changes[_].change.after.password",
    );
    let stacks = review_all(&[policy], "", &format!("{{\"resource_changes\": []}}\n{PLAN}"));
    assert_eq!([said(&stacks[0]), said(&stacks[1])], [vec![], vec!["high policy/a/deny (plan): [hidden:copy]"]]);
}

/// Each finding's message, with the line that it is put down to.
fn said_on_lines(stack: &Value) -> Vec<String> {
    let lines = stack["findings"].as_array().unwrap().iter().map(|finding| finding["cause"].as_str().unwrap());
    let digits = |cause: &str| cause.chars().filter(char::is_ascii_digit).collect::<String>();
    let messages = said(stack).into_iter().map(|line| line.rsplit(' ').next().unwrap().to_owned());
    messages.zip(lines).map(|(message, cause)| format!("{message} {}", digits(cause))).collect()
}

const SHARING_A_HELPER: &str = "names contains name if { name := input.resource_changes[_].change.after.name }
    deny contains message if { some name in names; message := sprintf(\"first-%s\", [name]) }
    deny contains message if { message := \"never\"; count(names) == 0 }
    deny contains {\"msg\": \"third\"} if {not is_null(input.resource_changes)}
    warn contains concat(\"-\", names) if { count(names) == 1 }";

#[test]
fn blocks_that_run_together_keep_their_own_lines() {
    assert_eq!(said_on_lines(&review_of(SHARING_A_HELPER)), ["first-jobs 3", "third 5", "jobs 6"]);
}

#[test]
fn a_helper_that_blocks_share_is_worked_out_once() {
    // The clock is read once in a query, so two blocks see one time only if they ran in the same one.
    let stack = review_of(
        "now := sprintf(\"%d\", [time.now_ns()])
        deny contains message if { message := now }
        deny contains message if { message := now }",
    );
    assert_eq!(said(&stack).len(), 1);
}

#[test]
fn what_a_rule_gives_on_another_input_is_no_result() {
    let rules = "deny contains message if { message := input.other }
        warn contains message if { found := deny with input as {\"other\": \"x\"}; found[\"x\"]; message := \"seen\" }";
    assert_eq!(said_on_lines(&review_of(rules)), ["seen 3"]);
}

#[test]
fn an_error_among_blocks_that_run_together_is_no_pass() {
    let failing = "\ndeny_more contains message if { regex.match(\"(\", \"a\"); message := \"x\" }";
    assert_fails(&review_of(&format!("{SHARING_A_HELPER}{failing}")), "line 7");
}

#[test]
fn a_policy_reaches_any_section_of_the_plan_however_it_names_it() {
    let plan = r#"{"resource_changes": [], "terraform_version": "1.9.0"}"#;
    for (imports, test) in [
        ("", "input.terraform_version"),
        ("", "input[\"terraform_version\"]"),
        ("", "input[_] == \"1.9.0\""),
        ("", "object.get(input, \"terraform_version\", false)"),
        ("", "whole := input; whole.terraform_version"),
        ("import input as plan", "plan.terraform_version"),
        ("import input as plan", "count(plan) == 2"),
        ("import input.terraform_version", "terraform_version"),
        ("import input.terraform_version as version", "version"),
    ] {
        let rules = format!("package main\n{imports}\ndeny contains \"seen\" if {{ input.resource_changes; {test} }}");
        let stack = review_all(&[("a.rego", &rules)], "", plan).remove(0);
        assert_eq!(said(&stack), ["high policy/a/deny (plan): seen"], "{test}");
    }
}

#[test]
fn an_alias_of_the_input_counts_in_every_file_of_its_package() {
    let reads = ("b.rego", "package main\ndeny contains \"seen\" if plan.resource_changes");
    assert_eq!(said(&review(&[("a.rego", "package main\nimport input as plan"), reads], "")).len(), 1);
}

#[test]
fn a_package_of_several_files_is_whole_however_it_is_read() {
    let library = [
        ("lib/a.rego", "package lib\nlimit := 100"),
        (
            "lib/b.rego",
            "package lib\nqueues contains r if { some r in changes; strict }\nchanges := input.resource_changes\ndefault strict := true",
        ),
        (
            "lib/c.rego",
            "package lib.deep\nimport data.lib\nnames contains r.address if { some r in later }\nlater := lib.queues",
        ),
    ];
    for (imports, members) in [
        ("import data.lib", "lib.queues"),
        ("import data.lib as shared", "shared.deep.names"),
        ("import data.lib", "lib[\"queues\"]"),
        ("import data.lib", "object.get(lib, [\"deep\", \"names\"], [])"),
        ("import data.lib", "[key | some key, _ in lib; key in {\"queues\", \"tfwarden_all\"}]"),
        ("import data.lib.queues", "queues"),
        ("", "data.lib[_].names"),
    ] {
        let rules = format!(
            "package main\n{imports}\ndeny contains message if {{ found := [x | some x in {members}]; message := sprintf(\"%d\", [count(found)]) }}"
        );
        let files = [&library[..], &[("main.rego", rules.as_str())]].concat();
        assert_eq!(said(&review(&files, "")), ["high policy/main/deny (plan): 1"], "{members}");
    }
}

#[test]
fn a_variable_may_have_the_name_of_an_import() {
    let rules = "package main\nimport data.lib\nof(lib) := lib.name\ndeny contains of({\"name\": \"local\"})";
    let stack = review(&[("lib.rego", "package lib\nname := \"imported\""), ("main.rego", rules)], "");
    assert_eq!(said(&stack), ["high policy/main/deny (plan): local"]);
}

#[test]
fn an_undefined_head_for_one_item_keeps_the_others() {
    let items = r#"items := [{"m": "a", "k": "a"}, {"k": "b"}, {"m": "z", "k": "z"}, {"m": "y"}, {}]"#;
    for (rules, expected) in [
        ("deny contains item.m if some item in items", 3),
        ("deny contains items[_].m", 3),
        ("deny contains {\"msg\": item.m} if { some item in items }\nwarn contains m if { false; m := 1 }", 3),
        ("deny[sprintf(\"%s\", [item.m])] { item := items[_] }", 3),
        ("by_key[item.k] := item.m if some item in items\ndeny contains m if some m in by_key", 2),
        ("by_key[item.k] = item.m { item := items[_] }\ndeny[m] { m := by_key[_] }", 2),
        ("kinds[item.k] := \"some\" if some item in items\ndeny contains key if some key, _ in kinds", 3),
        ("deny contains {\n\"msg\": item.m, # a comment\n} if { some item in items }", 3),
        (
            "sums contains count(item.m) + 1 if some item in items\ndeny contains sprintf(\"%d\", [n]) if some n in sums",
            1,
        ),
        ("at[i] := items[i].m if some i, _ in items\ndeny contains at[_]", 3),
        ("has[item.k] if some item in items\ndeny contains key if some key, _ in has", 3),
    ] {
        assert_eq!(said(&review_of(&format!("{items}\n{rules}"))).len(), expected, "{rules}");
    }
}

#[test]
fn a_rule_whose_head_is_never_defined_is_empty() {
    let stack = review_of(
        "set contains item.missing if some item in input.resource_changes
        object[item.missing] := 1 if some item in input.resource_changes
        deny contains sprintf(\"%d %d\", [count(set), count(object)])",
    );
    assert_eq!(said(&stack), ["high policy/a/deny (plan): 0 0"]);
}
