import { t } from "./words.js";

export class Refusal extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

export const unreachable = () => new Refusal(0, t("Spanloop cannot be reached."));

/** GET, or POST if there is a body. Throws a Refusal unless the reply is 200. */
export async function call(path, body, options = {}) {
  const post = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const reply = await fetch(`/api/${path}`, { ...post, ...options }).catch(() => {
    throw unreachable();
  });
  if (reply.ok) return reply.json();
  // Unsent answers stay in the browser until the same person has signed in again.
  if (reply.status === 401) location.assign("/login");
  const { detail } = await reply.json().catch(() => ({ detail: reply.statusText }));
  throw new Refusal(reply.status, detail);
}

/** A `call` on one project's routes. */
export function routesOf(project) {
  return (path, ...rest) => call(`projects/${project.id}/${path}`, ...rest);
}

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
