//! The plan of a sweep, and the driver that turns it into events.

mod driver;
mod events;
mod outline;
mod plan;
mod queue;
mod tree;

use std::ops::ControlFlow;
use std::sync::mpsc;

use web_time::Instant;

use self::driver::Driver;
pub use self::events::{Column, Event, Fit, Measures, Outcome, Outline, Point};
pub(crate) use self::outline::hex;
pub use self::plan::Plan;
use self::queue::Queue;
use crate::backend::Device;
use crate::backend::cpu::Cpu;
use crate::error::{Error, Result};

impl Plan {
    /// Trains every run, and tells `sink` as it goes. The sweep stops soon after `sink` breaks.
    pub async fn run(
        &self,
        device: &Device,
        save_weights: bool,
        mut sink: impl FnMut(Event) -> ControlFlow<()>,
    ) -> Result<()> {
        let started = Instant::now();
        let mut outline = Box::new(self.outline.clone());
        outline.notes.extend(device.note.clone());
        let mut gpu = device.gpu.as_ref();
        if let Some(Err(error)) = gpu.map(|gpu| self.setups.iter().try_for_each(|setup| gpu.check_room(setup))) {
            if !device.is_auto {
                return Err(Error::Input(format!("{error}; choose the device `cpu`")));
            }
            outline.notes.push(format!("Training on the CPU, because {error}."));
            gpu = None;
        }

        let queue = Queue::new(self);
        let mut emit = |event| {
            if !queue.is_closed() && sink(event).is_break() {
                queue.close();
            }
        };
        emit(Event::Started { outline, device: gpu.map_or_else(|| device.cpu.info(), |gpu| gpu.info.clone()) });
        let driver = Driver { plan: self, queue: &queue, save_weights };
        match gpu {
            Some(gpu) => driver.drive(|setup| gpu.trainer(setup), &mut emit).await?,
            None if device.cpu.threads == 1 => driver.drive(|setup| Ok(device.cpu.trainer(setup)), &mut emit).await?,
            None => drive_threads(driver, device.cpu, &mut emit)?,
        }
        emit(Event::Done { seconds: started.elapsed().as_secs_f64() });
        Ok(())
    }
}

fn drive_threads(driver: Driver, cpu: Cpu, emit: &mut dyn FnMut(Event)) -> Result<()> {
    /// Keeps the other threads from waiting for one that has panicked.
    struct CloseOnPanic<'a>(&'a Queue<'a>);
    impl Drop for CloseOnPanic<'_> {
        fn drop(&mut self) {
            if std::thread::panicking() {
                self.0.close();
            }
        }
    }

    std::thread::scope(|scope| {
        // Events can hold weights, so few may wait.
        let (sender, receiver) = mpsc::sync_channel(if driver.save_weights { 4 } else { 4096 });
        for _ in 0..cpu.threads.min(driver.plan.outline.runs()) {
            let sender = sender.clone();
            let work = move || {
                let _guard = CloseOnPanic(driver.queue);
                let mut send = |event| drop(sender.send(event));
                pollster::block_on(driver.drive(|setup| Ok(cpu.trainer(setup)), &mut send))
                    .expect("the CPU cannot fail");
            };
            std::thread::Builder::new().spawn_scoped(scope, work).map_err(|error| {
                driver.queue.close();
                Error::Failure(format!("cannot start {} threads: {error}", cpu.threads))
            })?;
        }
        drop(sender);
        receiver.into_iter().for_each(emit);
        Ok(())
    })
}
