//! End-to-end tests: the real binary, real files and real loopback servers.

mod artifacts;
mod audit;
mod commands;
mod credentials;
mod docs;
mod env_run;
mod env_store;
mod examples;
mod files;
#[path = "../generator/mod.rs"]
mod generator;
mod language;
mod limits;
mod network;
mod secrets;
mod support;
