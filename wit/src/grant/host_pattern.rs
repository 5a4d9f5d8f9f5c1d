//! The `HOST[:PORT]` of a grant.

use std::fmt;

use url::Host;

use crate::grant_text;

#[derive(Clone, Debug, Eq)]
pub struct HostPattern {
    /// As it stands in the grant.
    spelling: String,
    /// As a parsed URL spells it, so that every spelling of one address is the same text.
    name: String,
    /// Whether it stands for the names that have exactly one more label in front.
    is_wildcard: bool,
    port: Option<u16>,
}

impl HostPattern {
    pub fn parse(text: &str) -> Result<HostPattern, &'static str> {
        if text.contains('/') {
            return Err("a host has no scheme and no path, as in `net:api.example.com`");
        }
        let end = if text.starts_with('[') { text.find(']').map(|at| at + 1) } else { text.find(':') };
        let (name, port) = text.split_at(end.unwrap_or(text.len()));
        let port = match port.strip_prefix(':') {
            None if port.is_empty() => None,
            Some(digits) if digits.contains(':') => return Err("an IPv6 address goes in brackets"),
            digits => {
                let digits = digits.filter(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()));
                Some(
                    digits
                        .and_then(|digits| digits.parse().ok())
                        .filter(|&port| port != 0)
                        .ok_or("a port is a number from 1 to 65535")?,
                )
            }
        };
        let (domain, is_wildcard) = name.strip_prefix("*.").map_or((name, false), |domain| (domain, true));
        let host = Host::parse(grant_text::unescape(domain).trim_end_matches('.'))
            .map_err(|_| "that is not a host name or an address")?;
        let name = host.to_string();
        if name.contains('*') {
            return Err("`*` stands only for the first label, as in `*.example.com`");
        }
        if is_wildcard && !(matches!(host, Host::Domain(_)) && name.contains('.')) {
            return Err("`*.` needs a domain of at least two labels");
        }
        Ok(HostPattern { spelling: text.to_owned(), name, is_wildcard, port })
    }

    /// For what a program says that it contacts. Text that is no pattern is shown, and covers no host.
    pub fn claimed(text: &str) -> HostPattern {
        let spelling = text.replace(',', "%2C");
        let unusable = |_| HostPattern {
            name: format!("/{spelling}"),
            spelling: spelling.clone(),
            is_wildcard: false,
            port: None,
        };
        HostPattern::parse(&spelling).unwrap_or_else(unusable)
    }

    /// Without its wildcard.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn port(&self) -> Option<u16> {
        self.port
    }

    /// `host` is from a parsed URL.
    pub fn covers(&self, host: &str, port: u16) -> bool {
        self.covers_name(host) && self.port.is_none_or(|granted| granted == port)
    }

    /// Whether it covers all that another pattern does.
    pub fn includes(&self, other: &HostPattern) -> bool {
        let has_name = if other.is_wildcard {
            self.is_wildcard && self.name == other.name
        } else {
            self.covers_name(&other.name)
        };
        has_name && self.port.is_none_or(|port| other.port == Some(port))
    }

    fn covers_name(&self, host: &str) -> bool {
        let host = host.trim_end_matches('.');
        let name = if self.is_wildcard {
            host.split_once('.').filter(|(label, _)| !label.is_empty()).map(|(_, parent)| parent)
        } else {
            Some(host)
        };
        name == Some(&self.name)
    }
}

/// Two spellings of one pattern are equal.
impl PartialEq for HostPattern {
    fn eq(&self, other: &HostPattern) -> bool {
        (&self.name, self.is_wildcard, self.port) == (&other.name, other.is_wildcard, other.port)
    }
}

impl fmt::Display for HostPattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.spelling)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covers(pattern: &str, url: &str) -> bool {
        let url = grant_text::parse_url(url).unwrap();
        HostPattern::parse(pattern)
            .unwrap()
            .covers(url.host_str().unwrap(), url.port_or_known_default().unwrap())
    }

    #[test]
    fn a_wildcard_is_exactly_one_label() {
        assert!(covers("*.example.com", "a.example.com"));
        for other in
            ["example.com", "a.b.example.com", "aexample.com", ".example.com", "a.example.com.evil.test"]
        {
            assert!(!covers("*.example.com", other), "{other}");
        }
    }

    #[test]
    fn hosts_compare_as_a_url_reads_them() {
        assert!(covers("API.Example.com.", "https://api.example.COM./x"));
        assert!(covers("[::1]:80", "http://[0:0::1]/"));
        assert!(covers("127.0.0.1", "http://0x7f.1/"));
        assert!(!covers("api.example.com", "https://api.example.com@evil.test/"));
        assert!(!covers("api.example.com", r"https://evil.test\@api.example.com/"));
    }

    #[test]
    fn a_port_defaults_by_scheme() {
        assert!(covers("example.com:443", "example.com"));
        assert!(!covers("example.com:443", "http://example.com"));
        assert!(covers("example.com", "http://example.com:8080"));
    }
}
