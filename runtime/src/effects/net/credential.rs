//! A key that the script uses and never sees. The operator's grant says where it may go.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use reqwest::Method;
use reqwest::header::{HeaderMap, HeaderValue};
use sabline_abi::{Code, Problem, grant_text};
use sabline_secrets::Redactor;
use url::Url;

use super::address::host_and_port;
use crate::budget::{Binding, Grant, Item, Place, SecretName};
use crate::effects::secrets::Secret;
use crate::host::Host;
use crate::stop::{Answer, quoted};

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

pub struct Credential<'a> {
    handle: u32,
    prefix: &'a str,
    is_basic: bool,
}

fn misuse(message: impl Into<String>) -> Problem {
    Problem::new(Code::ComputedCredential, message)
}

impl<'a> Credential<'a> {
    /// A free prefix would be an oracle: a server that cuts it short could be made to test a guess.
    pub fn new(host: &Host, handle: u32, prefix: &'a str, is_basic: bool) -> Result<Credential<'a>, Problem> {
        const LONGEST_WORD: usize = 32;
        const LONGEST_USER: usize = 256;
        let is_word = |word: &str| {
            (1..=LONGEST_WORD).contains(&word.len())
                && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        };
        let is_scheme = prefix.is_empty() || prefix.strip_suffix(' ').is_some_and(is_word);
        if handle == 0 || !is_basic && !is_scheme {
            let problem = misuse(
                "this credential is computed from a secret, and the server's answer would tell the script about it",
            );
            return Err(
                problem.fix("pass `key` as it was read, `\"Bearer \" + key`, or `basic_auth(user, key)`")
            );
        }
        if is_basic && (prefix.contains(':') || prefix.len() > LONGEST_USER) {
            return Err(misuse(format!(
                "the user given to `basic_auth` has no `:` and at most {LONGEST_USER} bytes"
            )));
        }
        host.secrets.get(handle)?;
        Ok(Credential { handle, prefix, is_basic })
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

    /// Where a request to the URL carries it, if it may.
    pub fn place(&self, host: &Host, url: &Url) -> Option<Place> {
        match &self.binding(host, url).ok()?.grant {
            Grant::Binding(binding) => Some(binding.place.clone()),
            _ => None,
        }
    }

    /// The grant that lets it go to the URL, or else the refusal.
    pub fn binding<'h>(&self, host: &'h Host, url: &Url) -> Result<&'h Item, Problem> {
        let (secret, (name, port)) = (host.secrets.get(self.handle)?, host_and_port(url));
        let binds = |grant: &Grant| matches!(grant, Grant::Binding(binding) if secret.is(&binding.secret) && binding.to.covers(name, port));
        host.budget.permitting(binds).ok_or_else(|| {
            let destination = grant_text::destination(url).unwrap_or_default();
            let message = format!(
                "no grant lets the secret {} go to `{destination}` (this run allows {})",
                quoted(&secret.name()),
                host.budget
            );
            let grant = format!("secret:{}:to={destination}", secret.name());
            Problem::new(Code::HostDenied, message)
                .fix(format!("if that is meant: {}", host.budget.widened(&grant)))
        })
    }

    pub fn attach(&self, host: &Host, place: &Place, url: &mut Url, headers: &mut HeaderMap) -> Answer<()> {
        let secret = host.secrets.get(self.handle)?;
        let key = key(host, secret).ok_or_else(|| {
            format!(
                "the secret {} is not set, in the store or in the environment, or is not UTF-8",
                quoted(&secret.name())
            )
        })?;
        let value = match self.is_basic {
            true => format!("Basic {}", BASE64_STANDARD.encode(format!("{}:{key}", self.prefix))),
            false => format!("{}{key}", self.prefix),
        };
        match place {
            Place::Header(name) => {
                let mut value = HeaderValue::from_bytes(value.as_bytes())
                    .map_err(|_| format!("the secret {} cannot stand in a header", quoted(&secret.name())))?;
                value.set_sensitive(true);
                headers.insert(name, value);
            }
            Place::Query(name) => {
                let others: Vec<_> =
                    url.query_pairs().into_owned().filter(|(other, _)| other != name).collect();
                url.query_pairs_mut().clear().extend_pairs(others).append_pair(name, &value);
            }
        }
        Ok(())
    }
}

/// The line end that closes a key's file is not part of the key.
fn key(host: &Host, secret: &Secret) -> Option<String> {
    Some(host.secrets.value(secret, &host.budget)?.to_str()?.trim().to_owned()).filter(|key| !key.is_empty())
}

/// Masks the secrets that are bound to any of these hosts, and no others: a mask in the answer of
/// a host that only echoes would tell the script that it had guessed right.
pub fn masks(host: &mut Host, visited: &[Url]) -> Option<Arc<Redactor>> {
    let covers_one = |binding: &&Binding| {
        visited.iter().map(host_and_port).any(|(name, port)| binding.to.covers(name, port))
    };
    let named_key = |name: &SecretName| match name {
        SecretName::Variable(name) => Some((name.clone(), key(host, &Secret::Variable(name.clone()))?)),
        SecretName::File(_) => Some(("file".to_owned(), key(host, host.secrets.read_as(name)?)?)),
    };
    let keys: Vec<_> =
        host.budget.bindings().filter(covers_one).filter_map(|binding| named_key(&binding.secret)).collect();
    if keys.is_empty() {
        return None;
    }
    let cached = host.network.masks.take().filter(|(masked, _)| *masked == keys);
    let masks = cached.unwrap_or_else(|| {
        let redactor =
            Arc::new(Redactor::of_keys(keys.iter().map(|(name, key)| (name.as_str(), key.as_str()))));
        (keys, redactor)
    });
    Some(host.network.masks.insert(masks).1.clone())
}
