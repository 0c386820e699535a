//! A sweep on several workers, and one whose GPU fails.

use std::rc::Rc;

use sgdem::app::native::ThreadRunner;
use sgdem::app::{Crew, Keepsake, Message, Picture, Platform, Report, Request, Runner};
use sgdem::backend::DeviceKind;
use sgdem::sweep::Event;

use super::*;

struct Workers(Box<dyn Fn() -> Box<dyn Runner>>);

impl Platform for Workers {
    fn runner(&self) -> Box<dyn Runner> {
        self.0()
    }

    fn has_folders(&self) -> bool {
        false
    }

    fn pick(&self, _: bool) {}

    fn take_picked(&self) -> Option<sgdem::Result<String>> {
        None
    }

    fn kept(&self) -> Vec<String> {
        Vec::new()
    }

    fn recall(&self, _: &str) -> Option<String> {
        None
    }

    fn keep(&self, _: Keepsake, _: Vec<String>) {}

    fn keeping_trouble(&self) -> Option<String> {
        None
    }

    fn pictures(&self) -> &'static [Picture] {
        &[]
    }

    fn page_template(&self, _: &str) -> sgdem::Result<String> {
        unreachable!("nothing is saved")
    }

    fn save(&self, _: &str, _: &str, _: &[u8]) -> sgdem::Result<String> {
        unreachable!("nothing is saved")
    }

    fn save_picture(&self, _: &str, _: &str, _: &str, _: Picture) -> sgdem::Result<String> {
        unreachable!("nothing is saved")
    }
}

fn thread() -> Box<dyn Runner> {
    Box::new(ThreadRunner::new(egui::Context::default()))
}

fn trained(experiment: &Experiment, device: DeviceChoice, runner: impl Fn() -> Box<dyn Runner> + 'static) -> App {
    let place = Where { device, threads: Some(1), ..Where::default() };
    let mut app = App::new(Rc::new(Workers(Box::new(runner))), place, Link::of(experiment.clone()));
    app.lab.run();
    while app.lab.is_busy() {
        app.poll();
        std::thread::sleep(Duration::from_millis(5));
    }
    assert_eq!(app.lab.status, Status::Done);
    app
}

#[test]
fn any_number_of_workers_trains_each_run_once_to_the_same_bits() {
    let sweeps = ["sweep.seeds=1", "sweep.step_size=[0.02, 1e30]; sweep.steps=[0, 1, 150]; sweep.hidden=[[8], [32]]"];
    for (keys, workers) in sweeps.into_iter().zip([2, 5]) {
        let experiment = preset("quickstart", &format!("train.steps=300; sweep.seeds=2; {keys}"));
        let app = trained(&experiment, DeviceChoice::Cpu, move || {
            Box::new(Crew::new((0..workers).map(|_| thread()).collect()))
        });
        let (found, alone) = (app.lab.results.unwrap(), sgdem::run(&experiment, &cpu(1)).unwrap());
        assert!(found.device.name.ends_with(&format!(", {workers} workers")), "{}", found.device);
        assert_eq!((found.finished, found.outcomes, found.curves), (alone.finished, alone.outcomes, alone.curves));
    }
}

/// Fails on a GPU once so many groups of runs have finished.
struct Failing {
    runner: Box<dyn Runner>,
    left: Option<usize>,
}

impl Runner for Failing {
    fn start(&mut self, request: Request) {
        self.left = (request.place.device == DeviceChoice::Gpu).then_some(5);
        self.runner.start(request);
    }

    fn stop(&mut self) {
        self.runner.stop();
    }

    fn set_paused(&mut self, is_paused: bool) {
        self.runner.set_paused(is_paused);
    }

    fn take_messages(&mut self) -> Vec<Message> {
        let mut messages = Vec::new();
        for message in self.runner.take_messages() {
            if self.left == Some(0) {
                messages.push(Err(sgdem::Error::Failure("the GPU was unplugged".into())));
                break;
            }
            let has_finished = matches!(message, Ok(Report::Event(Event::Finished { .. })));
            self.left = self.left.map(|left| left - usize::from(has_finished));
            messages.push(message);
        }
        messages
    }
}

#[test]
fn after_a_gpu_fails_its_runs_are_kept_and_the_cpu_trains_the_rest() {
    let experiment = preset("quickstart", SMALL);
    let app = trained(&experiment, DeviceChoice::Gpu, || Box::new(Failing { runner: thread(), left: None }));
    let (found, on_cpu) = (app.lab.results.as_ref().unwrap(), sgdem::run(&experiment, &cpu(1)).unwrap());
    let note = format!(
        "Carrying on on the CPU, because the GPU was unplugged. The GPU had finished {} of the 66 runs.",
        found.reused
    );
    assert_eq!((app.lab.mishap(), &found.outline.facts.notes[0]), (Some(&*note), &note));
    assert_eq!((found.device.kind, found.finished), (DeviceKind::Cpu, 66));
    assert!(
        matches!(&found.outline.facts.devices[..], [gpu, cpu] if gpu.contains("GPU: ") && cpu.starts_with("CPU: "))
    );
    let of_cpu = (0..66).filter(|run| found.outcomes[*run] == on_cpu.outcomes[*run]).count();
    assert!(found.reused >= 5 && of_cpu >= 66 - found.reused && found.curves.iter().all(|curve| curve.len() == 4));
}
