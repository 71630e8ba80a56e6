// Shows an element's `data-tip` while the pointer or the focus is on it: a signature, an empty line, and its docs.
// The browser's own tooltip is slow to come, and one in CSS alone would be cut off by a listing that scrolls.
(() => {
  const tip = Object.assign(document.createElement("div"), { className: "tip", role: "tooltip", hidden: true });
  const signature = tip.appendChild(document.createElement("code"));
  const words = tip.appendChild(document.createElement("div"));
  document.body.append(tip);

  function follow(event) {
    const named = event.target.closest?.("[data-tip]");
    tip.hidden = !named;
    if (!named) return;
    const [heading, doc = ""] = named.dataset.tip.split("\n\n");
    signature.textContent = heading;
    words.textContent = doc;
    tip.style.left = "0";
    const box = named.getBoundingClientRect();
    const room = document.documentElement.clientWidth - tip.offsetWidth - 8;
    const fitsBelow = box.bottom + tip.offsetHeight + 12 < innerHeight;
    tip.style.left = `${Math.max(8, Math.min(box.left, room))}px`;
    tip.style.top = `${fitsBelow ? box.bottom + 6 : box.top - tip.offsetHeight - 6}px`;
  }

  addEventListener("mouseover", follow);
  addEventListener("focusin", follow);
  addEventListener("keydown", (event) => event.key === "Escape" && (tip.hidden = true));
  addEventListener("wheel", () => (tip.hidden = true), { passive: true });
})();
