//! End-to-end tests: the real binary, real files and real loopback servers.

#[cfg(target_os = "linux")]
mod advice;
#[cfg(target_os = "linux")]
mod agents;
mod answers;
mod artifacts;
mod audit;
mod capabilities;
#[cfg(target_os = "linux")]
mod children;
mod commands;
#[cfg(target_os = "linux")]
mod confinement;
mod copies;
mod credentials;
mod data;
mod docs;
#[cfg(target_os = "linux")]
mod embedding;
mod env_files;
mod env_from;
mod env_loaders;
mod env_run;
mod env_store;
mod env_syntax;
#[cfg(target_os = "linux")]
mod env_terminal;
mod examples;
mod files;
mod format_1;
#[path = "../generator/mod.rs"]
mod generator;
mod language;
mod limits;
#[cfg(target_os = "linux")]
mod machine;
mod manual;
mod network;
mod proofs;
#[cfg(target_os = "linux")]
mod properties;
#[cfg(target_os = "linux")]
mod replacing;
mod secrets;
mod shipping;
mod soundness;
#[cfg(target_os = "linux")]
mod stress;
mod support;
mod tools;
mod trees;
