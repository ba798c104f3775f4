// Shows the page that the address names.
//
// A page is a function that takes { id, query, signal } and gives
// { title, content, hasUnsavedWork? }. The signal fires when the visitor leaves it.
// All are loaded at the start, so that an open tab outlasts the server's restart or upgrade.

import {
  ApiError,
  hasAllLots,
  isAdmin,
  isOperator,
  isSignedIn,
  resumeSignIn,
  signedIn,
  signOut,
} from "./api.js";
import { el, fill } from "./dom.js";
import editorPage from "./editor/page.js";
import { capitalised } from "./format.js";
import auditPage from "./pages/access/audit.js";
import ownAccountPage from "./pages/access/own_account.js";
import peoplePage from "./pages/access/people.js";
import { returnFromProvider } from "./pages/access/provider.js";
import addCameraPage from "./pages/add_camera.js";
import alertsPage from "./pages/alerts.js";
import cameraPage from "./pages/camera/page.js";
import camerasPage from "./pages/cameras.js";
import cityPage from "./pages/city.js";
import importPage from "./pages/import.js";
import districtsPage from "./pages/districts.js";
import keysPage from "./pages/keys.js";
import lotPage from "./pages/lot/page.js";
import markingPage from "./pages/marking.js";
import overstaysPage from "./pages/overstays.js";
import { signInAgain, signInPage } from "./pages/sign_in.js";
import studyPage from "./pages/study/page.js";
import { button, linkButton } from "./parts/buttons.js";
import { failure } from "./parts/feedback.js";
import privacyPage from "./privacy/page.js";

const ID = "(?<id>[A-Za-z0-9][\\w.-]{0,63})";
const PAGES = [
  { path: "/", make: cityPage, section: "Lots" },
  { path: `/lots/${ID}`, make: lotPage, section: "Lots" },
  { path: "/study", make: studyPage, section: "Study" },
  { path: "/districts", make: districtsPage, section: "Study" },
  { path: "/overstays", make: overstaysPage, section: "Study" },
  { path: "/cameras", make: camerasPage, section: "Cameras", operator: true },
  { path: "/add-camera", make: addCameraPage, section: "Cameras", operator: true },
  { path: "/import", make: importPage, section: "Cameras", operator: true, allLots: true },
  { path: `/cameras/${ID}`, make: cameraPage, section: "Cameras", operator: true },
  { path: `/cameras/${ID}/spaces`, make: editorPage, section: "Cameras", operator: true },
  { path: `/cameras/${ID}/privacy`, make: privacyPage, section: "Cameras", operator: true },
  { path: "/spot-checks", make: markingPage, section: "Spot checks", operator: true },
  { path: "/alerts", make: alertsPage, section: "Alerts" },
  { path: "/people", make: peoplePage, section: "People", admin: true, allLots: true },
  { path: "/keys", make: keysPage, section: "Keys", admin: true, allLots: true },
  { path: "/audit", make: auditPage, section: "Audit", admin: true },
  { path: "/account", make: ownAccountPage },
];

const main = document.querySelector("main");
let visit = new AbortController();
let [shown, signInFailure] = [null, null];

async function show() {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  delete shown?.hasUnsavedWork;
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
  const justFailed = signInFailure;
  signInFailure = null;
  if (!isSignedIn()) return signInPage(justFailed);
  if (!page) throw new ApiError(404, "there is no such page");
  if (lacking(page)) throw new ApiError(403, `this page needs ${lacking(page)}`);
  return page.make({ ...match(page, path).groups, query, signal });
}

/** What a page needs that the visitor is not, if anything. */
function lacking(page) {
  if (page.admin && !isAdmin()) return "an admin";
  if (page.operator && !isOperator()) return "an operator or an admin";
  return page.allLots && !hasAllLots() && "someone who is not limited to some lots";
}

function errorPage(error) {
  const mayPass = ![403, 404].includes(error.status);
  const way = mayPass ? button("Try again", start) : linkButton("Go to the lots", "#/");
  return { title: "Error", content: el("section.card", failure(error, way)) };
}

function display(page) {
  const isFirst = shown === null;
  shown = page;
  document.title = `${page.title} · Parkstill`;
  fill(main, page.content).ariaBusy = false;
  scrollTo(0, 0);
  const first = main.querySelector("[autofocus]") ?? (isFirst ? null : main);
  first?.focus({ preventScroll: true });
}

function drawMasthead(current) {
  const firstPages = PAGES.filter((page, at) => page.section !== PAGES[at - 1]?.section);
  const links = firstPages
    .filter((page) => page.section && !lacking(page))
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
      signedIn().is_account
        ? el("a", { href: "#/account", title: "Your account" }, signedIn().name)
        : el("span", capitalised(signedIn().role)),
      button("Sign out", () => mayLeave() && signOut().then(show)),
    ],
  );
}

function mayLeave() {
  return !shown?.hasUnsavedWork?.() || confirm("Leave without saving your changes?");
}

function start() {
  return resumeSignIn().then(show, (error) => display(errorPage(error)));
}

addEventListener("hashchange", ({ oldURL }) => {
  if (mayLeave()) show();
  else history.replaceState(null, "", oldURL);
});
addEventListener("beforeunload", (event) => shown?.hasUnsavedWork?.() && event.preventDefault());
addEventListener("signinlapse", () => {
  if (!shown?.hasUnsavedWork?.()) show();
  else if (!document.querySelector("dialog")) signInAgain();
});
addEventListener("pagestale", show);
signInFailure = await returnFromProvider();
start();
