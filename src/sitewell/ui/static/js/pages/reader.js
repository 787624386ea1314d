import { rawTextButton } from "../kit/documents.js";
import { find } from "../kit/dom.js";
import { moment } from "../kit/words.js";

const head = find("#document");

head.append(rawTextButton(head.dataset.id, head.dataset.url, "compact"));
for (const time of head.querySelectorAll("time")) time.replaceWith(moment(time.dateTime));
