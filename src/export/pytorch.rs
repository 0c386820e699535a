//! Fills `template.py` in with one run: its settings, its examples and its starting weights.

use std::io::Write;

use base64::Engine;

use crate::data::Library;
use crate::data::{Rows, Scaling, Set};
use crate::error::{Result, require};
use crate::experiment::Experiment;
use crate::limits;
use crate::model::{Stage, StageKind, Window};
use crate::sweep::Plan;

const TEMPLATE: &str = include_str!("template.py");

/// A script that needs only PyTorch and NumPy, and repeats run number `run` of an experiment.
pub fn pytorch_script(experiment: &Experiment, run: usize, library: Option<&Library>) -> Result<String> {
    let experiment = experiment.only_run(run)?;
    let (plan, settings) = (Plan::new(&experiment, library)?, experiment.settings());
    let (setup, context, start, schedule) = plan.first_run();
    let (data, train, test) =
        (&setup.data, &context.split.train, context.split.rows(Rows { set: Set::Test, whole: true }));
    let values = (train.len() + test.len()) as u64 * data.features as u64 + start.weights.len() as u64;
    require!(
        values <= limits::SCRIPT_VALUES,
        "the script would hold {values} numbers, and the limit is {}; reduce `data.train_size` or `data.test_size`",
        limits::SCRIPT_VALUES
    );

    let entries = || train.iter().chain(test);
    let mut payload: Vec<u8> = entries().flat_map(|entry| entry.label.to_le_bytes()).collect();
    payload.extend_from_slice(bytemuck::cast_slice(&start.weights));
    if let Some(Scaling { offset, factor }) = data.scaling() {
        [offset, factor].iter().for_each(|numbers| payload.extend_from_slice(bytemuck::cast_slice(numbers)));
    }
    for entry in entries() {
        payload.extend_from_slice(&data.stored_row(entry.row)?);
    }
    let mut packer = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::default());
    let packed = packer.write_all(&payload).and_then(|()| packer.finish()).expect("memory takes any write");
    let lines = packed.chunks(87).map(|chunk| base64::engine::general_purpose::STANDARD.encode(chunk) + "\n");

    // A JSON string is a Python string, so that a title cannot become code.
    let text = |text: &str| serde_json::Value::from(text).to_string();

    let layers = setup.model.layers();
    let widths: Vec<usize> = [layers[0].inputs].into_iter().chain(layers.iter().map(|layer| layer.outputs)).collect();
    let constants = [
        ("TITLE", text(&experiment.title)),
        ("SETTING", text(&plan.outline.facts.description)),
        ("SEED", context.split.seed.to_string()),
        ("FEATURES", data.features.to_string()),
        ("IMAGE", format!("{:?}", data.image.map_or([1; 3], |image| [image.height, image.width, image.channels]))),
        ("STAGES", format!("[{}]", setup.model.stages().iter().map(stage_line).collect::<String>())),
        ("WIDTHS", format!("{widths:?}")),
        ("ACTIVATION", text(settings.activation.word())),
        ("BIAS", flag(settings.bias)),
        ("STEPS", schedule.steps.to_string()),
        ("BATCH_SIZE", settings.batch_size.to_string()),
        ("REPLICAS", settings.replicas.to_string()),
        ("SAMPLING", text(settings.sampling.word())),
        ("STEP_SIZE", format!("{:?}", settings.step_size)),
        ("STEP_DECAY", format!("{:?}", settings.step_decay)),
        ("STEP_DROPS", format!("{:?}", schedule.step_drops)),
        ("MOMENTUM", format!("{:?}", settings.momentum)),
        ("MOMENTUM_SHARES", format!("{:?}", schedule.shares)),
        ("METHOD", text(settings.method.word())),
        ("WEIGHT_DECAY", format!("{:?}", settings.weight_decay)),
        ("RADIUS", settings.radius.map_or("None".into(), |radius| format!("{radius:?}"))),
        ("AVERAGE", flag(settings.average)),
        ("AUGMENT", flag(settings.augment)),
        ("TRAIN_SIZE", train.len().to_string()),
        ("TEST_SIZE", test.len().to_string()),
        ("INPUTS_ARE_BYTES", flag(data.scaling().is_some())),
        ("PAYLOAD", format!("\"\"\"\n{}\"\"\"", lines.collect::<String>())),
    ];
    let fill = |line: &str| {
        let filled = line.split_once(" = ").and_then(|(left, _)| {
            let (_, value) = constants.iter().find(|(name, _)| left.split(':').next() == Some(name))?;
            Some(format!("{left} = {value}\n"))
        });
        filled.unwrap_or_else(|| format!("{line}\n"))
    };
    Ok(TEMPLATE.lines().map(fill).collect())
}

fn flag(is_on: bool) -> String {
    if is_on { "True" } else { "False" }.into()
}

fn stage_line(stage: &Stage) -> String {
    let Stage { kind, window: Window { size, stride }, input, from, to, .. } = stage;
    let kind = match kind {
        StageKind::Convolve(_) => "convolve",
        StageKind::MaxPool => "max-pool",
        StageKind::Subsample => "subsample",
    };
    let residual = stage.unit().and_then(|unit| unit.residual).map_or("None".into(), |tensor| tensor.to_string());
    let activated = flag(stage.unit().is_some_and(|unit| unit.activation.is_some()));
    format!("\n    ({kind:?}, {input}, {size}, {stride}, {}, {}, {residual}, {activated}),", from.channels, to.channels)
}
