import { BASE } from "../kit/api.js";
import { changeRow } from "../kit/changes.js";
import { Listing } from "../kit/listing.js";

new Listing("changes", {
  path: `${BASE}/changes`,
  params: { newest_first: true },
  step: 30,
  key: (change) => change.seq,
  row: changeRow,
}).refresh();
