// Names a key press the same way on every layout and under an input method.

const SIGNS = "/?[]+=.";
const BY_PLACE = {
  Slash: "/",
  BracketLeft: "[",
  BracketRight: "]",
  Equal: "=",
  Period: ".",
  NumpadEnter: "enter",
};
const REPEATING = /arrow|^[[\]]$/;

/** Calls `press` with each shortcut's name and event, while `root` is in sight with no dialog. */
export function listenForKeys(root, press) {
  const listener = (event) => {
    if (!root.checkVisibility() || root.querySelector("dialog[open]")) return;
    const name = nameOf(event);
    if (name) press(name, event);
  };
  // On the way down, or the key that closes a dialog would act here too.
  document.addEventListener("keydown", listener, true);
}

/** Such as "s", "shift+arrowleft", "ctrl+z" or "?". Null if the key is not for shortcuts. */
function nameOf(event) {
  const { key = "", code = "", shiftKey, altKey, ctrlKey, metaKey } = event;
  // The focus lingers for a moment in a dialog that has closed.
  const within = (selector) => event.target.closest?.(selector)?.checkVisibility();
  if (within("input, textarea, select, [contenteditable], dialog")) return null;
  // Many layouts reach these with Shift or AltGr.
  const command = metaKey || (ctrlKey && !altKey);
  if (key.length === 1 && SIGNS.includes(key) && !command) return key;
  if (altKey) return null;
  let name = key === " " ? "space" : key;
  // An input method or a non-Latin layout hides the character, but not the key's place.
  const hidden = ["Process", "Unidentified"].includes(key) || /^[^ -~]/.test(key);
  if (hidden || code.startsWith("Digit")) {
    name = BY_PLACE[code] ?? code.replace(/^(Digit|Numpad|Key)/, "");
    if (name === "/" && shiftKey) return "?";
  }
  name = name.toLowerCase();
  // These belong to whatever was reached with the Tab key.
  if (name.includes("arrow") && within("[role=tab], .sl-scroll")) return null;
  const pressable = within("a, summary, button:not([aria-selected=true])");
  if (pressable && ["enter", "space"].includes(name)) return null;
  return `${command ? "ctrl+" : ""}${shiftKey ? "shift+" : ""}${name}`;
}

/** A key's entry in a table. Shift that is still held from a selection does not hide it. */
export function lookUp(table, name) {
  const found = [name, name.replace(/^shift\+/, "")].find((key) => Object.hasOwn(table, key));
  return found && table[found];
}

/** Holding a key must not accept, skip or undo anything unseen. */
export const isHeld = (event, name) => event.repeat && !REPEATING.test(name);
