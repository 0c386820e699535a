//! Trains on the GPU. Every dispatch covers all runs, and one call holds many steps.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use bytemuck::Zeroable;
use web_time::Instant;

use super::Gpu;
use super::buffers::Buffers;
use super::call::Work;
use super::kernels::{Buffer, Kernel};
use super::layout::{BLOCK_BYTES, Call, Layout, Rule, Run, Tree};
use super::pacer::Pacer;
use super::program::{Dispatch, Program};
use crate::backend::{
    Advanced, Between, Context, Course, GroupScore, Room, Score, Setup, Share, Slot, State, Trainer, lag_share,
};
use crate::data::{Entry, Feed, Rows};
use crate::error::Result;
use crate::experiment::Sampling;

pub(crate) struct GpuTrainer<'a> {
    gpu: &'a Gpu,
    setup: Arc<Setup>,
    layout: Layout,
    buffers: Buffers<'a>,
    contexts: Vec<Arc<Context>>,
    /// Slots to copy from and to, all at once, before the next use of any.
    forks: Vec<[u32; 2]>,
    feed: Feed,
    step_pacer: Pacer,
    /// For evaluations without and with the gradient.
    chunk_pacers: [Pacer; 2],
}

/// Where the rows of a call come from.
#[derive(Clone, Copy)]
enum Source {
    Table(Rows),
    /// From this share on.
    Batches(Share),
}

impl<'a> GpuTrainer<'a> {
    pub(super) fn new(gpu: &'a Gpu, setup: Arc<Setup>, layout: Layout) -> Self {
        let (buffers, (step_pacer, chunk_pacers)) = (Buffers::new(gpu, &setup, &layout), Default::default());
        let feed = Feed::new(setup.data.clone());
        Self { gpu, setup, feed, layout, buffers, contexts: Vec::new(), forks: Vec::new(), step_pacer, chunk_pacers }
    }

    fn upload<T: bytemuck::NoUninit>(&self, name: Buffer, values: &[T]) {
        self.gpu.upload(self.buffers.get(name), 0, values);
    }

    async fn make_forks(&mut self) -> Result<()> {
        if !self.forks.is_empty() {
            self.upload(Buffer::Forks, &self.forks);
            let call = Call { runs: self.forks.len() as u32, ..Call::zeroed() };
            let program = Program { layout: &self.layout, call };
            let (encoder, _) =
                Work::once(program, program.on_blocks(Kernel::Fork)).start(self.gpu, &mut self.buffers).await?;
            self.gpu.submit(encoder, &[]).await?;
            self.forks.clear();
        }
        Ok(())
    }

    /// Makes `slots` the runs of the next calls, whose ticks have so many `rows`.
    async fn select(&mut self, slots: &[Slot], rows: u32) -> Result<Call> {
        self.make_forks().await?;
        let run = |slot: &Slot| {
            let Context { weight_decay, radius, .. } = *self.contexts[slot.context];
            Run { slot: slot.index as u32, tree: slot.context as u32, weight_decay, radius }
        };
        self.upload(Buffer::Runs, &slots.iter().map(run).collect::<Vec<_>>());
        let call = Call { runs: slots.len() as u32, trees: self.contexts.len() as u32, rows, ..Call::zeroed() };
        Ok(Call { ring: self.layout.ring(call), shares: 1, ..call })
    }

    /// Likewise for training.
    async fn select_courses(&mut self, courses: &[Course<'_>]) -> Result<Call> {
        let slots: Vec<Slot> = courses.iter().map(|course| course.slot).collect();
        let call = self.select(&slots, self.setup.share_size() as u32).await?;
        Ok(Call { table: Call::TRAINING, shares: self.setup.replicas as u32, ..call })
    }

    /// Returns how many runs have momentum in the first of these steps.
    fn upload_rules(&self, courses: &[Course<'_>], steps: RangeInclusive<u32>) -> u32 {
        let rule = |course: &Course, t: u32| {
            let (rates, keeps) = course.update(t);
            Rule { step_size: rates.step_size, momentum: rates.momentum, keeps_velocity: keeps.into() }
        };
        let rules: Vec<Rule> = steps.flat_map(|t| courses.iter().map(move |course| rule(course, t))).collect();
        self.upload(Buffer::Rules, &rules);
        rules[..courses.len()].iter().filter(|rule| rule.momentum != 0.0).count() as u32
    }

    /// Makes a call of one tick. Returns for each run whether it stayed within the divergence bound.
    async fn tick(&mut self, call: Call, moving: u32, dispatches: fn(&Program) -> Vec<Dispatch>) -> Result<Vec<bool>> {
        let program = Program { layout: &self.layout, call };
        let work = Work { program, submissions: vec![dispatches(&program)], ticks: 1, is_slow: true, moving };
        Ok(work.run(self.gpu, &mut self.buffers, &[]).await?[0].iter().map(|step| *step == u32::MAX).collect())
    }

    /// The most ticks whose streamed rows fit a call.
    fn most_streamed(&self, call: Call) -> u32 {
        if self.setup.data.is_streamed() { self.layout.shape.page_rows / (call.trees * call.rows) } else { u32::MAX }
    }

    /// For streamed data, uploads the rows of so many ticks, and starts on those after them.
    fn stream(&mut self, call: Call, ticks: u32, source: Source) -> Result<()> {
        if !self.setup.data.is_streamed() {
            return Ok(());
        }
        let ahead = ticks.max(Feed::steps_ahead((call.trees * call.rows) as usize) as u32);
        let mut wanted: Vec<Option<u32>> = Vec::new();
        for (tick, context) in (0..ticks + ahead).flat_map(|tick| self.contexts.iter().map(move |own| (tick, own))) {
            match source {
                Source::Table(rows) => {
                    let (table, first) = (context.split.rows(rows), (call.first + tick) * call.rows);
                    wanted.extend((first..first + call.rows).map(|place| Some(table.get(place as usize)?.row)));
                }
                Source::Batches(first) => {
                    let entries = first.after(tick, &self.setup).entries(&self.setup, &context.split);
                    wanted.extend(entries.map(|entry| Some(entry.row)));
                }
            }
        }
        self.feed.expect(wanted.iter().flatten().copied());
        let features = self.setup.data.features;
        let mut page = vec![0; (ticks * call.trees * call.rows) as usize * features];
        for (place, row) in page.chunks_mut(features).zip(wanted).filter_map(|(place, row)| Some((place, row?))) {
            place.copy_from_slice(self.feed.bytes(row)?);
        }
        self.gpu.upload_bytes(self.buffers.get(Buffer::Page(0)), &page);
        Ok(())
    }
}

impl Trainer for GpuTrainer<'_> {
    fn room(&self) -> Room {
        self.layout.room
    }

    fn set_contexts(&mut self, contexts: &[Arc<Context>]) {
        let (mut trees, mut entries) = (Vec::new(), Vec::<Entry>::new());
        for split in contexts.iter().map(|context| &context.split) {
            let sampling = match split.sampling {
                Sampling::Uniform => 0,
                Sampling::Shuffle => 1,
                Sampling::InOrder => 2,
            };
            let mut tree = Tree { seed: split.seed, sampling, ..Tree::zeroed() };
            for (place, table) in tree.tables.iter_mut().zip([&split.train].into_iter().chain(&split.evaluated)) {
                *place = [entries.len() as u32, table.len() as u32];
                entries.extend(table);
            }
            trees.push(tree);
        }
        self.upload(Buffer::Trees, &trees);
        self.upload(Buffer::Entries, &entries);
        self.contexts = contexts.to_vec();
    }

    fn load(&mut self, slot: Slot, state: &State) {
        let offset = self.layout.offset(slot);
        let load = |name, values| self.gpu.upload(self.buffers.get(name), offset, &self.layout.pack(values));
        load(Buffer::Weights, &state.weights);
        if !state.velocity.is_empty() {
            load(Buffer::Velocity, &state.velocity);
        }
        if self.setup.averaged {
            load(Buffer::Lag, &state.lag);
        }
    }

    fn fork(&mut self, from: Slot, to: Slot) {
        self.forks.push([from.index as u32, to.index as u32]);
    }

    async fn advance(&mut self, courses: &[Course<'_>], step: u32, limit: u32) -> Result<Advanced> {
        let (call, mut share) = (self.select_courses(courses).await?, Share::first_of(step + 1));
        let mut diverged_at = vec![None; courses.len()];
        // The shares of one step may take several calls.
        while share.t == step + 1 {
            let (call, pace) =
                (Call { first: share.t, first_share: share.index, ..call }, self.step_pacer.pace(call.runs));
            let most_steps = (limit - step).min(self.layout.most_rules / call.runs);
            let reach = share.index + pace.ticks.min(self.most_streamed(call));
            let steps = (reach / call.shares).min(most_steps);
            let ticks = if steps == 0 { reach } else { steps * call.shares } - share.index;
            self.stream(call, ticks, Source::Batches(share))?;
            let moving = self.upload_rules(courses, step + 1..=step + steps.max(1));

            let (program, started) = (Program { layout: &self.layout, call }, Instant::now());
            let submissions = pace.submissions(ticks).map(|some| program.steps(some)).collect();
            let work = Work { program, submissions, ticks, is_slow: pace.is_slow(), moving };
            let status = work.run(self.gpu, &mut self.buffers, &[]).await?.remove(0);
            self.gpu.count(|counts| counts.steps += u64::from(steps));
            self.step_pacer.record(call.runs, ticks, started.elapsed());
            for (own, step) in diverged_at.iter_mut().zip(status) {
                *own = own.or((step != u32::MAX).then_some(step));
            }
            share = share.after(ticks, &self.setup);
        }
        Ok(Advanced { step: share.t - 1, diverged_at })
    }

    async fn form_gradients(
        &mut self,
        courses: &[Course<'_>],
        share: Share,
        gradients: &mut Vec<f32>,
    ) -> Result<Vec<bool>> {
        let call = self.select_courses(courses).await?;
        let call = Call { first: share.t, first_share: share.index, opening_share: share.index, ..call };
        self.stream(call, 1, Source::Batches(share))?;
        let tame = self.tick(call, 0, |program| program.share()).await?;
        let (buffer, size) = (self.buffers.get(Buffer::Gradient), u64::from(self.layout.shape.trained) * BLOCK_BYTES);
        let reads: Vec<_> = courses.iter().map(|course| (buffer, self.layout.offset(course.slot), size)).collect();
        for words in self.gpu.submit(self.gpu.encoder(), &reads).await? {
            gradients.extend_from_slice(bytemuck::cast_slice(&words));
        }
        Ok(tame)
    }

    async fn apply_gradients(&mut self, courses: &[Course<'_>], t: u32, gradients: &[f32]) -> Result<Vec<bool>> {
        let call = Call { first: t, ..self.select_courses(courses).await? };
        for (course, gradient) in courses.iter().zip(gradients.chunks(4 * self.layout.shape.trained as usize)) {
            self.gpu.upload(self.buffers.get(Buffer::Gradient), self.layout.offset(course.slot), gradient);
        }
        self.gpu.count(|counts| counts.steps += 1);
        self.tick(call, self.upload_rules(courses, t..=t), |program| program.apply()).await
    }

    async fn evaluate(
        &mut self,
        slots: &[Slot],
        step: u32,
        rows: Rows,
        gradient: bool,
        between: &mut impl Between,
    ) -> Result<Vec<Score>> {
        let (chunk_rows, parts) = (self.layout.chunk_rows, self.layout.shape.norm_parts);
        let call = self.select(slots, chunk_rows).await?;
        let mut call = Call { table: 1 + rows.index() as u32, lag_share: lag_share(step), ..call };
        let longest = slots.iter().map(|slot| self.contexts[slot.context].split.rows(rows).len()).max().unwrap_or(0);
        let chunks = (longest as u32).div_ceil(chunk_rows);
        let peaks = self.setup.counts_dead_units(rows);
        let mut reads = vec![(Buffer::Scores, u64::from(call.runs * call.scores_per_run()) * BLOCK_BYTES)];
        reads.extend(gradient.then_some((Buffer::Norms, u64::from(call.runs * parts) * 8)));
        reads.extend(peaks.then_some((Buffer::Peaks, u64::from(call.runs) * self.layout.peak_bytes())));

        // The probes' scores are not summed, and so are read after each chunk.
        let (is_probing, mut results, mut probed) = (rows == Rows::PROBES, Vec::new(), Vec::new());
        while call.first < chunks {
            if call.first > 0 && between().await.is_break() {
                return Ok(vec![Score::default(); slots.len()]);
            }
            let most = if is_probing { 1 } else { chunks - call.first };
            let pace = self.chunk_pacers[usize::from(gradient)].pace(call.runs);
            let ticks = pace.ticks.min(most).min(self.most_streamed(call));
            self.stream(call, ticks, Source::Table(rows))?;
            let (program, is_last, started) =
                (Program { layout: &self.layout, call }, call.first + ticks == chunks, Instant::now());
            let submission = |some: Range<u32>| {
                let average =
                    (call.first + some.start == 0 && self.setup.averaged).then(|| program.on_blocks(Kernel::Average));
                let norm = (call.first + some.end == chunks && gradient).then(|| program.on_parts(Kernel::Norm));
                average.into_iter().chain(program.chunks(some, gradient, peaks)).chain(norm).collect()
            };
            let submissions = pace.submissions(ticks).map(submission).collect();
            let work = Work { program, submissions, ticks, is_slow: pace.is_slow(), moving: 0 };
            results = work.run(self.gpu, &mut self.buffers, if is_last || is_probing { &reads } else { &[] }).await?;
            self.chunk_pacers[usize::from(gradient)].record(call.runs, ticks, started.elapsed());
            call.first += ticks;
            probed.extend(is_probing.then(|| results.swap_remove(1)));
        }
        if is_probing {
            let count = |slot: &Slot| self.contexts[slot.context].split.rows(rows).len();
            return Ok(slots
                .iter()
                .enumerate()
                .map(|(run, slot)| probe_score(&probed, run, chunk_rows, count(slot)))
                .collect());
        }

        let score = |run: usize| {
            let [loss, correct, wild, squared_loss] = column_sums(&results[1], run, chunk_rows);
            let norms = gradient.then(|| column_sums(&results[2], run, parts));
            Score {
                loss,
                squared_loss,
                correct,
                dead_units: peaks.then(|| self.layout.dead_units(bytemuck::cast_slice(&results[reads.len()]), run)),
                wild: wild > 0.0,
                squared_norms: norms.map(|[weights, gradient]| (gradient, weights)),
                losses: None,
                groups: group_scores(&results[1], call, run),
            }
        };
        Ok((0..slots.len()).map(score).collect())
    }

    async fn distances(&mut self, slots: &[Slot], step: u32) -> Result<Vec<f64>> {
        let call = Call { lag_share: lag_share(step), ..self.select(slots, 1).await? };
        let (program, parts) = (Program { layout: &self.layout, call }, self.layout.shape.norm_parts);
        let reads = [(Buffer::Norms, u64::from(call.runs / 2 * parts) * 4)];
        let sums = Work::once(program, program.distance()).run(self.gpu, &mut self.buffers, &reads).await?;
        Ok((0..slots.len() / 2).map(|pair| column_sums::<1>(&sums[1], pair, parts)[0].sqrt()).collect())
    }

    async fn read(&mut self, slot: Slot, step: u32, velocity: bool) -> Result<State> {
        self.make_forks().await?;
        let size = self.layout.state_bytes();
        let parts = [(Buffer::Weights, true), (Buffer::Velocity, velocity), (Buffer::Lag, self.setup.averaged)];
        let wanted = parts.iter().filter(|(_, wanted)| *wanted);
        let reads: Vec<_> = wanted.map(|(name, _)| (self.buffers.get(*name), self.layout.offset(slot), size)).collect();
        let mut results = self.gpu.submit(self.gpu.encoder(), &reads).await?;
        let [weights, velocity, lag] = parts.map(|(_, wanted)| match wanted {
            true => self.layout.unpack(bytemuck::cast_slice(&results.remove(0))),
            false => Vec::new(),
        });
        Ok(State { step, weights, velocity, lag, twin: None })
    }
}

/// One run's first `count` losses, from the scores of each chunk.
fn probe_score(chunks: &[Vec<u32>], run: usize, rows: u32, count: usize) -> Score {
    let own = || {
        chunks.iter().flat_map(|words| &words.as_chunks::<4>().0[run * rows as usize..][..rows as usize]).take(count)
    };
    let losses = Some(own().map(|row| f32::from_bits(row[0])).collect());
    Score { losses, wild: own().any(|row| row[2] != 0), ..Score::default() }
}

/// One run's sums by test group, which follow the sums by row of all runs.
fn group_scores(words: &[u32], call: Call, run: usize) -> Vec<GroupScore> {
    let (row_sums, groups) = ((call.runs * call.rows) as usize, (call.scores_per_run() - call.rows) as usize);
    let group = |sums: &[u32; 4]| {
        let [loss, correct, ..] = sums.map(f32::from_bits);
        GroupScore { loss: loss.into(), correct: correct as u32 }
    };
    words.as_chunks().0[row_sums + run * groups..][..groups].iter().map(group).collect()
}

/// Adds up one run's rows of a table of f32 with `N` columns.
fn column_sums<const N: usize>(words: &[u32], run: usize, rows: u32) -> [f64; N] {
    let own = &words.as_chunks::<N>().0[run * rows as usize..][..rows as usize];
    std::array::from_fn(|column| own.iter().map(|row| f64::from(f32::from_bits(row[column]))).sum())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::super::layout::MOST_TICKS;
    use super::*;
    use crate::backend::Device;
    use crate::experiment::Preset;
    use crate::sweep::Plan;

    /// A software driver never comes near the pace of a card, so the pacer is told that it did.
    #[test]
    fn the_longest_call_has_the_bits_of_short_ones() {
        let gpu = pollster::block_on(Device::open_limited_gpu(u64::MAX)).unwrap().gpu.unwrap();
        for keys in [
            ["model.hidden=[4]", "train.batch_size=2"],
            ["model.hidden=[170]", "train.batch_size=2"],
            ["model.hidden=[90]", "train.batch_size=13"],
        ] {
            let mut experiment = Preset::named("quickstart").unwrap().experiment();
            keys.iter().chain(&["train.momentum_steps=500"]).for_each(|key| experiment.apply(key).unwrap());
            let (plan, slot) = (Plan::new(&experiment, None).unwrap(), Slot { index: 0, context: 0 });
            let train = async |limit: u32| {
                let (setup, context, start, schedule) = plan.first_run();
                let mut trainer = gpu.trainer(setup).unwrap();
                trainer.load(slot, &start);
                trainer.set_contexts(&[context.into()]);
                for step in (0..MOST_TICKS).step_by(limit as usize) {
                    trainer.step_pacer = Pacer::default();
                    trainer.step_pacer.record(1, MOST_TICKS, Duration::from_micros(1));
                    let course = Course { slot, schedule, end: MOST_TICKS, leaves_velocity: false };
                    assert_eq!(trainer.advance(&[course], step, step + limit).await.unwrap().step, step + limit);
                }
                trainer.read(slot, MOST_TICKS, false).await.unwrap()
            };
            assert!(pollster::block_on(train(MOST_TICKS)) == pollster::block_on(train(64)), "{keys:?}");
        }
    }
}
