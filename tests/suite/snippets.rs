//! Snippets for course pages, and the address of the site.

use sgdem::app::share::{Embed, Host};
use sgdem::link::{is_public, page_address};

const TEXT: &str = "\"A\" <b>&amp; {{< x >}} `$1` [*]\\ é\n:::";
const ADDRESS: &str = "https://example.edu/lab/#preset=quickstart&embed=1&v=1";

fn snippet(host: Host) -> String {
    Embed { address: ADDRESS, title: TEXT, alt: TEXT, poster: "poster.png", height: 560 }.snippet(host)
}

#[test]
fn a_frame_has_the_address_and_the_title_as_they_were() {
    for (host, attribute) in [(Host::Iframe, "src"), (Host::Quarto, "src"), (Host::Reveal, "data-src")] {
        let snippet = snippet(host);
        let frame = roxmltree::Document::parse(snippet.lines().find(|line| line.contains("<iframe")).unwrap()).unwrap();
        let found = [attribute, "title"].map(|name| frame.root_element().attribute(name).unwrap());
        assert_eq!(found, [ADDRESS, &TEXT.replace('\n', " ")]);
    }
    let in_python = serde_json::Value::from(snippet(Host::Iframe)).to_string();
    assert!(snippet(Host::Jupyter).contains(&format!("\"text/html\": {in_python},")));
}

#[test]
fn text_cannot_end_a_block_or_start_markup() {
    let alt = "&#34;A&#34; &#60;b&#62;&#38;amp&#59; &#123;&#123;&#60; x &#62;&#125;&#125; &#96;&#36;1&#96; &#91;&#42;&#93;&#92; é &#58;&#58;&#58;";
    assert!(snippet(Host::Quarto).contains(&format!("\n![{alt}](poster.png)\n")));
    let title = TEXT.replace('\n', " ");
    assert_eq!(
        snippet(Host::Myst),
        format!(":::{{iframe}} {ADDRESS}\n:width: 100%\n:title: {title}\n:placeholder: poster.png\n\n{alt}\n:::")
    );
}

#[test]
fn a_site_is_taken_as_people_type_it() {
    for (typed, page) in [
        (" example.edu/lab ", "https://example.edu/lab/"),
        ("https://example.edu", "https://example.edu/"),
        ("https://example.edu/ml 101/index.html#preset=spirals", "https://example.edu/ml%20101/index.html"),
        ("https://example.edu/a%20b/\"><x(", "https://example.edu/a%20b/%22%3E%3Cx%28/"),
    ] {
        assert_eq!(page_address(typed).unwrap(), page);
    }
    for typed in ["", "my site", "file:///lab/index.html", "javascript://x", "https://"] {
        assert!(page_address(typed).is_err(), "{typed}");
    }
    let public =
        ["https://example.edu/", "http://localhost:8080/", "http://127.0.0.1/", "http://[::1]:80/", ""].map(is_public);
    assert_eq!(public, [true, false, false, false, false]);
}
