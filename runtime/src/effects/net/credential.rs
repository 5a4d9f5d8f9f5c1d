//! Attaches a key that the script never sees to a request, and masks it in the answer.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use reqwest::Method;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use sabline_abi::grant::{Binding, CredentialLocation, SecretName};
use sabline_abi::{Code, Problem};
use sabline_secrets::Redactor;
use url::Url;

use super::Network;
use crate::judge::host_and_port;
use crate::vault::{HeldSecret, Vault};
use sabline_abi::host::HostResult;
use sabline_abi::quoted;
use sabline_abi::types::{Credential, Scheme};

/// With these, a server would echo the request, answer for another host, or return an echo in
/// pieces or compressed, which masking cannot see.
const REFUSED_HEADERS: [&str; 10] = [
    "host",
    "range",
    "if-range",
    "request-range",
    "accept-encoding",
    "te",
    "x-forwarded-host",
    "x-http-method",
    "x-http-method-override",
    "x-method-override",
];

/// A credential that has been checked, with the secret that it stands for.
pub struct Key<'a> {
    pub secret: Arc<HeldSecret>,
    scheme: Scheme<'a>,
}

fn misuse(message: impl Into<String>) -> Problem {
    Problem::new(Code::ComputedCredential, message)
}

impl<'a> Key<'a> {
    /// A free prefix would be an oracle: a server that cuts it short could be made to test a guess.
    pub fn new(vault: &Vault, credential: Option<Credential<'a>>) -> Result<Key<'a>, Problem> {
        const LONGEST_WORD: usize = 32;
        const LONGEST_USER: usize = 256;
        let is_word = |word: &str| {
            (1..=LONGEST_WORD).contains(&word.len())
                && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        };
        let is_as_read = |credential: &Credential| match credential.scheme {
            Scheme::Prefix(prefix) => prefix.is_empty() || prefix.strip_suffix(' ').is_some_and(is_word),
            Scheme::Basic(_) => true,
        };
        let Some(Credential { secret, scheme }) = credential.filter(is_as_read) else {
            let problem = misuse(
                "this credential is computed from a secret, and the server's answer would tell the script about it",
            );
            return Err(
                problem.fix("pass `key` as it was read, `\"Bearer \" + key`, or `basic_auth(user, key)`")
            );
        };
        if matches!(scheme, Scheme::Basic(user) if user.contains(':') || user.len() > LONGEST_USER) {
            return Err(misuse(format!(
                "the user given to `basic_auth` has no `:` and at most {LONGEST_USER} bytes"
            )));
        }
        Ok(Key { secret: vault.get(secret)?, scheme })
    }

    pub fn check_request(&self, method: &Method, url: &Url, headers: &HeaderMap) -> Result<(), Problem> {
        if matches!(method.as_str(), "TRACE" | "TRACK" | "CONNECT") {
            return Err(misuse(format!("a request with a credential cannot use {method}")));
        }
        if !url.username().is_empty() || url.password().is_some() {
            return Err(misuse("a request with a credential cannot have a user in its URL")
                .fix("use `basic_auth(user, key)`"));
        }
        match REFUSED_HEADERS.iter().find(|&&name| headers.contains_key(name)) {
            Some(name) => {
                Err(misuse(format!("a request with a credential cannot set `{name}`"))
                    .fix("remove that header"))
            }
            None => Ok(()),
        }
    }

    pub fn attach(
        &self,
        vault: &Vault,
        place: &CredentialLocation,
        url: &mut Url,
        headers: &mut HeaderMap,
    ) -> HostResult<()> {
        let secret = &self.secret;
        let key = key(vault, secret).ok_or_else(|| {
            format!(
                "the secret {} is not set, in the store or in the environment, or is not UTF-8",
                quoted(&secret.name())
            )
        })?;
        let value = match self.scheme {
            Scheme::Prefix(prefix) => format!("{prefix}{key}"),
            Scheme::Basic(user) => format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{key}"))),
        };
        match place {
            CredentialLocation::Header(name) => {
                let mut value = HeaderValue::from_bytes(value.as_bytes())
                    .map_err(|_| format!("the secret {} cannot stand in a header", quoted(&secret.name())))?;
                value.set_sensitive(true);
                headers.insert(HeaderName::try_from(name).map_err(|error| error.to_string())?, value);
            }
            CredentialLocation::Query(name) => {
                let others: Vec<_> =
                    url.query_pairs().into_owned().filter(|(other, _)| other != name).collect();
                url.query_pairs_mut().clear().extend_pairs(others).append_pair(name, &value);
            }
        }
        Ok(())
    }
}

/// The line end that closes a key's file is not part of the key.
fn key(vault: &Vault, secret: &HeldSecret) -> Option<String> {
    Some(vault.value(secret)?.to_str()?.trim().to_owned()).filter(|key| !key.is_empty())
}

/// Some keys by name, and what masks them.
pub struct Masks(Vec<(String, String)>, Arc<Redactor>);

impl Network {
    /// Masks the secrets that are bound to any of these hosts, and no others: a mask in the answer of
    /// a host that only echoes would tell the script that it had guessed right.
    pub(super) fn masks_for(&mut self, visited: &[Url]) -> Option<Arc<Redactor>> {
        let covers_one = |binding: &&Binding| {
            visited.iter().map(host_and_port).any(|(name, port)| binding.to.covers(name, port))
        };
        let named_key = |binding: &Binding| match &binding.secret {
            SecretName::Variable(name) => {
                Some((name.clone(), key(&self.vault, &HeldSecret::Variable(name.clone()))?))
            }
            file @ SecretName::File(_) => {
                Some(("file".to_owned(), key(&self.vault, &*self.vault.last_read(file)?)?))
            }
        };
        let keys: Vec<_> = self.judge.budget().bindings().filter(covers_one).filter_map(named_key).collect();
        if keys.is_empty() {
            return None;
        }
        let masks = self.masks.take().filter(|Masks(masked, _)| *masked == keys).unwrap_or_else(|| {
            let redactor = Redactor::of_keys(keys.iter().map(|(name, key)| (name.as_str(), key.as_str())));
            Masks(keys, Arc::new(redactor))
        });
        Some(self.masks.insert(masks).1.clone())
    }
}
