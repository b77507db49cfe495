import { make, partsOf } from "./dom.js";
import { call, openProject } from "./http.js";
import { language, switchLanguage, t } from "./words.js";

export async function mount(element) {
  const parts = partsOf(element);
  // The switch names the other language in that language, for those who cannot read this one.
  const [lang, textContent] = language === "en" ? ["zh-CN", "中文"] : ["en", "English"];
  Object.assign(parts.language, { lang, textContent, onclick: switchLanguage });
  parts.quit.addEventListener("click", async () => {
    // The editor adds what must finish first: sending the last answers.
    const pending = [];
    document.dispatchEvent(new CustomEvent("spanloop-quit", { detail: pending }));
    await Promise.all(pending);
    await call("quit", {}).catch(() => {});
    const farewell = t("Spanloop has stopped. You can close this tab.");
    document.body.replaceChildren(make("p", "farewell", farewell));
  });
  const { name } = await openProject();
  parts.project.textContent = name;
  document.title = `${name} · Spanloop`;
}
