// Chromium follows speculation rules past every filter on requests, so they are removed before it reads them.
const RULES = "script[type*=speculationrules i]";

function dropRules(root) {
  const drop = () => {
    for (const rules of root.querySelectorAll(RULES)) rules.remove();
  };
  new MutationObserver(drop).observe(root, { childList: true, subtree: true });
  return root;
}

const attachShadow = Element.prototype.attachShadow;
Element.prototype.attachShadow = function (...options) {
  return dropRules(attachShadow.apply(this, options));
};
dropRules(document);
