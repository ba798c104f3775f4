// The server's settings that pages need: the city's name, and where map tiles come from.

let loading;

/** Gives { name, tile_url, tile_credit }. After a failure, the next call asks again. */
export function siteSettings() {
  loading ??= fetch(new URL("../../site.json", import.meta.url))
    .then((answer) => (answer.ok ? answer.json() : Promise.reject(new Error(answer.statusText))))
    .catch(() => {
      loading = undefined;
      return { name: "", tile_url: null, tile_credit: "" };
    });
  return loading;
}
