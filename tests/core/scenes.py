"""A plainly drawn lot with red cars, and a student small enough to build by hand."""

import av
import cv2
import numpy as np
from onnx import TensorProto, helper, numpy_helper

from parkstill_core.inference.crop_rule import CropRule
from parkstill_core.inference.student import INPUT_NAME, METADATA_KEY, OUTPUT_NAME, StudentCard
from parkstill_core.layouts.layout import Layout, Space
from parkstill_core.media.images import encode_jpeg

SIZE_WH = (640, 360)
CORNERS = [(70 + 84 * column, 50 + 160 * row) for row in range(2) for column in range(6)]
LAYOUT = Layout(
    image_size=SIZE_WH,
    spaces=[
        Space(id=f"A{index}", points=[(x, y), (x + 80, y), (x + 80, y + 100), (x, y + 100)])
        for index, (x, y) in enumerate(CORNERS)
    ],
)
ALL_UNKNOWN = dict.fromkeys(LAYOUT.space_ids, "unknown")


def draw_lot(cars=(), seed=0, noise=2):
    frame = np.full((360, 640, 3), 105, np.uint8)
    cv2.circle(frame, (30, 180), 22, (40, 110, 50), -1)
    cv2.rectangle(frame, (590, 20), (630, 120), (60, 60, 70), -1)
    for index, (x, y) in enumerate(CORNERS):
        cv2.rectangle(frame, (x - 2, y), (x + 82, y + 100), (225, 225, 225), 2)
        if index in cars:
            cv2.rectangle(frame, (x + 14, y + 10), (x + 66, y + 90), (200, 40, 40), -1)
    return with_noise(frame, noise, seed)


def with_noise(frame, sigma, seed=0):
    grain = np.random.default_rng(seed).standard_normal((*frame.shape[:2], 1), np.float32)
    return (frame + sigma * grain).round().clip(0, 255).astype(np.uint8)


def lot_jpeg(cars=(), seed=0):
    return encode_jpeg(draw_lot(cars, seed))


def statuses_with(cars):
    return {
        space_id: "occupied" if index in cars else "empty"
        for index, space_id in enumerate(LAYOUT.space_ids)
    }


def red_car_student(gain=0.3, card=None, last_step="Sigmoid", input_name=INPUT_NAME):
    """Says occupied where a crop is red. A negative gain says the opposite."""
    weights = {
        "axes": np.array([1, 2]),
        "redness": np.array([gain, 0, -gain], np.float32),
        "bias": np.array(-30 * gain, np.float32),
    }
    graph = helper.make_graph(
        [
            helper.make_node("Cast", [input_name], ["floats"], to=TensorProto.FLOAT),
            helper.make_node("ReduceMean", ["floats", "axes"], ["colour"], keepdims=0),
            helper.make_node("MatMul", ["colour", "redness"], ["red"]),
            helper.make_node("Add", ["red", "bias"], ["logit"]),
            helper.make_node(last_step, ["logit"], [OUTPUT_NAME]),
        ],
        "red cars",
        [helper.make_tensor_value_info(input_name, TensorProto.UINT8, ["spaces", 16, 16, 3])],
        [helper.make_tensor_value_info(OUTPUT_NAME, TensorProto.FLOAT, ["spaces"])],
        [numpy_helper.from_array(value, name) for name, value in weights.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)
    if card is None:
        card = StudentCard(architecture="test", crop=CropRule(size=16)).model_dump_json()
    if card:
        model.metadata_props.add(key=METADATA_KEY, value=card)
    return model.SerializeToString()


def write_video(path, frames, rate=5, codec="h264", first=0, **options):
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, rate, options={"preset": "ultrafast"} | options)
        for number, pixels in enumerate(frames, first):
            if number == first:
                stream.cctx.height, stream.cctx.width = pixels.shape[:2]
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts = number
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path
