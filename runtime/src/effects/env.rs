//! Gives a script handles on variables, and never their values.

use std::sync::Arc;

use sabline_abi::host::HostResult;
use sabline_abi::types::Secret;

use crate::budget::Budget;
use crate::judge::credentials;
use crate::ledger::Call;
use crate::vault::{HeldSecret, Vault};

pub struct Variables {
    pub budget: Arc<Budget>,
    pub vault: Arc<Vault>,
}

impl Variables {
    pub fn get(&self, call: &Call, name: &str) -> HostResult<Secret> {
        call.used(credentials::grant_to_hold(&self.budget, name)?);
        Ok(self.vault.hold_variable(name)?)
    }

    pub fn has(&self, call: &Call, name: &str) -> HostResult<bool> {
        call.used(credentials::grant_to_test(&self.budget, name)?);
        Ok(self.vault.value(&HeldSecret::Variable(name.to_owned())).is_some())
    }
}
