// What the list of keys and the list of assistants share.
import { toast } from "./actions.js";
import { api } from "./api.js";
import { confirmDeletion } from "./dialogs.js";

export const keyName = (key) => key.name ?? key.id;

export function askToDeleteKey(key, listing) {
  confirmDeletion("Delete this key?", `Whatever uses ${keyName(key)} loses its access at once.`, async () => {
    await api.delete(`/keys/${key.id}`);
    await listing.refresh();
    toast("The key was deleted.");
  });
}
