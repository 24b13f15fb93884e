// An app's state is one JSON value, which the desktop keeps in ~/practice/NAME.json.

export async function load(name, initial) {
  const reply = await fetch(`state/${name}`);
  return reply.status === 200 ? reply.json().catch(() => initial) : initial;
}

let latest = null;
let saving = false;

/** Saves run one at a time, and only the newest state waits its turn. */
export async function save(name, state) {
  latest = JSON.stringify(state);
  if (saving) return;
  saving = true;
  try {
    while (latest !== null) {
      const body = latest;
      latest = null;
      await fetch(`state/${name}`, { method: "PUT", body });
    }
  } finally {
    saving = false;
  }
}

/** The launcher waits for the title, so set it only when the page is painted and listening. */
export function ready(title) {
  requestAnimationFrame(() => setTimeout(() => (document.title = title)));
}
