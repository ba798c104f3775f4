// The public /v1 API, called with the sign-in cookie.

export class ApiError extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

const PATIENCE_MS = 60_000;
const METHOD = "sign-in method";
let [caller, lapsed] = [null, false];

/** Who is signed in: { name, role, is_account, lots }. */
export const signedIn = () => caller;
export const isSignedIn = () => caller !== null;
export const isAdmin = () => caller?.role === "admin";
/** Whether they may run cameras and see pictures, as an admin may too. */
export const isOperator = () => isAdmin() || caller?.role === "operator";
/** Whether they are limited to no lots. What covers the whole city needs this too. */
export const hasAllLots = () => caller?.lots === null;
/** How this browser last signed in: "password", "token", "provider" or null. */
export const lastMethod = () => localStorage.getItem(METHOD);
/** Whether the server ended the last sign-in, and not the visitor. */
export const hasLapsed = () => lapsed;

/** Relative, so that a proxy may serve everything under a prefix. */
export function address(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => (value ?? "") !== "");
  return `v1/${path}${given.length ? `?${new URLSearchParams(given)}` : ""}`;
}

export const get = (path, query) => request("GET", address(path, query)).catch(noticeLapse);

/** Null where there is nothing yet. */
export const find = (path, query) => get(path, query).catch(nullOn(404));

/** `body` is sent as JSON, unless it is a file. */
export async function call(method, path, body, query) {
  // Asked for each time, since a sign-in from another tab changes it.
  const headers = { "X-CSRF-Token": (await get("sign-in")).csrf_token };
  return request(method, address(path, query), body, headers).catch(noticeLapse);
}

/** Asks each second until `read` makes something of the answer. Null if the page is left first. */
export async function waitFor(path, read, signal) {
  while (!signal.aborted) {
    const result = read(await get(path));
    if (result) return result;
    await new Promise((resolve) => setTimeout(resolve, 1000));
  }
  return null;
}

export async function resumeSignIn() {
  caller = await request("GET", address("sign-in")).catch(nullOn(401));
}

export async function signIn(credentials, method) {
  const path = method === "provider" ? "sign-in/provider/finish" : "sign-in";
  await request("POST", address(path), credentials);
  await resumeSignIn();
  if (!caller) throw new Error("the browser did not keep the cookie: allow it for this site");
  localStorage.setItem(METHOD, method);
}

export function startWithProvider(redirect_uri) {
  return request("POST", address("sign-in/provider/start"), { redirect_uri });
}

export async function signOut() {
  await call("DELETE", "sign-in").catch(nullOn(401));
  [caller, lapsed] = [null, false];
}

async function request(method, url, body, headers = {}) {
  if (body !== undefined && !(body instanceof Blob)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  let answer, content;
  try {
    answer = await fetch(url, { method, headers, body, signal: AbortSignal.timeout(PATIENCE_MS) });
    // A proxy's own error page is not JSON.
    const isJson = answer.status !== 204 && answer.headers.get("Content-Type")?.includes("json");
    content = isJson ? await answer.json() : null;
  } catch {
    throw new ApiError(0, "cannot reach the server");
  }
  if (answer.ok) return content;
  throw new ApiError(answer.status, content?.detail ?? `the server answered ${answer.status}`);
}

function noticeLapse(error) {
  if (error.status !== 401) throw error;
  [caller, lapsed] = [null, lapsed || caller !== null];
  dispatchEvent(new Event("signinlapse"));
  throw new ApiError(401, "your sign-in has ended");
}

function nullOn(status) {
  return (error) => {
    if (error.status !== status) throw error;
    return null;
  };
}
