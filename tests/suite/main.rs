//! End-to-end tests: the real binary, real files and real loopback servers.

mod agents;
mod artifacts;
mod audit;
mod capabilities;
mod children;
mod commands;
mod confinement;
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
mod proofs;
mod properties;
mod secrets;
mod shipping;
mod soundness;
mod stress;
mod support;
mod tools;
