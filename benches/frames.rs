//! `cargo bench --bench frames`: the app's own work in a frame while sweeps run, from taking in results to triangles.

use std::time::{Duration, Instant};

use sgdem::app::{App, Where};
use sgdem::backend::DeviceChoice;
use sgdem::experiment::{Preset, View};
use sgdem::link::{Link, Options};

const FRAME: Duration = Duration::from_micros(16_667);

fn main() -> sgdem::Result<()> {
    let list = |count: u32, value: &dyn Fn(f64) -> f64| (0..count).map(|k| value(k.into())).collect::<Vec<_>>();
    let wide =
        format!("sweep.momentum={:?}; sweep.momentum_steps={:?}", list(50, &|k| k / 51.0), list(100, &|k| 3.0 * k));
    let short = "train.steps=300; data.test_size=200; data.train_size=200";
    let twins = "stability.change=flip; model.activation=tanh";
    println!("Milliseconds for a frame at 1440×900. One core is left free of training.");
    println!("{:<44}{:>8}{:>8}{:>8}{:>8}", "", "frames", "median", "99%", "most");
    for (name, view, keys) in [
        ("quickstart, 40 seeds", View::Sweep, "sweep.seeds=40".into()),
        ("10,032 runs of 33 settings", View::Sweep, format!("{short}; sweep.seeds=304")),
        ("10,032 runs of 33 settings, against time", View::Sweep, format!("{short}; sweep.seeds=304; figure.x=step")),
        ("2,640 pairs of twins, stability", View::Stability, format!("{short}; sweep.seeds=80; {twins}")),
        ("2,640 pairs of twins, bounds", View::Bounds, format!("{short}; sweep.seeds=80; {twins}")),
        ("10,000 runs of 5,000 settings", View::Sweep, format!("{short}; sweep.seeds=2; {wide}")),
        ("10,000 runs of 5,000 settings, heat map", View::HeatMap, format!("{short}; sweep.seeds=2; {wide}")),
    ] {
        let mut experiment = Preset::named("quickstart")?.experiment();
        keys.split(';').try_for_each(|assignment| experiment.apply(assignment))?;
        let mut times = frame_times(Link {
            options: Options { view: Some(view), autorun: Some(false), ..Options::default() },
            ..Link::of(experiment)
        });
        times.sort();
        let [median, high, most] =
            [50, 99, 100].map(|percent| times[(times.len() - 1) * percent / 100].as_secs_f64() * 1e3);
        println!("{name:<44}{:>8}{median:>8.2}{high:>8.2}{most:>8.2}", times.len());
    }
    Ok(())
}

/// At 60 frames a second, with the pointer moving over the figure.
fn frame_times(opening: Link) -> Vec<Duration> {
    let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get().max(2) - 1);
    let (context, place) =
        (egui::Context::default(), Where { device: DeviceChoice::Cpu, threads: Some(threads), ..Where::default() });
    let mut app = App::on_desktop(&context, None, Some(opening), place);
    let frame = |app: &mut App, number: usize| {
        let events = vec![egui::Event::PointerMoved([400.0 + (number % 900) as f32, 330.0].into())];
        let screen_rect = Some(egui::Rect::from_min_size(egui::Pos2::ZERO, [1440.0, 900.0].into()));
        let started = Instant::now();
        let mut output = context.run_ui(egui::RawInput { screen_rect, events, ..Default::default() }, |ui| {
            app.poll();
            app.show(ui);
        });
        std::hint::black_box(context.tessellate(std::mem::take(&mut output.shapes), 1.0));
        output.drop_without_applying_deltas();
        started.elapsed()
    };
    // The first frame loads the fonts, before any sweep runs.
    frame(&mut app, 0);
    app.lab.run();
    let mut times = Vec::new();
    while app.lab.is_busy() {
        times.push(frame(&mut app, times.len()));
        std::thread::sleep(FRAME.saturating_sub(times[times.len() - 1]));
    }
    times
}
