// What test_firecrawl_server.py asks of the Python clients, with the JavaScript one. It prints what it got.
import Firecrawl from "firecrawl";

const [apiUrl, apiKey, site, slowSite] = process.argv.slice(2);
const client = new Firecrawl({ apiUrl, apiKey });
const quickly = { pollInterval: 1 };
const tracked = { formats: ["markdown", { type: "changeTracking", modes: ["git-diff"] }] };

const [page, crawl, batch, map, first] = await Promise.all([
  client.scrape(site, { formats: ["markdown", { type: "screenshot", viewport: { width: 400, height: 300 } }] }),
  client.crawl(site, { delay: 0, ...quickly }),
  client.batchScrape([`${site}p1`, `${site}p2`], quickly),
  client.map(site, { limit: 3 }),
  client.scrape(`${site}news`, tracked),
]);
const second = await client.scrape(`${site}news`, tracked);
const { id } = await client.startCrawl(slowSite, { delay: 60 });
const active = (await client.getActiveCrawls()).crawls.map((each) => each.url);
const cancelled = [await client.cancelCrawl(id), (await client.getCrawlStatus(id)).status];

console.log(
  JSON.stringify({
    markdown: page.markdown,
    screenshot: page.screenshot,
    crawled: [crawl.status, crawl.total, crawl.data.map((each) => each.metadata.sourceURL)],
    batch: batch.data.map((each) => each.metadata.title),
    map: map.links.map((each) => each.title),
    changes: [first.changeTracking.changeStatus, second.changeTracking.changeStatus, second.changeTracking.diff.text],
    active,
    cancelled,
  }),
);
