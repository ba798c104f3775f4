// Signs in through the OpenID Connect provider, which sends the browser back to this page.

import { signIn, startWithProvider } from "../../api.js";

const PLACE = "place before the provider";
const ownAddress = () => location.origin + location.pathname;

export async function goToProvider() {
  const { url } = await startWithProvider(ownAddress());
  sessionStorage.setItem(PLACE, location.hash);
  location.assign(url);
}

/** Finishes the sign-in if the browser has just come back. Resolves to why it failed, if so. */
export async function returnFromProvider() {
  const { code, state, error } = Object.fromEntries(new URLSearchParams(location.search));
  if (!state || !(code || error)) return null;
  history.replaceState(null, "", ownAddress() + (sessionStorage.getItem(PLACE) ?? ""));
  // Anyone can put words in a link, so the provider's own description is not shown.
  if (error) return `the provider did not sign you in (${error.match(/^\w{0,40}/)})`;
  try {
    await signIn({ redirect_uri: ownAddress(), code, state }, "provider");
    return null;
  } catch (failure) {
    return failure.message;
  }
}
