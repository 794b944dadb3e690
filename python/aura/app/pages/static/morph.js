// Brings the page in line with a newer drawing of it, and leaves alone what the person is doing there.
// It is our own because the pages have no JavaScript build to bring a library in, and its exceptions are Aura's.

const isElement = (node) => node.nodeType === Node.ELEMENT_NODE;
const idOf = (node) => (isElement(node) && node.getAttribute("id")) || "";

// A live update is one that the person did not ask for. It keeps the answers in forms, and an open drawer.
export function morph(root, fresh, isLive) {
  const focused = document.activeElement;
  const around = [];
  for (let node = focused; root.contains(node); node = node.parentElement) around.push(node);
  const known = new Map([...root.querySelectorAll("[id]")].map((node) => [idOf(node), node]));
  const coming = new Set([...fresh.querySelectorAll("[id]")].map(idOf));
  let newcomer = null;

  function update(node, wanted) {
    if (!isElement(node)) {
      if (node.data !== wanted.data) node.data = wanted.data;
    } else if (!(isLive && node.hasAttribute("data-answered"))) {
      updateAttributes(node, wanted);
      updateChildren(node, wanted);
    }
  }

  function updateChildren(parent, wantedParent) {
    const unnamed = [...parent.childNodes].filter((node) => !idOf(node));
    const pairs = [...wantedParent.childNodes].map((wanted) => {
      const isLike = (node) => node?.nodeName === wanted.nodeName;
      const old = idOf(wanted) ? known.get(idOf(wanted)) : take(unnamed, isLike);
      return [isLike(old) ? old : wanted.cloneNode(false), wanted];
    });
    const kept = new Set(pairs.map(([node]) => node));
    const staysOpen = (node) => isLive && node.matches?.(".item:has(.drawer)") && !coming.has(idOf(node));
    for (const node of [...parent.childNodes]) if (!kept.has(node) && !staysOpen(node)) node.remove();

    let next = parent.firstChild;
    for (const [node, wanted] of pairs) {
      // Text is what gets moved, since moving an element takes the focus from it.
      while (next && next !== node && (!kept.has(next) || (!isElement(next) && node.parentNode === parent))) {
        next = next.nextSibling;
      }
      if (node === next) next = next.nextSibling;
      else parent.insertBefore(node, next);
      if (node.autofocus && !isLive) newcomer = node;
      update(node, wanted);
    }
  }

  update(root, fresh);
  if (newcomer) newcomer.focus();
  else if (around.length && (document.activeElement !== focused || focused.disabled)) refocus(around);
}

function take(nodes, isWanted) {
  const index = nodes.findIndex(isWanted);
  return index < 0 ? undefined : nodes.splice(index, 1)[0];
}

// A field that was typed in ignores its attributes, so typing survives. Whether a fold is open is the person's choice.
function updateAttributes(node, wanted) {
  for (const name of node.getAttributeNames()) {
    if (!wanted.hasAttribute(name) && !["open", "tabindex", "data-pressed"].includes(name)) node.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);
}

// To what had the focus or, if that is gone, to the nearest thing around it.
function refocus(around) {
  const nearest = around.find((node) => node.isConnected && !node.disabled);
  const target = (!nearest.matches("button, a") && nearest.closest(".face")?.querySelector(".opener")) || nearest;
  if (target.tabIndex < 0) target.tabIndex = -1;
  target.focus({ preventScroll: true });
}
