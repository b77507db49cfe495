import { make, partsOf } from "./dom.js";
import { call, openProject } from "./http.js";
import { language, switchLanguage, t } from "./words.js";

export async function mount(element) {
  const parts = partsOf(element);
  const opening = openProject();
  // The switch names the other language in that language, for those who cannot read this one.
  const [lang, textContent] = language === "en" ? ["zh-CN", "中文"] : ["en", "English"];
  Object.assign(parts.language, { lang, textContent, onclick: switchLanguage });
  parts.quit.addEventListener("click", async () => {
    const { signed_in: withOthers } = await opening;
    if (withOthers && !confirm(t("Stop Spanloop for everyone?"))) return;
    await end("quit");
    const farewell = t("Spanloop has stopped. You can close this tab.");
    document.body.replaceChildren(make("p", "farewell", farewell));
  });
  parts.leave.addEventListener("click", async () => {
    await end("sign-out");
    location.assign("/login");
  });
  const project = await opening;
  parts.project.textContent = project.name;
  parts.user.textContent = project.signed_in ? project.user_name : "";
  parts.leave.hidden = !project.signed_in;
  parts.quit.hidden = project.role !== "lead";
  document.title = `${project.name} · Spanloop`;
}

async function end(route) {
  // The editor adds what must finish first: sending the last answers.
  const pending = [];
  document.dispatchEvent(new CustomEvent("spanloop:quit", { detail: pending }));
  await Promise.all(pending);
  await call(route, {}).catch(() => {});
}
