import { t } from "./words.js";

export class Refusal extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

export const unreachable = () => new Refusal(0, t("Spanloop cannot be reached."));

/** GET, or POST if there is a body. Throws a Refusal unless the reply is 200. */
export async function call(path, body, { headers, ...options } = {}) {
  const reply = await fetch(`/api/${path}`, {
    method: body ? "POST" : "GET",
    headers: { "Content-Type": "application/json", ...headers },
    body: JSON.stringify(body),
    ...options,
  }).catch(() => {
    throw unreachable();
  });
  // A proxy's refusal is not JSON, and nor is a reply that was cut off.
  const content = await reply.json().catch(() => undefined);
  if (reply.ok && content === undefined) throw unreachable();
  if (reply.ok) return content;
  // Unsent answers stay in the browser until the same person has signed in again.
  if (reply.status === 401) location.assign("/login");
  throw new Refusal(reply.status, content?.detail ?? `HTTP ${reply.status} ${reply.statusText}`);
}

/** A `call` on one project's routes, as one person: another tab may sign someone else in. */
export function routesOf(project) {
  const headers = { "Spanloop-User": project.user };
  return (path, body, options) =>
    call(`projects/${project.id}/${path}`, body, { headers, ...options });
}

/** Options for a call that will be tried again, since a dead connection can hang for minutes. */
export const patiently = () => ({ signal: AbortSignal.timeout(30_000) });

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export async function openProject() {
  for (;;) {
    try {
      return await call("project");
    } catch {
      await pause(1000);
    }
  }
}
