// What every page can do beyond its links and forms, which work without a script.

const REFRESH_MILLISECONDS = 2000;
const UNITS = [["day", 86400], ["hour", 3600], ["minute", 60], ["second", 1]];
const RELATIVE_SECONDS = 30 * 86400;

const root = document.documentElement;

function showTimes() {
  const format = new Intl.RelativeTimeFormat("en", { style: "narrow" });
  for (const time of document.querySelectorAll("time[datetime]:not([datetime=''])")) {
    const seconds = (Date.parse(time.dateTime) - Date.now()) / 1000;
    const [unit, length] = UNITS.find(([, length]) => Math.abs(seconds) >= length) ?? UNITS.at(-1);
    time.title ||= time.textContent;
    time.textContent = Math.abs(seconds) < RELATIVE_SECONDS
      ? format.format(Math.round(seconds / length), unit)
      : time.dateTime.slice(0, 10);
  }
}

function switchTheme() {
  const prefersDark = matchMedia("(prefers-color-scheme: dark)").matches;
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : prefersDark;
  root.dataset.theme = isDark !== prefersDark ? "" : isDark ? "light" : "dark";
  localStorage.setItem("theme", root.dataset.theme);
  dispatchEvent(new Event("themechange"));
}

// Plain HTTP has no clipboard, so there the command is only selected.
async function copy(button) {
  getSelection().selectAllChildren(button.previousElementSibling);
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(button.previousElementSibling.textContent);
  button.textContent = "Copied";
}

// An address may hold the password for reading, which fetch() refuses.
function address(path) {
  return new URL(path, location.origin + location.pathname);
}

async function post(form) {
  const { token, reason } = form.elements;
  const reply = await fetch(address(form.dataset.post), {
    method: "POST",
    headers: { Authorization: `Bearer ${token.value.trim()}` },
    body: JSON.stringify({ reason: reason?.value }),
  });
  if (reply.status === 401) throw new Error("That is not the token that api.token names.");
  if (!reply.ok) throw new Error(`Refused: ${(await reply.json()).error}.`);
  sessionStorage.setItem("token", token.value);
  location.reload();
}

function prepareTriage(form) {
  form.elements.token.value = sessionStorage.getItem("token") ?? "";
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    post(form).catch((error) => {
      form.querySelector("[role=alert]").textContent = error.message;
    });
  });
}

async function followActivity() {
  const newest = document.getElementById("activity").dataset.newest;
  let shown;
  for (;;) {
    await new Promise((resume) => setTimeout(resume, REFRESH_MILLISECONDS));
    if (document.hidden) continue;
    const reply = await fetch(address("activity")).catch(() => null);
    const html = reply?.ok ? await reply.text() : null;
    const activity = document.getElementById("activity");
    activity.classList.toggle("stale", !html);
    if (html && html !== shown && !activity.matches(":has(:focus-visible, details[open])")) {
      const fresh = new DOMParser().parseFromString(html, "text/html").getElementById("activity");
      document.getElementById("news").hidden = fresh.dataset.newest === newest;
      activity.replaceWith(fresh);
      shown = html;
    }
    showTimes();
  }
}

showTimes();
document.getElementById("theme").addEventListener("click", switchTheme);
document.querySelectorAll("form[data-post]").forEach(prepareTriage);
for (const button of document.querySelectorAll("[data-copy]")) {
  button.addEventListener("click", () => copy(button));
}
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input, textarea, select")) return;
  event.preventDefault();
  document.getElementById("search").select();
});
if (document.getElementById("activity")) followActivity();
