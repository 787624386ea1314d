import { changeListing } from "../kit/changes.js";

changeListing(30).refresh();
