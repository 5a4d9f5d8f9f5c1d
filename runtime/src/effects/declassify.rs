//! Hands a secret's bytes to the script. No other import does.

use std::sync::Arc;

use sabline_abi::host::HostResult;
use sabline_abi::types::Secret;
use sabline_abi::{Code, Problem, quoted};

use crate::budget::Budget;
use crate::judge::credentials;
use crate::ledger::Call;
use crate::vault::Vault;

pub struct Declassifier {
    pub budget: Arc<Budget>,
    pub vault: Arc<Vault>,
}

impl Declassifier {
    /// Without the grant, its stub refuses. With it, the receipt gets the reason.
    pub fn announce(&self, call: &Call, reason: &str) -> HostResult<()> {
        call.declassified(reason);
        Ok(())
    }

    pub fn reveal(&self, call: &Call, handle: Secret) -> HostResult<String> {
        let secret = self.vault.get(handle)?;
        call.revealed(credentials::grant_to_reveal(&self.budget, &secret)?);
        let value = self.vault.value(&secret).ok_or_else(|| "it is not set".to_owned())?;
        let Ok(value) = value.into_string() else {
            let message = format!("the value of {} is not UTF-8", quoted(&secret.name()));
            return Err(Problem::new(Code::CannotContinue, message).into());
        };
        self.vault.mark_revealed(secret);
        Ok(value)
    }
}
