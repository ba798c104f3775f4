// Lets Leaflet load on a page that refuses every string given as markup.
//
// As it loads, Leaflet tests the browser by writing one fixed string. That one alone passes.

globalThis.trustedTypes?.createPolicy("default", {
  createHTML: (text) => (text === "<svg/>" ? text : null),
});
