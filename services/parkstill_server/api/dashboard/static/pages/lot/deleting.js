import { call, get } from "../../api.js";
import { el } from "../../dom.js";
import { listed } from "../../format.js";
import { notice, toast } from "../../parts/feedback.js";
import { ask, field, input } from "../../parts/forms.js";

/** Asks, deletes the lot, and goes to the city's page. */
export async function deleteLot({ id, name, published }) {
  if (published) throw new Error("this lot is published: unpublish it first");
  const cameras = (await get("cameras", { lot: id })).map((camera) => camera.name);
  const content = [
    el("p", "Its history, closures, counts and alerts go for good."),
    cameras.length > 0 &&
      notice(
        "warning",
        "Its cameras go too:",
        `${listed(cameras)}. To keep one, first move it from its own page.`,
      ),
    field(`Type its id, ${id}`, input("typed", { required: true, autocapitalize: "off" })),
  ];
  function send({ typed }) {
    if (typed.trim() !== id) throw new Error(`that is not ${id}`);
    return call("DELETE", `lots/${id}`, undefined, { with_cameras: cameras.length > 0 });
  }
  if (await ask(`Delete ${name}?`, content, "Delete lot", send, "danger")) {
    location.hash = "#/";
    toast(`Deleted ${name}.`);
  }
}
