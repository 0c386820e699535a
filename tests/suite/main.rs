//! All tests that use the crate from outside, in one program to keep linking short.
//!
//! GPU tests run on whatever adapter there is, a software one included. With none they fail.

mod app;
mod augment;
mod bench;
mod bounds;
mod cli;
mod closeup;
mod data;
mod divergence;
mod downloads;
mod experiment;
mod export;
mod figure;
mod files;
mod findings;
mod folder;
mod formats;
mod gpu;
mod intervals;
mod links;
mod peer;
mod properties;
mod pytorch;
mod reference;
mod replicas;
mod resnets;
mod resuming;
mod shards;
mod snippets;
mod stored;
mod streaming;
mod support;
mod sweeps;
mod tables;
mod theory;
mod twins;
mod verdict;
