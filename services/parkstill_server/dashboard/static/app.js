// Shows the page that the address names.
//
// A page is a module whose default export takes { id, query, signal } and gives
// { title, content, hasUnsavedWork? }. The signal fires when the visitor leaves it.

import { ApiError, isAdmin, isSignedIn, resumeSignIn, signOut } from "./api.js";
import { el, fill } from "./dom.js";
import { signInAgain, signInPage } from "./pages/sign_in.js";
import { button } from "./parts/buttons.js";
import { failure } from "./parts/feedback.js";

const ID = "(?<id>[A-Za-z0-9][\\w.-]*)";
const PAGES = [
  { path: "/", module: "pages/city.js", section: "Lots" },
  { path: `/lots/${ID}`, module: "pages/lot/page.js", section: "Lots" },
  { path: "/cameras", module: "pages/cameras.js", section: "Cameras", admin: true },
  { path: "/add-camera", module: "pages/add_camera.js", section: "Cameras", admin: true },
  { path: `/cameras/${ID}`, module: "pages/camera/page.js", section: "Cameras", admin: true },
  { path: `/cameras/${ID}/spaces`, module: "editor/page.js", section: "Cameras", admin: true },
  { path: "/alerts", module: "pages/alerts.js", section: "Alerts" },
  { path: "/keys", module: "pages/keys.js", section: "Keys", admin: true },
];

const main = document.querySelector("main");
let visit = new AbortController();
let shown = null;

async function show() {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  const [path, query] = (location.hash.slice(1) || "/").split("?");
  const page = PAGES.find((each) => match(each, path));
  main.ariaBusy = true;
  drawMasthead(page?.section);
  const opened = await open(page, path, new URLSearchParams(query), signal).catch(errorPage);
  if (!signal.aborted) display(opened);
}

function match(page, path) {
  return path.match(`^${page.path}$`);
}

async function open(page, path, query, signal) {
  if (!isSignedIn()) return signInPage();
  if (!page) throw new ApiError(404, "there is no such page");
  if (page.admin && !isAdmin()) throw new ApiError(403, "this page needs the admin token");
  const module = await import(`./${page.module}`);
  return module.default({ ...match(page, path).groups, query, signal });
}

function errorPage(error) {
  const mayPass = ![403, 404].includes(error.status);
  const way = mayPass
    ? button("Try again", () => location.reload())
    : el("a.button", { href: "#/" }, "Go to the lots");
  return { title: "Error", content: el("section.card", failure(error, way)) };
}

function display(page) {
  const isFirst = shown === null;
  shown = page;
  document.title = `${page.title} · Parkstill`;
  fill(main, page.content).ariaBusy = false;
  scrollTo(0, 0);
  const start = main.querySelector("[autofocus]") ?? (isFirst ? null : main);
  start?.focus({ preventScroll: true });
}

function drawMasthead(current) {
  const firstPages = PAGES.filter((page, at) => page.section !== PAGES[at - 1]?.section);
  const links = firstPages
    .filter((page) => isAdmin() || !page.admin)
    .map(({ path, section }) =>
      el("a", { href: `#${path}`, "aria-current": section === current ? "page" : null }, section),
    );
  fill(
    document.querySelector(".masthead nav"),
    isSignedIn() && [links, el("a", { href: "docs" }, "API")],
  );
  fill(
    document.querySelector(".account"),
    isSignedIn() && [
      el("span", isAdmin() ? "Admin" : "Reader"),
      button("Sign out", () => mayLeave() && signOut()),
    ],
  );
}

function mayLeave() {
  if (shown?.hasUnsavedWork?.() && !confirm("Leave without saving your changes?")) return false;
  if (shown) delete shown.hasUnsavedWork;
  return true;
}

addEventListener("hashchange", ({ oldURL }) => {
  if (mayLeave()) show();
  else history.replaceState(null, "", oldURL);
});
addEventListener("beforeunload", (event) => shown?.hasUnsavedWork?.() && event.preventDefault());
addEventListener("signinchange", () => {
  if (!shown?.hasUnsavedWork?.()) show();
  else if (!isSignedIn() && !document.querySelector("dialog")) signInAgain();
});
addEventListener("pagestale", show);
resumeSignIn().then(show, (error) => display(errorPage(error)));
