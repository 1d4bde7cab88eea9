//! The examples of the reference. Each `text` block is the result of the blocks before it.

use super::*;

#[test]
fn the_examples_give_what_the_reference_says() {
    let reference = include_str!("../../../../docs/reference/selectors.md");
    let (mut selectors, mut page, mut asked) = ("", None, Vec::<FollowUp>::new());
    let (mut expected, mut actual) = (Vec::new(), Vec::new());
    for block in reference.split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("toml", text) => (selectors, page) = (text, None),
            ("html" | "json", body) => page = Some(input(body)),
            ("json answer", body) => {
                let FollowUp { url, context, .. } = asked.remove(0);
                page = Some(Input {
                    request_url: url.clone(),
                    final_url: url,
                    context,
                    ..input(body)
                });
            }
            ("text", result) => {
                let reading = page.as_ref().map(|page| read(selectors, page));
                actual.push(reading.as_ref().map_or_else(|| show_mistake(selectors), show));
                expected.push(result.trim_end());
                asked = reading.map(|reading| reading.follow_ups).unwrap_or_default();
            }
            (language, _) => panic!("a block in {language} would not be run"),
        }
    }
    assert!(expected.len() >= reference.matches("```toml").count());
    let wrong: Vec<_> = expected.iter().zip(&actual).filter(|(a, b)| a != b).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}
