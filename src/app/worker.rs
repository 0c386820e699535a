//! The training that the app asks for, which happens on a thread or in a web worker.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::backend::{Device, DeviceChoice};
use crate::error::Result;
use crate::experiment::Experiment;
use crate::sweep::{Event, Plan};

/// Where to train, and where data is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Where {
    pub device: DeviceChoice,
    pub threads: Option<usize>,
    pub data_dir: Option<PathBuf>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    /// As the text of a file.
    pub experiment: String,
    pub place: Where,
}

/// An error ends the sweep.
pub type Message = Result<Event>;

/// The app's end of the line to a worker.
pub trait Runner {
    /// Stops the last request, and drops its messages.
    fn start(&mut self, request: Request);

    fn stop(&mut self);

    fn take_messages(&mut self) -> Vec<Message>;
}

/// Keeps its device open from one request to the next.
#[derive(Default)]
pub(super) struct Worker {
    open: Option<(Where, Device)>,
}

impl Worker {
    pub async fn serve(&mut self, request: Request, mut send: impl FnMut(Message) -> ControlFlow<()>) {
        if let Err(error) = self.train(request, |event| send(Ok(event))).await {
            let _ = send(Err(error));
        }
    }

    async fn train(&mut self, request: Request, sink: impl FnMut(Event) -> ControlFlow<()>) -> Result<()> {
        let Request { experiment, place } = request;
        let plan = Plan::new(&Experiment::parse(&experiment, Path::new(""))?, place.data_dir.as_deref())?;
        let device = match self.open.take().filter(|(last, _)| *last == place) {
            Some((_, device)) => device,
            None => Device::open(&place.device, place.threads).await?,
        };
        // A device that fails is not kept, so that the next request opens it anew.
        plan.run(&device, false, sink).await?;
        self.open = Some((place, device));
        Ok(())
    }
}
