//! Devices, experiments and files for tests.

use std::fs;
use std::ops::ControlFlow;
use std::path::Path;
use std::process::{Command, Output};

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use sgdem::backend::{Device, DeviceChoice};
use sgdem::experiment::Experiment;
use sgdem::results::Results;
use sgdem::sweep::{Event, Plan};
use tempfile::TempDir;

pub type Tensors = Vec<(String, Vec<f32>)>;

pub fn cpu(threads: usize) -> Device {
    pollster::block_on(Device::open(&DeviceChoice::Cpu, Some(threads))).unwrap()
}

/// Under WebGPU's default limits.
pub fn gpu() -> Device {
    gpu_with_buffers(u64::MAX)
}

pub fn gpu_with_buffers(bytes: u64) -> Device {
    pollster::block_on(Device::open_limited_gpu(bytes))
        .expect("GPU tests need an adapter; scripts/test.sh installs one")
}

pub fn backends() -> [(&'static str, Device); 2] {
    [("CPU", cpu(2)), ("GPU", gpu())]
}

/// One seed on the bundled data with no curves, changed by assignments that are separated by semicolons.
pub fn experiment(assignments: &str) -> Experiment {
    changed(
        &Experiment::default(),
        &format!("data.source=fashion-small; sweep.seeds=1; record.curve_points=0; {assignments}"),
    )
}

pub fn changed(experiment: &Experiment, assignments: &str) -> Experiment {
    let mut experiment = experiment.clone();
    for assignment in assignments.split(';').filter(|assignment| !assignment.trim().is_empty()) {
        experiment.apply(assignment).unwrap();
    }
    experiment
}

/// The results, and each run's tensors by name. A diverged run has none.
pub fn train(experiment: &Experiment, device: &Device) -> (Results, Vec<Tensors>) {
    let (mut results, mut all) = (None, vec![Vec::new(); experiment.runs()]);
    let plan = Plan::new(experiment, None).unwrap();
    let sink = |event: Event| {
        if let Event::Finished { runs, weights: Some(weights), .. } = &event {
            runs.iter().for_each(|run| all[*run] = read_tensors(weights));
        }
        Results::absorb(&mut results, event);
        ControlFlow::Continue(())
    };
    pollster::block_on(plan.run(device, true, sink)).unwrap();
    let results = results.unwrap();
    assert_eq!((results.finished, results.progress()), (experiment.runs(), 1.0));
    (results, all)
}

pub fn read_tensors(bytes: &[u8]) -> Tensors {
    let file = SafeTensors::deserialize(bytes).unwrap();
    let mut tensors: Tensors =
        file.iter().map(|(name, view)| (name.into(), bytemuck::pod_collect_to_vec(view.data()))).collect();
    tensors.sort_by(|a, b| a.0.cmp(&b.0));
    tensors
}

pub fn write_tensors(path: &Path, tensors: &[(String, Vec<usize>, Vec<f32>)]) {
    let view = |shape: &[usize], values| TensorView::new(Dtype::F32, shape.into(), values).unwrap();
    let views = tensors.iter().map(|(name, shape, values)| (name.as_str(), view(shape, bytemuck::cast_slice(values))));
    fs::write(path, safetensors::serialize(views, None).unwrap()).unwrap();
}

/// ‖found − expected‖ / ‖expected‖ must be within the tolerance. NaN fails.
#[track_caller]
pub fn assert_close(found: &[impl Into<f64> + Copy], expected: &[impl Into<f64> + Copy], tolerance: f64, what: &str) {
    assert_eq!(found.len(), expected.len(), "{what}");
    let distance: f64 = found.iter().zip(expected).map(|(a, b)| ((*a).into() - (*b).into()).powi(2)).sum();
    let size: f64 = expected.iter().map(|b| (*b).into().powi(2)).sum();
    assert!(distance.sqrt() <= tolerance * size.sqrt(), "{what}: the relative error is {:e}", (distance / size).sqrt());
}

/// Multiples of 1/128 from -1 to 1, as in `scripts/make_pytorch_fixtures.py`.
pub fn pattern(count: usize, mut state: u32) -> Vec<f32> {
    let next = |_| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 24) as f32 / 128.0 - 1.0
    };
    (0..count).map(next).collect()
}

pub fn npy(kind: &str, shape: &[usize], is_fortran: bool, body: &[u8]) -> Vec<u8> {
    let shape: String = shape.iter().map(|size| format!("{size}, ")).collect();
    let order = if is_fortran { "True" } else { "False" };
    let header = format!("{:<117}\n", format!("{{'descr': '{kind}', 'fortran_order': {order}, 'shape': ({shape}), }}"));
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), body].concat()
}

/// Data and starting weights in files, for as long as it lives.
pub struct Problem {
    pub folder: TempDir,
    pub experiment: Experiment,
}

impl Problem {
    /// Unscaled examples, of which the first `train` are the training set.
    pub fn new(inputs: &[f32], labels: &[i32], train: usize) -> Self {
        Self::of_rows(bytemuck::cast_slice(inputs), ("<f4", &[inputs.len() / labels.len()]), labels, train)
            .and("data.scale=none")
    }

    /// Byte images of noise around a level that depends on the class, as N×H×W×C.
    pub fn images(shape: [usize; 3], classes: usize, [train, test]: [usize; 2]) -> Self {
        let (labels, features) = (
            (0..train + test).map(|row| (row * 11 % classes) as i32).collect::<Vec<_>>(),
            shape.iter().product::<usize>(),
        );
        let noise = pattern(labels.len() * features, 7).into_iter().enumerate();
        let bytes: Vec<u8> =
            noise.map(|(at, x)| (90.0 + 80.0 * x) as u8 + (labels[at / features] * 37 % 80) as u8).collect();
        Self::of_rows(&bytes, ("|u1", &shape), &labels, train)
    }

    fn of_rows(bytes: &[u8], (kind, shape): (&str, &[usize]), labels: &[i32], train: usize) -> Self {
        let (folder, width) = (TempDir::new().unwrap(), bytes.len() / labels.len());
        for (part, rows) in [("train", 0..train), ("test", train..labels.len())] {
            let x = npy(kind, &[&[rows.len()], shape].concat(), false, &bytes[rows.start * width..rows.end * width]);
            fs::write(folder.path().join(format!("x_{part}.npy")), x).unwrap();
            let y = npy("<i4", &[rows.len()], false, bytemuck::cast_slice(&labels[rows]));
            fs::write(folder.path().join(format!("y_{part}.npy")), y).unwrap();
        }
        let mut experiment = experiment("");
        experiment.set("data.source", folder.path().to_str().unwrap()).unwrap();
        Self { folder, experiment }
    }

    pub fn and(mut self, assignments: &str) -> Self {
        self.experiment = self.with(assignments);
        self
    }

    /// A model with these widths and [`pattern`]s for its data and its start.
    pub fn patterned(widths: &[usize], classes: usize, bias: bool, [train, test]: [usize; 2], salt: u32) -> Self {
        let labels: Vec<i32> = (0..train + test).map(|row| (row * 11 % classes) as i32).collect();
        let mut problem = Self::new(&pattern(labels.len() * widths[0], salt + 1000), &labels, train);
        let mut tensors = Vec::new();
        for (index, (pair, salt)) in widths.windows(2).zip((salt..).step_by(2)).enumerate() {
            let scaled = |count, salt, scale: f32| pattern(count, salt).iter().map(|x| scale * x).collect();
            let weight = scaled(pair[0] * pair[1], salt, if pair[0] > 32 { 0.125 } else { 0.5 });
            tensors.push((format!("layers.{index}.weight"), vec![pair[1], pair[0]], weight));
            tensors
                .extend(bias.then(|| (format!("layers.{index}.bias"), vec![pair[1]], scaled(pair[1], salt + 1, 0.5))));
        }
        problem.start_from(&tensors);
        let (hidden, kind) = (&widths[1..widths.len() - 1], if widths.len() == 2 { "linear" } else { "mlp" });
        problem.experiment = problem.with(&format!("model.kind={kind}; model.hidden={hidden:?}; model.bias={bias}"));
        problem
    }

    pub fn start_from(&mut self, tensors: &[(String, Vec<usize>, Vec<f32>)]) {
        let path = self.folder.path().join("start.safetensors");
        write_tensors(&path, tensors);
        self.experiment.set("model.weights", path.to_str().unwrap()).unwrap();
    }

    pub fn with(&self, assignments: &str) -> Experiment {
        changed(&self.experiment, assignments)
    }
}

/// Returns stdout and stderr.
#[track_caller]
pub fn expect(mut command: Command, status: i32) -> (String, String) {
    let Output { status: found, stdout, stderr } = command.output().expect("scripts/setup.sh installs the program");
    let (stdout, stderr) = (String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap());
    assert_eq!(found.code(), Some(status), "{:?}\n{stderr}", command.get_args());
    (stdout, stderr)
}

/// The program, in a folder of its own and with no display.
pub struct Terminal(pub TempDir);

impl Terminal {
    pub const TINY: &str = "run quickstart --set train.steps=20 --set sweep.seeds=2 --set record.curve_points=2";

    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn command(&self, arguments: &str) -> Command {
        self.here(Command::new(env!("CARGO_BIN_EXE_sgdem")), arguments)
    }

    /// Open MPI's launcher, on loopback. Among its `arguments`, `sgdem` is the program. It ends a job that hangs.
    pub fn mpirun(&self, arguments: &str) -> Command {
        let mut command = self.here(Command::new("mpirun"), "--allow-run-as-root --oversubscribe --timeout 240");
        for (name, value) in [
            ("pml", "ob1"),
            ("btl", "self,tcp"),
            ("btl_tcp_if_include", "127.0.0.1/8"),
            ("oob_tcp_if_include", "127.0.0.1/8"),
            ("mpi_yield_when_idle", "1"),
        ] {
            command.env(format!("OMPI_MCA_{name}"), value);
        }
        // Jobs that start together would race for one folder.
        command.env("TMPDIR", self.0.path());
        command.args(
            arguments.split_whitespace().map(|word| if word == "sgdem" { env!("CARGO_BIN_EXE_sgdem") } else { word }),
        );
        command
    }

    fn here(&self, mut command: Command, arguments: &str) -> Command {
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        for name in ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET", "SGDEM_DATA"] {
            command.env_remove(name);
        }
        // No test may reach the internet, or the user's own cache.
        command.env("SGDEM_CACHE", self.path("cache")).env("SGDEM_MIRROR", "no-mirror");
        command
    }

    /// Returns stdout and stderr.
    #[track_caller]
    pub fn expect(&self, status: i32, arguments: &str) -> (String, String) {
        expect(self.command(arguments), status)
    }

    /// Two results folders hold the same bytes, but for `meta.json`.
    #[track_caller]
    pub fn assert_same_results(&self, found: &str, expected: &str) {
        let files = |folder: &str| {
            let entries = walkdir::WalkDir::new(self.path(folder)).min_depth(1).sort_by_file_name().into_iter();
            let name = |entry: walkdir::DirEntry| entry.path().strip_prefix(self.path(folder)).unwrap().to_owned();
            entries.map(|entry| name(entry.unwrap())).collect::<Vec<_>>()
        };
        assert_eq!(files(found), files(expected));
        for name in files(found).iter().filter(|name| name.extension().is_some_and(|ending| ending != "json")) {
            let [own, other] = [found, expected].map(|folder| fs::read(self.path(folder).join(name)).unwrap());
            assert!(own == other, "{name:?} of {found} and {expected}");
        }
    }

    pub fn meta(&self, folder: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(&format!("{folder}/meta.json"))).unwrap()
    }

    /// The lines of finished runs in the journal of the folder `o`.
    pub fn finished_lines(&self) -> usize {
        let log = fs::read(self.path("o/.unfinished/journal")).unwrap_or_default();
        log.split(|byte| *byte == b'\n').filter(|line| line.starts_with(b"{\"Finished")).count()
    }

    pub fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }
}
