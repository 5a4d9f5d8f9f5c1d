//! Resolves a host name to the addresses to connect to.

use std::io;
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::str::FromStr;

use url::{Host, Url};

use crate::judge::{host_and_port, literal_address};

/// `HOST:PORT:ADDRESS`, which settles a name as curl's `--resolve` does.
#[derive(Clone, Debug)]
pub struct Pin {
    host: String,
    port: u16,
    address: IpAddr,
}

impl FromStr for Pin {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Pin, Self::Err> {
        let parse = || {
            let mut parts = text.splitn(3, ':');
            let host = Host::parse(parts.next()?.trim_end_matches('.')).ok()?.to_string();
            Some(Pin {
                host,
                port: parts.next()?.parse().ok()?,
                address: parts.next()?.trim_matches(['[', ']']).parse().ok()?,
            })
        };
        parse().ok_or("write HOST:PORT:ADDRESS, as in api.example.com:443:127.0.0.1")
    }
}

pub fn look_up(url: &Url, pins: &[Pin]) -> io::Result<Vec<IpAddr>> {
    let (host, port) = host_and_port(url);
    let pinned = pins
        .iter()
        .find(|pin| pin.host == host.trim_end_matches('.') && pin.port == port)
        .map(|pin| pin.address);
    match literal_address(url).or(pinned) {
        Some(address) => Ok(vec![address]),
        None => Ok((host, port).to_socket_addrs()?.map(|found: SocketAddr| found.ip()).collect()),
    }
}
