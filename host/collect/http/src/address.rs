//! Keeps a site's name from leading into a private network.
//!
//! Requests stay within a row's origins, so an address written in a URL is one that the row names.
//! That leaves names, which are checked as they resolve, for each new connection.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use reqwest::dns::{Addrs, Name, Resolve, Resolving};

#[derive(Debug, thiserror::Error)]
#[error(
    "{name} resolves to the private address {address}; if that is meant, name the address itself in the site's file"
)]
pub(crate) struct PrivateAddress {
    name: String,
    address: IpAddr,
}

pub(crate) struct PublicResolver {
    /// The proxy's name, which the operator chose and which is often private.
    pub(crate) proxy: Option<String>,
}

impl Resolve for PublicResolver {
    fn resolve(&self, name: Name) -> Resolving {
        let trusted = self.proxy.as_deref() == Some(name.as_str());
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?.collect();
            let usable = if trusted { found } else { screen(name.as_str(), found)? };
            Ok(Box::new(usable.into_iter()) as Addrs)
        })
    }
}

/// The addresses of `name` that may be contacted.
pub(crate) fn screen(
    name: &str,
    mut found: Vec<SocketAddr>,
) -> Result<Vec<SocketAddr>, PrivateAddress> {
    let first = found.first().map(SocketAddr::ip);
    found.retain(|at| if name == "localhost" { at.ip().is_loopback() } else { is_public(at.ip()) });
    match first {
        Some(address) if found.is_empty() => Err(PrivateAddress { name: name.into(), address }),
        _ => Ok(found),
    }
}

fn is_public(address: IpAddr) -> bool {
    let embedded = |high: u16, low: u16| {
        is_public(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into())
    };
    match address.to_canonical() {
        IpAddr::V4(v4) => {
            let reserved = matches!(
                v4.octets(),
                [0 | 224.., ..] | [100, 64..=127, ..] | [192, 0, 0, _] | [198, 18 | 19, ..]
            );
            !(reserved
                || v4.is_private()
                || v4.is_loopback()
                || v4.is_link_local()
                || v4.is_documentation())
        }
        IpAddr::V6(v6) => match v6.segments() {
            // NAT64 and 6to4 lead to the IPv4 address inside them.
            [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => embedded(high, low),
            [0x2001, 0 | 0xdb8, ..] => false,
            [first, ..] => (0x2000..0x4000).contains(&first),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn screened(name: &str, addresses: &str) -> Result<usize, String> {
        let found = addresses.split(' ').map(|ip| SocketAddr::new(ip.parse().unwrap(), 0));
        screen(name, found.collect()).map(|kept| kept.len()).map_err(|error| error.to_string())
    }

    #[test]
    fn a_name_may_not_lead_to_a_private_address() {
        let private = "127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 \
                       224.0.0.1 ::1 :: fe80::1 fd00::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1::";
        for address in private.split(' ') {
            assert!(screened("shop.example", address).unwrap_err().contains("private address"));
        }
    }

    #[test]
    fn keeps_only_the_public_addresses_of_a_name() {
        assert_eq!(screened("shop.example", "10.0.0.1 172.32.0.1 2a00::1 64:ff9b::b00:1"), Ok(3));
    }

    #[test]
    fn localhost_means_loopback_and_nothing_else() {
        assert_eq!(screened("localhost", "127.0.0.1 ::1 10.0.0.1"), Ok(2));
    }
}
