//! The tutorial, followed as a newcomer would.

use pricetrail_testkit::{Project, Server};

use crate::BINARY;

#[test]
fn the_tutorial_is_true() {
    let tutorial = include_str!("../../../../docs/tutorial.md");
    let (_, rest) = tutorial.split_once("file=cap.html\n").unwrap();
    let (page, _) = rest.split_once("```").unwrap();
    // The reader serves the page on a fixed port, which may be taken here.
    let shop = Server::start();
    shop.page("/cap.html", page);
    let tutorial = tutorial.replace("http://127.0.0.1:8000", &shop.origin);
    assert!(Project::empty(BINARY).follow(&tutorial) > 5);
    assert_eq!(shop.hits("/cap.html").len(), 1);
}
