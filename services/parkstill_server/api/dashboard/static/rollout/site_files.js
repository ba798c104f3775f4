// The files that sites run from. They are put together here, so no password leaves the browser.

const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];

/** The server's address, as this browser reaches it. */
export const serverAddress = () => new URL(".", location.href).href.replace(/\/$/, "");
export const isLoopback = (address) => LOOPBACK.includes(URL.parse(address)?.hostname);

/**
 * Writes a `site.toml`.
 * @param {string | null} server Null for cameras to add to the end of a site's own file.
 * @param {Record<string, string>[]} cameras Each camera's settings.
 */
export function siteFile(server, cameras) {
  // A string in JSON is one in TOML too.
  const lines = (settings) =>
    Object.entries(settings).map(([name, value]) => `${name} = ${JSON.stringify(value)}\n`);
  const tables = cameras.flatMap((camera) => ["\n[[camera]]\n", ...lines(camera)]);
  return [...lines(server ? { server } : {}), ...tables].join("");
}

/**
 * Makes the files for an import's cameras that were given tokens.
 *
 * The server cannot show a token again. So where a file would lack some of its site's cameras, it
 * is one to add to the site's own.
 * @returns {{site: string | null, path: string, text: string, cameras: number, isWhole: boolean}[]}
 */
export function filesOf(cameras, sources, server) {
  return [...Map.groupBy(cameras, (camera) => camera.site)].flatMap(([site, all]) => {
    const issued = all.filter((camera) => camera.token);
    if (issued.length === 0) return [];
    const file = { site, cameras: issued.length, isWhole: issued.length === all.length };
    if (site === null) return { ...file, path: "push-cameras.csv", text: logins(issued, server) };
    const tables = issued.map(({ id, token, row }) => ({ id, token, ...sources[row] }));
    const path = `${site}/${file.isWhole ? "site.toml" : "new-cameras.toml"}`;
    return { ...file, path, text: siteFile(file.isWhole ? server : null, tables) };
  });
}

function logins(cameras, server) {
  const rows = cameras.map(({ id, token }) => `${server}/v1/cameras/${id}/frames,${id},${token}`);
  return ["address,user,password", ...rows, ""].join("\r\n");
}
