//! The program, as people type it.

use crate::support::*;

#[test]
fn with_no_display_it_runs_quickstart_and_says_where_the_figure_is() {
    let terminal = Terminal::new();
    // Other systems always have a display.
    let (stdout, stderr) = terminal.expect(0, if cfg!(target_os = "linux") { "" } else { "run quickstart" });
    assert!(stderr.contains("Training 264 runs") && !stderr.contains("error"), "{stderr}");
    assert!(stdout.contains("beats plain SGD") && stdout.trim_end().ends_with("figure.svg"), "{stdout}");
    assert_eq!(terminal.read("results/quickstart/runs.csv").lines().count(), 265);
    assert_eq!(terminal.read("results/quickstart/curves.csv").lines().count(), 1 + 264 * 20);
}

#[test]
fn a_printed_preset_runs_like_the_preset() {
    let terminal = Terminal::new();
    assert!(terminal.expect(0, "presets").0.contains("quickstart"));
    // As Notepad saves it.
    terminal
        .write("mine.toml", format!("\u{FEFF}{}", terminal.expect(0, "presets quickstart").0.replace('\n', "\r\n")));
    terminal.expect(0, Terminal::TINY);
    terminal.expect(0, &Terminal::TINY.replace("quickstart", "mine.toml"));
    assert_eq!(terminal.read("results/mine/runs.csv"), terminal.read("results/quickstart/runs.csv"));
}

#[test]
fn every_listed_device_trains() {
    let terminal = Terminal::new();
    let listed = terminal.expect(0, "devices").0;
    let ids: Vec<&str> = listed.lines().map(|line| line.split(' ').next().unwrap()).collect();
    assert!(ids.contains(&"gpu:0") && ids.contains(&"cpu"), "{listed}");
    for (index, id) in ids.into_iter().enumerate() {
        terminal.expect(0, &format!("{} --set data.test_size=50 --device {id} --out {index}", Terminal::TINY));
        assert!(terminal.read(&format!("{index}/meta.json")).contains(&format!("\"device_id\": \"{id}\"")));
    }
}

#[test]
fn asking_for_a_gpu_where_there_is_none_fails() {
    let output = Terminal::new().command("run quickstart --device gpu").env("WGPU_BACKEND", "none").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("no GPU was found"));
}

#[test]
fn bad_input_gets_one_message_that_names_it() {
    let terminal = Terminal::new();
    terminal.write("typo.toml", "[data]\nsource = \"fashion-small\"\n\n[train]\nmomentun = 0.9\n");
    terminal.write("table.toml", "[trian]\nsteps = 3\n");
    terminal.write("syntax.toml", "title = \"a\"\n[train\n");
    terminal.write("empty.toml", "");
    terminal.write("wide.toml", b"\xFF\xFEt\0i\0");
    terminal.write("junk.npz", "<html>404</html>");
    terminal.write("file", "kept");
    write_tensors(&terminal.path("w.safetensors"), &[("layers.0.weight".into(), vec![10, 5], vec![0.0; 50])]);
    let linear = "--set model.kind=linear --set model.bias=false";
    for (arguments, named) in [
        ("run typo.toml", "typo.toml: line 5: unknown key `momentun`; the nearest known key is `train.momentum`"),
        ("run table.toml", "line 1: unknown table [trian]; the nearest known table is [train]"),
        ("run syntax.toml", "line 2: not valid TOML"),
        ("run empty.toml", "`data.source` is missing"),
        ("run wide.toml", "saved as UTF-8"),
        ("run quikstart", "`quikstart` is neither a file nor a preset"),
        ("open quikstart", "`quikstart` is neither a file nor a preset"),
        ("presets nope", "no preset is called `nope`"),
        ("--set train.momentum=1.5", "`train.momentum` must be a number from 0 to 1, not 1.5"),
        ("--set train.lr=1", "`train.step_size`"),
        ("--set train.steps", "table.key=value"),
        ("--set model.steps=3", "`steps` belongs in [train]"),
        ("--set sweep.train.steps=[1]", "without their table"),
        ("--set data.validation_size=0.001%", "`data.validation_size` comes to 0"),
        ("--set train.momentum=.5e1", "from 0 to 1, not 5"),
        ("--set train.batch_size=0", "`train.batch_size`"),
        ("--set model.hidden=[0]", "`model.hidden`"),
        ("--set model.hidden=[100000,100000]", "parameters, over the limit"),
        ("--set sweep.momentum=[]", "`sweep.momentum`"),
        ("--set sweep.seeds=1000000", "over 1000000 runs"),
        ("--set train.steps=1e12", "`train.steps`"),
        ("--set train.steps=1e6 --set record.curve_points=1e6", "`record.curve_points`"),
        ("--set data.train_size=4001", "`data.train_size` is 4001"),
        ("--set data.classes=['1','x']", "no class is called \"x\""),
        ("--set train.momentum=1 --set train.method=matched-sgd", "below 1"),
        ("--set data.source=gone.npz", "gone.npz: no such file"),
        ("--set data.source=junk.npz", "junk.npz: the file is a web page"),
        ("--set model.weights=file", "not a safetensors file"),
        (
            &format!("{linear} --set model.weights=w.safetensors"),
            "layers.0.weight has the shape [10, 5], but the model needs [10, 196]",
        ),
        ("--device tpu", "no device is called `tpu`"),
        ("--threads 0", "`--threads`"),
        ("--out file", "file is a file"),
        ("--out file/inside", "cannot write results to file/inside"),
    ] {
        let arguments =
            if arguments.starts_with("--") { format!("run quickstart {arguments}") } else { arguments.into() };
        let (stdout, stderr) = terminal.expect(2, &arguments);
        assert!(stdout.is_empty() && stderr.lines().count() == 1 && stderr.contains(named), "{arguments}: {stderr}");
    }
    assert!(!terminal.path("results").exists() && terminal.read("file") == "kept");
}
