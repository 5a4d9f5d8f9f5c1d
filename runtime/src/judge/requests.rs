//! Decides whether a request may use a host, a proxy and an address.

use std::net::IpAddr;
use std::sync::Arc;

use sabline_abi::{Code, Effect, Grant, Problem, Remedy, grant_text};
use url::{Host, Url};

use super::Counter;
use crate::budget::{Budget, BudgetEntry, serves_credentials};

pub struct RequestJudge {
    budget: Arc<Budget>,
    requests: Counter,
}

impl RequestJudge {
    pub fn new(budget: Arc<Budget>) -> RequestJudge {
        RequestJudge { requests: Counter::new(&budget, Effect::Net), budget }
    }

    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    /// Spends one request, if one is left.
    pub fn spend(&self) -> Result<(), Problem> {
        self.requests.spend()
    }

    /// The grant that covers the URL's host and port.
    pub fn host(&self, url: &Url) -> Result<&BudgetEntry, Problem> {
        self.reachable(url, Code::HostDenied, "the host")
    }

    pub fn proxy(&self, proxy: &Url) -> Result<(), Problem> {
        match self.reachable(proxy, Code::ProxyDenied, "the environment's proxy") {
            Ok(_) => Ok(()),
            Err(problem) => Err(problem.fix(Remedy::BypassProxy)),
        }
    }

    fn reachable(&self, url: &Url, code: Code, what: &str) -> Result<&BudgetEntry, Problem> {
        let (host, port) = host_and_port(url);
        if let Some(item) =
            self.budget.permitting(|grant| grant.is_whole(Effect::Net) || names(grant, host, port))
        {
            return Ok(item);
        }
        let destination = grant_text::destination(url).unwrap_or_default();
        let message =
            format!("{what} `{destination}` is outside this run's grants (it allows {})", self.budget);
        Err(Problem::new(code, message).maybe_fix(Remedy::grant(Grant::host(&destination))))
    }

    /// Whatever name led to them, some addresses need a grant of their own.
    pub fn addresses(&self, url: &Url, addresses: &[IpAddr]) -> Result<(), Problem> {
        let (host, port) = host_and_port(url);
        let is_refused = |&&address: &&IpAddr| {
            serves_credentials(address)
                && self.budget.permitting(|grant| names(grant, &spelled(address), port)).is_none()
        };
        let Some(address) = addresses.iter().find(is_refused).map(|&address| spelled(address)) else {
            return Ok(());
        };
        let message = format!(
            "`{host}` is at {address}, where clouds serve credentials, so it needs a grant that names the address"
        );
        Err(Problem::new(Code::HostDenied, message).maybe_fix(Remedy::risky_grant(Grant::host(&address))))
    }
}

fn names(grant: &Grant, host: &str, port: u16) -> bool {
    grant.hosts().is_some_and(|hosts| hosts.covers(host, port))
}

pub fn host_and_port(url: &Url) -> (&str, u16) {
    (url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or_default())
}

/// The address that the URL itself gives, if it has no name.
pub fn literal_address(url: &Url) -> Option<IpAddr> {
    match url.host()? {
        Host::Ipv4(address) => Some(address.into()),
        Host::Ipv6(address) => Some(address.into()),
        Host::Domain(_) => None,
    }
}

/// As a URL and a grant spell it.
fn spelled(address: IpAddr) -> String {
    match address {
        IpAddr::V4(address) => address.to_string(),
        IpAddr::V6(address) => Host::<&str>::Ipv6(address).to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allows(budget: &str, address: &str) -> bool {
        RequestJudge::new(Budget::parse(budget).unwrap().into())
            .addresses(&Url::parse("http://name.test/").unwrap(), &[address.parse().unwrap()])
            .is_ok()
    }

    #[test]
    fn a_metadata_address_needs_a_grant_that_names_it() {
        for address in [
            "169.254.169.254",
            "169.254.0.1",
            "fe80::1",
            "::ffff:169.254.169.254",
            "64:ff9b::a9fe:a9fe",
            "fd00:ec2::254",
            "100.100.100.200",
        ] {
            assert!(!allows("net,net:name.test", address), "{address}");
        }
        assert!(allows("net:name.test,net:169.254.169.254", "169.254.169.254"));
        assert!(allows("net:[fe80::1]:80", "fe80::1"));
        assert!(!allows("net:169.254.169.254:443", "169.254.169.254"));
    }

    #[test]
    fn an_ordinary_address_needs_no_grant_that_names_it() {
        for address in ["127.0.0.1", "10.0.0.1", "169.255.0.1", "::1", "2001:db8::1"] {
            assert!(allows("net:name.test", address), "{address}");
        }
    }
}
