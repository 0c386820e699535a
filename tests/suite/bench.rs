//! `sgdem bench`. No test here depends on how fast anything is.

use serde_json::Value;

use crate::support::*;

#[test]
fn every_device_is_checked_and_its_figures_agree_with_each_other() {
    let printed = Terminal::new().expect(0, "bench --json --workload logistic --seconds 0.1").0;
    let report: Value = serde_json::from_str(&printed).unwrap();
    let devices = report["devices"].as_array().unwrap();
    assert!(devices[0]["id"] == "gpu:0" && devices[devices.len() - 1]["id"] == "cpu");
    for device in devices {
        let (checks, steady) = (device["checks"].as_array().unwrap(), &device["workloads"][0]);
        assert_eq!(checks.len(), 4);
        assert!(checks.iter().all(|check| (1e-9..1e-4).contains(&check["update_error"].as_f64().unwrap())));

        let number = |name: &str| steady[name].as_f64().or(device[name].as_f64()).unwrap();
        let (rate, parameters) = (number("run_steps_per_second"), 785.0);
        assert!(rate > 0.0 && number("floor_bytes_per_run_step") == 16.0 * parameters);
        for (name, expected) in [
            ("gflops", rate * 40.0 * parameters / 1e9),
            ("share_of_peak_gflops", number("gflops") / number("peak_gflops")),
            ("gigabytes_per_second", rate * number("bytes_per_run_step") / 1e9),
            ("share_of_peak_bandwidth", number("gigabytes_per_second") / number("peak_gigabytes_per_second")),
        ] {
            assert_close(&[number(name)], &[expected], 1e-9, name);
        }
        let has_whole = steady["kernels"].as_array().unwrap().iter().any(|time| time["kernel"] == "whole");
        assert_eq!([has_whole, steady["dispatches_per_step"].is_f64()], [device["id"] != "cpu"; 2]);
    }
}

#[test]
fn the_text_names_the_device_and_bad_options_are_refused() {
    let terminal = Terminal::new();
    let printed = terminal.expect(0, "bench --device cpu --threads 1 --workload small --seconds 0.1").0;
    for words in ["cpu is the CPU", "1 thread", "right", "run-steps/s", "whole sweep", "264"] {
        assert!(printed.contains(words) && !printed.contains("gpu:0"), "{printed}");
    }
    for (option, named) in [
        ("--seconds 0.01", "`--seconds`"),
        ("--seconds nan", "`--seconds`"),
        ("--seconds 61", "`--seconds`"),
        ("--threads 0", "`--threads`"),
        ("--threads 1024", "share a core"),
        ("--workload huge", "resnet20"),
        ("--device gpu:99", "no device is called"),
    ] {
        let (printed, said) = terminal.expect(2, &format!("bench {option}"));
        assert!(printed.is_empty() && said.contains(named), "{said}");
    }
}
