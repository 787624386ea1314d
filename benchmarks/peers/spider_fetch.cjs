// URL FOLDER: fetches a site with Spider's Rust engine, which converts nothing. It writes the number of pages.
const { writeFileSync } = require("node:fs");
const { Website } = require("@spider-rs/spider-rs");

const [start, folder] = process.argv.slice(2);
const website = new Website(start).build();
website.crawl().then(() => {
  const pages = website.getLinks().filter((url) => url.endsWith(".html"));
  writeFileSync(`${folder}/count`, String(pages.length));
});
