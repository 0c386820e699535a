//! The main controls. Each sets a key of the experiment, as `--set` would.

use std::ops::RangeInclusive;

use egui::{Align, Button, Color32, ComboBox, Layout, RichText, Slider, SliderClamping, Stroke, Ui};
use toml::Value;

use super::lab::Lab;
use super::style::{Look, color, strong};
use crate::backend::DeviceChoice;
use crate::experiment::{Activation, Experiment, Key, Method, ModelKind};
use crate::figure::momentum_color;

const USUAL_MOMENTA: [f64; 6] = [0.0, 0.5, 0.8, 0.9, 0.95, 0.99];
const USUAL_NETWORKS: [&[usize]; 5] = [&[8], &[32], &[128], &[512], &[64, 64]];

pub fn show(ui: &mut Ui, lab: &mut Lab, look: &Look) {
    let pool = lab.results.as_ref().map_or(4000, |results| results.outline.train_pool) as f64;
    let mut controls = Controls { ui, experiment: &mut lab.experiment, look };
    controls.heading("MOMENTUM μ");
    controls.momenta();
    controls.control_switch();

    controls.heading("TRAINING");
    controls.slider("Step size α", "step_size", 0.001..=1.0, None);
    controls.slider("Steps T", "steps", 50.0..=20_000.0, None);
    controls.slider("Batch size", "batch_size", 1.0..=200.0, None);
    controls.slider("Seeds", "seeds", 1.0..=100.0, None);

    controls.heading("DATA");
    controls.slider("Training examples n", "train_size", pool.min(20.0)..=pool, Some(pool));
    controls.slider("Label noise", "label_noise", 0.0..=0.5, None);

    controls.heading("MODEL");
    controls.model();

    controls.heading("DEVICE");
    let name = |choice: &DeviceChoice| match choice {
        DeviceChoice::Auto => "Automatic".to_owned(),
        DeviceChoice::Gpu => "GPU".into(),
        DeviceChoice::Cpu => "CPU".into(),
        DeviceChoice::Entry(entry) => entry.clone(),
    };
    let choices = [DeviceChoice::Auto, DeviceChoice::Gpu, DeviceChoice::Cpu];
    if let Some(choice) = pick(ui, "Device", name(&lab.place.device), choices.map(|choice| (name(&choice), choice))) {
        lab.place.device = choice;
    }
    ui.add_space(12.0);
}

/// A list as wide as the room for it. Returns what was clicked. Screen readers call it by `name`.
pub fn pick<T>(ui: &mut Ui, name: &str, current: String, choices: impl IntoIterator<Item = (String, T)>) -> Option<T> {
    let list = ComboBox::from_id_salt(name).width(ui.available_width()).truncate().selected_text(&current);
    let shown = list.show_ui(ui, |ui| {
        let click = |(text, value): (String, T)| ui.selectable_label(text == current, text).clicked().then_some(value);
        choices.into_iter().filter_map(click).last()
    });
    ui.ctx().accesskit_node_builder(shown.response.id, |node| node.set_label(name));
    shown.inner.flatten()
}

struct Controls<'a> {
    ui: &'a mut Ui,
    experiment: &'a mut Experiment,
    look: &'a Look,
}

impl Controls<'_> {
    fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.experiment.set(key, value).expect("the controls offer only valid values");
    }

    fn heading(&mut self, text: &str) {
        self.ui.add_space(10.0);
        self.ui.label(strong(text, 12.0).color(self.look.faint));
    }

    fn momenta(&mut self) {
        let number = |value: &Value| value.as_float().or(value.as_integer().map(|whole| whole as f64));
        let swept = self.experiment.swept("momentum").map(|values| values.iter().filter_map(number).collect());
        let mut chosen: Vec<f64> = swept.unwrap_or(vec![self.experiment.settings().momentum]);
        let mut offered = [&USUAL_MOMENTA, chosen.as_slice()].concat();
        offered.sort_by(f64::total_cmp);
        offered.dedup();

        let (look, width) = (self.look, (self.ui.available_width() - 13.0) / 3.0);
        let chips = self.ui.horizontal_wrapped(|ui| {
            let chip = |momentum: &f64| {
                let ink = color(look.figure.line(momentum_color(*momentum)));
                let button = match chosen.contains(momentum) {
                    true => Button::new(strong(momentum.to_string(), 14.0).color(ink))
                        .selected(true)
                        .fill(look.paper.lerp_to_gamma(ink, 0.12))
                        .stroke(Stroke::new(1.0, ink)),
                    false => Button::new(RichText::new(momentum.to_string()).color(look.faint)),
                };
                ui.add(button.min_size([width, 28.0].into())).on_hover_text("Adds or removes a line.").clicked()
            };
            offered.into_iter().filter(chip).last()
        });
        let Some(clicked) = chips.inner else { return };
        if !chosen.contains(&clicked) {
            chosen.insert(chosen.partition_point(|momentum| *momentum < clicked), clicked);
        } else if chosen.iter().any(|momentum| *momentum != clicked) {
            chosen.retain(|momentum| *momentum != clicked);
        }
        self.set("sweep.momentum", chosen);
    }

    fn control_switch(&mut self) {
        let mut compares = self.experiment.swept("method").is_some();
        self.ui.add_space(2.0);
        let help = "Adds a dashed line for plain SGD whose step is α / (1 − μ) for as long as momentum would be on.";
        if self.ui.checkbox(&mut compares, "Compare with a plain step drop").on_hover_text(help).changed() {
            match compares {
                true => self.set("sweep.method", Method::ALL.iter().map(|method| method.word()).collect::<Vec<_>>()),
                false => self.set("train.method", Method::Sgdem.word()),
            }
        }
    }

    /// A key's name, with its value on the right.
    fn caption(&mut self, label: &str, key: &Key, value: String) -> egui::Id {
        let row = self.ui.horizontal(|ui| {
            let id = ui.label(label).on_hover_text(key.help).id;
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                ui.add(egui::Label::new(strong(value, 14.0)).truncate())
            });
            id
        });
        row.inner
    }

    /// A range that starts above 0 is logarithmic. `absent` is what the key means when it is not given.
    fn slider(&mut self, label: &str, name: &str, range: RangeInclusive<f64>, absent: Option<f64>) {
        let key = Key::named(name).expect("a known key");
        if let Some(values) = self.experiment.swept(name) {
            self.caption(label, key, format!("{} values", values.len()));
            return;
        }
        let value = key.get(self.experiment.settings());
        let (shown, mut number) = match &value {
            Some(Value::Float(number)) => (number.to_string(), *number),
            Some(Value::Integer(number)) => (number.to_string(), *number as f64),
            other => (other.as_ref().and_then(Value::as_str).unwrap_or("all").into(), absent.unwrap_or(*range.start())),
        };
        let (caption, is_whole) = (self.caption(label, key, shown), !matches!(value, Some(Value::Float(_))));

        let accent = self.look.accent;
        let slider =
            Slider::new(&mut number, range.clone()).logarithmic(*range.start() > 0.0).clamping(SliderClamping::Edits);
        let slider = slider.max_decimals(if is_whole { 0 } else { 4 }).show_value(false).trailing_fill(true);
        let response = self.ui.scope(|ui| {
            ui.add_space(-4.0);
            ui.spacing_mut().slider_width = ui.available_width();
            let visuals = ui.visuals_mut();
            visuals.selection.bg_fill = accent;
            // A handle is filled like the rail, so a thick outline colours it.
            visuals.widgets.inactive.fg_stroke = Stroke::new(2.5, accent);
            for active in [&mut visuals.widgets.hovered, &mut visuals.widgets.active] {
                (active.bg_fill, active.fg_stroke) =
                    (accent, Stroke::new(2.5, accent.lerp_to_gamma(Color32::BLACK, 0.1)));
            }
            ui.add(if is_whole { slider.step_by(1.0) } else { slider }).labelled_by(caption)
        });
        if response.inner.changed() {
            self.set(&key.to_string(), number);
        }
    }

    fn model(&mut self) {
        let settings = self.experiment.settings().clone();
        let network = |widths: &[usize]| match widths {
            [width] => format!("Network, {width} hidden units"),
            _ => format!("Network, hidden layers {widths:?}"),
        };
        let is_swept = |experiment: &Experiment, name: &str| experiment.swept(name).is_some();
        let current = match settings.kind {
            _ if is_swept(self.experiment, "kind") || is_swept(self.experiment, "hidden") => "Several models".into(),
            ModelKind::Linear => "Linear".into(),
            ModelKind::Mlp => network(&settings.hidden),
        };
        let networks = USUAL_NETWORKS.map(|widths| (network(widths), widths));
        match pick(self.ui, "Model", current, [("Linear".into(), &[][..])].into_iter().chain(networks)) {
            Some([]) => {
                self.set("model.kind", ModelKind::Linear.word());
                self.set("model.hidden", settings.hidden.iter().map(|width| *width as i64).collect::<Vec<_>>());
            }
            Some(widths) => {
                self.set("model.kind", ModelKind::Mlp.word());
                self.set("model.hidden", widths.iter().map(|width| *width as i64).collect::<Vec<_>>());
            }
            None => {}
        }

        let name = |activation: Activation| format!("Activation: {}", activation.word());
        let current = if is_swept(self.experiment, "activation") {
            "Several activations".into()
        } else {
            name(settings.activation)
        };
        let choices = Activation::ALL.iter().map(|activation| (name(*activation), activation.word()));
        if let Some(word) =
            (settings.kind == ModelKind::Mlp).then(|| pick(self.ui, "Activation", current, choices)).flatten()
        {
            self.set("model.activation", word);
        }
    }
}
