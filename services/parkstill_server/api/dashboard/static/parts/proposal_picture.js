// Found spaces on a camera's picture, where places are picked and areas rubbed out.

import { el, fill, rememberFocus, setAttributes, svg } from "../dom.js";
import { frameAddress } from "./camera_state.js";
import { caption, middle, outline, shortestSide } from "./space_shapes.js";

// As a share of the picture. Anything smaller was a click.
const SMALLEST_AREA = 0.01;

export class ProposalPicture {
  #image = el("img.frame", { draggable: "false" });
  #shapes = svg("g");
  #draft = svg("polygon.ignored");
  #surface = svg("svg", { preserveAspectRatio: "none" }, this.#shapes, this.#draft);
  /** The middles of the picked places. A newer proposal may give them other ids. */
  #picks = [];
  #proposal;
  #onChange;

  /** `onRub` gets an area that was dragged over, in shares of the picture's width and height. */
  constructor(camera, { onChange, onRub }) {
    this.camera = camera;
    this.#onChange = onChange;
    this.node = el("div.overlaid.proposed", this.#image, this.#surface);
    this.#followDrags(onRub);
  }

  get isRubbing() {
    return this.node.classList.contains("rubbing");
  }

  set isRubbing(on) {
    this.node.classList.toggle("rubbing", on);
    this.#onChange();
  }

  /** The informal places that the operator has chosen to count. */
  get picked() {
    return this.#proposal.informal.filter((place) => this.#picks.some(isIn(place)));
  }

  show(proposal) {
    this.#proposal = proposal;
    const { image_size: size, frame, spaces, informal, ignored_areas: areas } = proposal;
    // Set only on a change, since a frame is never cached.
    const src = frame && frameAddress(this.camera, frame);
    if (this.#image.getAttribute("src") !== src) {
      setAttributes(this.#image, { src, alt: frame ? `The view of camera ${this.camera}` : "" });
    }
    setAttributes(this.node, { "--ratio": size[0] / size[1] });
    setAttributes(this.#surface, { viewBox: `0 0 ${size.join(" ")}` });
    const restoreFocus = rememberFocus(this.node);
    fill(
      this.#shapes,
      areas.map((area) => outline(this.#inPixels(area), "ignored")),
      spaces.map(foundShape),
      informal.map((place) => this.#informalShape(place)),
    );
    restoreFocus();
  }

  #informalShape(place) {
    const isPicked = this.#picks.some(isIn(place));
    const toggle = () => {
      const others = this.#picks.filter((pick) => !isIn(place)(pick));
      this.#picks = isPicked ? others : [...others, middle(place.points)];
      this.show(this.#proposal);
      this.#onChange();
    };
    function onkeydown(event) {
      if (event.key !== " ") return;
      event.preventDefault();
      toggle();
    }
    return svg(
      "g.informal",
      { role: "checkbox", "aria-checked": isPicked, tabindex: 0, onclick: toggle, onkeydown },
      svg("title", `Count place ${place.id}`),
      outline(place.points),
      caption(place.points, isPicked ? place.id : "+"),
    );
  }

  #followDrags(onRub) {
    let start = null;
    const shareOf = ({ clientX, clientY }) => {
      const { left, top, width, height } = this.node.getBoundingClientRect();
      const shares = [(clientX - left) / width, (clientY - top) / height];
      return shares.map((share) => Math.max(0, Math.min(1, share)));
    };
    const box = ([x, y]) => [start, [x, start[1]], [x, y], [start[0], y]];
    const end = () => {
      start = null;
      setAttributes(this.#draft, { points: null });
    };
    setAttributes(this.node, {
      onpointerdown: (event) => {
        if (!this.isRubbing || !event.isPrimary || event.button !== 0) return;
        start = shareOf(event);
        this.node.setPointerCapture(event.pointerId);
      },
      onpointermove: (event) => {
        if (!start || !event.isPrimary) return;
        setAttributes(this.#draft, { points: this.#inPixels(box(shareOf(event))).join(" ") });
      },
      onpointerup: (event) => {
        if (!start || !event.isPrimary) return;
        const corner = shareOf(event);
        const isLarge = corner.every((at, axis) => Math.abs(at - start[axis]) >= SMALLEST_AREA);
        if (isLarge) onRub(box(corner));
        end();
      },
      onpointercancel: end,
    });
  }

  #inPixels(area) {
    return area.map((point) => point.map((share, axis) => share * this.#proposal.image_size[axis]));
  }
}

function foundShape({ id, points, doubtful }) {
  return svg(
    `g.${doubtful ? "doubtful" : "found"}`,
    { role: "img" },
    svg("title", `Space ${id}${doubtful ? ", doubtful" : ""}`),
    outline(points),
    caption(points, doubtful ? `${id}?` : id),
  );
}

function isIn({ points }) {
  const [x0, y0] = middle(points);
  return ([x, y]) => Math.hypot(x - x0, y - y0) < shortestSide(points) / 2;
}
