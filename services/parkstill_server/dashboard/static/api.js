// The public /v1 API, called with the sign-in cookie.

export class ApiError extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

const PATIENCE_MS = 60_000;
let signedIn = null;

export const isSignedIn = () => signedIn !== null;
export const isAdmin = () => signedIn?.role === "admin";

/** Relative, so that a proxy may serve everything under a prefix. */
export function address(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => (value ?? "") !== "");
  return `v1/${path}${given.length ? `?${new URLSearchParams(given)}` : ""}`;
}

export const get = (path, query) => call("GET", path, undefined, query);

/** Null where there is nothing yet. */
export const find = (path, query) => get(path, query).catch(nullOn(404));

/** `body` is sent as JSON, unless it is a file. */
export async function call(method, path, body, query) {
  const headers = { "X-CSRF-Token": signedIn?.csrf_token ?? "" };
  if (body !== undefined && !(body instanceof Blob)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const answer = await fetch(address(path, query), { method, headers, body, signal }).catch(() => {
    throw new ApiError(0, "cannot reach the server");
  });
  const content = await answer.json().catch(() => null);
  if (answer.ok) return content;
  if (answer.status === 401 && path !== "sign-in") forgetSignIn();
  throw new ApiError(answer.status, content?.detail ?? `the server answered ${answer.status}`);
}

export async function resumeSignIn() {
  signedIn = await get("sign-in").catch(nullOn(401));
}

export async function signIn(token) {
  await call("POST", "sign-in", { token });
  await resumeSignIn();
  if (!signedIn) throw new Error("the browser did not keep the cookie: allow it for this site");
  dispatchEvent(new Event("signinchange"));
}

export async function signOut() {
  await call("DELETE", "sign-in").catch(nullOn(401));
  forgetSignIn();
}

function forgetSignIn() {
  signedIn = null;
  dispatchEvent(new Event("signinchange"));
}

function nullOn(status) {
  return (error) => {
    if (error.status !== status) throw error;
    return null;
  };
}
