//! Fetching, against scripted servers on loopback.
#![allow(clippy::unwrap_used)]

mod blocks;
mod browser;
mod faults;
mod identity;
mod pace;
mod proxies;
mod reach;
mod robots;
