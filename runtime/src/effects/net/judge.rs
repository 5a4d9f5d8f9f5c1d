//! Whether a request may go to a host, through a proxy, and to an address.

use std::net::IpAddr;

use sabline_abi::{Code, Effect, Problem, grant_text};
use url::Url;

use super::address::{host_and_port, spelled};
use crate::budget::{Budget, Grant, Item, serves_credentials};

pub fn host<'b>(budget: &'b Budget, url: &Url) -> Result<&'b Item, Problem> {
    reachable(budget, url, Code::HostDenied, "the host")
}

pub fn proxy(budget: &Budget, proxy: &Url) -> Result<(), Problem> {
    reachable(budget, proxy, Code::ProxyDenied, "the environment's proxy")
        .map(drop)
        .map_err(|problem| problem.fix("or go around it: add the host to NO_PROXY"))
}

fn names(grant: &Grant, host: &str, port: u16) -> bool {
    grant.hosts().is_some_and(|hosts| hosts.covers(host, port))
}

fn reachable<'b>(budget: &'b Budget, url: &Url, code: Code, what: &str) -> Result<&'b Item, Problem> {
    let (host, port) = host_and_port(url);
    if let Some(item) = budget.permitting(|grant| grant.is_whole(Effect::Net) || names(grant, host, port)) {
        return Ok(item);
    }
    let destination = grant_text::destination(url).unwrap_or_default();
    let message = format!("{what} `{destination}` is outside this run's grants (it allows {budget})");
    Err(Problem::new(code, message)
        .fix(format!("grant it: {}", budget.widened(&format!("net:{destination}")))))
}

/// Whatever name led to them, some addresses need a grant of their own.
pub fn addresses(budget: &Budget, url: &Url, addresses: &[IpAddr]) -> Result<(), Problem> {
    let (host, port) = host_and_port(url);
    let is_refused = |&&address: &&IpAddr| {
        serves_credentials(address)
            && budget.permitting(|grant| names(grant, &spelled(address), port)).is_none()
    };
    let Some(address) = addresses.iter().find(is_refused).map(|&address| spelled(address)) else {
        return Ok(());
    };
    let message = format!(
        "`{host}` is at {address}, where clouds serve credentials, so it needs a grant that names the address"
    );
    Err(Problem::new(Code::HostDenied, message)
        .fix(format!("if that is meant: {}", budget.widened(&format!("net:{address}")))))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allows(budget: &str, address: &str) -> bool {
        addresses(
            &Budget::parse(budget).unwrap(),
            &Url::parse("http://name.test/").unwrap(),
            &[address.parse().unwrap()],
        )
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
    fn other_addresses_need_nothing_more() {
        for address in ["127.0.0.1", "10.0.0.1", "169.255.0.1", "::1", "2001:db8::1"] {
            assert!(allows("net:name.test", address), "{address}");
        }
    }
}
