export class Refusal extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** GET, or POST if there is a body. Throws a Refusal unless the reply is 200. */
export async function call(path, body, options = {}) {
  const post = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const reply = await fetch(`/api/${path}`, { ...post, ...options });
  if (reply.ok) return reply.json();
  const { detail } = await reply.json().catch(() => ({ detail: reply.statusText }));
  throw new Refusal(reply.status, detail);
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
