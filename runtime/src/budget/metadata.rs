//! Recognises cloud metadata addresses, which a plain `net` grant does not reach.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

/// Where clouds serve credentials: link-local addresses, and the few that some clouds use instead.
pub fn serves_credentials(address: IpAddr) -> bool {
    const OTHER_V4: [Ipv4Addr; 2] = [Ipv4Addr::new(100, 100, 100, 200), Ipv4Addr::new(168, 63, 129, 16)];
    match address {
        IpAddr::V4(address) => address.is_link_local() || OTHER_V4.contains(&address),
        IpAddr::V6(address) => {
            let is_other = matches!(address.segments(), [0xfd00, 0xec2, ..] | [0xfd20, 0xce, ..]);
            address.is_unicast_link_local()
                || is_other
                || embedded(address).is_some_and(|inner| serves_credentials(inner.into()))
        }
    }
}

/// The IPv4 address inside a mapped, compatible or NAT64 one.
fn embedded(address: Ipv6Addr) -> Option<Ipv4Addr> {
    let is_nat64 = matches!(address.segments(), [0x64, 0xff9b, ..]);
    address.to_ipv4().or(is_nat64.then(|| Ipv4Addr::from_bits(address.to_bits() as u32)))
}
