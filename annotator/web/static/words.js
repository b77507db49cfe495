// The interface's words. The server puts the catalogue of the page's language in its head.

const { tag, words } = globalThis.spanloop ?? { tag: "en", words: {} };

export const language = tag;

/** An English key in the page's language, with its {placeholders} filled in. */
export function t(text, values = {}) {
  return (words[text] ?? text).replace(/\{(\w+)\}/g, (_, name) => {
    return typeof values[name] === "number" ? values[name].toLocaleString(tag) : values[name];
  });
}

export function switchLanguage() {
  const other = tag === "en" ? "zh" : "en";
  document.cookie = `spanloop-language=${other}; path=/; max-age=31536000; samesite=lax`;
  location.reload();
}
